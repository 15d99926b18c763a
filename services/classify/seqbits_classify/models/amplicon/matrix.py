"""The index of a panel of marker genes: a bit for each reference and 8-mer.

After the references come the pools. A pool holds the 8-mers of all references of one genus or
species, and so knows variants that its nearest single reference lacks.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from seqbits.taxa import MAIN_RANKS
from seqbits_classify.kernels.amplicon.shared_kmers import (
    BLOCK_COLUMNS,
    KMERS,
    LIST_SIZE,
    WORDS,
    K,
    distinct_kmers,
)
from seqbits_classify.kernels.calls import NONE
from seqbits_classify.kernels.clades import ROOT
from seqbits_classify.models.amplicon.ranks import ranked_nodes
from seqbits_classify.models.features import vocabulary
from seqbits_classify.models.index_cache import ArrayWriter
from seqbits_classify.panel.contents import Contents
from seqbits_classify.store.panels import PanelStore

POOLED_REFERENCES = 64
"""The most in one pool. Thousands would hold nearly every 8-mer, and so match any read."""

_LONGEST_MARKER = 10_000
_LONGEST_REFERENCE = POOLED_REFERENCES * 1_600
"""A reference may have several records, such as the copies of a gene, and is then like a pool."""
_GENUS, _SPECIES = map(MAIN_RANKS.index, ("genus", "species"))


def holds_marker_genes(contents: Contents) -> bool:
    """A genome holds nearly every 8-mer, so it would be the nearest reference of any read."""
    sequences = (reference.sequence for reference in contents.references)
    return all(s.bases <= min(_LONGEST_MARKER * s.records, _LONGEST_REFERENCE) for s in sequences)


def matrix_memory(contents: Contents) -> int:
    return 32 * 2**20 + 500 * len(contents.references)


def pool_members(start: int, stop: int) -> range:
    """The references of a clade that make its pool, evenly spread over it."""
    return range(start, stop, -(-(stop - start) // POOLED_REFERENCES))


def write_matrix(
    contents: Contents, store: PanelStore, writer: ArrayWriter, check: Callable[[], None]
) -> None:
    references = len(contents.references)
    nodes = ranked_nodes(contents.taxonomy, contents.species)
    clades = _clades(contents, nodes)

    # Ranks down to genus use the genus's pool. A reference that is alone in a taxon is its pool.
    pooled = clades[:, [_GENUS] * _SPECIES + [_SPECIES]]
    is_alone = pooled[..., 1] - pooled[..., 0] == 1
    ranges, numbers = np.unique(pooled[~is_alone], axis=0, return_inverse=True)
    itself = np.arange(references)[:, None]
    pools = np.repeat(itself, len(MAIN_RANKS), axis=1)
    pools[~is_alone] = references + numbers.ravel()

    members = [range(n, n + 1) for n in range(references)]
    members += [pool_members(start, stop) for start, stop in ranges.tolist()]
    sizes = []
    for first, last in pairwise([*range(0, len(members), BLOCK_COLUMNS), len(members)]):
        check()
        block = np.zeros((KMERS + 1, WORDS), np.uint16)
        for column, rows in enumerate(_kmers_of(members[first:last], contents, store)):
            block[rows, column % WORDS] |= np.uint16(1 << column // WORDS)
            sizes.append(rows.size)
        writer.append("blocks", block)
    # Long markers can fill a pool so far that it holds most 8-mers by chance.
    pools = np.where(np.array(sizes)[pools] > KMERS // 2, itself, pools)
    for name, values in {"sizes": sizes, "nodes": nodes, "clades": clades, "pools": pools}.items():
        writer.append(name, np.ascontiguousarray(values, np.int32))


def column_of(blocks: NDArray[np.uint16], column: int) -> NDArray[np.bool_]:
    block, place = divmod(column, BLOCK_COLUMNS)
    return (blocks[block, :KMERS, place % WORDS] >> place // WORDS & 1).astype(bool)


def _clades(contents: Contents, nodes: NDArray[np.int32]) -> NDArray[np.int64]:
    """[references, ranks, 2] A rank that a lineage lacks gets the clade of the next one down."""
    own = np.array(contents.species)
    filled = np.column_stack([nodes, own])
    for rank in reversed(range(nodes.shape[1])):
        filled[:, rank] = np.where(filled[:, rank] == NONE, filled[:, rank + 1], filled[:, rank])
    # References are in the order of their taxa, so each clade's are a range.
    stops = contents.taxonomy.tree.stops
    return own.searchsorted(np.stack([filled[:, :-1], stops[filled[:, :-1]]], axis=-1))


def common_ancestor(contents: Contents) -> int:
    """The lowest taxon that holds every reference."""
    taxonomy, first, last = contents.taxonomy, contents.species[0], contents.species[-1]
    return max(node for node in (ROOT, *taxonomy.path(first)) if last in taxonomy.clade(node))


def _kmers_of(
    columns: list[range], contents: Contents, store: PanelStore
) -> Iterator[NDArray[np.int32]]:
    """The rows of each column's references together."""
    seen, rows = np.zeros(KMERS, bool), np.empty(LIST_SIZE, np.int32)
    with store.reading() as reader:
        stored = reader.codes(
            [contents.references[member] for members in columns for member in members]
        )
        for members in columns:
            codes = np.concatenate([block for _ in members for block in next(stored)])
            distinct, _ = distinct_kmers(codes, vocabulary(K).features, seen, rows)
            yield rows[:distinct]
