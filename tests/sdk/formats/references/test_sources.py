"""Downloads, folders, GenBank files and libraries, read as genomes."""

import gc
import json
import tempfile
import zipfile

import pytest

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.references import read_references
from seqbits.formats.sequences.reading import read_chunks
from seqbits.formats.taxonomy.taxdump import Taxdump
from seqbits.sequences.chunks import Chunk
from tests.calls import random_dna
from tests.genbank import genbank
from tests.ncbi_datasets import package, write_folder, write_zip

DATA = "ncbi_dataset/data"
DOWNLOAD = package(
    ("GCF_000000001.1", "Bacillus subtilis 168", 224308, ">chromosome\nACGT\n>plasmid\nGG\n"),
    ("GCA_000000001.1", "Bacillus subtilis 168", 224308, ">chromosome\nACGT\n"),
    ("GCA_000000002.3", "Escherichia phage T4", 10665, ">T4\nTTT\n"),
)
LINEAGE = "d__Bacteria;g__Bacillus;s__Bacillus subtilis"


def genomes(*arguments, **options):
    """Each genome's records, by its name."""
    references = read_references(*arguments, **options).as_genomes()
    return {r.name: Chunk.join(read_chunks(r.sequences)).sequences() for r in references}


def dump_files(*taxa):
    nodes = (f"{taxid}\t|\t{parent}\t|\t{rank}\t|\n" for taxid, parent, rank, _ in taxa)
    names = (f"{taxid}\t|\t{name}\t|\t\t|\tscientific name\t|\n" for taxid, _, _, name in taxa)
    return {"nodes.dmp": "".join(nodes), "names.dmp": "".join(names)}


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """The folder for temporary files."""
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    return tmp_path / "temporary"


@pytest.mark.parametrize("inside", [None, "", "ncbi_dataset", DATA])
def test_a_download_as_its_zip_or_any_of_its_folders(tmp_path, inside):
    write = write_zip if inside is None else write_folder
    source = write(tmp_path / "download", DOWNLOAD) / (inside or "")
    assert genomes(source) == {"GCF_000000001.1": [b"ACGT", b"GG"], "GCA_000000002.3": [b"TTT"]}
    references = read_references(source)
    assert [(r.taxid, [step.name for step in r.lineage]) for r in references] == [
        (10665, ["Viruses", "Escherichia phage T4"]),
        (224308, ["Bacillus", "Bacillus subtilis", "Bacillus subtilis 168"]),
    ]
    twins, no_taxdump = references.warnings()
    assert "RefSeq's copies too: GCA_000000001.1" in twins
    assert "--taxdump" in no_taxdump


def test_a_download_in_the_first_format_has_a_file_for_each_chromosome(tmp_path):
    report = {"assemblyInfo": {"assemblyAccession": "GCF_1.1"}, "organismName": "A b", "taxId": 9}
    files = {"assembly_data_report.jsonl": json.dumps(report)}
    files |= {f"GCF_1.1/chr{n}.fna": f">{n}\n{base}\n" for n, base in enumerate("AC")}
    assert genomes(write_folder(tmp_path, files)) == {"GCF_1.1": [b"A", b"C"]}


def test_a_virus_download_has_a_genome_for_each_record_or_set_of_segments(tmp_path):
    def report(accession, name, taxid):
        lineage = [{"name": "Viruses", "taxId": 10239}, {"name": name, "taxId": taxid}]
        virus = {"lineage": lineage, "organismName": name, "taxId": taxid}
        return json.dumps({"accession": accession, "virus": virus}) + "\n"

    files = {
        "data_report.jsonl": "".join(
            report(n, f"X virus {n < 'c'}", 5 + (n < "c")) for n in "abcd"
        ),
        "genomic.fna": ">a segment 1\nA\n>b segment 2\nC\n>c complete genome\nG\n"
        ">d complete genome\nT\n",
    }
    assert genomes(write_zip(tmp_path / "zip", files)) == {
        "a": [b"A", b"C"],
        "c": [b"G"],
        "d": [b"T"],
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"../outside.fna": ">a\nA\n"}, "leads outside"),
        ({"/tmp/outside.fna": ">a\nA\n"}, "leads outside"),
        ({"ncbi_dataset\\..\\..\\outside.fna": ">a\nA\n"}, "leads outside"),
        ({"padding": "N" * 2**26}, "expands to 67,.* 50 times its own size"),
        ({f"{DATA}/GCF_000000001.1/GCF_000000001.1_ASM1v1_genomic.fna": ">c\nAC"}, "md5sum"),
        ({f"{DATA}/assembly_data_report.jsonl": '{"accession": "GC', "md5sum.txt": ""}, "line 1"),
    ],
    ids=["parent", "absolute", "Windows", "bomb", "cut genome", "cut report"],
)
def test_a_bad_archive_is_refused_and_leaves_nothing(tmp_path, temporary, change, message):
    with pytest.raises(InvalidInput, match=message):
        read_references(write_zip(tmp_path / "download.zip", DOWNLOAD | change))
    gc.collect()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["download.zip", "temporary"]


def test_an_archive_that_is_cut_or_damaged_anywhere_is_refused_or_read_whole(tmp_path):
    path = write_zip(tmp_path / "download.zip", DOWNLOAD)
    whole, expected = path.read_bytes(), genomes(path)
    for place in range(4, len(whole), 7):
        path.write_bytes(whole[:place])
        with pytest.raises(InvalidInput, match="cut short or damaged"):
            genomes(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            found = genomes(path)
        except InvalidInput:
            continue
        assert found == expected


def test_a_link_in_an_archive_is_refused(tmp_path):
    link = zipfile.ZipInfo("genome.fna")
    link.external_attr = 0o120777 << 16
    with pytest.raises(InvalidInput, match="is a link"):
        read_references(write_zip(tmp_path / "zip", {link: "../secret"}))


def test_a_dehydrated_download_says_how_to_fetch_its_genomes(tmp_path):
    files = {name: text for name, text in DOWNLOAD.items() if not name.endswith(".fna")}
    with pytest.raises(InvalidInput, match="datasets rehydrate"):
        read_references(write_zip(tmp_path / "zip", files))


def test_a_folder_with_gtdbs_taxonomy(tmp_path):
    files = {
        "database/GCF/000/GCF_000000001.2_genomic.fna": ">a\nAC\n>b\nGT\n",
        "database/GCA/000/GCA_000000002.1_ASM2v1_genomic.fna": ">a\nTT\n",
        "database/GCA/000/GCA_000000002.1_ASM2v1_cds_from_genomic.fna": ">a\nT\n",
        "bac120_taxonomy_r220.tsv": f"RS_GCF_000000001.2\t{LINEAGE}\nGB_GCA_9\td__X\n",
        "ar53_taxonomy_r220.tsv": "RS_GCF_000000002.1\td__Archaea;g__A\n",
    }
    write_folder(tmp_path, files)
    expected = {"GCF_000000001.2": [b"AC", b"GT"], "GCA_000000002.1": [b"TT"]}
    assert genomes(tmp_path) == expected
    assert genomes(tmp_path / "database", taxonomy=list(tmp_path.glob("*.tsv"))) == expected
    with pytest.raises(InvalidInput, match=r"GCA_000000002.* no lineage in .*bac120"):
        genomes(tmp_path / "database", taxonomy=tmp_path / "bac120_taxonomy_r220.tsv")


def test_bins_with_gtdbtks_results(tmp_path):
    rows = {"bin.1": LINEAGE, "bin.2": "Unclassified Bacteria", "bin.3": "Unclassified"}
    summary = "user_genome\tclassification\tnote\n"
    summary += "".join(f"{name}\t{lineage}\tN/A\n" for name, lineage in rows.items())
    write_folder(tmp_path / "bins", {f"{name}.fa": ">k141_1\nA\n>k141_2\nC\n" for name in rows})
    copies = ("gtdbtk.bac120.summary.tsv", "classify/gtdbtk.bac120.summary.tsv")
    results = write_folder(tmp_path / "gtdbtk", dict.fromkeys(copies, summary))
    references = read_references(tmp_path / "bins", taxonomy=results)
    assert [(r.name, r.lineage) for r in references] == list(rows.items())[:2]
    assert references.warnings() == ["These were left out as unclassified: bin.3."]


def test_gtdbs_taxdump_places_genomes_by_its_own_map(tmp_path):
    taxa = [
        (609216830, 1, "superkingdom", "Bacteria"),
        (3334977531, 609216830, "genus", "Bacillus"),
        (1945799576, 3334977531, "species", "Bacillus subtilis"),
    ]
    files = dump_files(*taxa) | {"taxid.map": "GCF_000000001.1\t1945799576\n"}
    taxdump = Taxdump.in_folder(write_folder(tmp_path / "R207", files))
    download = package(("GCF_000000001.1", "Bacillus subtilis 168", 224308, ">a\nA\n"))
    for source in (write_zip(tmp_path / "zip", download), tmp_path / "genomes"):
        write_folder(tmp_path / "genomes", {"GCA_000000001.1.fna": ">a\nA\n"})
        references = read_references(source, taxdump=taxdump)
        [genome] = references
        assert [step.taxid for step in genome.lineage] == [609216830, None, 1945799576]
        assert "generated ones instead: Bacillus." in references.warnings()[0]


def test_a_genbank_file_is_one_genome_with_its_own_taxon(tmp_path):
    organism = "Salmonella enterica subsp. enterica serovar Typhimurium str. LT2 with a long name"
    taxon = {"organism": organism, "lineage": ["Bacteria", "Salmonella"], "taxid": 99287}
    text = genbank("NC_1.1", "ACGT", "complete genome", **taxon) + genbank("NC_2.1", "GG", **taxon)
    folder = write_folder(tmp_path, {"lt2.gbk": text, "lt2.fna": ">a\nACGT\n", "notes.txt": ""})
    for source in (folder, folder / "lt2.gbk"):
        assert genomes(source) == {"lt2": [b"ACGT", b"GG"]}
    [genome] = read_references(folder / "lt2.gbk", name="mine")
    assert genome.lineage[-2:] == (
        ("species", "Salmonella enterica", None),
        ("no rank", organism, 99287),
    )


def test_a_genbank_file_of_several_genomes_is_split_by_taxon_and_assembly(tmp_path):
    records = [("A b", 5, "GCF_000000001.1"), ("A b", 5, "GCF_000000002.1"), ("A c", 6, None)]
    text = "".join(
        genbank(f"X{n}.1", base, organism=organism, taxid=taxid, assembly=assembly)
        for n, (base, (organism, taxid, assembly)) in enumerate(
            zip("ACGT", records * 2, strict=False)
        )
    )
    (tmp_path / "all.gb").write_text(text)
    assert genomes(tmp_path / "all.gb") == {
        "GCF_000000001.1": [b"A", b"T"],
        "GCF_000000002.1": [b"C"],
        "X2.1": [b"G"],
    }


def test_prokkas_placeholder_is_no_taxon(tmp_path):
    (tmp_path / "a.gbk").write_text(genbank("c1", "A", "", "Genus species", ["Unclassified"]))
    with pytest.raises(InvalidInput, match="give --lineage or --taxid"):
        genomes(tmp_path / "a.gbk")


@pytest.mark.parametrize(
    ("headers", "sizes"),
    [
        (["a|kraken:taxid|5", "b|kraken:taxid|6", "c|kraken:taxid|5|x"], {"a": 2, "b": 1}),
        (
            [
                f"kraken:taxid|5|NZ_{project}0100000{n}.1"
                for project in ("ABCD", "WXYZ")
                for n in "12"
            ],
            {"ABCD01": 2, "WXYZ01": 2},
        ),
        (
            [
                "kraken:taxid|5|NC_1.1 A b chromosome, complete genome",
                "kraken:taxid|5|NC_2.1 A b plasmid p, complete genome",
                "kraken:taxid|5|NC_3.1 A b, complete genome",
                "kraken:taxid|5|NZ_KB1.1 A b scaffold1, whole genome shotgun sequence",
                "kraken:taxid|5|NZ_ABCD01000001.1 A b c2, whole genome shotgun sequence",
            ],
            {"NC_1.1": 2, "NC_3.1": 1, "ABCD01": 2},
        ),
        (["kraken:taxid|5|NC_1.1 A b plasmid p1"], {"NC_1.1 plasmid": 1}),
        ([f"contig{n} {LINEAGE}" for n in (0, 1, 2, 0, 1)], {"contig0": 3, "contig0 (2)": 2}),
        ([f"{bin}_NODE_{n} {LINEAGE}" for n in "12" for bin in "ab"], {"a": 2, "b": 2}),
        ([f"{strain} {LINEAGE}" for strain in ("one", "two")], {"one": 1, "two": 1}),
    ],
    ids=["taxid", "drafts", "complete", "plasmid", "contigs", "bins", "no evidence"],
)
def test_records_are_joined_where_their_headers_say_so(tmp_path, headers, sizes):
    (tmp_path / "library").write_text("".join(f">{header}\nACGT\n" for header in headers))
    assert {name: len(found) for name, found in genomes(tmp_path / "library").items()} == sizes


def test_a_second_strain_is_told_by_its_sequence_where_the_headers_do_not_show_it(tmp_path):
    one, two = random_dna(200_000, 1), random_dna(100_000, 2)
    strain = bytearray(one.translate(bytes.maketrans(b"ACGT", b"TGCA"))[::-1])
    strain[::50] = b"A" * len(strain[::50])
    records = enumerate([one, two, one[:3000], bytes(strain), two])
    (tmp_path / "library").write_bytes(b"".join(b">s%d|kraken:taxid|5\n%s\n" % r for r in records))
    assert genomes(tmp_path / "library") == {"s0": [one, two, one[:3000]], "s3": [strain, two]}


def test_a_kraken_database_brings_its_own_taxdump(tmp_path):
    dump = dump_files((5, 1, "species", "A b")) | {"merged.dmp": "7\t|\t5\t|\n"}
    write_folder(tmp_path / "taxonomy", dump)
    write_folder(tmp_path, {"library/added/x.fna": ">a|kraken:taxid|7\nACxxGT\n"})
    references = read_references(tmp_path)
    assert [r.lineage for r in references] == [(("species", "A b", 5),)]
    assert references.warnings() == ["The taxdump has merged these taxids: 7 became 5."]


def test_a_database_of_genes_is_refused_as_genomes_before_it_is_all_read(tmp_path, monkeypatch):
    monkeypatch.setattr("seqbits.formats.references.contigs.MAX_GENOMES", 2)
    (tmp_path / "genes").write_text("".join(f">g{n} {LINEAGE}\nA\n" for n in range(3)))
    with pytest.raises(LimitExceeded, match="--model composition"):
        genomes(tmp_path / "genes")


def test_files_with_one_lineage_are_a_genome_each_unless_they_are_given_one_name(tmp_path):
    write_folder(tmp_path, {"chr1.fa": ">1\nA\n", "chr1.fna": ">1\nC\n", "chr2.fa": ">2\nG\n"})
    each = {"chr1.fa": [b"A"], "chr1.fna": [b"C"], "chr2": [b"G"]}
    assert genomes(tmp_path, lineage=LINEAGE) == each
    (tmp_path / "chr1.fna").unlink()
    assert genomes(tmp_path, lineage=LINEAGE, name="all") == {"all": [b"A", b"G"]}


def test_a_member_named_with_a_nul_is_refused(tmp_path):
    whole = write_zip(tmp_path / "zip", {"genome.fna": ">a\nA\n"}).read_bytes()
    for name in b"\0enome.fna", b"g.fna\0.txt":
        (tmp_path / "zip").write_bytes(whole.replace(b"genome.fna", name))
        with pytest.raises(InvalidInput, match="holds a NUL"):
            genomes(tmp_path / "zip", lineage=LINEAGE)


FASTA = ">c1\nACGT\n>c2\nGG\n"
TAXON = {"organism": "Bacillus subtilis", "lineage": ["Bacteria", "Bacillus"]}
ANNOTATED = genbank("c1.1", "ACGT", **TAXON) + genbank("c2.1", "GG", **TAXON)
GENES = ">gene\nATG\n"
NCBI = "GCF_000000001.1_Asm1"


@pytest.mark.parametrize(
    "files",
    [
        {"x.fna": FASTA, "x.fsa": FASTA.replace("c1", "c1 [gcode=11]"), "x.ffn": GENES}
        | {"x.gbk": ANNOTATED, "x.gbf": ANNOTATED},
        {"x.fna": FASTA, "x.gbff": ANNOTATED, "x.ffn": GENES, "x.embl": "ID"},
        {"annot.fna": FASTA, "annot.gbk": ANNOTATED, "annot_cds_from_genomic.fna": GENES}
        | {"annot.sqn": "", "input.fasta": ">b\ngg\n>a\nacgt\n"},
        {f"{NCBI}_genomic.fna": FASTA, f"{NCBI}_genomic.gbff": ANNOTATED}
        | {f"{NCBI}_rna.fna": GENES, f"{NCBI}_rna.gbff": genbank("XM_1.1", "ATG", **TAXON)}
        | {f"{NCBI}_assembly_structure/Primary_Assembly/chr1.fna": ">c1\nACGT\n"},
    ],
    ids=["Prokka", "Bakta", "PGAP", "RefSeq"],
)
@pytest.mark.parametrize("lineage", [None, LINEAGE])
def test_an_annotators_folder_is_one_genome(tmp_path, files, lineage):
    found = genomes(write_folder(tmp_path, files), lineage=lineage)
    assert list(found.values()) == [[b"ACGT", b"GG"]]


def test_of_copies_the_one_that_the_taxonomy_names_is_kept(tmp_path):
    write_folder(tmp_path / "pgap", {"annot.fna": FASTA, "annot.sqn": "", "iso1.fasta": FASTA})
    (tmp_path / "taxa").write_text(f"iso1\t{LINEAGE}\n")
    assert list(genomes(tmp_path / "pgap", taxonomy=tmp_path / "taxa")) == ["iso1"]


def test_links_to_folders_are_followed_once_and_a_broken_one_is_refused(tmp_path):
    write_folder(tmp_path, {"genomes/v1/a.fa": FASTA, "archive/b/b.fa": FASTA, "other.fa": FASTA})
    folder = tmp_path / "genomes"
    for link, target in {"b": "../archive/b", "latest": "v1", "up": "..", "v1/loop": ".."}.items():
        (folder / link).symlink_to(target)
    assert list(genomes(folder, lineage=LINEAGE)) == ["b", "a"]
    (folder / "c").symlink_to("../archive/c")
    with pytest.raises(InvalidInput, match="c: a link that leads nowhere"):
        genomes(folder, lineage=LINEAGE)


def test_ncbis_summary_places_an_assembly_by_its_own_row_before_another_versions(tmp_path):
    rows = {"GCA_000000002.1": 7, "GCA_000000001.2": 6, "GCA_000000001.1": 5}
    text = "##  See the README\n#assembly_accession\tbioproject\ttaxid\n"
    text += "".join(f"{accession}\tPRJNA1\t{taxid}\n" for accession, taxid in rows.items())
    (summary := tmp_path / "assembly_summary_genbank.txt").write_text(text)
    names = [f"{accession}_Asm_genomic.fna" for accession in (*rows, "GCF_000000002.3")]
    folder = write_folder(tmp_path / "genomes", dict.fromkeys(names, FASTA))
    found = {r.name: r.taxid for r in read_references(folder, taxonomy=summary)}
    assert found == rows | {"GCF_000000002.3": 7}
    summary.write_text(text + "GCA_000000001.2\tPRJNA1\t9\n")
    with pytest.raises(InvalidInput, match="line 6 gives its assembly a second lineage"):
        read_references(folder, taxonomy=summary)


def test_what_is_kept_of_a_taxonomy_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr("seqbits.formats.references.taxa_by_id.MAX_KEPT_BYTES", 1000)
    write_folder(tmp_path, {"a.fa": FASTA, "taxa": "".join(f"r{n}\t5\n" for n in range(20))})
    with pytest.raises(LimitExceeded, match="ids and lineages"):
        read_references(tmp_path / "a.fa", taxonomy=tmp_path / "taxa")
