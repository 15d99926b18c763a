"""The genome model: naive Bayes on long spaced k-mers, against the class "none of these"."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput
from seqbits.parameters.classify import ClassifyParameters
from seqbits_classify.kernels.calls import CALL, Rule
from seqbits_classify.kernels.fragments import Fragments
from seqbits_classify.kernels.genome_calls import FROM_QUALITIES, GENOME, GenomeRule, call_genomes
from seqbits_classify.kernels.postings import Index
from seqbits_classify.kernels.spaced_keys import SAMPLING, WEIGHT
from seqbits_classify.models.batches import Batch
from seqbits_classify.models.features import WITNESS_PART, unpack_witnesses
from seqbits_classify.models.genome_index import open_index
from seqbits_classify.models.index_cache import Arrays
from seqbits_classify.panel.constants import GenomeModel
from seqbits_classify.panel.contents import Contents
from seqbits_classify.panel.priors import log_priors
from seqbits_classify.store.panels import PanelStore


@dataclass(frozen=True)
class GenomeClassifier:
    contents: Contents
    model: GenomeModel
    store: PanelStore
    index: Index
    genomes: NDArray[np.void]
    rule: Rule
    genome_rule: GenomeRule

    @classmethod
    def of(
        cls,
        contents: Contents,
        model: GenomeModel,
        store: PanelStore,
        arrays: Arrays,
        parameters: ClassifyParameters,
    ) -> Self:
        if not parameters.background:
            raise InvalidInput("only a composition panel can do without it", "background")
        taxonomy, genome_keys = contents.taxonomy, arrays["genome_keys"]
        gc = np.array([reference.sequence.gc for reference in contents.references])
        genomes = np.empty(gc.size, GENOME)
        genomes["chance"] = 2 * SAMPLING * genome_keys * ((gc**2 + (1 - gc) ** 2) / 2) ** WEIGHT
        genomes["species"] = species = np.array(contents.species)
        genomes["genus"] = list(map(taxonomy.genus, contents.species))
        genomes["domain"] = list(map(taxonomy.domain, contents.species))
        # A species' genomes share its prior, so that being well sequenced wins it nothing.
        siblings = np.bincount(species)[species]
        genomes["log_prior"] = log_priors(taxonomy, parameters.priors)[species] - np.log(siblings)
        confidence = parameters.confidence
        rule = Rule(
            min_score=math.log(gc.size / parameters.max_evalue),
            confidence=model.default_confidence if confidence is None else confidence,
        )
        genome_rule = GenomeRule(
            model.temperature,
            model.species_identity,
            model.contig_keys,
            model.contig_identity,
            model.max_error_rate,
            model.error_spread,
            model.spread_hits,
            FROM_QUALITIES if parameters.error_rate is None else parameters.error_rate,
        )
        index = open_index(arrays)
        return cls(contents, model, store, index, genomes, rule, genome_rule)

    @property
    def nodes(self) -> NDArray[np.int32]:
        """The species of each value of a call's `nearest`."""
        return self.genomes["species"]

    @property
    def errors_stated(self) -> bool:
        return self.genome_rule.error_rate != FROM_QUALITIES

    def classify(self, fragments: Fragments) -> Batch:
        calls = np.zeros(fragments.starts.size - 1, CALL)
        witnesses = np.empty(fragments.codes.size + 1, np.int64)
        tree = self.contents.taxonomy.tree
        count = call_genomes(
            fragments, self.index, self.genomes, tree, self.rule, self.genome_rule, calls, witnesses
        )
        return Batch(calls, fragments.starts, witnesses[:count].copy())

    def witness_keys(self, genome: int) -> NDArray[np.int64]:
        """The hashes on which a genome's breadth is measured, in the order of its sequence."""
        digest = self.contents.references[genome].sequence.digest
        with self.store.reading() as reader:
            blocks = reader.features([digest], self.model.scheme, WITNESS_PART)
            return unpack_witnesses(b"".join(data for _, data in blocks))

    @property
    def leave_out_memory(self) -> int:
        return self.genomes.nbytes

    @contextmanager
    def without(self, reference: int) -> Iterator[Self]:
        """The classifier of the panel less one reference."""
        genomes = self.genomes.copy()
        siblings = self.nodes == self.nodes[reference]
        if (count := np.count_nonzero(siblings)) > 1:
            genomes["log_prior"][siblings] += math.log(count / (count - 1))
        genomes["log_prior"][reference] = -math.inf
        yield replace(self, genomes=genomes)
