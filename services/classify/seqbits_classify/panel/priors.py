"""Prior probabilities of a panel's taxa."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput
from seqbits.parameters.classify import Prior
from seqbits_classify.panel.taxonomy import Taxonomy


def log_priors(taxonomy: Taxonomy, priors: Sequence[Prior]) -> NDArray[np.float64]:
    """The log of each node's weight, up to a constant. The nearest prior above a node applies."""
    weights: dict[int, float] = {}
    for prior in priors:
        node = taxonomy.find(prior.taxon, "priors")
        if taxonomy.species(node) != node:
            raise InvalidInput(f"{prior.taxon!r} is below species; name its species", "priors")
        if weights.setdefault(node, prior.weight) != prior.weight:
            raise InvalidInput(f"{prior.taxon!r} has two different weights", "priors")
    logs = np.zeros(len(taxonomy))
    for node in sorted(weights):
        logs[node : taxonomy.clade(node).stop] = np.log(weights[node])
    return logs
