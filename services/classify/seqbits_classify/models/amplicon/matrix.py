"""The index of a panel of marker genes: a bit for each gene and 8-mer, and the genes' bases.

Each record of a reference, such as each copy of an operon, is a gene of its own.
"""

from collections.abc import Callable, Generator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.amplicon.shared_kmers import (
    BLOCK_COLUMNS,
    KMERS,
    LIST_SIZE,
    WORDS,
    K,
    distinct_kmers,
)
from seqbits_classify.kernels.amplicon.tiles import TILE, WINDOW
from seqbits_classify.kernels.calls import NONE
from seqbits_classify.kernels.clades import ROOT
from seqbits_classify.models.amplicon.ranks import ranked_nodes
from seqbits_classify.models.features import vocabulary
from seqbits_classify.models.index_cache import ArrayWriter
from seqbits_classify.panel.blocks import RECORD_START
from seqbits_classify.panel.contents import Contents
from seqbits_classify.store.panels import PanelStore
from seqbits_common.jit.encoding import UNKNOWN, Codes

_LONGEST_MARKER = 10_000
_LONGEST_REFERENCE = 102_400
"""In bases, of all its records together. More are the contigs of a genome."""


def holds_marker_genes(contents: Contents) -> bool:
    """A genome holds nearly every 8-mer, so it would be the nearest reference of any read."""
    sequences = (reference.sequence for reference in contents.references)
    return all(s.bases <= min(_LONGEST_MARKER * s.records, _LONGEST_REFERENCE) for s in sequences)


def matrix_memory(contents: Contents) -> int:
    return 32 * 2**20 + 500 * int(gene_bounds(contents)[-1])


def gene_bounds(contents: Contents) -> NDArray[np.int64]:
    """[references + 1] Each reference's genes are a range."""
    return np.cumsum([0, *(reference.sequence.records for reference in contents.references)])


def write_matrix(
    contents: Contents, store: PanelStore, writer: ArrayWriter, check: Callable[[], None]
) -> None:
    seen, rows = np.zeros(KMERS, bool), np.empty(LIST_SIZE, np.int32)
    genes, sizes, starts = _genes_of(contents, store), [], [0]
    for _ in range(0, gene_bounds(contents)[-1], BLOCK_COLUMNS):
        check()
        block = np.zeros((KMERS + 1, WORDS), np.uint16)
        for column, gene in enumerate(islice(genes, BLOCK_COLUMNS)):
            distinct, _ = distinct_kmers(gene, 1, vocabulary(K).features, seen, rows)
            block[rows[:distinct], column % WORDS] |= np.uint16(1 << column // WORDS)
            planes, seeds = laid_out(gene)
            writer.append("planes", planes)
            writer.append("seeds", seeds)
            sizes.append(distinct)
            starts.append(starts[-1] + WINDOW * len(planes))
        writer.append("blocks", block)
    genes.close()
    nodes = ranked_nodes(contents.taxonomy, contents.species)
    for name, values in {
        "sizes": sizes,
        "nodes": nodes,
        "clades": _clades(contents, nodes),
    }.items():
        writer.append(name, np.ascontiguousarray(values, np.int32))
    writer.append("starts", np.array(starts, np.int64))


def laid_out(gene: Codes) -> tuple[NDArray[np.uint64], NDArray[np.uint16]]:
    """A gene's `planes` and `seeds`, as `Genes` describes them."""
    padding = np.full(WINDOW, UNKNOWN, np.uint8)
    forward = np.concatenate([padding, gene, padding[: TILE + -gene.size % TILE]])
    codes = np.concatenate([forward, forward[::-1] ^ 3, padding])
    bits = np.packbits(np.stack([codes & 1, codes & 2, codes < UNKNOWN]), axis=1, bitorder="little")
    words = bits.view("<u4").T.astype(np.uint64, order="C")
    seeds = (forward & 3).reshape(-1, K) @ 4 ** np.arange(K)[::-1]
    return words[:-1] | words[1:] << np.uint64(WINDOW), seeds.astype(np.uint16)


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


def _genes_of(contents: Contents, store: PanelStore) -> Generator[Codes, None, None]:
    with store.reading() as reader:
        for blocks in reader.codes(contents.references):
            codes = np.concatenate(list(blocks))
            for record in np.split(codes, np.flatnonzero(codes == RECORD_START))[1:]:
                yield record[1:]
