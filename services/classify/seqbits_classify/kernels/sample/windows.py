"""Counting reads along each species' genome, and keeping a few from each window.

Which are kept depends on the reads alone, and not on their order. They tend to start close
together, so that they overlap and show each other's errors.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import borrowing_kernel, inline_kernel
from seqbits_common.jit.intrinsics import i64, prefetch
from seqbits_common.placement.packed import WORD, Packed, first_bases, scrambled, word_at

WINDOWS = 1024
KEPT = 4
WHOLE_READ = 1 << 20
"""A read's tiles, or a pair's mates, share this count."""
VACANT = np.iinfo(np.int64).max
KEPT_WORDS = 37
"""Enough for a tile."""

WINDOW = np.dtype(
    [
        ("pieces", np.int64),
        ("bases", np.int64),
        ("reads", np.int64),
        ("keys", np.int64, KEPT),  # The lowest so far, or `VACANT`, in descending order.
        ("rows", np.int32, KEPT),  # Where those pieces are kept.
    ]
)
KEPT_PIECE = np.dtype([("length", np.int64), ("copies", np.int64), ("words", np.int64, KEPT_WORDS)])

_CONTENT_BITS = 46
_AHEAD = 16


class Genomes(NamedTuple):
    """For each reference: where it starts in its species' genome, and the length of that."""

    offsets: NDArray[np.int64]
    lengths: NDArray[np.int64]


@inline_kernel
def window_of(genomes: Genomes, reference: int, position: int) -> int:
    """Other strains are folded onto the genome, which spreads their reads as evenly."""
    row = np.uint64(reference)
    place = (genomes.offsets[row] + max(position, 0)) / genomes.lengths[row]
    return i64(place * WINDOWS) & WINDOWS - 1


@borrowing_kernel
def find_windows(
    rows: NDArray[np.void],
    nearest: NDArray[np.int32],
    genomes: Genomes,
    slots: NDArray[np.int64],
    unplaced: NDArray[np.int64],
    reference_bases: NDArray[np.int64],
    found: NDArray[np.int64],
) -> None:
    """Give each placed piece its window among those of the species' slot, and others -1.

    The bases of a long read's other tiles are added to `unplaced` for its species.
    """
    for number in range(rows.size):
        piece = rows[number]
        species = nearest[np.uint64(piece["fragment"])]
        found[number] = -1
        if species >= 0 and piece["reference"] >= 0:
            window = window_of(
                genomes, piece["reference"], piece["position"] + piece["length"] // 2
            )
            found[number] = slots[np.uint64(species)] * WINDOWS + window
            reference_bases[np.uint64(piece["reference"])] += piece["length"]
        elif species >= 0:
            unplaced[np.uint64(species)] += piece["length"]


@borrowing_kernel
def add_pieces(
    strands: Packed,
    known: Packed,
    rows: NDArray[np.void],
    found: NDArray[np.int64],
    shares: NDArray[np.int64],
    windows: NDArray[np.void],
    kept: NDArray[np.void],
    count: int,
) -> int:
    """`shares` has what each fragment's pieces count as reads. Returns how many rows are kept."""
    for number in range(rows.size):
        prefetch(windows, found[min(number + _AHEAD, rows.size - 1)])
        if found[number] < 0:
            continue
        piece, window = rows[number], windows[np.uint64(found[number])]
        window["pieces"] += 1
        window["bases"] += piece["length"]
        window["reads"] += shares[np.uint64(piece["fragment"])]
        locus = piece["position"] >> (10 if piece["is_tile"] else 6)
        key = scrambled(locus + 1, 16) << _CONTENT_BITS
        keys, places = window["keys"], window["rows"]
        if key > keys[0]:
            continue
        start, length = _known_stretch(known, piece)
        content = length
        for offset in range(0, length, WORD):
            content = scrambled(content ^ _word(strands, start + offset, length - offset), 63)
        key |= content >> 63 - _CONTENT_BITS
        rank = 0
        while rank < KEPT and key < keys[rank]:
            rank += 1
        if rank < KEPT and key == keys[rank]:
            kept[places[rank]]["copies"] += 1
            continue
        if not rank:
            continue
        place = count if keys[0] == VACANT else places[0]
        count += keys[0] == VACANT
        for higher in range(rank - 1):
            keys[higher], places[higher] = keys[higher + 1], places[higher + 1]
        keys[rank - 1], places[rank - 1] = key, place
        row = kept[place]
        row["length"], row["copies"] = length, 1
        for offset in range(0, length, WORD):
            row["words"][offset // WORD] = _word(strands, start + offset, length - offset)
    return count


@borrowing_kernel
def join_kept(kept: NDArray[np.void], bounds: NDArray[np.int64], packed: Packed) -> None:
    """Write the kept pieces end to end into the zeroed `packed`."""
    for number in range(kept.size):
        row = kept[number]
        for offset in range(0, row["length"], WORD):
            position = bounds[number] + offset
            word = row["words"][offset // WORD] << 2 * (position & 3)
            for byte in range(8):
                packed[(position >> 2) + byte] |= word >> 8 * byte


@inline_kernel
def _word(strands: Packed, position: int, bases_left: int) -> int:
    return word_at(strands, position) & 3 * first_bases(bases_left)


@inline_kernel
def _known_stretch(known: Packed, piece: np.void) -> tuple[int, int]:
    """The start and the length of a piece's longest run of known bases."""
    start, length = i64(piece["start"]), i64(piece["length"])
    if not piece["unknown"]:
        return start, length
    best, longest, run = start, i64(0), i64(0)
    for position in range(start, start + length):
        run = run + 1 if word_at(known, position) & 1 else 0
        if run > longest:
            best, longest = position + 1 - run, run
    return best, longest
