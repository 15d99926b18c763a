import numpy as np
import pytest

from seqbits.sequences import qualities
from seqbits.sequences.chunks import Chunk
from seqbits.sequences.qualities import ReadPacker
from seqbits.sequences.reads import ReadSpans
from seqbits.sequences.texts import Texts, offsets_of
from tests.calls import random_dna


def reads_with(rows, offset=33):
    texts = [bytes(int(quality) + offset for quality in row) for row in rows]
    offsets = offsets_of(texts)
    names = Texts.numerals(1, len(rows) + 1)
    return ReadSpans.of(Chunk(random_dna(offsets[-1]), names, b"".join(texts), offsets[:-1]))


def rates(reads):
    return ReadPacker().pack(reads).error_rates


def mean_error(row):
    return np.mean([10 ** (-quality / 10) for quality in row])


def with_poor_tails(count):
    random = np.random.default_rng(0)
    return [
        [*random.integers(25, 41, good), *[2] * poor]
        for good, poor in zip(*random.integers([[1], [0]], [[140], [9]], (2, count)), strict=True)
    ]


def test_a_long_reads_rate_is_exact_on_either_strand(monkeypatch):
    monkeypatch.setattr(qualities, "_PIECE", 700)
    rows = [np.random.default_rng(n).integers(2, 40, n) for n in (700, 500, 0, 3000, 501)]
    found = rates(reads_with(rows))
    assert found[[0, 1, 3, 4]] == pytest.approx([mean_error(row) for row in rows if row.size])
    assert np.isnan(found[2])
    np.testing.assert_array_equal(found, rates(reads_with([row[::-1] for row in rows])))


def test_short_reads_rates_are_unbiased_and_the_same_in_any_order():
    rows = with_poor_tails(10_000)
    reads = reads_with(rows)
    assert rates(reads).mean() == pytest.approx(np.mean(list(map(mean_error, rows))), rel=0.04)
    np.testing.assert_array_equal(rates(reads[::-1]), rates(reads)[::-1])


def test_qualities_that_never_vary_are_no_qualities():
    assert np.isnan(rates(reads_with([[30] * 100, [3] * 100, [10] * 900]))).all()
    assert rates(reads_with([[30] * 100, [30, 31] * 50]))[0] == pytest.approx(1e-3)


def test_phred64_gives_the_rates_of_phred33():
    rows, noticed = with_poor_tails(50), []
    packer = ReadPacker(lambda: noticed.append(True))
    for offset in 64, 64, 33:
        found = packer.pack(reads_with(rows, offset)).error_rates
        np.testing.assert_array_equal(found, rates(reads_with(rows)))
    assert noticed == [True]


@pytest.mark.parametrize("row", [[40, 93], [31, 41], [35, 55], [5, 70]], ids=str)
def test_high_qualities_are_not_taken_for_phred64(row):
    assert rates(reads_with([row * 300])) == pytest.approx([mean_error(row)], rel=1e-3)
