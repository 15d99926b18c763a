import gzip
import tracemalloc

import pytest

from seqbits.errors import InvalidInput
from seqbits.formats.sequences.reading import read_chunks
from seqbits.sequences.chunks import Chunk
from tests.genbank import genbank

TEXT = genbank("NC_1.2", "ACGTN" * 30, "Alphus primus chromosome") + genbank("NC_2.1", "GGCC")


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        gzip.compress(TEXT.encode()),
        ("\ufeff\n" + TEXT).replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.replace("\n", "\n\n").encode(),
        TEXT.replace("//\n", "//").encode(),
        TEXT.replace("LOCUS", "\ufeffLOCUS").replace("//\n", "//\n\x1a").encode(),
    ],
    ids=["plain", "gzip", "Windows", "CR", "blank lines", "no final newline", "joined by Windows"],
)
@pytest.mark.parametrize("block", [1, 2**19])
def test_genbank_reads_as_its_fasta(tmp_path, monkeypatch, content, block):
    monkeypatch.setattr("seqbits.formats.sequences.genbank.CHUNK_BASES", block)
    (tmp_path / "genome").write_bytes(content)
    records = Chunk.join(read_chunks(tmp_path / "genome"))
    assert list(records.headers) == ["NC_1.2 Alphus primus chromosome", "NC_2.1"]
    assert records.sequences() == [b"ACGTN" * 30, b"GGCC"]


def test_a_genbank_file_that_is_cut_anywhere_in_a_record_is_refused(tmp_path):
    for end in range(TEXT.rindex("LOCUS") + 1, len(TEXT) - 1):
        (tmp_path / "genome").write_text(TEXT[:end])
        with pytest.raises(InvalidInput, match="cut short"):
            list(read_chunks(tmp_path / "genome"))


def test_a_record_that_only_lists_its_parts_is_refused(tmp_path):
    (tmp_path / "genome").write_text(TEXT.split("ORIGIN")[0] + "CONTIG      join(A.1:1..150)\n//\n")
    with pytest.raises(InvalidInput, match=r"record 1 has no bases.*GenBank \(full\)"):
        list(read_chunks(tmp_path / "genome"))


@pytest.mark.parametrize(
    ("old", "new"),
    [("LOCUS", "L0CUS"), ("LOCUS", "#LOCUS"), ("//\n", ""), ("ggcc", "ggc"), ("ORIGIN", "")],
)
def test_a_damaged_record_is_never_passed_over(tmp_path, old, new):
    records = [genbank(f"NC_{n}.1", "GGCC") for n in range(3)]
    records[1] = records[1].replace(old, new)
    (tmp_path / "genome").write_text("".join(records))
    with pytest.raises(InvalidInput, match="record 2 "):
        list(read_chunks(tmp_path / "genome"))


@pytest.mark.parametrize(
    ("locus", "name"),
    [
        ("NODE_1_length_12_cov_25.07250112 bp   DNA linear", "NODE_1_length_12_cov_25.072501"),
        ("isolate_2024_contig00000112 bp   DNA linear\n13-MAY-2024", "isolate_2024_contig000001"),
        ("a_long_name_of_letters12 bp   DNA   linear   19-AUG-2024", "a_long_name_of_letters"),
        ("contig12    12 bp   DNA   linear", "contig12"),
        ("my plasmid   12 bp ds-DNA   circular", "my"),
        ("plasmid", "plasmid"),
        ("      12 bp    DNA", "1"),
    ],
)
def test_a_record_without_a_version_is_named_by_its_locus_line(tmp_path, locus, name):
    text = f"LOCUS       {locus}\nACCESSION   \nVERSION\nORIGIN\n  1 acgtacgtac gt\n//\n"
    (tmp_path / "genome").write_text(text)
    records = Chunk.join(read_chunks(tmp_path / "genome"))
    assert (records.names, records.sequences()) == ([name], [b"ACGTACGTACGT"])


def test_features_are_not_held(tmp_path):
    features = "     gene            1..2\n" * 2_000_000
    (tmp_path / "genome").write_text(TEXT.replace("ORIGIN", features + "ORIGIN", 1))
    tracemalloc.start()
    try:
        assert len(Chunk.join(read_chunks(tmp_path / "genome"))) == 2
        assert tracemalloc.get_traced_memory()[1] < len(features) / 2
    finally:
        tracemalloc.stop()
