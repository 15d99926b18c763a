"""The methods in plain Python, on strings. The kernels must agree with these."""

import math
from collections import Counter, defaultdict
from itertools import chain, groupby

from tests.classify.mapping import twins as mapping
from tests.classify.mapping.twins import SPAN, reverse_complement


def windows(bases, width):
    for start in range(len(bases) - width + 1):
        if set(window := bases[start : start + width]) <= set("ACGT"):
            yield start, window


def kmer_counts(bases, k):
    return Counter(min(kmer, reverse_complement(kmer)) for _, kmer in windows(bases, k))


class GenomeModel:
    """`genomes` is a list of (bases, lineage). A lineage is a tuple that ends in genus, species.

    `around` gives each genome with what lies beyond its ends, of which `MARGIN` bases come first.
    """

    MARGIN = 300

    def __init__(self, genomes, around):
        self.genomes, self.around = sorted(genomes, key=lambda g: (g[1], -len(g[0]))), around
        groups = groupby(self.genomes, key=lambda genome: genome[1])
        self.table = mapping.seed_table([[bases for bases, _ in group] for _, group in groups])

    def gapless(self, read):
        """For each species: the score, the sites and the good words of each diagonal."""
        diagonals = Counter(
            (genome, start - (len(read) - SPAN - position if is_reverse else position), is_reverse)
            for position, genome, start, is_reverse in mapping.hits(self.table, read)
        )
        found, strains = defaultdict(list), Counter(lineage for _, lineage in self.genomes)
        for (genome, start, is_reverse), hits in diagonals.items():
            bases, lineage = self.genomes[genome]
            if hits <= max(diagonals.values()) - 8 and strains[lineage] == 1:
                continue
            query = reverse_complement(read) if is_reverse else read
            target = self.around(bases)[self.MARGIN + start :]
            words = [(query[at : at + 28], target[at:]) for at in range(0, len(read), 28)]
            gains = [(len(a), len(a) - 3 * mapping.differences(a, b)) for a, b in words]
            score = sum(gain for _, gain in gains if gain >= -2)
            sites = sum(size for size, gain in gains if gain > -size / 2)
            if score >= 28:
                found[lineage].append(
                    (score, sites, [n for n, (_, g) in enumerate(gains) if g > 14])
                )
        return found

    def call(self, read, errors):
        """Of a short read: the lineage called and its confidence, or None if unclassified."""
        evidence = {}
        for lineage, diagonals in self.gapless(read).items():
            scores, sites, words = zip(*diagonals, strict=True)
            is_apart = all(words) and max(Counter(chain(*words)).values()) == 1
            evidence[lineage] = (sum(scores), sum(sites)) if is_apart else max(diagonals)[:2]
        if not evidence:
            return None
        best = min(evidence, key=lambda lineage: (-evidence[lineage][0], lineage))
        score, sites = evidence[best]
        length = (sites + max(len(read), sites)) / 2
        if score < 0.48 * min(length, 150) + 0.1 * max(length - 150, 0):
            return None
        temperature = 1.3 * math.sqrt(1 + max(len(read) - score, 0) / 3)
        weights = {s: math.exp((own - score) / temperature) for s, (own, _) in evidence.items()}
        deepest = len(best) - (score / sites < 0.67 - 15 * errors)
        for depth in range(deepest, -1, -1):
            inside = sum(w for s, w in weights.items() if s[:depth] == best[:depth])
            if inside >= 0.9 * sum(weights.values()):
                return best[:depth], inside / sum(weights.values())
        raise AssertionError("the root has all the weight")

    def chains(self, tile):
        """For each species, the bases of a tile that its collinear hits cover."""
        earlier, chained, covered = defaultdict(list), set(), Counter()
        for hit in mapping.hits(self.table, tile):
            position, genome, start, is_reverse = hit
            lineage = self.genomes[genome][1]
            for other in earlier[lineage][:-5:-1]:
                distance, across = position - other[0], (start - other[2]) * (-1) ** is_reverse
                if other[1::2] == hit[1::2] and abs(across - distance) <= 8 + distance // 6:
                    covered[lineage] += min(distance, SPAN) + SPAN * (other not in chained)
                    chained |= {hit, other}
                    break
            earlier[lineage].append(hit)
        return covered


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
