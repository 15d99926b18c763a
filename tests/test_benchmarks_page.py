from pathlib import Path

from benchmarks import measuring, page

ROOT = Path(__file__).parents[1]
PAGE = (
    "## Motifs\n\n<!-- motif_speed -->\nold\n<!-- end -->\n\n"
    "## Running\n\n<!-- start_up -->\nkept\n<!-- end -->\n\n## Data\n"
)


def test_a_run_rewrites_its_own_section_only(tmp_path):
    script = tmp_path / "motif_speed.py"
    script.write_text('"""How fast?\n\nOn one core.\n"""')
    entries = [["table", ["", "seqbits", "Peer"]], ["peer", ["X", "1.2"]], ["row", ["Scan", "1 s"]]]

    rewritten = page.with_section(PAGE, "motif_speed", page.section(script, entries, "a Z80"))

    assert rewritten == PAGE.replace(
        "old",
        "### How fast?\n\nOn one core.\n\n"
        "|  | seqbits | Peer |\n| --- | --- | --- |\n| Scan | 1 s |  |\n\n"
        "[Measured](../benchmarks/motif_speed.py) on a Z80, with X 1.2.",
    )


def test_a_new_section_joins_those_of_its_subject():
    grown = page.with_section(PAGE, "motif_sites", "new")

    assert grown == PAGE.replace(
        "## Running", "<!-- motif_sites -->\nnew\n<!-- end -->\n\n## Running"
    )


def test_a_headline_is_copied_from_the_row_of_its_task():
    readme = "| Task | seqbits |\n| --- | --- |\n| Scan | 9 s |\n\n| Scan | another table |\n"

    copied = page.with_headlines(readme, "| Profile | 2 s |\n| Scan | 1 s |\n")

    assert copied == readme.replace("9 s", "1 s")


def test_the_readme_has_the_figures_of_the_page():
    readme = (ROOT / "README.md").read_text()

    assert page.HEADLINES.search(readme)
    assert page.with_headlines(readme, (ROOT / "docs/benchmarks.md").read_text()) == readme


def test_contestants_take_turns_and_get_their_median():
    clock = iter([1, 30, 9, 10, 2, 20])

    assert measuring.medians(clock.__next__, clock.__next__) == [2, 20]


def test_a_lead_is_over_the_fastest_peer(capsys):
    measuring.race_row("Scan", 2, {"slow": 20, "fast": 5})

    assert capsys.readouterr().out == "Scan | 2.00 s | fast 5.0 s, slow 20.0 s | 2.5×\n"
