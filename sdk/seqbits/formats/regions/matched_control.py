"""A control from the genome that is like the input in length, GC content and repeat content.

The genome is tiled with candidates of the input's lengths, and only their composition is kept. Each
input sequence then gets several from its own class of length, GC and repeats, or from the nearest.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from seqbits.formats.regions.genome import GenomeIntervals, IntervalIndex, Piece, Positions
from seqbits.sequences.texts import Texts

_CONTROL_BASES, _MOST_EACH = 2_000_000, 100
"""The control aims for this many bases, with at most this many sequences per input sequence."""
_CANDIDATES = 1_000_000
"""When there are more candidate regions than this, a random half of them is dropped."""
_LENGTH_CLASSES, _REPEAT_CLASSES, _GC_CLASSES = 8, 5, 50
_NEAR_ENOUGH = 0.9
"""This share of the control must be from the right class or a near one, or it is made smaller."""

_CANDIDATE = np.dtype(
    [("chromosome", "i4"), ("start", "i8"), ("length", "i4"), ("kind", "i4"), ("key", "u8")]
)
_GC, _KNOWN = (
    bytes(chr(byte) in letters for byte in range(256)) for letters in ("CGcg", "ACGTUacgtu")
)


class MatchedControl:
    """Call `survey` on every piece of the genome, and then `choose`."""

    def __init__(self, lengths: Positions, avoided: GenomeIntervals | None, seed: int) -> None:
        self._lengths = np.maximum(lengths, 1)
        self._edges = np.sort(self._lengths)[
            np.arange(1, _LENGTH_CLASSES) * lengths.size // _LENGTH_CLASSES
        ]
        self._avoided = IntervalIndex(avoided) if avoided else None
        self._random = np.random.PCG64(seed)  # Its raw bits are stable across numpy releases.
        self._highest_key = np.uint64(2**64 - 1)
        self._chromosomes: dict[str, int] = {}
        self._candidates = [np.empty(0, _CANDIDATE)]
        self._count = 0

    def survey(self, piece: Piece) -> None:
        count = int(len(piece.bases) / self._lengths.mean()) + 1
        lengths = self._lengths[self._random.random_raw(count) % np.uint64(self._lengths.size)]
        ends, keys = lengths.cumsum(), self._random.random_raw(count)
        kept = (ends <= len(piece.bases)) & (keys <= self._highest_key)
        if self._avoided:
            in_genome = piece.start + ends
            kept &= ~self._avoided.overlap_any(piece.chromosome, in_genome - lengths, in_genome)
        if not kept.any():
            return
        starts, tiles = (ends - lengths)[kept], np.empty(kept.sum(), _CANDIDATE)
        tiles["kind"], known = self._kinds(Texts.gather(piece.bases, starts, ends[kept]))
        tiles["chromosome"] = self._chromosomes.setdefault(piece.chromosome, len(self._chromosomes))
        tiles["start"], tiles["length"], tiles["key"] = (
            piece.start + starts,
            lengths[kept],
            keys[kept],
        )
        self._candidates.append(tiles[known > 0.9 * tiles["length"]])
        self._count += self._candidates[-1].size
        if self._count > _CANDIDATES:
            self._highest_key >>= np.uint64(1)
            self._candidates = [c[c["key"] <= self._highest_key] for c in self._candidates]
            self._count = sum(candidates.size for candidates in self._candidates)

    def choose(self, sequences: Texts) -> GenomeIntervals:
        candidates = np.concatenate(self._candidates)
        candidates = candidates[np.lexsort((candidates["key"], candidates["kind"]))]
        shape = (_LENGTH_CLASSES, _REPEAT_CLASSES, _GC_CLASSES)
        kinds, known = self._kinds(sequences)
        wanted, offered = (
            np.bincount(each, minlength=np.prod(shape)).reshape(shape)
            for each in (kinds[known > 0], candidates["kind"])
        )
        each = int(np.clip(_CONTROL_BASES // max(len(sequences.data), 1), 1, _MOST_EACH))
        while (
            each > 1
            and _taken(each * wanted, offered, 1, 2).sum() < _NEAR_ENOUGH * each * wanted.sum()
        ):
            each = each * 3 // 4
        taken = _taken(each * wanted, offered, _REPEAT_CLASSES - 1, _GC_CLASSES - 1).ravel()
        ranks = np.arange(candidates.size) - candidates["kind"].searchsorted(candidates["kind"])
        chosen = candidates[ranks < taken[candidates["kind"]]]
        starts, chromosomes = chosen["start"].copy(), chosen["chromosome"].astype(np.int64)
        return GenomeIntervals([*self._chromosomes], chromosomes, starts, starts + chosen["length"])

    def _kinds(self, sequences: Texts) -> tuple[Positions, Positions]:
        """Each sequence's classes as one number, and how many A, C, G and T it has."""
        known, gc = (
            _sums(sequences, np.frombuffer(sequences.data.translate(t), np.uint8))
            for t in (_KNOWN, _GC)
        )
        lower = _sums(sequences, (sequences.letters >= ord("a")).view(np.uint8))
        repeats = np.rint(lower / np.maximum(sequences.lengths, 1) * (_REPEAT_CLASSES - 1))
        kinds = self._edges.searchsorted(sequences.lengths) * _REPEAT_CLASSES + repeats.astype(int)
        return kinds * _GC_CLASSES + gc * _GC_CLASSES // (known + 1), known


def _sums(sequences: Texts, values: NDArray[np.uint8]) -> Positions:
    sums = np.add.reduceat(np.append(values, np.uint8(0)), sequences.offsets, dtype=np.int32)[:-1]
    return np.where(sequences.lengths > 0, sums, 0).astype(np.int64)


def _taken(wanted: Positions, offered: Positions, repeat_reach: int, gc_reach: int) -> Positions:
    """Count the candidates to take of each class. The nearest classes make up any shortage."""
    wanted, left = wanted.copy(), offered.copy()
    shifts = product(*(range(-reach, reach + 1) for reach in (repeat_reach, gc_reach)))
    for shift in sorted(shifts, key=lambda shift: 3 * abs(shift[0]) + abs(shift[1])):
        here, there = (
            (slice(None), *(slice(max(0, s * by), min(0, s * by) or None) for by in shift))
            for s in (-1, 1)
        )
        moved = np.minimum(wanted[here], left[there])
        wanted[here] -= moved
        left[there] -= moved
        if not wanted.any():
            break
    return offered - left
