import pytest

from seqbits.formats.tables.sample_sheet import PlateSample
from seqbits.plates.flags import Assessor, Finding, Well
from seqbits.taxa import Taxon

TAXA = {
    taxid: Taxon(taxid=taxid, parent_taxid=parent, rank=rank, name=name)
    for taxid, parent, rank, name in [
        (10, 1, "genus", "Bacillus"),
        (11, 10, "species", "Bacillus subtilis"),
        (12, 11, "strain", "Bacillus subtilis 168"),
        (13, 10, "species", "Bacillus cereus"),
    ]
}


@pytest.mark.parametrize("model", ["genome", "composition"])
@pytest.mark.parametrize(
    ("expected", "found", "flags"),
    [
        ("B. subtilis", 11, []),
        ("Bacillus subtilis 168", 11, []),
        ("11.0", 11, []),
        ("Bacillus spp.", 13, []),
        ("Bacillus", 10, []),
        ("B. subtilis", 10, ["expected_missing"]),
        ("B. subtilis", 13, ["expected_missing", "other_organism"]),
    ],
)
def test_what_is_found_is_set_against_what_is_expected_at_any_rank(model, expected, found, flags):
    call = "present" if model == "genome" else "undetermined"
    sample = PlateSample("A", {}, expected, is_blank=False, well=None)
    well = Well(sample, "A", findings=[Finding(TAXA[found], 100, 1.0, call)])
    assert [flag.name for flag in Assessor(TAXA, model, [well]).flags(well)] == flags


def test_a_species_in_doubt_is_held_only_possibly_and_the_flag_says_why():
    sample = PlateSample("A", {}, "B. cereus", is_blank=False, well=None)
    well = Well(sample, "A", findings=[Finding(TAXA[13], 100, 0.5, "undetermined", "read_errors")])
    [flag] = Assessor(TAXA, "genome", [well]).flags(well)
    assert flag.note.endswith("(check --error-rate). It holds possibly Bacillus cereus (50.0%).")
