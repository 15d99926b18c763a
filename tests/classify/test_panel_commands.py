import json
from dataclasses import replace

import grpc
import pytest

from seqbits.errors import Conflict, InvalidInput
from seqbits.formats.references import read_references
from seqbits.panels import NewReference
from seqbits.parameters.panel import AddParameters, ValidateParameters
from seqbits.taxa import Ancestor
from seqbits.v1 import panel_pb2
from seqbits.v1.common_pb2 import End, SequenceChunk
from seqbits.v1.panel_pb2_grpc import PanelServiceStub
from tests.classify.panel.test_taxonomy import write_taxdump
from tests.classify.synthetic import (
    ALPHA,
    BETA,
    GAMMA,
    REFERENCES,
    SISTER,
    fasta,
    mutated,
    named,
    random_bases,
    reads_from,
    reference,
    table,
)
from tests.genbank import genbank
from tests.ncbi_datasets import package, write_zip


def write_genomes(folder, **genomes):
    for name, bases in genomes.items():
        (folder / name).mkdir(parents=True)
        (folder / name / "contigs.fa").write_text(fasta({"1": bases[:9000], "2": bases[9000:]}))


def test_a_panel_from_a_table_then_an_isolate_by_taxid(cli, client, panel, tmp_path):
    write_genomes(tmp_path / "lab", a=ALPHA, b=BETA, c=GAMMA)
    write_taxdump(tmp_path)
    (tmp_path / "lab/genomes.csv").write_bytes(
        b"\xef\xbb\xbfFile,TaxID,Lineage\r\n"
        b"a/contigs.fa,224308.0,d__Wrong\r\n\r\n"
        b"b\\contigs.fa,,d__Bacteria;g__Bacillus;s__Bacillus novus\r\n"
    )
    assert "2 added" in cli("panel", "add", panel, "lab/genomes.csv", "--taxdump", ".").stdout
    isolate = [
        "panel",
        "add",
        panel,
        "lab/c/contigs.fa",
        "--taxid",
        1423,
        "--name",
        "=c",
        "--note",
        "ward 7",
    ]
    assert f"1 added. {panel}@2" in cli(*isolate).stdout
    assert "Nothing to change" in cli(*isolate).stdout

    shown = [line.split("\t") for line in cli("panel", "show", panel).stdout.splitlines()]
    assert [(row[0], row[3], row[5].split(";")[-1]) for row in shown[1:]] == [
        ("b/contigs.fa", "2", "Bacillus novus"),
        ("'=c", "2", "Bacillus subtilis"),
        ("a/contigs.fa", "2", "Bacillus subtilis 168"),
    ]
    assert f"{panel}@2\tgenome\t3" in cli("panel", "list").stdout
    assert "1 removed" in cli("panel", "remove", panel, "=c").stdout
    assert cli("panel", "diff", panel).stdout.splitlines()[1].startswith("'=c\tremoved")
    assert [version.note for version in client.show_panel(panel).earlier] == ["", "ward 7"]

    (tmp_path / "reads.fa").write_text(fasta(named(reads_from(ALPHA, 3))))
    cli("classify", "reads.fa", "--panel", panel, "-o", "out", "--no-report")
    lines = (tmp_path / "out/kraken.report").read_text().splitlines()
    assert [line.split("\t")[3] for line in lines] == ["R", "R1", "D", "K", "G", "G1", "S"]


@pytest.mark.parametrize(
    ("header", "taxonomy"),
    [
        ("id{n} Bacteria;Phy;Cla;Ord;Fam;Genus{n};Genus{n} sp", None),
        ("Bacteria;Phy;Cla;Ord;Fam;Genus{n};", None),
        ("id{n}", "id{n}\tk__Bacteria; p__Phy; c__Cla; o__Ord; f__Fam; g__Genus{n}; s__\t0.99\r\n"),
    ],
    ids=["SILVA", "DADA2", "QIIME"],
)
def test_a_composition_panel_from_one_labelled_file(client, panel, tmp_path, header, taxonomy):
    genes = [random_bases(500, seed) for seed in range(3)]
    file, labels = tmp_path / "16S.fa", tmp_path / "taxonomy.tsv"
    file.write_text(fasta({header.format(n=n): g.replace("T", "U") for n, g in enumerate(genes)}))
    labels.write_text(
        "Feature ID\tTaxon\n" + "".join((taxonomy or "").format(n=n) for n in range(3))
    )
    references = read_references(file, taxonomy=taxonomy and labels)
    client.add_to_panel(panel, references, AddParameters(model="composition", lowest_rank="genus"))
    result = client.classify(named(genes), panel)
    assert [result.taxa[taxid][2:] for taxid in result.calls.taxids] == [
        ("genus", f"Genus{n}") for n in range(3)
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file\tlineage\nabsent.fa\tg__A\n", "line 2: .*absent.fa: No such file"),
        ("file\tlineage\ngenome.fa\n", "line 2 has neither"),
        ("file\ttaxid\ngenome.fa\t1.23E+06\n", "line 2: the taxid '1.23E"),
        ("file\ttaxid\ngenome.fa\t562\n", "taxid 562 is not in the panel yet"),
        ("file\tlineage\n~nobody-here/a.fa\tg__A\n", "No such file"),
        ("file\tlineage\n", "no genomes"),
        ("file\tlineage\nempty.fa\tg__A\n", "'empty' has no usable k-mer"),
        ("file\tlineage\ngenome.fa\tg__A\ngenome.fa\tg__B\n", "two references are named"),
        ("file\tlineage\ngenome.fa\tg__A\x07\n", "control character"),
        (">NC_1 Escherichia coli\nACGT\n", "give --lineage or --taxid"),
    ],
)
def test_a_bad_add_says_why_and_makes_no_panel(client, panel, tmp_path, text, message):
    (tmp_path / "genome.fa").write_text(fasta({"1": GAMMA}))
    (tmp_path / "empty.fa").write_text("")
    (tmp_path / "input").write_text(text)
    with pytest.raises(InvalidInput, match=message):
        client.add_to_panel(panel, read_references(tmp_path / "input"))
    assert panel not in [version.name for version in client.list_panels()]


def test_a_download_then_genbank_then_a_taxdump_agree_on_one_species(cli, client, panel, tmp_path):
    download = package(("GCF_000000001.1", "Bacillus subtilis 168", 224308, fasta({"1": ALPHA})))
    write_zip(tmp_path / "ncbi_dataset.zip", download)
    for name, bases, organism in (
        ("b", SISTER, "Bacillus subtilis"),
        ("c", BETA, "Bacillus novus"),
    ):
        taxon = organism, ["Bacteria", "Bacillus"], 1423 if name == "b" else None
        (tmp_path / f"{name}.gbk").write_text(genbank(f"{name}.1", bases, "", *taxon))
    assert cli("panel", "add", panel, "ncbi_dataset.zip", "b.gbk", "c.gbk").stdout.splitlines()[
        1:
    ] == [
        "The lineages have 1 domain, 1 genus, 2 species.",
        "For example, GCF_000000001.1 is in Bacteria (domain) > Bacillus (genus) > "
        "Bacillus subtilis (species) > Bacillus subtilis 168.",
    ]
    again = read_references(tmp_path / "ncbi_dataset.zip")
    assert not client.add_to_panel(panel, again).is_new_version
    with_dump = read_references(tmp_path / "ncbi_dataset.zip", taxdump=write_taxdump(tmp_path))
    client.add_to_panel(panel, with_dump)
    result = client.classify(named(reads_from(ALPHA, 20) + reads_from(BETA, 1)), panel)
    assert result.counts[1423].clade_reads == 20
    assert result.counts[1386].clade_reads == 21


def test_ten_digit_taxids_survive_later_changes(client, panel):
    lineage = (Ancestor("genus", "Alphus", 2147483647), Ancestor("species", "A b", 1945799576))
    client.add_to_panel(panel, [NewReference("a", {"a": ALPHA}, lineage)])
    change = client.add_to_panel(panel, [NewReference("b", {"b": BETA}, "g__Alphus;s__novus")])
    assert (change.changed, change.example_lineage[0].taxid) == (0, 2147483647)
    assert set(client.classify(named(reads_from(ALPHA, 5)), panel).calls.taxids) == {1945799576}


def test_contigs_are_one_reference_of_a_genome_panel_only(client, panel, tmp_path):
    contigs = {f"contig{n} g__A;s__A b": ALPHA[3000 * n : 3000 * (n + 1)] for n in range(3)}
    (tmp_path / "library.fa").write_text(fasta(contigs | {"x k__unidentified;p__": BETA}))
    library = read_references(tmp_path / "library.fa")
    for name, model, references in ((panel, None, 1), (f"{panel}-genes", "composition", 3)):
        change = client.add_to_panel(name, library, AddParameters(model=model))
        assert change.added == references
        assert change.warnings[-1] == "These were left out as unclassified: x."
        assert client.add_to_panel(name, library).unchanged == references


def test_marker_genes_do_not_become_a_genome_panel_by_default(client, panel):
    genes, viruses = (
        [reference(f"r{n}", random_bases(1500, n), f"G{n} s", domain) for n in range(20)]
        for domain in ("Bacteria", "Viruses")
    )
    with pytest.raises(InvalidInput, match="give --model composition"):
        client.add_to_panel(panel, genes)
    assert client.add_to_panel(panel, genes, AddParameters(model="genome")).added == 20
    assert client.add_to_panel(f"{panel}-viruses", viruses).added == 20


def test_lineages_from_two_sources_are_warned_of(client, panel):
    lineage = "d__Bacteria;p__{};g__Bacillus;s__Bacillus {}"
    client.add_to_panel(panel, [NewReference("a", {"a": ALPHA}, lineage.format("Firmicutes", "a"))])
    change = client.add_to_panel(
        panel, [NewReference("b", {"b": BETA}, lineage.format("Bacillota", "b"))]
    )
    assert "splits their reads: Bacillus." in change.warnings[0]


def test_a_species_is_never_put_in_two_places(client, panel):
    old_name, new_name = (
        NewReference(phylum, {"a": ALPHA}, f"d__Bacteria;p__{phylum};g__Bacillus;s__Bacillus a")
        for phylum in ("Firmicutes", "Bacillota")
    )
    with pytest.raises(Conflict, match=r"Bacillus a would be both .*Bacillota.* and .*Firmicutes"):
        client.add_to_panel(panel, [old_name, new_name])
    client.add_to_panel(panel, [NewReference("short", {"a": ALPHA}, "Bacillus a")])
    assert client.add_to_panel(panel, [new_name]).changed == 1
    assert len({reference.taxid for reference in client.show_panel(panel).references}) == 1


def test_diff_says_which_calls_change(cli, client, panel, tmp_path):
    client.add_to_panel(panel, [REFERENCES[0], REFERENCES[3]])
    client.add_to_panel(panel, [REFERENCES[2]])
    reads = named(reads_from(BETA, 2000) + reads_from(SISTER, 100))
    (tmp_path / "reads.fa").write_text(fasta(reads))
    said = cli(
        "panel", "diff", f"{panel}@1", f"{panel}@2", "--reads", "reads.fa", "-o", "out"
    ).stdout
    assert "Alphus secundus: from not in the panel to present" in said
    assert [(row["name"], row["change"]) for row in table(tmp_path / "out/changes.tsv")] == [
        ("alpha2", "added")
    ]
    old, new = (client.classify(reads, f"{panel}@{version}").calls.taxids for version in (1, 2))
    expected = [
        (name, str(a), str(b)) for name, a, b in zip(reads, old, new, strict=True) if a != b
    ]
    assert len(expected) > 90
    assert [
        (r["read_id"], r["old_taxid"], r["new_taxid"]) for r in table(tmp_path / "out/calls.tsv")
    ] == expected


def test_a_taxon_that_gets_its_ncbi_taxid_is_renumbered(client, panel):
    numbered = (Ancestor("genus", "Alphus", 10), Ancestor("species", "Alphus primus", 11))
    client.add_to_panel(panel, [NewReference("a", {"a": ALPHA}, "Alphus primus")])
    client.add_to_panel(panel, [NewReference("b", {"b": SISTER}, numbered)])
    differences = client.diff_panels(None, panel).differences
    assert [(d.change, d.after.taxid) for d in differences] == [("renumbered", 11), ("added", 11)]


def test_diff_tells_namesakes_apart(cli, client, panel, tmp_path):
    for family, bases in (("A", BETA), ("B", GAMMA)):
        lineage = f"f__{family};g__uncultured"
        client.add_to_panel(panel, [NewReference(family, {"a": bases}, lineage)])
    reads = fasta(named(reads_from(BETA, 5) + reads_from(GAMMA, 3)))
    cli("panel", "diff", panel, "--reads", "-", "-o", "out", "--no-report", stdin=reads)
    [row] = table(tmp_path / "out/species.tsv")
    assert list(row.values()) == ["B;uncultured", "0", "3", "", "undetermined"]


def test_validate_finds_lookalikes_and_wrong_labels(cli, client, panel, tmp_path):
    twin = random_bases(30_000, seed=50)
    planted = [
        reference("beta2", mutated(BETA, 0.01, 1), "Betus solus"),
        reference("swapped", mutated(BETA, 0.01, 2), "Alphus primus"),
        reference("stranger", random_bases(30_000, seed=51), "Alphus primus"),
        reference("twin1", twin, "Geminus unus"),
        reference("twin2", mutated(twin, 0.001, 3), "Geminus alter"),
    ]
    client.add_to_panel(panel, [*REFERENCES, *planted])
    cli("panel", "validate", panel, "--reads", 200, "-o", "out")
    summary = json.loads((tmp_path / "out/result.json").read_text())["summary"]
    assert ["Geminus alter", "Geminus unus"] in summary["indistinct"]
    suspicions = {
        r["name"]: r["suspicion"] for r in table(tmp_path / "out/references.tsv") if r["suspicion"]
    }
    assert suspicions == {
        "swapped": "resembles Betus solus, not the other references of Alphus primus",
        "stranger": "does not resemble the other references of Alphus primus",
        "twin1": "is as close to Geminus alter as a strain of that species",
        "twin2": "is as close to Geminus unus as a strain of that species",
    }


def test_validate_counts_by_rank_with_and_without_each_reference(client, world):
    parameters = ValidateParameters(panel=world, reads=200)
    validation = client.validate_panel(parameters)
    assert validation == client.with_options(threads=1).validate_panel(parameters)
    assert not any(check.suspicion or check.indistinct for check in validation.checks)
    species = {row.left_out: row for row in validation.ranks if row.rank == "species"}
    assert (species[False].callable, species[False].wrong, species[True].callable) == (1000, 0, 400)
    assert species[False].sensitivity > 0.95
    # Without alpha2, its reads have only the wrong species to go to.
    assert 100 < species[True].wrong <= 200
    assert (validation.shuffled_reads, validation.shuffled_classified) == (1000, 0)


def test_validate_a_composition_panel(client, panel):
    genes = [random_bases(800, seed) for seed in range(3)]
    references = [
        reference(f"r{g}{n}", mutated(genes[g], 0.02, n), f"G{g} s")
        for g in range(3)
        for n in range(3)
    ]
    wrong = reference("wrong", mutated(genes[0], 0.02, 9), "G1 s")
    client.add_to_panel(panel, [*references, wrong], AddParameters(model="composition"))
    checks = client.validate_panel(ValidateParameters(panel=panel)).checks
    assert [check.name for check in checks if check.suspicion] == ["wrong"]


@pytest.mark.parametrize(
    ("name", "lineage"), [("a\0", "g__A"), ("a", "g__A\0"), ("a" * 301, "g__A")]
)
def test_text_that_a_database_or_a_table_could_not_hold_is_refused(client, panel, name, lineage):
    with pytest.raises(InvalidInput, match=r"control character|over 300"):
        client.add_to_panel(panel, [NewReference(name, {"a": GAMMA}, lineage)])


def test_short_references_are_stored_as_if_they_had_come_one_by_one(client, panel, tmp_path):
    genes = [random_bases(20_000 if n == 230 else 60 + n, n) for n in range(260)]
    in_memory = [NewReference(f"r{n}", {"gene": g}, f"g__G{n % 9}") for n, g in enumerate(genes)]
    for number, gene in enumerate(genes):
        (tmp_path / f"{number}.fa").write_text(fasta({"gene": gene}))
    in_files = [replace(r, sequences=tmp_path / f"{n}.fa") for n, r in enumerate(in_memory)]
    assert client.add_to_panel(panel, in_files).added == len(genes)
    assert client.add_to_panel(panel, in_memory).unchanged == len(genes)


@pytest.mark.parametrize("starts", [[0], [0, 40, 80], [40, 80]])
def test_short_references_need_a_whole_record_each(suite, panel, starts):
    request = panel_pb2.AddReferencesRequest
    rows = [panel_pb2.Reference(name=name, lineage="g__A") for name in "ab"]
    requests = [
        request(header=panel_pb2.AddReferencesHeader(panel=panel)),
        request(short_references=request.ShortReferences(rows=rows)),
        request(chunk=SequenceChunk(bases=BETA[:120].encode(), starts=starts)),
        request(end=End(records=len(starts), bases=120)),
    ]
    with suite.channel() as channel, pytest.raises(grpc.RpcError, match=r"2 for|before the first"):
        list(PanelServiceStub(channel).AddReferences(iter(requests), metadata=suite.metadata))
