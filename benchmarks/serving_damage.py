"""Can damage to stored data give a wrong result?

One random bit is flipped at a time, and then the data is used: a new process classifies reads
against the panel, a job runs on the upload, or the output is downloaded, alone or in its archive.
A refusal counts only if it says that something is damaged. The panels have the genome model and
the composition model. Indexes are caches, so they are rebuilt and `seqbits verify` leaves them out.
"""

import argparse
import io
import random
import shutil
import sqlite3
import subprocess
import tempfile
import zipfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from benchmarks.measuring import row, table, warm_gateway
from seqbits import local
from seqbits.analyses.registry import analysis_named
from seqbits.analyses.runner import run_analysis
from seqbits.errors import SeqbitsError
from seqbits.settings import ClientSettings
from tests.lims import GENOMES, SPECIES, Lims, reads
from tests.servers import SEQBITS, Served, environment, flip_bit

MODELS = ("genome", "composition")
COLUMNS = {
    "Stored sequence": ("panel_sequence_blocks", ["bases", "bases", "marks"]),
    "Taxa": ("panel_taxa", ["taxid", "parent_taxid", "rank", "name"]),
}


def seqbits(home, *arguments):
    command = [SEQBITS, *map(str, arguments)]
    return subprocess.run(command, env=environment(home), capture_output=True, text=True)


def client_at(home):
    return local(settings=ClientSettings(home=home))


def flip_in_file(path, chance):
    flip_bit(path, chance.randrange(8 * path.stat().st_size))


def flip_in_row(home, table_name, columns, chance):
    with closing(sqlite3.connect(home / "seqbits.sqlite")) as database, database:
        column = chance.choice(columns)
        rows = database.execute(f"SELECT rowid, {column} FROM {table_name} WHERE length({column})")
        rowid, value = chance.choice(rows.fetchall())
        if isinstance(value, int):
            flipped, form = value ^ 1 << chance.randrange(31), "?"
        else:
            flipped = bytearray(value.encode() if isinstance(value, str) else value)
            flipped[chance.randrange(len(flipped))] ^= 1 << chance.randrange(8)
            form = "CAST(? AS TEXT)" if isinstance(value, str) else "?"
        change = f"UPDATE OR REPLACE {table_name} SET {column} = {form} WHERE rowid = ?"
        database.execute(change, (flipped, rowid))


def outcome(is_same, refusal):
    if not (is_same or "damaged" in refusal):
        print("Neither the same nor refused:", refusal or "another result")
    return "same" if is_same else "refused" if "damaged" in refusal else "other"


class Panels:
    """A home for each model, of which every flip gets a copy."""

    def __init__(self, folder):
        self.folder, self.right = folder, {}
        (folder / "reads.fa").write_bytes(b"".join(reads(species, 200) for species in SPECIES))
        labelled = (
            f">{s[0]} d__Bacteria;g__{s.split()[0]};s__{s}\n{GENOMES[s]}\n" for s in SPECIES
        )
        (folder / "panel.fa").write_text("".join(labelled))
        for model in MODELS:
            home = folder / model
            seqbits(home, "panel", "add", "lab", folder / "panel.fa", "--model", model)
            with client_at(home) as client:
                self.right[model], error = self.classify(client)
            assert self.right[model], error

    def classify(self, client):
        """The data files of the result, and the error if there was one."""
        shutil.rmtree(output := self.folder / "result", ignore_errors=True)
        analysis, inputs = analysis_named("classify"), {"reads": [self.folder / "reads.fa"]}
        try:
            options = analysis.options(panel="lab")
            run_analysis(analysis, client, inputs, options, output, report=False)
        except SeqbitsError as error:
            return None, str(error)
        return {p.name: p.read_bytes() for p in output.iterdir() if p.suffix != ".json"}, ""

    def flip(self, target, chance):
        model, home = chance.choice(MODELS), self.folder / "copy"
        shutil.rmtree(home, ignore_errors=True)
        shutil.copytree(self.folder / model, home)
        if target == "Indexes":
            files = sorted(path for path in home.glob("indexes/*/*") if path.stat().st_size)
            flip_in_file(chance.choice(files), chance)
        else:
            flip_in_row(home, *COLUMNS[target], chance)
        if target == "Stored sequence":
            shutil.rmtree(home / "indexes")
        with client_at(home) as client:
            files, error = self.classify(client)
            yield outcome(files == self.right[model], error)
            if client.verify_panels()["lab@1"]:
                yield "named"


def flip_stored_files(gateway, target, count, chance):
    lims, content, outcomes, damaged = Lims(gateway), reads("Alpha one", 200), Counter(), []

    def run(upload):
        return lims.finished(lims.submit("kmers", {"sequences": [upload]}, parameters={"k": 4}))

    right = lims.output(run(lims.upload(content)), "kmers.tsv")
    for _ in range(count):
        upload = lims.upload(content)
        if target == "Uploads":
            flip_in_file(gateway.home / f"files/uploads/{upload}/content", chance)
        job = run(upload)
        damaged.append(upload if target == "Uploads" else job["id"])
        if job["error"]:
            outcomes[outcome(False, job["error"]["detail"])] += 1
            continue
        if target == "Outputs":
            flip_in_file(*gateway.home.glob(f"files/results/{job['id']}*/kmers.tsv"), chance)
        path = chance.choice(["outputs/kmers.tsv", "archive"])
        reply = lims.get(f"{lims.path(job)}/{path}")
        served = reply.content
        if reply.is_success and path == "archive":
            served = zipfile.ZipFile(io.BytesIO(served)).read("kmers.tsv")
        outcomes[outcome(served == right, reply.text if reply.is_error else "")] += 1
    report = seqbits(gateway.home, "verify").stdout
    return outcomes + Counter(named=sum(name in report for name in damaged))


def show(target, outcomes):
    counts = [str(outcomes[kind]) for kind in ("same", "refused", "other")]
    named = "" if target == "Indexes" else str(outcomes["named"])
    row(target, *counts, named, target="nothing else", met=not outcomes["other"])


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--flips", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance, count = random.Random(options.seed), options.flips // 5
    table("Flipped in", "Same result", "Refused", "Anything else", "Named by `seqbits verify`")
    with tempfile.TemporaryDirectory() as folder:
        panels = Panels(Path(folder))
        for target in ("Indexes", *COLUMNS):
            show(target, Counter(o for _ in range(count) for o in panels.flip(target, chance)))
    with (
        warm_gateway("classify") as gateway,
        Served(gateway.home, "worker", server=gateway.address),
    ):
        for target in ("Uploads", "Outputs"):
            show(target, flip_stored_files(gateway, target, count, chance))


if __name__ == "__main__":
    main()
