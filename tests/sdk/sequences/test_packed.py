import re
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqbits.errors import InvalidInput
from seqbits.sequences import packed
from seqbits.sequences.chunks import Chunk, whole_records
from seqbits.sequences.packed import PackedReads
from seqbits.sequences.texts import Texts
from seqbits.wire import packed as wire
from seqbits.wire.messages import chunk_of
from seqbits_common.codes import codes_of

sequences = st.lists(st.text("ACGTacgtUuNnRx-.", max_size=20), max_size=8)


def pack(reads):
    texts = Texts.of(reads)
    return PackedReads.of(texts.letters, texts.offsets, np.arange(len(reads), dtype="f4") / 10)


def plain(read):
    return re.sub("[^ACGT]", "N", read.upper().replace("U", "T"))


def spelled(reads):
    """The reads as text, decoded a base at a time as the format is documented."""
    codes = [byte >> shift & 3 for byte in reads.bases.tolist() for shift in (0, 2, 4, 6)]
    assert len(codes) - 4 < reads.size <= len(codes)
    assert not any(codes[reads.size :])
    letters = ["ACGT"[code] for code in codes]
    for start, stop in reads.unknown.tolist():
        assert set(letters[start:stop]) == {"A"}
        letters[start:stop] = "N" * (stop - start)
    assert reads.letters().tobytes().decode() == "".join(letters[: reads.size])
    return ["".join(letters[start:stop]) for start, stop in pairwise(reads.bounds.tolist())]


@given(sequences, sequences, st.integers(0, 8), st.integers(0, 8))
def test_packing_joining_and_slicing_keep_every_base(monkeypatch, some, more, first, count):
    monkeypatch.setattr(packed, "_PIECE", 8)
    both, chosen = PackedReads.join([pack(some), pack(more)]), slice(first, first + count)
    assert spelled(both) == list(map(plain, some + more))
    assert spelled(both[chosen]) == list(map(plain, some + more))[chosen]


@given(sequences, st.integers(17, 60))
def test_reads_come_whole_out_of_messages_of_any_size(monkeypatch, reads, largest):
    monkeypatch.setattr(wire, "_LARGEST_MESSAGE", largest)
    monkeypatch.setattr(wire, "BATCH_READS", 1 + largest // 40)
    messages = list(wire.packed_messages(pack(reads)))
    pieces = (wire.packed_of(message, "reads") for message in messages)
    batches = list(whole_records(pieces, max_length=20))
    assert [read for batch in batches for read in spelled(batch)] == list(map(plain, reads))
    assert [rate for batch in batches for rate in batch.error_rates] == [*pack(reads).error_rates]


@given(sequences, st.booleans())
def test_a_chunk_has_the_same_codes_packed_as_it_has_as_text(reads, mask):
    text = Chunk.of(map(str, range(len(reads))), reads)
    sent = chunk_of(wire.packed_chunk(text, names=True, mask_lowercase=mask), "sequences")
    expected = [plain(re.sub("[a-z]", "N", read) if mask else read) for read in reads]
    assert (spelled(sent), sent.names) == (expected, text.names)
    codes = ["ACGTN".index(base) for base in "".join(expected)]
    assert codes_of(sent).tolist() == codes_of(text, mask).tolist() == codes


def test_only_nucleotides_are_packed():
    def is_packed(byte):
        try:
            return bool(PackedReads.of(np.array([65, byte], np.uint8), np.array([0, 2])))
        except InvalidInput:
            return False

    letters = b"ACGTURYSWKMBDHVNX"
    assert set(filter(is_packed, range(256))) == {*letters, *letters.lower(), *b"-."}


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("length", -1),
        ("codes", b"\0"),
        ("codes", b"\0\xff"),
        ("starts", b"\0"),
        ("starts", np.array([0, 7], "<i4").tobytes()),
        ("unknown", np.array([2, 4, 3, 5], "<i4").tobytes()),
        ("unknown", np.array([-1, 2], "<i4").tobytes()),
        ("unknown", np.array([2, 2], "<i4").tobytes()),
        ("error_rates", b"\0" * 4),
        ("error_rates", np.array([0, np.inf], "<f4").tobytes()),
    ],
)
def test_columns_that_disagree_are_refused(column, value):
    message = wire.packed_message(pack(["ACN", "GTT"]))
    setattr(message.packed, column, value)
    with pytest.raises(InvalidInput, match=r"^reads\.packed\."):
        wire.packed_of(message, "reads")
