import pytest

from tests.lims import GENOMES, reads
from tests.pages import run_page


@pytest.mark.parametrize(
    ("guide", "table"), [("http", "samples.tsv"), ("lims", "plate/samples.tsv")]
)
def test_a_guides_commands_run_as_written(guide, table, suite, program, tmp_path):
    program("jq")
    (tmp_path / "genome.fa").write_text(f">chromosome\n{GENOMES['Alpha one']}\n")
    (tmp_path / "reads.fa").write_bytes(reads("Alpha one", 200))
    run_page(guide, suite, tmp_path)
    assert "Escherichia coli (100.0%)" in (tmp_path / table).read_text()
