"""Both strands of a packed genome on one axis.

Position p is a base of the forward strand, and -1 - p is its complement. So the range [a, b) read
on the other strand is [-b, -a), and code that only reads rightwards serves for both directions.
"""

from seqbits_common.jit.compiler import inline_kernel, kernel
from seqbits_common.jit.intrinsics import count_ones, prefetch
from seqbits_common.placement.packed import (
    EACH_BASE,
    WORD,
    Packed,
    differences,
    first_bases,
    reversed_word,
    word_at,
)
from seqbits_common.placement.references import GAP


@inline_kernel
def forward_word(packed: Packed, position: int) -> int:
    """The word of the forward strand from a position, which may lie just outside the genome."""
    return word_at(packed, GAP + position)


@inline_kernel
def word_from(packed: Packed, position: int) -> int:
    """The word from a position of either strand."""
    if position >= 0:
        return forward_word(packed, position)
    return reversed_word(forward_word(packed, -position - WORD)) ^ 3 * EACH_BASE


@inline_kernel
def base_at(packed: Packed, position: int) -> int:
    return forward_word(packed, position) & 3


@inline_kernel
def prefetch_base(packed: Packed, position: int) -> None:
    prefetch(packed, GAP + position >> 2)


@inline_kernel
def mismatches(query: Packed, target: Packed, position: int, shift: int) -> int:
    """The set of bases at which a word of the query differs from the target's, `shift` further."""
    return differences(word_from(query, position), word_from(target, position + shift))


@kernel
def count_matches(query: Packed, target: Packed, start: int, end: int, shift: int) -> int:
    matches = end - start
    for at in range(start, end, WORD):
        matches -= count_ones(mismatches(query, target, at, shift) & first_bases(end - at))
    return matches


@inline_kernel
def unknown_bases(marks: Packed, position: int) -> int:
    """The set of a word's bases that are unknown. `marks` has C for each of those, and A elsewhere.

    On the other strand they read as G and T, so a marked base is one whose two bits differ.
    """
    word = word_from(marks, position)
    return (word ^ word >> 1) & EACH_BASE
