"""Stores what a release's users would have: `python -m tests.released.make_home COMMAND NAME`.

COMMAND is the path of that release's own `seqbits`, and NAME is its version. An archive is never
replaced: to store more of a release, make another, with a name such as `0.1.0-plates`.
With a NAME such as `0.1.0-plates-then-0.2.0`, the later release finishes an earlier home's plates.
"""

import io
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

from tests.lims import SPECIES, Lims
from tests.released.upgrading import unpack
from tests.servers import environment, free_port, wait_until

# Each sample's species and reads, and its `expected` and `role`.
PLATE = {
    "good": ("Alpha one", 400, "Alpha one,"),
    "faint": ("Alpha one", 150, "Alpha one,"),
    "swap": ("Beta two", 150, "Alpha one,"),
    "dirty": ("Alpha one", 30, ",blank"),
    "last": ("Beta two", 150, "Beta two,"),
}


def write_inputs():
    """Genomes of two contigs with a gap, marker genes, and error-free reads named by species."""
    reads, amplicons, markers = [], [], []
    for species in SPECIES:
        genus, draw = species.split()[0], random.Random(f"released {species}")
        genome, marker = ("".join(draw.choices("ACGT", k=k)) for k in (12_000, 1_200))
        contigs = f">a\n{genome[:5000]}{'N' * 50}{genome[5000:8000]}\n>b\n{genome[8000:].lower()}\n"
        Path(f"{genus}.fa").write_text(contigs)
        markers.append(f">{genus}-16S d__Bacteria;g__{genus};s__{species}\n{marker}\n")
        reads += [f">{genus}.{s}\n{genome[s : s + 200]}\n" for s in range(0, 12_000, 200)]
        for sample, (source, count, _) in PLATE.items():
            if source == species:
                starts = random.Random(sample).sample(range(11_850), count)
                records = (f">{genus}.{s}\n{genome[s : s + 150]}\n" for s in starts)
                Path(f"{sample}.fa").write_text("".join(records))
        amplicons += [f">{genus}.{s}\n{marker[s : s + 250]}\n" for s in range(0, 900, 100)]
    for name, records in {"reads": reads, "amplicons": amplicons, "markers": markers}.items():
        Path(f"{name}.fa").write_text("".join(records))
    rows = [f"{s.split()[0]}.fa\td__Bacteria;g__{s.split()[0]};s__{s}\n" for s in SPECIES]
    for version, listed in ((1, rows[:2]), (2, rows[2:])):
        Path(f"genomes{version}.tsv").write_text("file\tlineage\n" + "".join(listed))
    rows = [f"{sample},{sample}.fa,{cells}\n" for sample, (*_, cells) in PLATE.items()]
    Path("sheet.csv").write_text("sample_id,reads,expected,role\n" + "".join(rows))


@contextmanager
def unreadable(path):
    """A pipe stands in for the file, so that a job which opens it waits for ever."""
    content = path.read_bytes()
    path.unlink()
    os.mkfifo(path)
    yield
    path.unlink()
    path.write_bytes(content)


@contextmanager
def serving(command, home, token):
    """Gives a LIMS, and the process of each part."""
    ports = {part: (free_port(), free_port()) for part in ("classify", "gateway", "worker")}
    addresses = {
        "classify_server": f"127.0.0.1:{ports['classify'][0]}",
        "server": f"127.0.0.1:{ports['gateway'][0]}",
        **dict.fromkeys(("profile_server", "motif_server"), f"unix:{home}/absent"),
    }
    running = {}
    with ExitStack() as stack:
        for part, (port, http_port) in ports.items():
            env = environment(home, port=port, http_port=http_port, **addresses)
            with (log := Path(f"{part}.log")).open("w") as stream:
                running[part] = subprocess.Popen([command, "serve", part], env=env, stderr=stream)
            stack.callback(running[part].kill)
            ready = "/docs" if part == "gateway" else '"ready"'
            wait_until(lambda log=log, ready=ready: ready in log.read_text(), 500)
        yield Lims(SimpleNamespace(url=f"http://127.0.0.1:{ports['gateway'][1]}"), token), running


def leave_jobs(command, home, token):
    """Jobs and batches in each state in which an upgrade can find them."""
    with serving(command, home, token) as (lims, running), ExitStack() as stack:
        upload = lims.upload(Path("reads.fa").read_bytes())

        def submit(state):
            body = {"parameters": {"panel": "lab@1"}, "sample_id": state, "labels": ["run=42"]}
            return lims.submit("classify", {"reads": [upload]}, key=state, **body)

        sheet = lims.upload(Path("sheet.csv").read_bytes(), "sheet.csv")
        files = [lims.upload(Path(f"{s}.fa").read_bytes(), f"{s}.fa") for s in PLATE]

        def submit_plate(report=False):
            body = {"sheet": sheet, "files": files, "parameters": {"panel": "lab@1"}}
            return lims.call("POST", "/batches", json={**body, "report": report})

        def all_but_its_last_sample():
            def states():
                return [sample["state"] for sample in lims.call("GET", lims.path(plate))["samples"]]

            plate = submit_plate()
            wait_until(lambda: states() == ["succeeded"] * (len(PLATE) - 1) + ["running"], 500)
            return plate

        assert lims.finished(submit("succeeded"))["state"] == "succeeded"
        plates = {"succeeded": lims.finished(submit_plate(report=True))}
        assert plates["succeeded"]["state"] == "succeeded"
        stack.enter_context(unreadable(home / "files/uploads" / files[-1] / "content"))
        plates |= {state: all_but_its_last_sample() for state in ("running", "cancelled")}
        lims.call("POST", f"{lims.path(plates['cancelled'])}/cancel")
        running["worker"].send_signal(signal.SIGSTOP)
        dying = submit("running")
        running["classify"].send_signal(signal.SIGSTOP)
        running["worker"].send_signal(signal.SIGCONT)
        wait_until(lambda: lims.call("GET", lims.path(dying))["state"] == "running")
        running["worker"].kill()
        running["classify"].send_signal(signal.SIGCONT)
        submit("queued")
        plates["queued"] = submit_plate()
        return {
            "jobs": lims.call("GET", "/jobs", params={"label": "run=42"})["items"],
            "plates": {state: plate["id"] for state, plate in plates.items()},
            "upload": upload,
        }


def make(command, home):
    def run(arguments):
        words = [command, *arguments.split()]
        return subprocess.check_output(words, env=environment(home), text=True).strip()

    write_inputs()
    run("panel add lab genomes1.tsv --note first")
    run("panel add lab genomes2.tsv --note second")
    run("panel add markers markers.fa --model composition")
    run("classify reads.fa --panel lab@1 --no-report -o results/lab@1")
    run("classify reads.fa --panel lab@2 --no-report -o results/lab@2")
    run("classify amplicons.fa --panel markers@1 --no-report -o results/markers@1")
    run("batch sheet.csv --panel lab@1 --no-report -o results/plate")
    if "export" in run("panel --help"):
        run("panel export lab -o results/lab.panel")
    token = run("token create ann --scope analyse")
    Path("facts.json").write_text(json.dumps({"token": token, **leave_jobs(command, home, token)}))


def finish_plates(command, home, earlier):
    """The queued plate is also downloaded, to results/queued."""
    unpack(earlier, ".")
    facts = json.loads(Path("facts.json").read_text())
    with serving(command, home, facts["token"]) as (lims, _):
        for plate in facts["plates"].values():
            lims.finished(lims.call("GET", f"/batches/{plate}"))
        archive = lims.get(f"/batches/{facts['plates']['queued']}/archive").content
    zipfile.ZipFile(io.BytesIO(archive)).extractall("results/queued")
    shutil.rmtree(home / "indexes")


def main(command, name):
    homes = Path(__file__).with_name("homes").absolute()
    with tempfile.TemporaryDirectory(prefix="lab-") as folder:
        os.chdir(folder)
        home = Path(folder, "home")
        if earlier := name.rpartition("-then-")[0]:
            finish_plates(command, home, earlier)
        else:
            make(command, home)
        shutil.rmtree(home / "seqbits.sqlite.workers", ignore_errors=True)
        with tarfile.open(homes / f"{name}.tar.xz", "x:xz") as archive:
            for kept in (
                "home",
                "results",
                "facts.json",
                "sheet.csv",
                *sorted(Path().glob("*.fa")),
            ):
                archive.add(kept)


if __name__ == "__main__":
    main(*sys.argv[1:])
