"""Falling back from a taxon to the clade that the evidence supports."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import inline_kernel

ROOT = 0


class Tree(NamedTuple):
    """Taxa, numbered depth first, so that the clade of `node` is `range(node, stops[node])`."""

    parents: NDArray[np.int32]
    stops: NDArray[np.int32]


class Support(NamedTuple):
    """The weight of each candidate taxon, as integers, so that sums do not depend on order."""

    nodes: NDArray[np.int32]
    weights: NDArray[np.int64]


@inline_kernel
def clade_share(tree: Tree, support: Support, candidates: int, node: int) -> float:
    inside = total = 0
    for candidate in range(candidates):
        weight = support.weights[candidate]
        total += weight
        inside += weight if node <= support.nodes[candidate] < tree.stops[node] else 0
    return inside / total


@inline_kernel
def supported_clade(
    tree: Tree, support: Support, candidates: int, node: int, confidence: float
) -> tuple[int, float]:
    """The lowest of `node` and its ancestors that has `confidence` of the weight, and its share."""
    while True:
        share = clade_share(tree, support, candidates, node)
        if share >= confidence or node == ROOT:
            return node, share
        node = tree.parents[node]
