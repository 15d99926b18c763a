import io
import json
import subprocess
import zipfile
from functools import partial

import openpyxl
import pytest

from seqbits.errors import Conflict
from seqbits.formats.tables.sample_sheet import read_sheet
from seqbits.io.inputs import InputFile
from seqbits.plates.options import PlateOptions
from seqbits.plates.running import run_plate
from seqbits.results.record import Result
from tests.lims import AWKWARD_IDS, reads
from tests.servers import SEQBITS, environment, later_release, wait_until

FILES = {
    "a.fa": reads("Alpha one", 150),
    "b.fa": reads("Beta two", 150),
    "mixed.fa": reads("Alpha one", 150) + reads("Gamma three"),
    "g.fa": reads("Gamma three"),
}
ROWS = [
    ("a.fa;Alpha one;", ""),
    ("a.fa;A. ONE;", ""),
    ("b.fa;Beta;", ""),
    ("b.fa;Alpha one;", "expected_missing,other_organism"),
    ("mixed.fa;Alpha one;", "other_organism,shared_with_blank"),
    ("g.fa;;Negative control", "contaminated_blank"),
    ("a.fa;Alfa;", "expected_unknown"),
    ("/etc/absent.fa;;", "failed"),
    ("a.fa;;", ""),
]
SHEET = "\ufeffRun 42\r\n\r\nSample ID;FILE;Expected organism;Role\r\n;;;\r\n" + "".join(
    f"{sample_id};{cells}\r\n" for sample_id, (cells, _) in zip(AWKWARD_IDS, ROWS, strict=True)
)


def test_a_plate_flags_its_samples_and_a_rerun_does_what_is_left(cli, panel, tmp_path):
    for name, content in {**FILES, "sheet.csv": SHEET.encode()}.items():
        (tmp_path / name).write_bytes(content)
    command = ["batch", "sheet.csv", "--panel", panel, "-o", "out"]
    assert "sample A: /etc/absent.fa" in cli(*command, exit_code=2).stderr
    _, *rows = openpyxl.load_workbook(tmp_path / "out/plate.xlsx")["samples"].rows
    assert [(row[0].value, row[0].data_type) for row in rows] == [(i, "s") for i in AWKWARD_IDS]
    assert [row[8].value or "" for row in rows] == [flags for _, flags in ROWS]
    assert "\n'=A1\t" in (tmp_path / "out/samples.tsv").read_text()
    assert "<b>" not in (tmp_path / "out/report.html").read_text()
    results = [json.loads(p.read_text()) for p in tmp_path.glob("out/samples/*/result.json")]
    assert {result["sample_id"] for result in results} == set(AWKWARD_IDS) - {"A"}

    (tmp_path / "sheet.csv").write_text(SHEET.replace("/etc/absent", "b"))
    assert "Kept the results of 8 samples" in cli(*command).stdout
    assert "--force" in cli(*command, "--confidence=0.5", exit_code=2).stderr
    (tmp_path / "sheet.csv").write_text("sample,file\n7,a.fa\n7,b.fa\n")
    assert "line 3 repeats the sample id '7'" in cli(*command, exit_code=2).stderr


@pytest.fixture
def run(client, panel, tmp_path):
    (tmp_path / "a.fa").write_bytes(FILES["a.fa"])
    (tmp_path / "sheet.csv").write_text("id,file\nA,a.fa\n")
    sheet = read_sheet(InputFile.of(tmp_path / "sheet.csv"))
    paths, options = {"a.fa": tmp_path / "a.fa"}, PlateOptions(panel=panel)
    return partial(run_plate, client, sheet, paths, options, tmp_path / "out", report=False)


def test_a_second_run_into_a_plates_folder_is_refused_while_the_first_lasts(
    run, cli, panel, tmp_path
):
    def intrude(_):
        second = cli("batch", "sheet.csv", "--panel", panel, "-o", "./out/", "--force", exit_code=2)
        refusals.append(second.stderr)

    refusals = []
    result, _ = run(on_progress=intrude)
    assert refusals == ["seqbits: out: another run is writing this plate; wait for it to end\n"]
    assert result.summary["succeeded"] == 1
    assert not list(tmp_path.glob(".*"))


def test_a_later_release_mixes_no_earlier_results_into_a_plate(
    run, cli, panel, tmp_path, monkeypatch
):
    run()
    monkeypatch.setenv("PYTHONPATH", str(later_release(tmp_path)))
    command = ["batch", "sheet.csv", "--panel", panel, "-o", "out", "--no-report"]
    assert "or release" in cli(*command, exit_code=2).stderr
    assert "Kept" not in cli(*command, "--force").stdout
    assert Result.read(tmp_path / "out/samples/A").versions["seqbits"] == "99"


def test_a_plate_loses_neither_a_users_files_nor_finished_samples(run, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    with pytest.raises(Conflict, match="not a result"):
        run(on_progress=lambda _: (out / "notes.txt").touch())
    (out / "notes.txt").unlink()
    _, kept = run()
    assert kept == 1

    (out / "samples.tsv").write_text("annotated")
    with pytest.raises(Conflict, match=r"edits to samples\.tsv"):
        run()
    (out / "samples/A/notes.txt").touch()
    with pytest.raises(Conflict, match=r"notes\.txt is not part of the result"):
        run(force=True)
    assert (out / "samples.tsv").read_text() == "annotated"


def test_a_sheet_may_name_a_file_in_the_home_folder(cli, panel, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "a.fa").write_bytes(FILES["a.fa"])
    (tmp_path / "sheet.csv").write_text("id,file\nA,~/a.fa\n")
    assert "Classified 1 of 1" in cli("batch", "sheet.csv", "--panel", panel, "--no-report").stdout


def test_an_uploaded_sheet_reads_no_path_and_gives_the_commands_tables(lims, cli, panel, tmp_path):
    sheet = SHEET.replace("/etc/absent.fa", str(tmp_path / "private.fa")).encode()
    for name, content in {**FILES, "sheet.csv": sheet, "private.fa": FILES["a.fa"]}.items():
        (tmp_path / name).write_bytes(content)
    body = {
        "sheet": lims.upload(sheet, "sheet.csv"),
        "files": [lims.upload(content, name) for name, content in FILES.items()],
        "parameters": {"panel": panel},
        "report": False,
    }
    batch = lims.finished(lims.call("POST", "/batches", json=body))
    assert [failure["sample_id"] for failure in batch["summary"]["failed"]] == ["A"]
    archive = lims.get(f"{lims.path(batch)}/archive").content
    zipfile.ZipFile(io.BytesIO(archive)).extractall(tmp_path / "out")
    assert "same\tplate.xlsx" in cli("replay", "out", "--inputs", ".").stdout


def test_a_killed_plate_leaves_no_result_and_is_taken_up_again(suite, cli, panel, tmp_path):
    (tmp_path / "a.fa").write_bytes(FILES["a.fa"])
    (tmp_path / "sheet.csv").write_text("id,file\n" + "".join(f"{n},a.fa\n" for n in range(96)))
    command = ["batch", "sheet.csv", "--panel", panel, "-o", "out", "--no-report"]
    env = environment(suite.home, server=suite.address)
    with subprocess.Popen([SEQBITS, *command], cwd=tmp_path, env=env) as first:
        wait_until((tmp_path / ".out.unfinished/3").exists)
        first.kill()
    assert not (tmp_path / "out").exists()
    assert Result.read(tmp_path / ".out.unfinished/3").summary["qc"] is None
    assert "No decision: 3." in cli("merge", ".out.unfinished/3", "--no-report").stdout
    assert "Kept the results of" in cli(*command).stdout
    assert len(list(tmp_path.glob("out/samples/*/result.json"))) == 96


def test_a_sample_named_as_a_blank_is_one_without_a_role(cli, panel, tmp_path):
    (tmp_path / "a.fa").write_bytes(FILES["a.fa"])
    (tmp_path / "sheet.csv").write_text("id,file\nA,a.fa\nNTC_1,a.fa\n")
    cli("batch", "sheet.csv", "--panel", panel, "-o", "out", "--no-report")
    result = Result.read(tmp_path / "out")
    assert result.summary["flagged"] == [
        {"sample_id": "A", "flags": ["shared_with_blank"]},
        {"sample_id": "NTC_1", "flags": ["contaminated_blank"]},
    ]
    assert "by their names: NTC_1" in result.warnings[0]


def test_no_sample_passes_until_its_blank_has_a_result(cli, panel, tmp_path):
    (tmp_path / "a.fa").write_bytes(FILES["a.fa"])
    (tmp_path / "sheet.csv").write_text("id,file\nA,a.fa\nNTC,water.fa\n")
    command = "batch", "sheet.csv", "--panel", panel, "-o", "out", "--no-report"
    cli(*command, exit_code=2)
    summary = Result.read(tmp_path / "out/samples/A").summary
    assert (summary["qc"], summary["flags"]) == ("review", ["blank_failed"])
    (tmp_path / "water.fa").touch()
    assert "Kept the results of 1 sample" in cli(*command).stdout
    assert Result.read(tmp_path / "out/samples/A").summary["qc"] == "pass"
