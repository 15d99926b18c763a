"""What one fragment's keys say of each genome."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.postings import Index, Matches
from seqbits_classify.kernels.spaced_keys import HASH_BITS, MASK, Keys
from seqbits_common.jit.compiler import inline_kernel
from seqbits_common.jit.intrinsics import count_ones

WITNESS_LIMIT = 1 << HASH_BITS - 4
"""Breadth is measured on the sixteenth of keys below this. Their postings lead the index."""

_COVER = int(MASK, 2)

GENOME_EVIDENCE = np.dtype(
    [
        ("hits", np.int32),
        ("covered", np.int32),  # Bases under a one of the mask, in any hit.
        ("last_end", np.int32),
        ("last_cover", np.uint32),  # The covered bases of the window that ends at `last_end`.
    ]
)
FRAGMENT_EVIDENCE = np.dtype(
    [
        ("keys", np.int64),
        ("candidates", np.int64),  # Genomes with a hit.
        ("lowest_hit", np.int64),  # The least and the greatest hash that hit.
        ("highest_hit", np.int64),
        ("witnesses", np.int64),  # Counted over the batch.
    ]
)


class Evidence(NamedTuple):
    fragment: NDArray[np.void]
    """[1] of FRAGMENT_EVIDENCE."""
    genomes: NDArray[np.void]
    """[genomes] of GENOME_EVIDENCE. One record a genome keeps a hit within one cache line."""
    candidates: NDArray[np.int32]
    witnesses: NDArray[np.int64]
    """The first posting of each hit below `WITNESS_LIMIT`."""


@inline_kernel
def gather_evidence(
    index: Index, keys: Keys, matches: Matches, key: int, count: int, stop: int, evidence: Evidence
) -> int:
    """Add the keys from number `key` whose windows end before `stop`. Returns the next key."""
    fragment = evidence.fragment[0]
    used, candidates, witnesses = fragment["keys"], fragment["candidates"], fragment["witnesses"]
    lowest, highest = fragment["lowest_hit"], fragment["highest_hit"]
    genome_mask = np.uint32((1 << index.genome_bits) - 1)
    while key < count and keys.ends[key] < stop:
        used += keys.informative[key]
        if keys.informative[key] and matches.firsts[key] < matches.stops[key]:
            hashed, end = keys.hashes[key], keys.ends[key]
            lowest, highest = min(lowest, hashed), max(highest, hashed)
            evidence.witnesses[witnesses] = matches.firsts[key]
            witnesses += hashed < WITNESS_LIMIT
            for posting in range(np.uint64(matches.firsts[key]), np.uint64(matches.stops[key])):
                genome = index.postings[posting] & genome_mask
                seen = evidence.genomes[genome]
                if seen["hits"] == 0:
                    evidence.candidates[candidates] = genome
                    candidates += 1
                cover = np.int64(seen["last_cover"]) >> min(end - seen["last_end"], 32)
                seen["hits"] += 1
                seen["covered"] += count_ones(np.uint64(_COVER & ~cover))
                seen["last_end"] = end
                seen["last_cover"] = cover | _COVER
        key += 1
    fragment["keys"], fragment["candidates"], fragment["witnesses"] = used, candidates, witnesses
    fragment["lowest_hit"], fragment["highest_hit"] = lowest, highest
    return key


@inline_kernel
def clear_evidence(evidence: Evidence) -> None:
    """Get ready for the next fragment. Its windows are too far on to overlap any `last_cover`."""
    fragment = evidence.fragment[0]
    for candidate in range(fragment["candidates"]):
        seen = evidence.genomes[evidence.candidates[candidate]]
        seen["hits"] = seen["covered"] = 0
    fragment["keys"] = fragment["candidates"] = 0
    fragment["lowest_hit"], fragment["highest_hit"] = 1 << HASH_BITS, -1
