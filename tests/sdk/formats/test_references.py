"""What says where references belong: tables of genomes and of priors, and lineages."""

import pytest

from seqbits.errors import InvalidInput
from seqbits.formats.references import read_references
from seqbits.formats.taxonomy.lineages import parse_lineage
from seqbits.formats.taxonomy.priors import read_priors
from seqbits.formats.taxonomy.taxdump import Taxdump
from seqbits.io.inputs import InputFile

TO_GENUS = "Bacillota; Bacilli; Bacillales; Bacillaceae; Bacillus"


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (tmp_path / "table").write_bytes(text.encode())
        return InputFile("table", tmp_path / "table")

    (tmp_path / "a.fa").write_text(">a\nACGT\n")
    (tmp_path / "b.fa").write_text(">b\nACGT\n")
    return saved


@pytest.mark.parametrize(
    "text",
    [
        "file,taxid,lineage,name\na.fa,562.0,NA,NA\nb.fa,NaN,g__B,#N/A\n",
        "Path;NCBI TaxID;Taxonomy\r.\\a.fa;562,00;\rb.fa;-;g__B\r",
        "\ufefffile\ttaxid\tlineage\r\na.fa\t562\r\n\ufefffile\ttaxid\tlineage\r\nb.fa\t\tg__B\x1a",
    ],
    ids=["data frame", "spreadsheet", "joined"],
)
def test_a_table_of_genomes_as_people_save_it(saved, text):
    found = [(genome.name, genome.taxid, genome.lineage) for genome in read_references(saved(text))]
    assert found == [("a", 562, None), ("b", None, "g__B")]


@pytest.mark.parametrize("lineage", ["d__Bacteria;g__A;s__A b", "g__A; s__A b", "Bacteria;A;A b"])
def test_a_lineage_among_semicolons_needs_its_quotation_marks(saved, lineage):
    table = "file;lineage;name;note\na.fa;{}\n"
    [genome] = read_references(saved(table.format(f'"{lineage}";mine')))
    assert (genome.name, genome.lineage) == ("mine", lineage)
    with pytest.raises(InvalidInput, match="line 2: the lineage may run on"):
        read_references(saved(table.format(lineage)))


@pytest.mark.parametrize("lineage", ["s__A b", "Escherichia coli"])
def test_a_lineage_of_one_step_needs_none(saved, lineage):
    [genome] = read_references(saved(f"file;lineage;name\na.fa;{lineage};mine\n"))
    assert (genome.name, genome.lineage) == ("mine", lineage)


def test_a_path_from_windows_is_called_one(saved):
    with pytest.raises(InvalidInput, match=r"line 2: C:/data/a\.fa: .*Windows path"):
        read_references(saved("file,taxid\nC:\\data\\a.fa,562\n"))


def test_a_taxonomy_may_be_quoted(saved, tmp_path):
    [record] = read_references(tmp_path / "a.fa", taxonomy=saved('"id"\t"x"\r\n"a"\t"g__A"\r\n'))
    assert record.lineage == "g__A"


@pytest.mark.parametrize("extra", ["\t", "\t0.98"])
def test_one_line_of_a_taxonomy_may_have_a_cell_more(saved, tmp_path, extra):
    [record] = read_references(tmp_path / "a.fa", taxonomy=saved(f"a\tg__A{extra}\nb\tg__B\n"))
    assert record.lineage == "g__A"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,g__A\n", "line 1 is not a name, a tab"),
        ("a\tg__A\nb\tg__B\nc\n", "line 3 is not a name, a tab"),
        ("a\tg__A\na\tg__B\n", "line 2 .* second"),
        ("a\tg__AFeature ID\tTaxon\nb\tg__B\n", "line 1 looks like two lines"),
        ("c\tg__C\t0.9\na\tg__A\t0.9b\tg__B\nd\tg__D\n", "line 2 looks like two lines"),
    ],
)
def test_an_ambiguous_taxonomy_is_refused(saved, tmp_path, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        list(read_references(tmp_path / "a.fa", taxonomy=saved(text)))


def test_a_taxdump_must_be_unpacked(saved):
    with pytest.raises(InvalidInput, match="unpacked"):
        Taxdump.in_folder(saved("").path)


@pytest.mark.parametrize(
    ("text", "ranks"),
    [
        (f"Bacteria; Bacillati; {TO_GENUS}.", "dkpcofg"),
        (f"cellular organisms; Bacteria; Terrabacteria group; {TO_GENUS}", "dnpcofg"),
        (f"Bacteria; {TO_GENUS}; Bacillus cereus group; Bacillus cereus; strain 1", "dpcofgnsn"),
        ("Bacteria;Bacillota;Clostridia;Lachnospirales;Lachnospiraceae;NK4A136 group", "dpcofg"),
        ("Bacteria; Firmicutes; Bacillales; Bacillaceae; Bacillus", "dnnnn"),
        ("Bacteria;Bacillota;NA;NA;NA;Bacillus", "dpg"),
        ("k__Bacteria|p__Bacillota|g__Bacillus", "dpg"),
        ("Eukaryota; Fungi; Candida; Candida albicans; Candida albicans SC5314", "dngsn"),
    ],
    ids=["GenBank", "old NCBI", "taxonkit", "SILVA", "no class", "R", "MetaPhlAn", "fungus"],
)
def test_a_lineage_gets_its_own_ranks_or_none(text, ranks):
    lineage = parse_lineage(text)
    assert "".join(step.rank[0] for step in lineage) == ranks
    assert all(step.name[-1].isalnum() and step.name in text for step in lineage)


def test_a_taxid_is_no_lineage():
    with pytest.raises(InvalidInput, match="as a taxid"):
        parse_lineage("562")


def test_priors_as_a_spreadsheet_saves_them(saved):
    priors = read_priors(saved("TaxID;Prior\r\n562.0;0,125\r\nE.\xa0coli;1,5E-03\r\n"))
    assert [(prior.taxon, prior.weight) for prior in priors] == [
        ("562", 0.125),
        ("E. coli", 1.5e-3),
    ]


@pytest.mark.parametrize(("row", "cause"), [("562;1,500", "'1,500'"), ("562;", "has no weight")])
def test_an_ambiguous_weight_is_refused(saved, row, cause):
    with pytest.raises(InvalidInput, match=f"line 2.*{cause}"):
        read_priors(saved(f"taxon;weight\n{row}\n"))
