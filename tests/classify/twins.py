"""The methods in plain Python, on strings. The kernels must agree with these."""

import math
from collections import Counter

from seqbits_classify.kernels.spaced_keys import MASK, MULTIPLIERS

SPAN, WEIGHT = len(MASK), MASK.count("1")


def reverse_complement(bases):
    return bases.translate(str.maketrans("ACGT", "TGCA"))[::-1]


def windows(bases, width):
    for start in range(len(bases) - width + 1):
        if set(window := bases[start : start + width]) <= set("ACGT"):
            yield start, window


def kmer_counts(bases, k):
    return Counter(min(kmer, reverse_complement(kmer)) for _, kmer in windows(bases, k))


def key_hash(window):
    masked = min(
        "".join(base if care == "1" else "A" for base, care in zip(strand, MASK, strict=True))
        for strand in (window, reverse_complement(window))
    )
    from_right = list(reversed(masked))
    for source, gap in ((22, 18), (24, 20), (25, 7), (27, 9), (26, 4)):
        from_right[gap] = from_right[source]
    key = sum("ACGT".index(base) * 4**place for place, base in enumerate(from_right[:WEIGHT]))
    key = key * MULTIPLIERS[0] % 4**WEIGHT
    return (key ^ key >> WEIGHT) * MULTIPLIERS[1] % 4**WEIGHT


def keys(bases):
    """The start and hash of each window that is kept."""
    return [
        (start, hashed)
        for start, window in windows(bases, SPAN)
        if len({triplet for _, triplet in windows(window, 3)}) >= 10
        and (hashed := key_hash(window)) < 4**WEIGHT // 2
    ]


class GenomeModel:
    """`genomes` is a list of (bases, lineage). A lineage is a tuple that ends in genus, species."""

    def __init__(self, genomes):
        self.lineages = [lineage for _, lineage in genomes]
        self.keys = [{hashed for _, hashed in keys(bases)} for bases, _ in genomes]
        self.chances = []
        for (bases, _), held in zip(genomes, self.keys, strict=True):
            gc = (bases.count("G") + bases.count("C")) / sum(map(bases.count, "ACGT"))
            self.chances.append(4 * len(held) * ((gc**2 + (1 - gc) ** 2) / 2) ** WEIGHT)

    def call(self, read, errors=0.0):
        """The lineage called, its confidence and the best genome's hits; None if unclassified."""
        kept = keys(read)
        hits = [[start for start, hashed in kept if hashed in held] for held in self.keys]
        one_key = len({h for _, h in kept if any(h in held for held in self.keys)}) == 1
        scores = {}
        for genome, starts in enumerate(hits):
            covered = {start + at for start in starts for at in range(SPAN) if MASK[at] == "1"}
            observed = 1 if one_key and starts else len(covered) / WEIGHT
            if observed > (expected := len(kept) * self.chances[genome]):
                scores[genome] = observed * math.log(observed / expected) - observed + expected
        if not scores or len(self.keys) * math.exp(-max(scores.values())) > 0.001:
            return None

        weights = {
            genome: math.exp((score - max(scores.values())) / 4)
            / self.lineages.count(self.lineages[genome])
            for genome, score in scores.items()
        }

        def share(clade):
            inside = (w for g, w in weights.items() if self.lineages[g][: len(clade)] == clade)
            return sum(inside) / sum(weights.values())

        best = max(weights, key=lambda genome: (share(self.lineages[genome]), weights[genome]))
        clade, best_hits = self.lineages[best], len(hits[best])
        allowed = min(2 * errors if best_hits >= 4 else errors, 0.25)
        if (best_hits / len(kept)) ** (1 / WEIGHT) / (1 - allowed) < 0.88:
            clade = clade[:-1]
        while share(clade) < 0.9:
            clade = clade[:-1]
        return clade, share(clade), best_hits


def textbook_log_likelihoods(read, classes, k, pseudocount):
    """`classes` maps a name to its references' k-mer counts."""
    features = (4**k + (0 if k % 2 else 2**k)) // 2
    kmers = kmer_counts(read, k)
    return {
        name: sum(
            times * math.log((counts[kmer] + pseudocount) / (total + pseudocount * features))
            for kmer, times in kmers.items()
        )
        for name, counts in classes.items()
        for total in [counts.total()]
    }
