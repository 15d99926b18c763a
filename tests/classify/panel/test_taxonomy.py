import itertools

import pytest

from seqbits.errors import InvalidInput
from seqbits.formats.taxonomy.lineages import parse_lineage
from seqbits.formats.taxonomy.ranks import organism_lineage
from seqbits.formats.taxonomy.taxdump import Taxdump
from seqbits.taxa import Ancestor
from seqbits_classify.panel.taxonomy import FIRST_MINTED_TAXID, build_taxonomy


def steps(lineage):
    return " ".join(f"{step.rank}:{step.name}" for step in lineage)


def write_taxdump(folder, top_rank="domain", line_end="\n"):
    taxa = [
        (1, 1, "no rank", "root"),
        (131567, 1, "cellular root", "cellular organisms"),
        (2, 131567, top_rank, "Bacteria"),
        (1783272, 2, "kingdom", "Bacillati"),
        (1386, 1783272, "genus", "Bacillus"),
        (653685, 1386, "species group", "Bacillus subtilis group"),
        (1423, 653685, "species", "Bacillus subtilis"),
        (224308, 1423, "strain", "Bacillus subtilis 168"),
    ]
    files = {
        "nodes.dmp": [(taxid, parent, rank, "") for taxid, parent, rank, _ in taxa],
        "names.dmp": [
            row
            for taxid, _, _, name in taxa
            for row in ((taxid, name, "", "scientific name"), (taxid, "alias", "", "synonym"))
        ],
        "merged.dmp": [(999, 1423)],
    }
    for name, rows in files.items():
        lines = ("\t|\t".join(map(str, row)) + "\t|" + line_end for row in rows)
        (folder / name).write_bytes("".join(lines).encode())
    return Taxdump.in_folder(folder)


@pytest.mark.parametrize("top_rank", ["superkingdom", "domain", "acellular root"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_old_and_new_taxdumps_give_a_domain(tmp_path, top_rank, line_end):
    lineage = write_taxdump(tmp_path, top_rank, line_end).lineages([1386])[1386]
    assert steps(lineage[1:]) == "domain:Bacteria kingdom:Bacillati genus:Bacillus"


def test_a_merged_taxid_is_followed_and_an_unknown_one_refused(tmp_path):
    taxdump = write_taxdump(tmp_path)
    assert taxdump.lineages([999])[999][-1].taxid == 1423
    with pytest.raises(InvalidInput, match="taxid 12345 is not in"):
        taxdump.lineages([12345])


def test_a_taxdump_with_a_loop_is_refused(tmp_path):
    taxdump = write_taxdump(tmp_path)
    taxdump.nodes.path.write_text("5\t|\t6\t|\tgenus\t|\n6\t|\t5\t|\tfamily\t|\n")
    with pytest.raises(InvalidInput, match="its own ancestor"):
        taxdump.lineages([5])


def test_minted_taxids_depend_on_the_whole_path_and_on_nothing_else():
    first, second = map(parse_lineage, ["Bacteria;A;uncultured", "Bacteria;B;uncultured"])
    _, both = build_taxonomy([first, second])
    assert both[0] != both[1]
    assert min(both) >= FIRST_MINTED_TAXID
    assert build_taxonomy([second])[1] == both[1:]


@pytest.mark.parametrize("order", [1, -1])
def test_a_lineage_string_joins_the_taxa_of_a_taxdump(tmp_path, order):
    from_dump = write_taxdump(tmp_path).lineages([224308])[224308]
    typed = parse_lineage("d__Bacteria;g__Bacillus;s__Bacillus novus")
    taxonomy, taxids = build_taxonomy([from_dump, typed][::order])
    strain, novel = (taxonomy.node_of[taxid] for taxid in taxids[::order])
    assert taxonomy.taxa[novel].parent_taxid == 1386
    assert taxonomy.taxa[taxonomy.species(strain)].taxid == 1423
    assert taxonomy.taxa[taxonomy.genus(taxonomy.species(strain))].taxid == 1386


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Bacillus novus", "cellular organisms;Bacteria;Bacillati;Bacillus;Bacillus novus"),
        ("d__Bacteria;g__Bacillus", "cellular organisms;Bacteria;Bacillati;Bacillus"),
        ("d__Eukaryota;g__Bacillus;s__Bacillus rossius", "Eukaryota;Bacillus;Bacillus rossius"),
    ],
)
def test_a_short_lineage_is_completed_from_the_panel_unless_it_disagrees(tmp_path, typed, expected):
    taxonomy, _ = build_taxonomy(list(write_taxdump(tmp_path).lineages([1423]).values()))
    assert ";".join(step.name for step in taxonomy.completed(parse_lineage(typed))) == expected


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_short_lineages_join_a_full_one_in_any_order(tmp_path, order):
    lineages = [
        parse_lineage("Bacillus subtilis"),
        parse_lineage("d__Bacteria;g__Bacillus;s__Bacillus subtilis"),
        write_taxdump(tmp_path).lineages([1423])[1423],
    ]
    assert build_taxonomy([lineages[number] for number in order])[1] == [1423] * 3


@pytest.mark.parametrize(
    "texts",
    [
        ["g__Bacillus", "d__Bacteria;g__Bacillus", "d__Eukaryota;g__Bacillus"],
        ["Eukaryota;A;metagenome", "Eukaryota;A;B;metagenome"],
        ["A;B", "B;A", "A;B;A"],
    ],
    ids=["homonyms", "placeholders", "a loop"],
)
def test_a_lineage_that_is_in_doubt_stays_as_it_is(texts):
    taxonomy, taxids = build_taxonomy(list(map(parse_lineage, texts)))
    lineages = [taxonomy.lineage(taxonomy.node_of[taxid]) for taxid in taxids]
    assert lineages == list(map(parse_lineage, texts))


def test_two_paths_that_mint_one_taxid_get_the_same_taxids_in_any_order():
    one, other = parse_lineage("g__G1217"), parse_lineage("g__G1701")
    assert build_taxonomy([one])[1] == build_taxonomy([other])[1]
    taxids = build_taxonomy([one, other])[1]
    assert taxids[0] != taxids[1]
    assert build_taxonomy([other, one])[1] == taxids[::-1]


def test_a_rank_that_one_lineage_shows_holds_for_the_others():
    texts = ["Eukaryota;Fungi;Candida", "Eukaryota;Fungi;Candida;Candida albicans"]
    taxonomy, (genus, species) = build_taxonomy(list(map(parse_lineage, texts)))
    assert taxonomy.taxa[taxonomy.node_of[species]].parent_taxid == genus


@pytest.mark.parametrize("order", list(itertools.permutations(range(4)))[::3])
@pytest.mark.parametrize("with_dump", [False, True])
def test_lineages_with_only_their_last_taxid_share_one_species(tmp_path, order, with_dump):
    lineages = [
        organism_lineage("Bacillus subtilis 168", ["Bacteria", "Bacillus"], 224308),
        organism_lineage("Bacillus subtilis", taxid=1423),
        organism_lineage("Bacillus subtilis natto", taxid=86029),
        parse_lineage("Bacillus subtilis"),
    ]
    dump = [write_taxdump(tmp_path).lineages([1423])[1423]] * with_dump
    taxonomy, taxids = build_taxonomy([*dump, *(lineages[number] for number in order)])
    assert set(taxids) == {224308, 1423, 86029}
    assert {taxonomy.species(taxonomy.node_of[t]) for t in taxids} == {taxonomy.node_of[1423]}
    above = "cellular organisms;Bacteria;Bacillati;Bacillus;Bacillus subtilis group"
    assert taxonomy.path_name(taxonomy.node_of[1423]) == (
        f"{above if with_dump else 'Bacteria;Bacillus'};Bacillus subtilis"
    )


def test_a_given_taxid_in_the_generated_range_is_kept_and_never_generated():
    [taken] = build_taxonomy([parse_lineage("g__A")])[1]
    given = (Ancestor("domain", "Bacteria"), Ancestor("genus", "B", taken))
    taxonomy, (generated, kept) = build_taxonomy([parse_lineage("g__A"), given])
    assert generated != kept == taken
    assert [taxonomy.lineage(taxonomy.node_of[t]) for t in (generated, kept)] == [
        parse_lineage("g__A"),
        given,
    ]


@pytest.mark.parametrize("stored", ["coli", "Escherichia_coli"])
def test_a_species_keeps_the_spelling_that_an_earlier_release_stored(stored):
    lineage = (Ancestor("genus", "Escherichia"), Ancestor("species", stored))
    taxonomy, _ = build_taxonomy([lineage])
    assert taxonomy.completed(parse_lineage(f"g__Escherichia;s__{stored}")) == lineage
