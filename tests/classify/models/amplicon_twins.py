"""The `nearest` method's evidence in plain Python, on strings. The kernels must agree with it."""

import re
from functools import cache
from itertools import pairwise

from tests.classify.twins import reverse_complement

K, STRIDE, TILE, SLACK, CANDIDATES = 8, 4, 16, 8, 16


def runs_of(read):
    return [min(run, reverse_complement(run)) for run in re.findall("[ACGT]+", read)]


@cache
def kmers_of(bases, stride):
    kmers = (
        run[at : at + K] for run in runs_of(bases) for at in range(0, len(run) - K + 1, stride)
    )
    return {min(kmer, reverse_complement(kmer)) for kmer in kmers}


def candidates(hits, lineages, places):
    """A lineage has a taxon for each rank."""
    chosen = []
    for gene in sorted(range(len(hits)), key=lambda gene: -hits[gene]):
        is_full = any(
            sum(lineages[other][rank] == taxon for other in chosen) >= places[rank]
            for rank, taxon in enumerate(lineages[gene])
        )
        if hits[gene] and not is_full and len(chosen) < CANDIDATES:
            chosen.append(gene)
    return chosen


def edit_distance(tile, window):
    """To any part of the window that ends within the slack."""
    column = [0] * (len(window) + 1)
    for number, base in enumerate(tile, 1):
        before, column = column, [number]
        for row, other in enumerate(window):
            column.append(min(before[row] + (base != other), before[row + 1] + 1, column[row] + 1))
    return min(column[len(tile) : len(tile) + 2 * SLACK + 1])


def anchors(run, gene):
    """For each tile that has one: whether the gene is reversed, and the offset into that strand."""
    places = {}
    for at in range(len(run) - K + 1):
        places[reverse_complement(run[at : at + K])] = at, True
        places[run[at : at + K]] = at, False
    hits = []
    for start in range(0, len(gene), K):
        if place := places.get(gene[start : start + K].replace("N", "A")):
            at, is_reversed = place
            offset = (len(gene) - K - start if is_reversed else start) - at
            hits.append(((at + K // 2) // TILE, is_reversed, offset))
    found = {}
    for one, other in pairwise(hits):
        if one[1] == other[1] and abs(one[2] - other[2]) < SLACK:
            found |= {one[0]: one[1:]} | {other[0]: other[1:]}
    return found


def tile_edits(run, gene):
    """None for a tile that the gene does not cover."""
    gene = "N" * 2 * TILE + gene + "N" * (TILE + -len(gene) % TILE)
    found = anchors(run, gene)
    for number, start in enumerate(range(0, len(run), TILE)):
        tile, window = run[start : start + TILE], ""
        if found:
            is_reversed, offset = found[min(found, key=lambda other: (abs(other - number), other))]
            strand = reverse_complement(gene) if is_reversed else gene
            if (first := offset + start - SLACK) >= 0:
                window = strand[first : first + TILE + 2 * SLACK]
        expected = window[SLACK:][: len(tile)]
        yield edit_distance(tile, window) if expected and "N" not in expected else None


def evidence(read, genes, lineages, scoring):
    """The nearest gene, the sites and its cost; and for each rank, the fields of `Contrasts`."""
    kmers = kmers_of(read, STRIDE)
    hits = [len(kmers & kmers_of(gene, 1)) for gene in genes]
    chosen = candidates(hits, lineages, scoring.places)
    costs, covering, sites = {gene: [] for gene in chosen}, set(), 0
    for run in (run for run in runs_of(read) if len(run) >= TILE):
        for number, edits in enumerate(
            zip(*(tile_edits(run, genes[g]) for g in chosen), strict=True)
        ):
            if edits[0] is not None:
                sites += len(run[number * TILE :][:TILE])
                for gene, own in zip(chosen, edits, strict=True):
                    costs[gene].append(int(scoring.tile_costs[edits[0] if own is None else own]))
                    covering |= set() if own is None else {gene}
    ranking = sorted((gene for gene in chosen if gene in covering), key=lambda g: sum(costs[g]))
    if not ranking:
        return None

    def pool(gene, rank):
        rank = max(rank, len(scoring.places) - 2)
        members = [costs[g] for g in ranking if lineages[g][rank] == lineages[gene][rank]]
        return sum(map(min, zip(*members, strict=True)))

    def contrast(rank):
        rival = next((g for g in ranking if lineages[g][rank] != lineages[nearest][rank]), None)
        if rival is None:
            return -1, 0, 0, pool(nearest, rank), 0
        more = [a - b for a, b in zip(costs[rival], costs[nearest], strict=True)]
        ahead, behind = sum(max(m, 0) for m in more), sum(max(-m, 0) for m in more)
        return rival, ahead, behind, pool(nearest, rank), pool(rival, rank)

    nearest = ranking[0]
    return (nearest, sites, sum(costs[nearest])), list(map(contrast, range(len(scoring.places))))
