"""Seeds and alignment in plain Python, on strings. The kernels must agree with these."""

import math
from itertools import takewhile

from seqbits_classify.kernels.mapping.seeds import MASK

SPAN = len(MASK)


def reverse_complement(bases):
    return bases.translate(str.maketrans("ACGT", "TGCA"))[::-1]


def masked(window):
    return "".join(base for base, kept in zip(window, MASK, strict=True) if kept == "1")


def is_seed(window):
    def parity(start):
        return sum(window[start + place] in "CT" for place in (0, 7, 12, 19)) % 2

    return "N" not in window and (parity(0), parity(3), parity(6)) == (1, 0, 1)


def is_simple(window):
    return any(differences(window, window[period:]) <= 3 for period in (4, 5, 6))


def differences(one, other):
    return sum(a != b for a, b in zip(one, other, strict=False))


def seeds(bases):
    """The start of each seed, its lesser strand's masked bases, and whether that is the other."""
    windows = ((start, bases[start : start + SPAN]) for start in range(len(bases) - SPAN + 1))
    found = [(s, masked(w), masked(reverse_complement(w))) for s, w in windows if is_seed(w)]
    return [(start, min(this, other), other < this) for start, this, other in found]


def seed_table(groups, copies=1):
    """For each seed: the reference, the start and the strand of its first places in each group."""
    table, number = {}, 0
    for references in groups:
        own = {}
        for bases in references:
            for start, seed, is_reverse in seeds(bases):
                window = bases[start : start + SPAN]
                if not is_simple(window) and masked(window) != masked(reverse_complement(window)):
                    own.setdefault(seed, []).append((number, start, is_reverse))
            number += 1
        for seed, places in own.items():
            table.setdefault(seed, []).extend(places[:copies])
    return table


def hits(table, query):
    """Each one's start in the query, its reference, its start there, and if strands differ."""
    return [
        (position, reference, start, is_reverse != theirs)
        for position, seed, is_reverse in seeds(query)
        for reference, start, theirs in table.get(seed, ())
    ]


def next_run(query, reference):
    """The bases to skip in each to reach five that match: fewest first, with an indel costing 2."""
    options = [
        (skip + 2 * shift, shift, is_deletion, *skips)
        for shift in range(10)
        for skip in range(24 - shift)
        for is_deletion, skips in enumerate([(skip + shift, skip), (skip, skip + shift)])
        if query[skips[0] :][:5] == reference[skips[1] :][:5]
    ]
    best = min(options, default=None)
    return best[3:] if best and best[0] < 32 else None


def extend(query, reach, reference, enough):
    """The best score of a rightward alignment, and its gapless blocks."""
    along = across = score = 0
    starts, lengths, best = [(0, 0)], [], (0, [(0, 0, 0)])
    while along < reach and score >= best[0] - 24 and best[0] < enough:
        pairs = zip(query[along:reach][:28], reference[across:], strict=False)
        if run := len([*takewhile(lambda pair: pair[0] == pair[1], pairs)]):
            along, across, score = along + run, across + run, score + run
            if score > best[0] and along - starts[-1][0] >= 5:
                sizes = [*lengths, along - starts[-1][0]]
                best = score, [(*start, size) for start, size in zip(starts, sizes, strict=True)]
            continue
        skips = next_run(query[along:], reference[across:])
        if not skips or along + skips[0] + 5 > reach:
            break
        with_indels = -1 - abs(skips[0] - skips[1]) - min(skips) // 2
        if skips[0] == skips[1]:
            changed = differences(query[along:][: skips[0]], reference[across:])
            score += max(skips[0] - 3 * changed, with_indels - 1)
        else:
            score += with_indels
            lengths.append(along - starts[-1][0])
            starts.append((along + skips[0], across + skips[1]))
        along, across = along + skips[0], across + skips[1]
    return best


def align(query, anchor, reference, target, enough=math.inf):
    """Both ways from a hit. Each string has other bases around it, which are passed as well."""
    before, bases, after = query
    right = extend((bases + after)[anchor:], len(bases) - anchor, reference[target:], enough)
    left = extend((before + bases[:anchor])[::-1], anchor, reference[:target][::-1], enough)
    blocks = [(anchor - q - n, target - t - n, n) for q, t, n in left[1][::-1]]
    first, *others = [(anchor + q, target + t, n) for q, t, n in right[1]]
    blocks[-1] = (*blocks[-1][:2], blocks[-1][2] + first[2])
    return left[0] + right[0], blocks + others


def substitutions(query, reference, blocks, is_noisy):
    """The number of sites, and of those that differ."""
    sites = [
        query[q + at] != reference[t + at]
        for q, t, length in blocks
        for at in range(5, length - 5)
        if not is_noisy or all(query[q + at + d] == reference[t + at + d] for d in (-2, -1, 1, 2))
    ]
    return len(sites), sum(sites)
