"""How sure it is that a read belongs to its nearest gene's taxon, at each rank.

It may instead belong to the rival, which is the nearest other taxon, or to a taxon that the panel
lacks. The three are the outcomes of a multinomial logistic model. Most of its terms rest on
differences between candidates, from which a read's errors cancel, so it serves noisy reads too.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.amplicon.neighbours import Neighbours
from seqbits_classify.kernels.amplicon.shared_kmers import KMERS
from seqbits_classify.kernels.calls import NONE
from seqbits_classify.models.amplicon.settings import COST_OF_AN_EDIT, Settings

Floats = NDArray[np.float64]


class CallEvidence(NamedTuple):
    found: Neighbours
    error_rates: Floats
    """[reads]"""
    references: NDArray[np.int64]
    """[reads, ranks] How many the nearest gene's taxon has."""
    prior_odds: Floats
    """[reads, ranks] The log of its prior over the rival's."""


def log_odds(evidence: CallEvidence, settings: Settings) -> tuple[Floats, Floats]:
    """[reads, ranks] Those of the nearest gene's taxon against the rival, and an absent taxon."""
    found, contrasts, weights = evidence.found, evidence.found.contrasts, settings.weights
    distance_weights, against_rival, against_absent = np.array(settings.ranks).T
    sites, rates = np.maximum(found.sites, 1)[:, None], evidence.error_rates[:, None]
    # From here on, all is in edits.
    cost, horizon = found.cost[:, None] / COST_OF_AN_EDIT, sites * np.array(settings.horizons)
    ahead, behind, own_pool, rival_pool = (costs / COST_OF_AN_EDIT for costs in contrasts[1:])
    pseudo = settings.pseudo_edits + settings.pseudo_distance * sites
    # A read cannot have more errors than edits, whatever its qualities say.
    seen = np.minimum(rates, cost / sites)
    excess = np.maximum(cost - settings.error_cost * rates * sites, 0)
    own = excess * (1 + settings.crowding * seen) + settings.error_doubt * rates * sites

    has_rival = contrasts.rivals != NONE
    margin = np.where(has_rival, (1 + settings.masking * seen) * (ahead - behind), sites)
    to_rival_pool = np.maximum(own + np.where(has_rival, rival_pool - cost, sites), 0)
    to_own_pool = np.maximum(own + own_pool - cost, 0)
    against_rival = against_rival + (
        weights.pool_ratio * np.log((to_rival_pool + pseudo) / (to_own_pool + pseudo))
        + weights.margin * np.log1p(margin / pseudo)
    )

    reach = np.minimum(margin, np.maximum(horizon - own, 0))
    against_absent = against_absent + (
        distance_weights * own / horizon
        + weights.reach * np.log((reach + pseudo) / horizon)
        + weights.agreement * np.log1p(reach / (behind + pseudo))
        + weights.references * np.log(evidence.references.clip(1, settings.most_references))
    )
    return against_rival + evidence.prior_odds, against_absent + evidence.prior_odds


def confidence_of(against_rival: Floats, against_absent: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-against_rival) + np.exp(-against_absent)))


def score_against_chance(
    hits: NDArray[np.int32], kmers: NDArray[np.int32], sizes: NDArray[np.int32]
) -> Floats:
    """The log-likelihood ratio of the nearest gene's hits, against hits by chance."""
    chance = sizes.clip(1, KMERS - 1) / KMERS
    share = np.clip(hits / np.maximum(kmers, 1), chance, 1 - 1e-9)
    divergence = share * np.log(share / chance) + (1 - share) * np.log((1 - share) / (1 - chance))
    return np.asarray(kmers * divergence)
