from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.sequences.reading import read_chunks
from seqbits.sequences.chunks import Chunk, whole_records, with_unique_names


def cut_at(sequences, cuts):
    chunk = Chunk.join(read_chunks(dict(zip(map(str, range(99)), sequences, strict=False))))
    edges = [0, *sorted(min(cut, len(chunk.bases)) for cut in cuts), len(chunk.bases) + 1]
    return [
        chunk.cut(start, end, slice(*chunk.starts.searchsorted([start, end])))
        for start, end in pairwise(edges)
    ]


@given(st.lists(st.text("ACGT", max_size=9).map(str.encode)), st.lists(st.integers(0, 50)))
def test_records_come_out_whole_wherever_the_stream_was_cut(sequences, cuts):
    batches = whole_records(cut_at(sequences, cuts), max_length=9)
    assert [bases for batch in batches for bases in batch.sequences()] == sequences


@pytest.mark.parametrize("cuts", [[], [3], [2, 4, 6]])
def test_a_record_past_the_limit_is_named(cuts):
    with pytest.raises(LimitExceeded, match="record 1 is longer than the limit of 5"):
        list(whole_records(cut_at([b"A", b"CCCCCC", b"G"], cuts), max_length=5))


def test_reads_keep_their_qualities_beside_a_file_that_has_none(tmp_path):
    (tmp_path / "a").write_text("@a\nAC\n+\nI#\n")
    (tmp_path / "b").write_text(">b\nG\n>c\nT\n")
    chunks = read_chunks([tmp_path / name for name in "aba"])
    qualities = {
        (batch.names[i], batch[i : i + 1].qualities)
        for batch in whole_records(chunks, max_length=9)
        for i in range(len(batch))
    }
    assert qualities == {("a", b"I#"), ("b", b""), ("c", b"")}


def test_a_repeated_name_is_refused():
    with pytest.raises(InvalidInput, match="two records are named 'chr1'"):
        list(with_unique_names(read_chunks({"chr1 a": "A", "chr1 b": "C"})))
