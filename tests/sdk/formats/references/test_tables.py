"""What says where references belong: tables of genomes, taxonomy files and priors."""

import pytest

from seqbits.errors import InvalidInput
from seqbits.formats.references import read_references
from seqbits.formats.taxonomy.lineages import parse_lineage
from seqbits.formats.taxonomy.priors import read_priors
from seqbits.formats.taxonomy.taxdump import Taxdump
from seqbits.io.inputs import InputFile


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
        "file,taxid,lineage,name\na.fa,562.0,NA,NA\nb.fa,NaN,g__B,N/A\n",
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
        ("a\t#N/A\n", "is the spreadsheet error #N/A"),
        ("id,genus,species\na,Bacillus,#¡REF!\n", "is the spreadsheet error #¡REF!"),
        ("#N/A\tg__B\na\tg__A\n", "line 1: the id is the spreadsheet error"),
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


def test_priors_as_a_spreadsheet_saves_them(saved):
    priors = read_priors(saved("TaxID;Prior\r\n562.0;0,125\r\nE.\xa0coli;1,5E-03\r\n"))
    assert [(prior.taxon, prior.weight) for prior in priors] == [
        ("562", 0.125),
        ("E. coli", 1.5e-3),
    ]


@pytest.mark.parametrize(
    "text", ["taxon,weight\n562,1.125\n", "taxon;weight\n562;1.125\n1280;0.5\n"]
)
def test_a_point_is_decimal_where_nothing_suggests_otherwise(saved, text):
    assert read_priors(saved(text))[0].weight == 1.125


def test_priors_without_a_row_are_refused(saved):
    with pytest.raises(InvalidInput, match="no weights"):
        read_priors(saved("taxon,weight\n"))


def test_a_point_beside_a_decimal_comma_is_ambiguous(saved):
    with pytest.raises(InvalidInput, match=r"line 3: .* ambiguous; write 1500 or 1\.5000"):
        read_priors(saved("taxon\tweight\n562\t2,5\n1280\t1.500\n"))


@pytest.mark.parametrize(
    "text",
    [
        "file,taxid\n#REF!,562\n",
        "file,taxid,lineage\na.fa,#N/A,g__A\n",
        "file,taxid,lineage\na.fa,562,#N/A\n",
        "file,taxid,name\na.fa,562,#NV\n",
        "file,domain,genus,species\na.fa,Bacteria,Bacillus,#N/A\n",
        "file,lineage\na.fa,d__Bacteria;g__#N/A\n",
    ],
)
def test_a_failed_formula_in_a_table_of_genomes_is_refused(saved, text):
    with pytest.raises(InvalidInput, match=r"line 2: .* is the spreadsheet error"):
        list(read_references(saved(text)))


def test_a_failed_formula_in_a_note_on_a_genome_does_not_matter(saved):
    [genome] = read_references(saved("file,taxid,species,note\na.fa,562,#N/A,#REF!\n"))
    assert (genome.taxid, genome.lineage) == (562, None)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("562;1,500", "'1,500'"),
        ("562;1.500", "'1.500'"),
        ("562;", "has no weight"),
        ("#NV;2", "taxon is the spreadsheet error #NV"),
    ],
)
def test_an_ambiguous_weight_is_refused(saved, row, cause):
    with pytest.raises(InvalidInput, match=f"line 2.*{cause}"):
        read_priors(saved(f"taxon;weight\n{row}\n"))


@pytest.mark.parametrize(
    "text",
    [
        "Feature ID\tTaxon\tConfidence\n#q2:types\tcategorical\tnumeric\na\t{lineage}\t0.9\n",
        "a isolate one\t{lineage}\n",
        "a\tBacteria;Bacillota;Bacilli;\n",
        "a\tBacteria\tBacillota\tBacilli\t0.98\n",
        "OTU\tSize\tTaxonomy\na\t12\tBacteria(100);Bacillota(100);Bacilli(97);\n",
        "user_genome\tclassification\tclosest_genome_taxonomy\na\t{lineage}\td__Archaea\n",
        "accession\tncbi_taxonomy\tgtdb_taxonomy\tncbi_taxid\na\td__X\t{lineage}\t5\n",
        '"","Kingdom","Phylum","Class","Order"\r\n"a","Bacteria","Bacillota","Bacilli",NA\r\n',
        "Kingdom\tPhylum\tClass\na\tk__Bacteria\tp__Bacillota\tc__Bacilli\n",
        "My strains\n\nid,taxonomy\na,{lineage}\n",
        "id;taxonomy\na;{lineage}\n",
        "tax_id\tclass\tphylum\tsuperkingdom\na\tBacilli\tBacillota\tBacteria\n",
    ],
    ids=lambda text: text[:20],
)
def test_taxonomy_files_as_each_tool_writes_them(saved, tmp_path, text):
    (tmp_path / "genes.fa").write_text(">a isolate one\nACGT\n")
    taxonomy = saved(text.format(lineage="d__Bacteria;p__Bacillota;c__Bacilli"))
    [record] = read_references(tmp_path / "genes.fa", taxonomy=taxonomy)
    assert parse_lineage(record.lineage) == parse_lineage("d__Bacteria;p__Bacillota;c__Bacilli")


def test_silvas_taxmap_names_a_record_by_three_columns(saved, tmp_path):
    (tmp_path / "genes.fa").write_text(">AB1.1.1500\nACGT\n")
    taxmap = "primaryAccession\tstart\tstop\tpath\torganism_name\ttaxid\n"
    taxonomy = saved(taxmap + "AB1\t1\t1500\tBacteria;Bacillota;\tZea mays\t7\n")
    [record] = read_references(tmp_path / "genes.fa", taxonomy=taxonomy)
    assert record.lineage == "Bacteria;Bacillota;"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("file,Kingdom,Phylum,Genus,Species\na.fa,Bacteria,NA,Vibrio,cholerae", "dgs"),
        ("file,species\na.fa,Vibrio cholerae", "gs"),
        ("file,domain,kingdom,genus,species\na.fa,Bacteria,Bacteria,Vibrio,Vibrio_cholerae", "dgs"),
    ],
)
def test_a_table_of_genomes_may_have_a_column_for_each_rank(saved, text, expected):
    [genome] = read_references(saved(text))
    lineage = parse_lineage(genome.lineage)
    assert ("".join(step.rank[0] for step in lineage), lineage[-1].name) == (
        expected,
        "Vibrio cholerae",
    )


def test_a_species_column_does_not_displace_a_taxid(saved):
    [genome] = read_references(saved("file,taxid,species\na.fa,666,V. cholerae"))
    assert (genome.lineage, genome.taxid) == (None, 666)


def test_a_lineage_that_is_not_understood_is_refused_with_its_line(saved):
    with pytest.raises(InvalidInput, match=r"line 3: the lineage .* several taxa"):
        read_references(saved("file\tlineage\na.fa\tg__A\nb.fa\tBacteria Bacillota Bacilli"))


def test_an_upload_is_never_read_as_a_table_of_paths(saved, tmp_path):
    table = saved(f"file,lineage\n{tmp_path}/a.fa,g__A\n")
    with pytest.raises(InvalidInput, match="looks like a table"):
        list(read_references(InputFile("upload", table.path, stored=True)))
