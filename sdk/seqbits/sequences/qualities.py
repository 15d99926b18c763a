"""Turns each read's qualities into one error rate, so that they need not travel."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from seqbits.sequences.packed import PackedReads
from seqbits.sequences.reads import ReadSpans
from seqbits.sequences.spans import Spans

LONG_READ = 500
"""From this length on, all of a read's qualities count. A shorter read's are sampled."""

_SAMPLES = 4  # A short read's error rate is estimated from this many of its qualities.
_STRATA = np.arange(_SAMPLES)[:, None] << 16
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # This is 2^64 over the golden ratio, for Fibonacci hashing.
_PIECE = 1 << 17
_WORST_ERROR = 0.75  # A base that is called at random is wrong this often.
_CERTAIN = 1 << 30  # A probability of 1 is this in fixed point.
# Each quality's error probability is an integer, so that sums are the same on either strand.
_ERRORS = {
    offset: np.rint(
        np.minimum(10 ** ((offset - np.arange(256)) / 10), _WORST_ERROR) * _CERTAIN
    ).astype(np.int64)
    for offset in (33, 64)
}
# Phred+64 runs from Solexa's -5 to Illumina's 42, and a run has some qualities over 26.
# As Phred+33 these would be qualities from 26 up, with the best between 58 and 73.
_LOWEST_64, _GOOD_64, _HIGHEST_64 = 64 - 5, 64 + 27, 64 + 42


class ReadPacker:
    """Packs the batches of one file or stream, and learns what kind of qualities it has."""

    def __init__(self, on_phred64: Callable[[], object] = lambda: None) -> None:
        self._on_phred64 = on_phred64
        self._offset: int | None = None
        self._varied = False

    def pack(self, reads: ReadSpans) -> PackedReads:
        rates = None if reads.qualities is None else self._error_rates(reads.bases, reads.qualities)
        return PackedReads.of(reads.bases.joined(), reads.bases.offsets, rates)

    def _error_rates(self, bases: Spans, qualities: Spans) -> NDArray[np.float32]:
        lengths = bases.lengths
        rates = np.full(lengths.size, np.nan, np.float32)
        if not lengths.any():
            return rates
        if self._offset is None:
            self._offset = 64 if _is_phred64(qualities) else 33
            if self._offset == 64:
                self._on_phred64()
        elif self._offset == 64 and qualities.joined().min() < _LOWEST_64:
            self._offset = 33  # A newer file was joined to the old one.
        errors = _ERRORS[self._offset]
        is_long = lengths >= LONG_READ
        if is_long.any():
            rates[is_long] = _mean_errors(qualities[is_long], errors)
        if (is_short := ~is_long & (lengths > 0)).any():
            short = slice(None) if is_short.all() else is_short
            # Binned qualities are often constant within a read, so the whole run is judged.
            self._varied = self._varied or bool(_varies(qualities[short]).any())
            if self._varied:
                rates[short] = _sampled_errors(bases[short], qualities[short], errors)
        return rates


def _is_phred64(qualities: Spans) -> bool:
    letters = qualities.joined()
    return bool(letters.min() >= _LOWEST_64 and _GOOD_64 <= letters.max() <= _HIGHEST_64)


def _varies(qualities: Spans) -> NDArray[np.bool_]:
    """Qualities that never vary are placeholders, as in SRA Lite and in FASTQ made from FASTA."""
    letters, starts = qualities.joined(), qualities.offsets[:-1]
    varies: NDArray[np.bool_]
    varies = np.minimum.reduceat(letters, starts) < np.maximum.reduceat(letters, starts)
    return varies


def _mean_errors(qualities: Spans, errors: NDArray[np.int64]) -> NDArray[np.float64]:
    letters, offsets = qualities.joined(), qualities.offsets
    sums = np.zeros(len(qualities), np.int64)
    for start in range(0, letters.size, _PIECE):
        piece = errors.take(letters[start : start + _PIECE])
        first = offsets.searchsorted(start, side="right") - 1
        last = offsets.searchsorted(start + piece.size)
        sums[first:last] += np.add.reduceat(piece, np.maximum(offsets[first:last] - start, 0))
    varies = _varies(Spans(letters, offsets[:-1], offsets[1:]))
    return np.where(varies, sums / (qualities.lengths * _CERTAIN), np.nan)


def _sampled_errors(
    bases: Spans, qualities: Spans, errors: NDArray[np.int64]
) -> NDArray[np.float32]:
    """The mean error at evenly spaced places, which is unbiased as the first place is random.

    A hash of the read's own bases picks that place, so the order of the reads changes nothing.
    """
    lengths = bases.lengths
    middle = bases.starts + np.maximum((lengths >> 1) - 4, 0)
    if lengths.min() >= 8:
        words = np.ndarray(bases.letters.size - 7, "<u8", bases.letters, strides=(1,))[middle]
    else:
        padded = np.append(bases.letters, np.zeros(8, np.uint8))
        words = np.ndarray(padded.size - 7, "<u8", padded, strides=(1,))[middle] * (lengths >= 8)
    phases = ((words & np.uint64(0x0606060606060606)) * _MIXER >> np.uint64(48)).view(np.int64)
    places = (phases + _STRATA) * lengths >> 16 + _SAMPLES.bit_length() - 1
    found = errors.take(qualities.letters.take(places + qualities.starts))
    # An N has the worst quality, but is not compared with the reference.
    found *= bases.letters.take(places + bases.starts) != ord("N")
    rates: NDArray[np.float32] = found.sum(axis=0).astype(np.float32) / (_SAMPLES * _CERTAIN)
    return rates
