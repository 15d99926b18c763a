"""Calls a read as far down its nearest reference's lineage as it is confident."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput
from seqbits.parameters.classify import ClassifyParameters
from seqbits.sequences.packed import PackedReads
from seqbits.taxa import MAIN_RANKS
from seqbits_classify.kernels import calls as reasons
from seqbits_classify.kernels.amplicon.neighbours import Matrix, Neighbours, find_neighbours
from seqbits_classify.kernels.amplicon.shared_kmers import KMERS, WORDS, K
from seqbits_classify.kernels.calls import CALL, NONE, Rule
from seqbits_classify.kernels.clades import ROOT
from seqbits_classify.kernels.fragments import Fragments
from seqbits_classify.models.amplicon.confidence import (
    RANKS,
    Floats,
    rank_confidences,
    score_against_chance,
)
from seqbits_classify.models.amplicon.matrix import (
    column_of,
    common_ancestor,
    holds_marker_genes,
    pool_members,
)
from seqbits_classify.models.amplicon.ranks import lineages_of
from seqbits_classify.models.batches import Batch, fragments_of
from seqbits_classify.models.features import vocabulary
from seqbits_classify.models.index_cache import IndexArrays
from seqbits_classify.panel.contents import Contents
from seqbits_classify.panel.priors import log_priors

_DEFAULT_CONFIDENCE = 0.5
_MAX_ERROR_RATE = 0.25


def method_for(contents: Contents, parameters: ClassifyParameters) -> str | None:
    """The method that was asked for, or else the one that suits the panel."""
    if contents.model.name != "composition":
        if parameters.method:
            raise InvalidInput("only a composition panel takes this", "method")
        return None
    if parameters.method != "textbook" and holds_marker_genes(contents):
        return "nearest"
    if parameters.method == "nearest":
        raise InvalidInput("`nearest` needs marker genes, and this panel has genomes", "method")
    return "textbook"


@dataclass(frozen=True)
class NearestClassifier:
    contents: Contents
    matrix: Matrix
    sizes: NDArray[np.int32]
    """The distinct k-mers of each column."""
    nodes: NDArray[np.int32]
    """The lowest taxon of each reference, which is what a call's `nearest` numbers."""
    taxids: NDArray[np.int32]
    """The taxids of `nodes`."""
    ranked: NDArray[np.int32]
    """[references, ranks] The taxa that can be called, or `NONE`."""
    rule: Rule
    error_rate: float | None

    leave_out_memory = 4 * 2**20

    @classmethod
    def of(cls, contents: Contents, arrays: IndexArrays, parameters: ClassifyParameters) -> Self:
        nodes, ranks = np.array(contents.species, np.int32), len(MAIN_RANKS)
        matrix = Matrix(
            arrays["blocks"].reshape(-1, KMERS + 1, WORDS),
            vocabulary(K).features,
            arrays["clades"].reshape(-1, ranks, 2),
            arrays["pools"].reshape(-1, ranks),
            log_priors(contents.taxonomy, parameters.priors)[nodes],
            np.empty(0, np.int32),
            np.empty((0, KMERS), bool),
        )
        ranked = arrays["nodes"].reshape(-1, ranks)
        if parameters.background:
            # A panel of one genus cannot say what else its family or domain looks like.
            covered = ranked[0][ranked[0] <= common_ancestor(contents)].max(initial=NONE)
            ranked = np.where(ranked < covered, np.int32(NONE), ranked)
        rule = Rule(
            math.log(nodes.size / parameters.max_evalue) if parameters.background else -math.inf,
            _DEFAULT_CONFIDENCE if parameters.confidence is None else parameters.confidence,
        )
        taxids = np.array([taxon.taxid for taxon in contents.taxonomy.taxa], np.int32)[nodes]
        sizes, error_rate = arrays["sizes"], parameters.error_rate
        return cls(contents, matrix, sizes, nodes, taxids, ranked, rule, error_rate)

    def classify(self, *mates: PackedReads) -> Batch:
        fragments = fragments_of(*mates)
        found = self.neighbours(fragments)
        reads = np.arange(found.kmers.size)
        nearest, hits = found.references[:, 0, 0], found.hits[:, 0, 0]
        sizes, ranked = self.sizes[nearest], self.ranked[nearest]
        score = score_against_chance(hits, found.kmers, sizes)
        is_simple = 2 * found.kmers < np.minimum(found.windows, sizes)
        matches = (score >= self.rule.min_score) & (hits > 0) & ~is_simple

        confidences = rank_confidences(
            found, sizes, self._error_rates(fragments), self.matrix.log_priors
        )
        # A clade is at least as sure as any taxon in it.
        confidences = np.maximum.accumulate((confidences * (ranked != NONE))[:, ::-1], 1)[:, ::-1]
        # Nodes are numbered depth first, so the greatest is the lowest.
        supported = np.where(confidences >= self.rule.confidence, ranked, NONE)
        rank = supported.argmax(axis=1)
        node = supported[reads, rank]
        if self.rule.min_score == -math.inf:
            node = np.maximum(node, ROOT)
        is_called = matches & (node != NONE)

        calls = np.zeros(reads.size, CALL)
        calls["node"] = np.where(is_called, node, NONE)
        calls["nearest"] = np.where(is_called, nearest, NONE)
        calls["keys"], calls["hits"] = found.kmers, hits * is_called
        calls["confidence"] = np.where(node == ROOT, 1, confidences[reads, rank]) * is_called
        lengths = np.diff(fragments.starts)
        # The first that applies.
        causes = {
            reasons.RESOLVED: is_called & (node == self.nodes[nearest]),
            reasons.SHARED: is_called & _is_contested(found, ranked, node),
            reasons.DIVERGENT: is_called,
            reasons.AMBIGUOUS_BASES: 4 * found.windows < lengths - 2 * K,
            reasons.TOO_SHORT: found.windows == 0,
            reasons.LOW_COMPLEXITY: is_simple,
            reasons.WEAK_MATCH: matches | (2 * hits > found.kmers),
        }
        calls["reason"] = np.select(list(causes.values()), list(causes), reasons.NO_MATCH)
        lineages = lineages_of(self.taxids[nearest] * is_called, confidences)
        return Batch(calls, lineages=lineages)

    def neighbours(self, fragments: Fragments) -> Neighbours:
        reads = fragments.starts.size - 1
        by_read = np.zeros((2, reads), np.int32)
        by_rank = np.zeros((3, reads, len(MAIN_RANKS), 2), np.int32)
        found = Neighbours(*by_read, *by_rank)
        find_neighbours(fragments.codes, fragments.starts, self.matrix, found)
        return found

    @contextmanager
    def without(self, reference: int) -> Iterator[Self]:
        """The classifier of the panel less one reference, which also leaves its pools."""
        columns = {reference: np.zeros(KMERS, bool)}
        for rank in map(MAIN_RANKS.index, ("genus", "species")):
            if (column := self.matrix.pools[reference, rank]) not in columns:
                members = set(pool_members(*self.matrix.clades[reference, rank])) - {reference}
                held = [column_of(self.matrix.blocks, member) for member in members]
                columns[column] = np.any(held, axis=0)
        matrix = self.matrix._replace(
            replaced_columns=np.array(list(columns), np.int32),
            replacements=np.array(list(columns.values())),
        )
        yield replace(self, matrix=matrix)

    def _error_rates(self, fragments: Fragments) -> Floats:
        if self.error_rate is not None:
            return np.full(fragments.starts.size - 1, self.error_rate)
        return np.minimum(fragments.error_rates, _MAX_ERROR_RATE, dtype=np.float64)


def _is_contested(
    found: Neighbours, ranked: NDArray[np.int32], node: NDArray[np.int32]
) -> NDArray[np.bool_]:
    """Whether another taxon is within the horizon at the first rank that the call did not reach."""
    rank = (ranked > node[:, None]).argmax(axis=1)
    horizons = np.array([constants.horizon for constants in RANKS.values()])[rank]
    other = found.hits[np.arange(rank.size), rank, 1]
    return np.asarray(other > found.kmers * np.exp(-K * horizons))
