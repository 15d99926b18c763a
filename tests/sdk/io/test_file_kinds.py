import gzip
import io
import shutil
import struct

import openpyxl
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from seqbits.errors import InvalidInput
from seqbits.formats.references.tables import genomes_in_table
from seqbits.io.inputs import InputFile
from tests.parsers import PARSERS

FASTA = b">a\nACGT\n"
ZSTD = bytes.fromhex("28b52ffd0458410000") + FASTA + bytes.fromhex("05978629")


@pytest.fixture(scope="module")
def mistakes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mistakes")
    (folder / "genomes").mkdir()
    (folder / "genomes/a.fa").write_bytes(FASTA)
    archives = {
        kind: (folder / shutil.make_archive(folder / "all", kind, folder / "genomes")).read_bytes()
        for kind in ("zip", "gztar")
    }
    openpyxl.Workbook().save(book := io.BytesIO())
    record = SeqRecord(Seq("ACGT"), "a.1", annotations={"molecule_type": "DNA"})
    return {
        "a zip archive": archives["zip"],
        "a tar archive": archives["gztar"],
        "a workbook": book.getvalue(),
        "compressed twice": gzip.compress(gzip.compress(FASTA)),
        "EMBL": record.format("embl").encode(),
        "SAM": b"@HD\tVN:1.6\nr\t4\t*\t0\t0\t*\t*\t0\t0\tACGT\tIIII\n",
        "GFF": b"##gff-version 3\na\t.\tgene\t1\t9\t.\t+\t.\tID=g\n",
        "rich text": rb"{\rtf1\ansi >a",
        "an HTML": b"\n<!DOCTYPE html>",
        "JSON": b'{"matrix_id": "MA0139.1"}',
    }


@pytest.mark.parametrize("reader", ["sequences", "motifs", "background", "bed", "genomes", "sheet"])
def test_every_reader_says_what_a_file_of_another_kind_is(mistakes, tmp_path, reader):
    parse = genomes_in_table if reader == "genomes" else PARSERS[reader][0]
    for kind, content in mistakes.items():
        if kind == "a workbook" and reader in ("genomes", "sheet"):
            continue
        (tmp_path / "input").write_bytes(content)
        with pytest.raises(InvalidInput, match=f"^input: this is {kind}"):
            parse(InputFile("input", tmp_path / "input"))


def test_zstd_may_have_skippable_frames_as_pzstd_writes_it(tmp_path):
    skippable = struct.pack("<III", 0x184D2A50, 4, len(ZSTD))
    (tmp_path / "input").write_bytes((skippable + ZSTD) * 2)
    with InputFile.of(tmp_path / "input").open() as stream:
        assert stream.read() == FASTA * 2


def test_a_zstd_file_that_is_cut_short_is_refused(tmp_path):
    (tmp_path / "input").write_bytes(ZSTD + ZSTD[:-8])
    with pytest.raises(InvalidInput, match="cut short"):
        list(InputFile.of(tmp_path / "input").lines())


def test_a_file_that_its_parser_takes_is_not_judged_by_how_it_starts(tmp_path):
    (tmp_path / "input").write_text("LOCUS   0   10\n")
    assert list(PARSERS["bed"][0](InputFile.of(tmp_path / "input"))) == ["LOCUS"]
