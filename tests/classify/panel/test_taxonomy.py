import itertools

import pytest

from seqbits.errors import InvalidInput
from seqbits.formats.taxonomy.lineages import lineage_in_header, parse_lineage
from seqbits.formats.taxonomy.taxdump import Taxdump
from seqbits_classify.panel.taxonomy import FIRST_MINTED_TAXID, build_taxonomy

BACILLUS = "domain:Bacteria phylum:Bacillota class:Bacilli"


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


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("d__Bacteria;p__Bacillota;c__Bacilli", BACILLUS),
        ("k__Bacteria; p__Bacillota; c__Bacilli; o__; f__; g__; s__", BACILLUS),
        (" Bacteria; Bacillota;Bacilli; ", BACILLUS),
        ('Root;rootrank;Bacteria;domain;"Bacillota";phylum;Bacilli;class', BACILLUS),
        ("cellular organisms; Bacteria; Bacillota; Bacilli", BACILLUS),
        ("d__Viruses;o__;g__Lambdavirus", "domain:Viruses genus:Lambdavirus"),
        ("k__Fungi;p__Ascomycota", "kingdom:Fungi phylum:Ascomycota"),
        ("Eukaryota;Amorphea", "domain:Eukaryota no rank:Amorphea"),
        ("Escherichia coli", "genus:Escherichia species:Escherichia coli"),
        ("Bacteria;Vibrio;Vibrio cholerae", "domain:Bacteria genus:Vibrio species:Vibrio cholerae"),
        ("phage X", "no rank:phage X"),
    ],
)
def test_lineages_as_databases_write_them(text, expected):
    assert steps(parse_lineage(text)) == expected


@pytest.mark.parametrize(
    "header",
    [
        "AB001.1.1500 Bacteria;Bacillota;Bacilli",
        "RS_GCF_1~NZ_1 d__Bacteria;p__Bacillota;c__Bacilli [location=1..1500] [ssu_len=1500]",
        "S001 Bacillus sp. (T); DSM 1; X7\tBacteria; Bacillota; Bacilli",
        "S001 Bacillus; 1\tLineage=Root;rootrank;Bacteria;domain;Bacillota;phylum;Bacilli;class",
        "AB001|S001 Root;Bacteria;Bacillota;Bacilli",
        "Bacteria;Bacillota;Bacilli;",
    ],
    ids=["SILVA", "GTDB", "gold", "RDP", "RDP training", "DADA2"],
)
def test_lineages_in_headers(header):
    assert steps(parse_lineage(lineage_in_header(header))) == BACILLUS


def test_a_genomes_header_has_no_lineage():
    assert lineage_in_header("NC_000913.3 Escherichia coli K-12, complete genome") is None


@pytest.mark.parametrize("text", ["", ";;", "d__;p__"])
def test_an_empty_lineage_is_refused(text):
    with pytest.raises(InvalidInput, match="names no taxon"):
        parse_lineage(text)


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
