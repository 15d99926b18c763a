import gzip
import re
import struct

import pytest
from Bio import SeqIO
from hypothesis import given
from hypothesis import strategies as st

from seqbits.errors import InvalidInput
from seqbits.formats.sequences import twobit
from seqbits.formats.sequences.reading import read_chunks
from seqbits.sequences.chunks import Chunk


def two_bit(sequences, order="<", version=0):
    def numbers(*values):
        return struct.pack(f"{order}{len(values)}I", *values)

    def runs(pattern, text):
        spans = [match.span() for match in re.finditer(pattern, text)]
        return numbers(len(spans), *(a for a, _ in spans), *(b - a for a, b in spans))

    index, body = b"", b""
    first = 16 + sum(len(name) + 5 + 4 * version for name in sequences)
    for name, text in sequences.items():
        index += bytes([len(name)]) + name.encode()
        index += struct.pack(order + "IQ"[version], first + len(body))
        digits = text.upper().translate(str.maketrans("TCAGN", "01230")) + "000"
        codes = bytes(int(digits[at : at + 4], 4) for at in range(0, len(text), 4))
        body += numbers(len(text)) + runs("[Nn]+", text) + runs("[a-z]+", text) + bytes(4) + codes
    return numbers(0x1A412743, version, len(sequences), 0) + index + body


def read(path, content):
    path.write_bytes(content)
    records = Chunk.join(read_chunks(path))
    return dict(zip(records.names, map(bytes.decode, records.sequences()), strict=True))


@given(st.lists(st.text("ACGTNacgtn", max_size=40)), st.sampled_from("<>"))
def test_a_file_reads_as_biopython_reads_it(tmp_path, monkeypatch, texts, order):
    monkeypatch.setattr(twobit, "CHUNK_BASES", 8)
    sequences = {f"chr{number}": text for number, text in enumerate(texts)}
    ours = read(tmp_path / "a", two_bit(sequences, order))
    with (tmp_path / "a").open("rb") as stream:
        theirs = {record.id: str(record.seq) for record in SeqIO.parse(stream, "twobit")}
    assert ours == theirs == sequences
    assert read(tmp_path / "a", gzip.compress(two_bit(sequences, order, version=1))) == sequences


def test_a_file_cut_anywhere_or_joined_to_another_is_refused(tmp_path):
    content = two_bit({"a": "ACnnGT", "b": "ttNA"})
    for damaged in *(content[:size] for size in range(4, len(content))), content * 2:
        with pytest.raises(InvalidInput, match=r"cut short|damaged"):
            read(tmp_path / "a", damaged)
