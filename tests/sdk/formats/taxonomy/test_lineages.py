import pytest

from seqbits.errors import InvalidInput
from seqbits.formats.references.labels import lineage_in_header
from seqbits.formats.taxonomy.lineages import parse_lineage
from seqbits.formats.taxonomy.ranks import organism_lineage

BACILLUS = "domain:Bacteria phylum:Bacillota class:Bacilli"
TO_GENUS = "Bacillota; Bacilli; Bacillales; Bacillaceae; Bacillus"
NAMES = ["Bacteria", *TO_GENUS.split("; "), "Bacillus subtilis"]
RANKS = ["domain", "phylum", "class", "order", "family", "genus", "species"]
PR2 = "Alveolata;Dinoflagellata;Dinophyceae;Peridiniales;Heterocapsaceae;Heterocapsa"


def steps(lineage):
    return " ".join(f"{step.rank}:{step.name}" for step in lineage)


def ranks_and_last(lineage):
    return "".join(step.rank[0] for step in lineage), lineage[-1].name


def spelled(form, separator, species="Bacillus subtilis"):
    names = enumerate([*NAMES[:-1], species])
    return separator.join(form.format(name=name, rank=RANKS[n], n=n) for n, name in names)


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


@pytest.mark.parametrize("species", ["Bacillus subtilis", "Bacillus_subtilis", "subtilis"])
@pytest.mark.parametrize("separator", [";", "; ", "|", " | ", ",", ", ", " > ", "\t"])
@pytest.mark.parametrize(
    "form", ["{name}", "{rank[0]}__{name}", "{rank[0]}:{name}", '"{name}"(100)', "D_{n}__{name}"]
)
def test_every_spelling_of_a_lineage_gives_the_same_taxa(form, separator, species):
    lineage = parse_lineage(spelled(form, separator, species))
    assert [step[:2] for step in lineage] == list(zip(RANKS, NAMES, strict=True))


@pytest.mark.parametrize(
    "header",
    [
        "X1_S01;tax=" + spelled("{rank[0]}:{name}", ",", "Bacillus_subtilis") + ";",
        "X1;size=3;tax=" + spelled('{rank[0]}:"{name}"', ","),
        "X1\tBacillus subtilis Type\t" + spelled("{rank}__{name}", "; "),
        "4 U5.1 Bacillus subtilis str. X " + spelled("{rank[0]}__{name}", "; ") + "; otu_127",
        "X1.1.1500 " + spelled("{name}", ";", "Bacillus subtilis subsp. spizizenii str. W23"),
        spelled("{name}", ";", "Bacillus_subtilis(RS_GCF_000009045.1)"),
        "X1.1.<1.>9###root_1;" + spelled("{name}_1{n}", ";"),
        "X1 " + spelled("{rank[0]}__{name}", " "),
        "X1|" + spelled("{name}", "|"),
    ],
    ids=["SINTAX", "UTAX", "RDP 18", "Greengenes", "SILVA", "DADA2", "MIDORI", "spaces", "bars"],
)
def test_every_header_gives_the_same_taxa(header):
    lineage = parse_lineage(lineage_in_header(header))
    assert [step[:2] for step in lineage] == list(zip(RANKS, NAMES, strict=True))


@pytest.mark.parametrize(
    ("header", "ranks", "last"),
    [
        (
            "X1.1.9 Bacteria;Cyanobacteria;Cyanobacteriia;Chloroplast;Zea mays",
            "dpco",
            "Chloroplast",
        ),
        ("X1 Bacteria;Cyanobacteria;Cyanobacteriia;Chloroplast;Zea mays", "dpco", "Chloroplast"),
        ("X1 d__Bacteria; o__Chloroplast; g__Chloroplast; s__Zea_mays", "dog", "Chloroplast"),
        ("X1.1.9 Eukaryota;Fungi;Saccharomyces;Triticum aestivum (wheat)", "dnn", "Saccharomyces"),
        ("X1.1.9 Eukaryota;Fungi;Candida;Candida albicans SC5314", "dngs", "Candida albicans"),
        (
            "X1.1.9 Bacteria;P;C;O;F;Escherichia-Shigella;Shigella sonnei",
            "dpcofgs",
            "Shigella sonnei",
        ),
        ("X1.1.9 Bacteria;P;C;O;F;Bacillus;Bacillus sp. 3", "dpcofg", "Bacillus"),
        ("X1.1.9 Bacteria;P;C;O;uncultured;metagenome", "dpcof", "uncultured"),
        ("X1 D_0__Bacteria;D_1__P;D_2__uncultured bacterium;D_3__uncultured bacterium", "dp", "P"),
        (
            "X1 D_0__Eukaryota;D_1__SAR;D_2__Epalxella;D_3__uncultured ciliate;D_4__",
            "dnn",
            "Epalxella",
        ),
        ("X1 Bacteria;__Firmicutes;__Bacilli;__o;__f;__g", "dpc", "Bacilli"),
        ("X1 d__Bacteria; g__Bacillus; s__uncultured_bacterium", "dg", "Bacillus"),
        (
            "X1 Bacteria;P;C;Clostridiales;Lachnospiraceae;Lachnospiraceae_ge;",
            "dpcofg",
            "Lachnospiraceae_ge",
        ),
        ("X1 Bacteria;Firmicutes;Firmicutes_unclassified;unclassified;", "dp", "Firmicutes"),
        ("X1 Root;Bacteria;P;C;Actinobacteridae;Oales;Corynebacterineae;Faceae;G", "dpcsosfg", "G"),
        ("X1 Bacteria;Chloroflexi;Anaerolineae;Anaerolineales", "dpco", "Anaerolineales"),
        (
            "Mucor_x|A1|SH1.10FU|refs|k__Fungi;c__unidentified;g__Mucor;s__Mucor_mucedo",
            "kgs",
            "Mucor mucedo",
        ),
        ("A1|k__Fungi;g__Mucor;s__Mucor_sp|SH1.08FU", "kgs", "Mucor sp"),
        ("X1 d__Bacteria;g__Bacillus_A;s__Bacillus_A_cereus_BC", "dgs", "Bacillus_A cereus_BC"),
        (
            "X1 d__Bacteria;g__Bacillus_P_29;s__Bacillus_P_29 subtilis_5",
            "dgs",
            "Bacillus_P_29 subtilis_5",
        ),
        ("X1 Bacteria;Bacillota;Bacillus subtilis", "dpgs", "Bacillus subtilis"),
        ("X1 Bacteria;Bacillota;uncultured bacterium", "dp", "Bacillota"),
        ("X1 Bacteria;P;C;Bacillales;Bacillaceae;Bacillus a", "dpcofg", "Bacillus a"),
        ("X1 k__Bacteria.;p__Firmicutes", "dp", "Firmicutes"),
        ("X1 sk__Bacteria;k__;p__Firmicutes", "dp", "Firmicutes"),
        (f"Eukaryota;TSAR;{PR2};Heterocapsa_triquetra;", "dnpncofgs", "Heterocapsa triquetra"),
        (f"Eukaryota;{PR2};Heterocapsa_sp.;", "dnpcofgs", "Heterocapsa sp."),
        (
            f"A1.1.9_U|18S_rRNA|nucleus||Eukaryota;{PR2};Heterocapsa_triquetra".replace(";", "|"),
            "dnpcofgs",
            "Heterocapsa triquetra",
        ),
        ("A1.1.9_U;tax=k:Eukaryota,d:TSAR,p:Alveolata,g:H_X,s:H_X_sp.", "dnpgs", "H_X sp."),
        (
            "X1 Fungi;Ascomycota;C;Eurotiales;Aspergillaceae;Aspergillus;niger",
            "kpcofgs",
            "Aspergillus niger",
        ),
        ("X1 Viruses; Riboviria; Picornavirales; Iflaviridae; Iflavirus", "dnofg", "Iflavirus"),
    ],
)
def test_the_habits_of_each_database(header, ranks, last):
    assert ranks_and_last(parse_lineage(lineage_in_header(header))) == (ranks, last)


@pytest.mark.parametrize(
    "header", ["otu1;size=3;", "X1 Bacillus subtilis; DSM 10; AB1", "gi|1|ref|NC_1.1| Bacillus"]
)
def test_other_text_in_a_header_is_no_lineage(header):
    assert lineage_in_header(header) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((spelled("{name}", separator), "several taxa") for separator in " /._-:"),
        ("Bacillales Bacillaceae Bacillus", "several taxa"),
        ("Bacteria|Bacillota;Bacilli", "several taxa"),
        ("ref1;tax=d:Bacteria,p:Bacillota", "several taxa"),
        ("ref1;Bacteria;Bacillota", "'ref1' comes before Bacteria"),
        (";".join(reversed(NAMES)), "comes before Bacteria"),
        ("Bacillus subtilis;Bacillus", "before its genus"),
        ("g__Bacillus;p__Bacillota", "phylum 'Bacillota' comes after a genus"),
        ("d__Bacteria;g__A;d__Archaea;g__B", "comes after"),
        ("2;1239;91061", "as a taxid"),
        ("0.98", "is a number"),
        ("Unassigned", "names no taxon"),
    ],
)
def test_a_lineage_that_is_not_understood_is_refused_with_the_cause(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse_lineage(text)


@pytest.mark.parametrize(
    ("organism", "above", "ranks", "species"),
    [
        ("Salmonella enterica subsp. enterica", "", "gsn", "Salmonella enterica"),
        ("Candidatus Pelagibacter ubique HTCC1062", "", "gsn", "Candidatus Pelagibacter ubique"),
        ("[Clostridium] scindens ATCC 35704", "", "sn", "[Clostridium] scindens"),
        ("Synechococcus sp. WH 7805", "", "gs", "Synechococcus sp. WH 7805"),
        ("Wolbachia endosymbiont of Aedes", "", "gs", "Wolbachia endosymbiont of Aedes"),
        (
            "Lachnospiraceae bacterium 3",
            "Bacteria;P;C;O;F",
            "dpcofs",
            "Lachnospiraceae bacterium 3",
        ),
        ("Bacillus cereus", f"Bacteria; {TO_GENUS}; Bacillus cereus group", "dpcofgns", None),
        ("Escherichia phage T4", "", "ds", None),
        ("Influenza A virus (A/X/1(H1N1))", "Viruses", "dsn", "Influenza A virus"),
        (
            "Escherichia phage Lambda",
            "Viruses;Lambdavirus;Lambdavirus lambda",
            "dgsn",
            "Lambdavirus lambda",
        ),
        ("Homo sapiens", "Eukaryota;Metazoa;Homo", "dngs", None),
    ],
)
def test_an_organisms_name_gives_its_species(organism, above, ranks, species):
    lineage = organism_lineage(organism, [name.strip() for name in above.split(";") if name], 7)
    assert ranks_and_last(lineage) == (ranks, organism)
    assert [step.name for step in lineage if step.rank == "species"] == [species or organism]
    assert [step.taxid for step in lineage] == [None] * (len(ranks) - 1) + [7]
