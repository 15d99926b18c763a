"""Each reference's taxon at each main rank, for calls that give a confidence for every rank."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from seqbits.results.samples import LINEAGE
from seqbits.taxa import MAIN_RANKS, at_main_ranks
from seqbits_classify.kernels.calls import NONE
from seqbits_classify.panel.taxonomy import Taxonomy


def ranked_nodes(taxonomy: Taxonomy, nodes: Iterable[int]) -> NDArray[np.int32]:
    """[nodes, ranks] Each node's ancestors, with `NONE` at the ranks that its lineage lacks."""

    def ancestors(node: int) -> list[int]:
        taxa = at_main_ranks([taxonomy.taxa[step] for step in taxonomy.path(node)])
        return [taxonomy.node_of[taxon.taxid] if taxon else NONE for taxon in taxa]

    distinct, places = np.unique(list(nodes), return_inverse=True)
    table = np.array([ancestors(node) for node in distinct.tolist()], np.int32)
    return table.reshape(-1, len(MAIN_RANKS))[places]


def lineages_of(taxids: NDArray[np.int32], confidences: NDArray[np.floating]) -> NDArray[np.void]:
    """Confidences are rounded down, so that none is shown as reaching a cut-off that it missed."""
    lineages = np.zeros(taxids.size, LINEAGE)
    lineages["taxid"] = taxids
    lineages["percents"] = 100 * confidences * (taxids != 0)[:, None]
    return lineages
