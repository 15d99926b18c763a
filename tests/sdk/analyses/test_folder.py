import json

import pytest

import seqbits
from seqbits.analyses.analysis import Analysis, Outcome, Role
from seqbits.analyses.runner import run_analysis
from seqbits.errors import Conflict, InvalidInput
from seqbits.parameters import Parameters
from seqbits.results.sections import Section, Table


def copy(run, options):
    text = "".join(run.file("text").lines())
    (run.folder / "copy.txt").write_text(text)
    if not text:
        raise InvalidInput("empty")
    if text == "growing":
        run.file("text").path.write_text("growing still")
    return Outcome(options, {}, [text], sections=[Section(text, table=Table([text], [[text]]))])


@pytest.fixture
def run(tmp_path):
    def run(text, source=tmp_path / "input", **options):
        source.write_text(text)
        analysis = Analysis("copy", "Copy", (Role("text"),), Parameters, copy)
        with seqbits.local() as client:
            inputs = {"text": [source]}
            return run_analysis(analysis, client, inputs, Parameters(), tmp_path / "out", **options)

    return run


def test_a_result_names_its_files_by_checksum(run, tmp_path):
    run("abc", sample_id="007", report=False)
    result = json.loads((tmp_path / "out/result.json").read_text())
    checksum = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    assert result["sample_id"] == "007"
    assert result["inputs"][0]["sha256"] == checksum
    assert result["outputs"] == [{"name": "copy.txt", "sha256": checksum}]


def test_a_failure_leaves_nothing(run, tmp_path):
    with pytest.raises(InvalidInput):
        run("")
    assert [path.name for path in tmp_path.iterdir()] == ["input"]


def test_a_file_that_is_still_being_written_gives_no_result(run, tmp_path):
    with pytest.raises(InvalidInput, match="input: it changed while it was read"):
        run("growing")
    assert not (tmp_path / "out").exists()


def test_a_result_is_replaced_only_by_force_and_only_by_a_whole_one(run, tmp_path):
    run("first")
    with pytest.raises(Conflict, match="--force"):
        run("second")
    with pytest.raises(InvalidInput):
        run("", force=True)
    assert (tmp_path / "out/copy.txt").read_text() == "first"
    run("second", force=True)
    assert (tmp_path / "out/copy.txt").read_text() == "second"


@pytest.mark.parametrize("holds_a_result", [False, True])
def test_force_never_deletes_the_users_own_files(run, tmp_path, holds_a_result):
    run("first") if holds_a_result else (tmp_path / "out").mkdir()
    (tmp_path / "out/notes.txt").write_text("mine")
    with pytest.raises(Conflict):
        run("second", force=True)
    assert (tmp_path / "out/notes.txt").read_text() == "mine"


def test_a_private_folder_stays_private(run, tmp_path):
    (tmp_path / "out").mkdir(mode=0o700)
    run("first")
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o700


def test_force_never_deletes_an_input(run, tmp_path):
    run("first")
    with pytest.raises(Conflict, match="holds the input"):
        run("first", tmp_path / "out/copy.txt", force=True)


def test_text_stays_text_in_the_page(run, tmp_path):
    run("<b>bold", sample_id="<b>")
    page = (tmp_path / "out/report.html").read_text()
    assert "<b>" not in page
    assert page.count("&lt;b&gt;bold") == 4
