"""The copy model's stages, on strings and as plainly as they can be written."""

from tests.profile.twin import reverse_complement

MATCH, MISMATCH, GAP_OPEN, GAP_BASE, DROP, MAX_INDEL, WORD = 4, 5, 14, 1, 50, 16, 28


def score(one, other):
    return sum(MATCH if a == b else -MISMATCH for a, b in zip(one, other, strict=False))


def gap_free(query, target):
    """The best prefix's score and length. It gives up, after a whole word, far below the best."""
    total = best = length = 0
    for at, (one, other) in enumerate(zip(query, target, strict=False), 1):
        total += score(one, other)
        if total > best:
            best, length = total, at
        if at % WORD == 0 and total < best - DROP:
            break
    return best, length


def likeliest_indel(query, target, room):
    def promise(indel):
        one, other = query[max(-indel, 0) :], target[max(indel, 0) :]
        gain = max(score(one[:size], other[:size]) for size in (WORD // 2, WORD))
        return gain - GAP_OPEN - GAP_BASE * abs(indel)

    indels = [indel for size in range(1, min(MAX_INDEL + 1, room)) for indel in (size, -size)]
    return max([0, *indels], key=lambda indel: indel and promise(indel))


def extend_right(query, target, start, shift, end):
    """Blocks of start, end and shift. Neither sequence is aligned past `end`."""
    blocks, total, best, kept = [], 0, -1, 0
    while True:
        gain, length = gap_free(query[start:end], target[start + shift : end])
        blocks.append((start, stop := start + length, shift))
        total += gain
        if total > best:
            best, kept = total, len(blocks)
        indel = likeliest_indel(query[stop:], target[stop + shift :], end - stop - max(shift, 0))
        if total < best - DROP // 2 or not indel:
            return blocks[:kept]
        start, shift = stop + max(-indel, 0), shift + indel
        total -= GAP_OPEN + GAP_BASE * abs(indel)


def extend(query, target, anchor, margin):
    """Both ways from an anchor, in two sequences of one length, but not into their margins."""
    size = len(query)
    mirrored = map(reverse_complement, (query, target))
    left = extend_right(*mirrored, size - anchor, 0, size - margin)
    *before, (start, _, _) = [(size - b, size - a, -shift) for a, b, shift in reversed(left)]
    (_, end, shift), *after = extend_right(query, target, anchor, 0, size - margin)
    return [*before, (start, end, shift), *after]


def best_path_score(gains, entry):
    """Viterbi's recurrence for two states."""
    outside, inside = 0, -entry
    for gain in gains:
        inside = max(inside, outside - entry) + gain
        outside = max(outside, inside)
    return outside


def seed(text, pattern):
    """What two windows must share, on either strand, to be one seed."""
    strands = text, reverse_complement(text)
    return min(
        "".join(b for b, kept in zip(s, pattern, strict=True) if kept == "1") for s in strands
    )


def groups(count, pairs):
    members = [{item} for item in range(count)]
    for one, other in pairs:
        for item in (joined := members[one] | members[other]):
            members[item] = joined
    return [min(group) for group in members]
