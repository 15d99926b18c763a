"""The decision, on samples that are written out by hand. test_real_data.py has real ones."""

from types import SimpleNamespace

import pytest

from seqbits.analyses.classify.qc.flags import Assessment
from seqbits.analyses.classify.qc.options import QcOptions
from seqbits.results.samples import Abundance, CladeCount, Sample
from seqbits.taxa import Taxon, lineage_in

TAXA = {
    taxid: Taxon(taxid, parent, rank, name)
    for taxid, parent, rank, name in [
        (1, 0, "no rank", "root"),
        (10, 1, "genus", "Bacillus"),
        (11, 10, "species", "Bacillus subtilis"),
        (12, 11, "strain", "Bacillus subtilis 168, Marburg"),
        (13, 10, "species", "Bacillus cereus"),
        (20, 1, "species", "Escherichia coli"),
        (21, 1, "species", "Entamoeba coli"),
        (30, 1, "class", "Caudoviricetes"),
        (31, 30, "species", "Lambdavirus lambda"),
        (40, 1, "species", "Iflavirus aladeformis"),
        (41, 1, "species", "Enterovirus C"),
        (42, 1, "species", "Aureococcus anophagefferens virus"),
        (43, 1, "species", "HIV-1, macrophage-tropic"),
        (44, 1, "species", "Enterobacteria phage T4"),
        (45, 1, "species", "Sinsheimervirus phiX174"),
    ]
}


def row(taxid, reads, verdict="present", **more):
    return Abundance(TAXA[taxid], reads, verdict=verdict, bases=150 * reads, **more)


def assessed(*rows, unknown=0, stopped=None, model="genome", blank=False, reasons=None, **options):
    own = {r.taxon.taxid: r.reads for r in rows} | (stopped or {})
    counts = {
        taxid: CladeCount(own.get(taxid, 0), in_clade)
        for taxid, taxon in TAXA.items()
        if (in_clade := sum(n for t, n in own.items() if taxon in lineage_in(TAXA, t)))
    }
    reads = sum(own.values()) + unknown
    explained = sum(r.reads for r in rows if r.verdict == "present" or model == "composition")
    sample = Sample.__new__(Sample)
    vars(sample).update(
        panel=SimpleNamespace(model=model),
        taxa=TAXA,
        counts=counts,
        abundances=list(rows),
        reads=reads,
        reasons=reasons or {},
        bases=150 * reads,
        unknown_share=1 - explained / reads if reads else 0,
    )
    summary = Assessment(sample, QcOptions(**options)).summary(is_blank=blank)
    return summary["qc"], *summary["flags"]


@pytest.mark.parametrize("model", ["genome", "composition"])
@pytest.mark.parametrize(
    ("expected", "found", "outcome"),
    [
        ("B. subtilis", [11], ["pass"]),
        ("Bacillus subtilis 168, Marburg", [11], ["pass"]),
        ("11.0", [11], ["pass"]),
        ("Bacillus spp.", [11, 13], ["pass"]),
        ("Bacillus", [10], ["pass"]),
        ("B. subtilis; Escherichia coli;", [11, 20], ["pass"]),
        (["B. subtilis, B. cereus", "20"], [11, 13, 20], ["pass"]),
        ("B. subtilis; B. cereus", [11], ["fail", "expected_missing"]),
        ("B. subtilis", [10], ["fail", "expected_missing"]),
        ("B. subtilis", [11, 20], ["fail", "other_organism"]),
        ("B. subtilis", [13], ["fail", "expected_missing", "other_organism"]),
        ("E. coli", [20], ["review", "expected_unknown"]),
    ],
)
def test_what_is_found_is_set_against_what_is_expected(model, expected, found, outcome):
    verdict = "present" if model == "genome" else "undetermined"
    rows = [row(taxid, 1000, verdict) for taxid in found]
    assert assessed(*rows, model=model, expected=expected) == tuple(outcome)


def test_what_is_undetermined_is_for_review_and_a_relative_fails():
    unsure = row(11, 1000, "undetermined")
    assert assessed(unsure, expected="11") == ("review", "undetermined")
    main = row(13, 5000, depth=5)
    assert assessed(main, unsure, expected="13") == ("pass",)
    own_genome, island = (row(11, 1000, "undetermined", depth=depth) for depth in (1, 0.01))
    assert assessed(main, own_genome, expected="13") == ("review", "undetermined")
    assert assessed(main, island, expected="13") == ("pass",)
    assert assessed(row(13, 5000), row(11, 2, "undetermined"), expected="13") == ("pass",)
    twin = row(11, 5, "undetermined", depth=0.01, doubt="sister_species")
    assert assessed(main, twin, expected="13") == ("review", "undetermined")
    relative = row(11, 1000, "relative")
    assert assessed(relative, expected="11") == ("fail", "expected_missing", "unexplained")


def test_the_thresholds_of_data_and_of_the_unexplained():
    assert assessed(row(11, 30)) == assessed() == ("fail", "too_little_data")
    assert assessed(row(11, 30), min_bases=4500) == ("pass",)
    assert assessed(row(11, 600), unknown=400) == ("fail", "unexplained")
    assert assessed(row(11, 600), unknown=400, max_unknown_share=0.5) == ("pass",)


def test_amplicons_that_stop_at_an_expected_genus_are_explained():
    options = {"model": "composition", "stopped": {10: 1000}}
    assert assessed(row(11, 0, "undetermined"), expected="Bacillus", **options) == ("pass",)
    assert assessed(row(11, 0, "undetermined"), **options) == ("fail", "unexplained")


def test_a_blank_fails_on_any_organism_or_on_much_unknown_dna_but_not_on_junk():
    assert assessed(blank=True) == assessed(unknown=100, blank=True) == ("pass",)
    assert assessed(row(11, 12), blank=True) == ("fail", "contaminated_blank")
    assert assessed(unknown=20_000, blank=True) == ("fail", "contaminated_blank")
    assert assessed(unknown=20_000, reasons={"low_complexity": 19_950}, blank=True) == ("pass",)


def test_hosts_phages_and_plasmids_are_no_contamination():
    phage, plasmid = row(31, 500, kind="virus"), row(20, 500, kind="plasmid")
    host = row(21, 9000, ignored=True)
    assert assessed(row(11, 1000), phage, plasmid, host, expected="11") == ("pass",)
    assert assessed(phage, plasmid, host, blank=True) == ("pass",)
    assert assessed(row(11, 1000), expected="11; 31") == ("fail", "expected_missing")
    assert assessed(phage, expected="31") == ("pass",)


@pytest.mark.parametrize(
    ("virus", "is_phage"),
    [(31, True), (44, True), (45, True), (41, False), (42, False), (43, False)],
)
def test_a_virus_beside_a_cell_is_a_phage_only_if_its_names_say_so(virus, is_phage):
    outcome = assessed(row(11, 590), row(virus, 410, kind="virus"), expected="11")
    assert outcome == (("pass",) if is_phage else ("fail", "other_organism"))


def test_another_virus_in_a_viral_sample_is_contamination():
    host, viruses = row(21, 9000, ignored=True), [row(t, 500, kind="virus") for t in (40, 41)]
    assert assessed(host, *viruses, expected="40") == ("fail", "other_organism")
    assert assessed(viruses[0], blank=True) == ("fail", "contaminated_blank")
