"""What a read is called, and how a panel's changes show."""

import random
import subprocess
from xml.etree import ElementTree

import pytest

from tests.calls import random_dna
from tests.classify.panel.test_taxonomy import write_taxdump
from tests.classify.twins import reverse_complement
from tests.motif.outputs import table
from tests.ordinary.routes import Refused, fasta

FIRST, TWIN, FOREIGN = (random_dna(20_000, seed).decode() for seed in (11, 12, 13))


def genome(name, bases, species):
    return name, bases, {"lineage": f"d__Bacteria;g__{species.split()[0]};s__{species}"}


def reads_of(bases):
    return [bases[start : start + 150] for start in range(0, 18_000, 600)]


def numbered(reads):
    return [(f"r{number}", read) for number, read in enumerate(reads)]


@pytest.fixture
def new_panel(request):
    return "".join(filter(str.isalnum, request.node.name))[-60:]


def test_only_the_panels_own_reads_are_called_as_it_grows(route, new_panel):
    own, twins = reads_of(FIRST), reads_of(TWIN)
    shuffled = ["".join(random.Random(read).sample(read, len(read))) for read in own]
    reads = [*own, *twins, *reads_of(FOREIGN), *shuffled, "G" * 150]
    own_calls, strangers = [("Primus unus", "")] * 30, [("unclassified", "no_match")] * 30
    rest = [*strangers, *strangers, ("unclassified", "low_complexity")]

    assert route.add(new_panel, [genome("first", FIRST, "Primus unus")])
    assert route.classify(numbered(reads), new_panel).calls == own_calls + strangers + rest

    identical = [genome("a", TWIN, "Geminus unus"), genome("b", TWIN, "Geminus alter")]
    assert route.add(new_panel, identical)
    assert not route.add(new_panel, identical)
    called = route.classify(numbered(reads), new_panel)
    assert called.calls == own_calls + [("Geminus", "shared")] * 30 + rest

    assert called.unclassified + called.clades["root"].clade_reads == len(reads)
    for name, clade in called.clades.items():
        children = [child.clade_reads for child in called.clades.values() if child.parent == name]
        assert clade.clade_reads == clade.reads + sum(children)

    # Enough copies for several batches.
    turned = [reverse_complement(read) for read in reads[::-1]] * 40
    assert route.classify(numbered(turned), new_panel, threads=1).calls == called.calls[::-1] * 40


def test_an_unknown_taxid_is_refused_by_number(route, new_panel):
    with pytest.raises(Refused, match="taxid 31337 "):
        route.add(new_panel, [("first", FIRST, {"taxid": 31337})])


def test_a_merged_taxid_is_followed(command, new_panel, tmp_path):
    write_taxdump(tmp_path)
    (tmp_path / "first.fa").write_bytes(fasta([("1", FIRST)]))
    command.command("panel", "add", new_panel, "first.fa", "--taxid", 999, "--taxdump", ".")
    out = command.run("classify", {"reads": fasta([("a", FIRST[:150])])}, panel=new_panel)
    assert [row["taxid"] for row in table(out / "reads.tsv")] == ["1423"]


def test_a_taxons_name_stays_text_in_kronas_page(jobs, new_panel, program):
    species = "Primus \"unus\" <b> & 'c'"
    jobs.add(new_panel, [genome("first", FIRST, species)])
    out = jobs.run("classify", {"reads": fasta([("a", FIRST[:150])])}, panel=new_panel, krona=True)
    subprocess.run([program("ktImportText"), "krona.txt", "-o", "page.html"], cwd=out, check=True)
    page = (out / "page.html").read_text()
    chart = ElementTree.fromstring(page[page.rindex('<node name="all') : page.rindex("</krona>")])
    assert species in [node.get("name") for node in chart.iter("node")]
