from benchmarks import page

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
