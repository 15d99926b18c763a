"""What one fragment's keys say of each genome."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.postings import MAX_GROUP, Index, Matches, group_and_members
from seqbits_classify.kernels.spaced_keys import HASH_BITS, MASK, SPAN, WITNESS_LIMIT, Keys
from seqbits_common.jit import lanes
from seqbits_common.jit.compiler import inline_kernel
from seqbits_common.jit.intrinsics import prefetch

MARK_BITS = 5

_AHEAD = 16

# A group's tally is four vectors, with a lane for each of its genomes.
_HITS, _COVERED, _LAST_COVER, _LAST_END = range(0, 4 * MAX_GROUP, MAX_GROUP)
_TALLY_SIZE = 4 * MAX_GROUP
_MEMBER_BITS = 1 << np.arange(MAX_GROUP, dtype=np.int32)
_COVER_OF_KEY = int(MASK, 2)

FRAGMENT = np.dtype(
    [
        ("start", np.int64),
        ("keys", np.int64),
        ("groups", np.int64),  # Those with a hit.
        ("lowest_hit", np.int64),  # The least and the greatest hash that hit.
        ("highest_hit", np.int64),
        ("witnesses", np.int64),  # Counted over the batch.
    ]
)
CANDIDATE = np.dtype(
    [
        ("genome", np.int32),
        ("hits", np.int32),
        ("covered", np.int32),  # Bases under a one of the mask, in any hit.
        ("score", np.float64),
    ],
    align=True,
)


class Evidence(NamedTuple):
    fragment: NDArray[np.void]
    """[1] of FRAGMENT."""
    tallies: NDArray[np.int32]
    """[groups * _TALLY_SIZE] A tally that ends before the fragment's start is stale."""
    groups: NDArray[np.int32]
    witnesses: NDArray[np.int64]
    """The first posting of each hit below `WITNESS_LIMIT`, and then its fragment's mark."""


@inline_kernel
def empty_evidence(groups: int, witnesses: NDArray[np.int64]) -> Evidence:
    tallies = np.zeros(groups * _TALLY_SIZE, np.int32)
    return Evidence(np.zeros(1, FRAGMENT), tallies, np.empty(groups, np.int32), witnesses)


@inline_kernel
def start_fragment(evidence: Evidence, start: int, witnesses: int) -> None:
    fragment = evidence.fragment[0]
    fragment["start"], fragment["witnesses"] = start, witnesses
    fragment["keys"] = fragment["groups"] = 0
    fragment["lowest_hit"], fragment["highest_hit"] = 1 << HASH_BITS, -1


@inline_kernel
def count_keys(keys: Keys, key: int, count: int, stop: int, evidence: Evidence) -> int:
    """Add the keys from number `key` whose windows end before `stop`. Returns the next key."""
    used = 0
    next_key = np.uint64(key)
    while np.int64(next_key) < count and keys.ends[next_key] < stop:
        used += keys.informative[next_key]
        next_key += np.uint64(1)
    evidence.fragment[0]["keys"] += used
    return int(np.int64(next_key))


@inline_kernel
def gather_hits(
    index: Index,
    keys: Keys,
    matches: Matches,
    match: int,
    count: int,
    stop: int,
    evidence: Evidence,
) -> int:
    """Add the matches from number `match` whose keys are below number `stop`. Returns the next."""
    fragment, tallies = evidence.fragment[0], evidence.tallies
    start, groups, witnesses = fragment["start"], fragment["groups"], fragment["witnesses"]
    lowest, highest = fragment["lowest_hit"], fragment["highest_hit"]
    while match < count and matches.keys[match] < stop:
        key = np.uint64(matches.keys[match])
        first, last = np.uint64(matches.firsts[match]), np.uint64(matches.stops[match])
        # In a large index, the slab's later lookups have pushed these pages out of the TLB.
        prefetch(index.postings, matches.firsts[min(match + _AHEAD, count - 1)])
        match += 1
        if first == last:
            continue
        hashed, end = keys.hashes[key], keys.ends[key]
        lowest, highest = min(lowest, hashed), max(highest, hashed)
        evidence.witnesses[witnesses] = first
        witnesses += hashed < WITNESS_LIMIT
        for posting in range(first, last):
            group, members = group_and_members(index, index.postings[posting])
            tally = group * _TALLY_SIZE
            last_end = tallies[np.uint64(tally + _LAST_END)]
            if last_end <= start:
                tallies[tally : tally + _LAST_END] = 0
                evidence.groups[groups] = group
                groups += 1
            _add_hit(tallies, tally, np.int32(members), np.int32(min(end - last_end, SPAN)))
            tallies[np.uint64(tally + _LAST_END)] = end
    fragment["groups"], fragment["witnesses"] = groups, witnesses
    fragment["lowest_hit"], fragment["highest_hit"] = lowest, highest
    return match


@inline_kernel
def list_candidates(evidence: Evidence, group_size: int, candidates: NDArray[np.void]) -> int:
    """Fill in the genomes that have a hit, and count them."""
    count = 0
    for place in range(evidence.fragment[0]["groups"]):
        group = evidence.groups[place]
        for lane in range(group_size):
            tally = group * _TALLY_SIZE + lane
            if evidence.tallies[tally + _HITS]:
                candidate = candidates[count]
                candidate["genome"] = group * group_size + lane
                candidate["hits"] = evidence.tallies[tally + _HITS]
                candidate["covered"] = evidence.tallies[tally + _COVERED]
                count += 1
    return count


@inline_kernel
def mark_witnesses(evidence: Evidence, start: int) -> int:
    """Append the fragment's mark to its witnesses, from number `start`. Returns where they end.

    Copies of one molecule nearly always get the same mark, and so count once for breadth.
    """
    fragment = evidence.fragment[0]
    mark = fragment["lowest_hit"] + fragment["highest_hit"] & (1 << MARK_BITS) - 1
    for witness in range(start, fragment["witnesses"]):
        evidence.witnesses[witness] = evidence.witnesses[witness] << MARK_BITS | mark
    return int(fragment["witnesses"])


@inline_kernel
def _add_hit(tallies: NDArray[np.int32], tally: int, members: np.int32, gap: np.int32) -> None:
    """Count a hit, `gap` bases after the group's last, for the genomes whose bits are set."""
    is_member = lanes.load_few(_MEMBER_BITS, 0, MAX_GROUP) & members != 0
    hits = lanes.load_few(tallies, tally + _HITS, MAX_GROUP)
    covered = lanes.load_few(tallies, tally + _COVERED, MAX_GROUP)
    before = lanes.load_few(tallies, tally + _LAST_COVER, MAX_GROUP) >> gap
    after = lanes.where(is_member, before | _COVER_OF_KEY, before)
    lanes.store(tallies, tally + _HITS, lanes.where(is_member, hits + 1, hits))
    lanes.store(tallies, tally + _COVERED, covered + lanes.count_ones(after ^ before))
    lanes.store(tallies, tally + _LAST_COVER, after)
