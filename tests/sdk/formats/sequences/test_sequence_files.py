import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import threading

import dnaio
import pytest
from Bio.bgzf import BgzfWriter
from hypothesis import given
from hypothesis import strategies as st

from seqbits.client.uploads.read_names import WaitingNames
from seqbits.client.uploads.reads import read_messages
from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.sequences import fasta, fastq, lines
from seqbits.formats.sequences.reading import read_chunks, rereadable
from seqbits.io.inputs import InputFile
from seqbits.sequences.chunks import CHUNK_BASES, CHUNK_RECORDS, Chunk
from seqbits.sequences.packed import PackedReads
from seqbits.wire.packed import packed_of

FASTA = b">one first\nACGT\nAC\n>two\nGGN\n"
FASTQ = b"@one first\nACGTAC\n+\n@IIIII\n@two\nGGN\n+two\n+I#\n"
RECORDS = [("one", b"ACGTAC"), ("two", b"GGN")]


def bgzip(text):
    file = io.BytesIO()
    file.close = lambda: None
    with BgzfWriter(fileobj=file) as writer:
        writer.write(text)
    return file.getvalue()


AS_SAVED = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "byte-order mark": lambda text: codecs.BOM_UTF8 + text,
    "blank lines": lambda text: b"\n \n" + text.replace(b"\n", b"\n\n"),
    "joined by Windows": lambda text: re.sub(b"(?=[>@]two)", codecs.BOM_UTF8, text) + b"\x1a",
    "no-break spaces": lambda text: text.replace(b"GGN", "GG\xa0N".encode()),
    "no final newline": bytes.rstrip,
    "trailing spaces": lambda text: text.replace(b"\n", b" \n"),
    "accents": lambda text: text.replace(b"first", "première".encode()),
    "latin-1 accents": lambda text: text.replace(b"first", "première".encode("latin-1")),
    "tab in header": lambda text: text.replace(b"one ", b"one\t"),
    "gzip": gzip.compress,
    "joined gzip": lambda text: gzip.compress(text[:13]) + gzip.compress(text[13:]),
    "joined bgzf": lambda text: bgzip(text[:13]) + bgzip(text[13:]),
    "bgzf joined to gzip": lambda text: bgzip(text[:13]) + gzip.compress(text[13:]),
    "bzip2": bz2.compress,
    "xz": lzma.compress,
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="input"):
        (tmp_path / name).write_bytes(content)
        return Chunk.join(read_chunks(tmp_path / name))

    return read


def pairs(records):
    return list(zip(records.names, records.sequences(), strict=True))


@pytest.mark.parametrize("clean", [FASTA, FASTQ], ids=["fasta", "fastq"])
@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, clean, form):
    records = read(AS_SAVED[form](clean))
    assert pairs(records) == RECORDS
    assert records.qualities == (b"@IIIII+I#" if clean is FASTQ else b"")


@pytest.mark.parametrize(
    "content",
    [
        b"> one\nAC GT\tAC\n>two\nGGN",
        b"@one\nACG\nTAC\n+\n@II\n+II\n@two\nGGN\n+\nIII\n",
    ],
    ids=["spaces", "wrapped fastq"],
)
def test_other_layouts_read_the_same(read, content):
    assert pairs(read(content)) == RECORDS


@pytest.mark.parametrize("block", range(1, 30))
def test_only_a_header_after_bases_is_warned_of(tmp_path, monkeypatch, block):
    monkeypatch.setattr(fasta, "CHUNK_BASES", block)
    monkeypatch.setattr(lines, "BLOCK_BYTES", block)
    for between, count in ("", 1), (" \ufeff", 1), ("\r", 0), ("\n\x1a\ufeff\xa0", 0):
        (path := tmp_path / "a.fa").write_text(f">one 5'->3'\nACGTAC{between}>two\nGGN\n")
        warnings = []
        file = InputFile("a.fa", path, warn=warnings.append)
        assert pairs(Chunk.join(read_chunks(file))) == RECORDS
        assert [text.startswith("a.fa: the header ") for text in warnings] == [True] * count


@pytest.mark.parametrize("layout", [b">a\nAC%sGT\n", b"@a\nAC%sGT\n+\nIIIII\n"])
@pytest.mark.parametrize("byte", b"\xc2\xa0\xef\xbb\xbf")
def test_a_part_of_a_mark_is_a_stray_byte(read, layout, byte):
    with pytest.raises(InvalidInput, match=rf"record 1 \('a'\), base 3: '\\x{byte:x}'"):
        read(layout % bytes([byte]))


def test_content_decides_the_compression_not_the_name(read):
    assert pairs(read(FASTA, "unpacked.fa.gz")) == RECORDS


@pytest.mark.parametrize("content", [b">a\n>b\nA\n>c", b"@a\n\n+\n\n@b\nA\n+\nI\n@c\n\n+\n"])
def test_records_of_length_zero_are_counted(read, content):
    assert pairs(read(content)) == [("a", b""), ("b", b"A"), ("c", b"")]


@pytest.mark.parametrize("content", [b"", b"\n\n", gzip.compress(b"", mtime=0)])
def test_an_empty_file_has_no_records(read, content):
    assert len(read(content)) == 0


def test_a_record_without_a_name_gets_its_number(read):
    assert read(b">a\nA\n>\nC\n").names == ["a", "2"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b">p\nMKV\nLE\n", r"record 1 \('p'\), base 4: 'L' .* protein"),
        (b">a\nAC\n>b\nA1\n", r"record 2 \('b'\), base 2: '1' is not a nucleotide; .* numbers"),
        (b">a\n;note\nAC\n", r"record 1 \('a'\), base 1: ';' .* comment lines"),
        (b">a\n" + b"A" * 300_000 + b"!", r"record 1 \('a'\), base 300001"),
        (b";note\n>a\nAC\n", "comment lines"),
        (b"<!DOCTYPE html>", "HTML"),
        (b"id\tsequence\n1\tACGT\n", "a table"),
        (b"ACGT\n", "should be a header"),
        (FASTA.decode().encode("utf-16"), "UTF-16"),
        (FASTQ[:-3], "record 2 is cut short"),
        (FASTQ[:-14], "record 2 is cut short"),
        (b"@a\nAC\n+\nIII\n", "record 1 does not have one quality for each"),
        (b"@a\nACGT\n+\n!~\0I\n", r"record 1 \('a'\), base 3: '\\x00' is not a Phred"),
        (b"@a\nAC\n@b\nAC\n", "record 1 has no '\\+' line"),
        (FASTQ + b"three\nA\n+\nI\n", "record 3 does not start with '@'"),
        (gzip.compress(FASTA)[:-6], "cut short or damaged"),
        (lzma.compress(FASTA)[:-6], "cut short or damaged"),
        (lzma.compress(FASTA) + gzip.compress(FASTA), "cut short or damaged"),
        (bz2.compress(FASTA) + gzip.compress(FASTA), "cut short or damaged"),
        (gzip.compress(FASTA) + lzma.compress(FASTA), "cut short or damaged"),
        (bgzip(FASTA)[:-28], "cut short"),
        (gzip.compress(FASTA) + bgzip(FASTA * 9000)[:-28], "cut short"),
        (lzma.compress(FASTA) + lzma.compress(FASTA).replace(b"7z", b"8z"), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_the_file_the_place_and_the_cause(read, content, cause):
    with pytest.raises(InvalidInput, match=f"sample.txt: .*{cause}"):
        read(content, "sample.txt")


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    with pytest.raises(InvalidInput, match="absent: No such file"):
        rereadable(tmp_path / "absent")
    with pytest.raises(InvalidInput, match="holds no FASTQ"):
        rereadable(tmp_path)


@pytest.mark.parametrize("start", [b">", b"@", b"@read\n"])
def test_an_endless_line_is_refused(read, monkeypatch, start):
    monkeypatch.setattr(fastq, "MAX_RECORD_BYTES", 2**21)
    with pytest.raises(LimitExceeded):
        read(gzip.compress(start + b"A" * 2**23))


def test_chunks_stay_small_whatever_the_records(tmp_path):
    long_read = b"@long\n%s\n+\n%s\n" % (b"A" * 10**6, b"I" * 10**6)
    (tmp_path / "mixed.fq").write_bytes(long_read + b"@\n\n+\n\n" * 50_000)
    chunks = list(read_chunks(tmp_path / "mixed.fq"))
    assert max(len(chunk.bases) for chunk in chunks) == CHUNK_BASES
    assert max(len(chunk.starts) for chunk in chunks) == CHUNK_RECORDS
    assert Chunk.join(chunks).lengths.tolist() == [10**6] + [0] * 50_000


LINES = b">a b,@a,@,>,AC,ng,II,+,,A C,@\xe9,A>c,>>".split(b",")
RECORDS_OF = {b">": [b">r\nAC"], b"@": [b"@r 1\nAC\n+\n5I", b"@r\nA\nC\n+r\n@+", b"@e\n\n+\n"]}


@given(st.data(), st.sampled_from(list(RECORDS_OF)), st.sampled_from([b"\n", b"\r\n"]))
def test_the_fast_path_reads_what_the_careful_one_does(tmp_path, monkeypatch, data, kind, newline):
    usual = st.sampled_from(RECORDS_OF[kind])
    parts = data.draw(st.lists(usual | usual.map(bytes) | st.sampled_from(LINES), max_size=12))
    text = b"\n".join([RECORDS_OF[kind][0], *parts]).replace(b"\n", newline)
    (path := tmp_path / "input").write_bytes(text)

    def outcome(read):
        try:
            return read([InputFile("input", path)])
        except InvalidInput:
            return None

    def as_text(files):
        records = Chunk.join(read_chunks(files))
        return records.names, re.sub(b"[^ACGT]", b"N", records.bases.upper()), [*records.lengths]

    def as_sent(files):
        names = WaitingNames()
        messages = read_messages(files, None, names, qualities=True)
        reads = PackedReads.join([packed_of(message, field) for field, message in messages])
        return list(names.take(len(reads))), reads.letters().tobytes(), [*reads.lengths]

    with monkeypatch.context() as careful:
        careful.setattr(lines, "tidy_records", lambda *_: None)
        expected = outcome(as_text)
    with monkeypatch.context() as fast:
        fast.setattr(lines, "BLOCK_BYTES", data.draw(st.integers(1, 80)))
        fast.setattr(fasta, "CHUNK_BASES", data.draw(st.integers(1, 20)))
        assert outcome(as_text) == outcome(as_sent) == expected


def test_a_pipe_can_be_read_twice(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[gzip.compress(FASTA)]).start()
    source = rereadable(pipe)
    assert [pairs(Chunk.join(read_chunks(source))) for _ in range(2)] == [RECORDS, RECORDS]


@given(
    st.lists(st.tuples(st.text("ab>@+|", min_size=1), st.text("ACGTnu", max_size=40))),
    st.sampled_from(["fasta", "fastq"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(1, 60),
)
def test_block_edges_change_nothing(read, monkeypatch, records, kind, newline, block):
    monkeypatch.setattr(fasta, "CHUNK_BASES", block)
    monkeypatch.setattr(lines, "BLOCK_BYTES", block)
    layout = ">{0}\n{1}\n" if kind == "fasta" else "@{0}\n{1}\n+\n{2}\n"
    text = "".join(layout.format(name, bases, "@" * len(bases)) for name, bases in records)
    expected = [(name, bases.encode()) for name, bases in records]
    assert pairs(read(text.replace("\n", newline).encode())) == expected


@given(st.sampled_from([b">", b"@"]), st.lists(st.sampled_from(b">@+\n\r AI\xff\0")).map(bytes))
def test_any_bytes_are_read_or_refused_clearly(read, start, rest):
    try:
        records = read(start + rest)
    except InvalidInput:
        return
    assert len(records.names) == len(records.lengths)
    assert set(records.bases) <= set(b"A")


@pytest.mark.parametrize("name", ["reads/real_pacbio_16S.fastq.gz", "rRNA16S.gold.fasta.gz"])
def test_real_files_read_as_dnaio_reads_them(data, name):
    records = Chunk.join(read_chunks(data / "classify" / name))
    with dnaio.open(data / "classify" / name) as reader:
        theirs = list(reader)
    assert pairs(records) == [(r.id, r.sequence.encode()) for r in theirs]
    assert records.qualities.decode() == "".join(r.qualities or "" for r in theirs)


def test_fastq_needs_no_last_bgzf_block_but_is_refused_if_cut_within_a_block_or_record(read):
    def as_bcl2fastq(*texts):
        return b"".join(bgzip(text)[:-28] for text in texts)

    whole = as_bcl2fastq(FASTQ, FASTQ)
    assert read(whole).sequences() == read(FASTQ * 2).sequences()
    within_a_block = [whole[:end] for end in range(len(whole) // 2 + 1, len(whole))]
    ends = range(FASTQ.index(b"@two") + 1, len(FASTQ) - 1)
    for cut in *within_a_block, *(as_bcl2fastq(FASTQ[:end]) for end in ends):
        with pytest.raises(InvalidInput, match="cut short"):
            read(cut)
