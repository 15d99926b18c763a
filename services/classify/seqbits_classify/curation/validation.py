"""Checking a panel on reads simulated from its own references."""

from collections import Counter
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.parameters.panel import ValidateParameters
from seqbits.results.validation import RankAccuracy, ReferenceCheck
from seqbits.taxa import MAIN_RANKS
from seqbits_classify.curation.simulation import simulate_reads
from seqbits_classify.kernels.calls import NONE, Calls
from seqbits_classify.kernels.clades import ROOT
from seqbits_classify.models.batches import reads_of_rows
from seqbits_classify.models.genome import GenomeClassifier
from seqbits_classify.models.library import Classifier
from seqbits_classify.panel.blocks import BLOCK_CODES
from seqbits_classify.panel.choices import GenomeModel, Model
from seqbits_classify.store.panels import PanelStore

_MOST = 0.5  # A warning about "most" of a reference's reads needs more than this share of them.
_FEW = 0.1  # A warning about "few" of them needs less than this share.
_STRAIN_IDENTITY = 0.96
"""Reads of this median identity are from one species. The median runs above the ANI."""

RankCounts = Counter[tuple[str, bool, str]]
"""Reads by rank, by whether the reference was left out, and by field of `RankAccuracy`."""


class Nearest(NamedTuple):
    node: int
    share: float
    identity: float | None


class Check(NamedTuple):
    """A reference's row, and what it adds to the totals."""

    row: ReferenceCheck
    ranks: RankCounts
    shuffled_classified: int


class Simulation(NamedTuple):
    reads: int
    length: int

    @property
    def memory(self) -> int:
        """The bytes to check one reference: an unpacked block, and its reads and their features."""
        return 8 * BLOCK_CODES + 12 * self.reads * self.length


def simulation_of(parameters: ValidateParameters, model: Model) -> Simulation:
    """A genome has a thousand different reads to offer, and a marker gene only a few."""
    reads, length = (1000, 150) if isinstance(model, GenomeModel) else (20, 250)
    return Simulation(parameters.reads or reads, parameters.read_length or length)


def rank_accuracies(counts: RankCounts) -> list[RankAccuracy]:
    names = [field.name for field in fields(RankAccuracy) if field.type is int]
    return [
        RankAccuracy(rank, left_out, *(counts[rank, left_out, name] for name in names))
        for left_out in (False, True)
        for rank in MAIN_RANKS
        if counts[rank, left_out, "reads"]
    ]


@dataclass
class Validation:
    store: PanelStore
    classifier: Classifier
    parameters: ValidateParameters

    def __post_init__(self) -> None:
        self._contents = self.classifier.contents
        self._taxonomy = taxonomy = self._contents.taxonomy
        self._simulation = simulation_of(self.parameters, self._contents.model)
        self._references_under = Counter(
            node for species in self._contents.species for node in (ROOT, *taxonomy.path(species))
        )
        # The extra entry at the end is for NONE.
        self._at_rank = {rank: np.full(len(taxonomy) + 1, NONE) for rank in MAIN_RANKS}
        for node, taxon in enumerate(taxonomy.taxa):
            if taxon.rank in MAIN_RANKS:
                self._at_rank[taxon.rank][node : taxonomy.clade(node).stop] = node

    def references(self) -> list[int]:
        """The references to test."""
        order = np.random.default_rng(self.parameters.seed).permutation(
            len(self._contents.references)
        )
        return sorted(order[: self.parameters.max_references].tolist())

    def check(self, reference: int) -> Check:
        stored, own = self._contents.references[reference], self._contents.species[reference]
        # Seeded by the sequence, so that a reference gets the same reads in every version.
        random = np.random.default_rng([self.parameters.seed, int(stored.sequence.digest, 16)])
        rows = simulate_reads(
            self.store,
            stored,
            reads=self._simulation.reads,
            length=self._simulation.length,
            error_rate=self.parameters.error_rate,
            random=random,
        )
        reads = reads_of_rows(rows)
        included = self.classifier.classify(reads).calls["node"]
        with self.classifier.without(reference) as classifier:
            left_out = classifier.classify(reads).calls
        shuffled = self.classifier.classify(reads_of_rows(random.permuted(rows, axis=1))).calls

        lineage = [ROOT, *self._taxonomy.path(own)]
        right = np.isin(left_out["node"], lineage)
        nearest = self._nearest(left_out, own)
        taxa = self._taxonomy.taxa
        row = ReferenceCheck(
            name=stored.name,
            taxon=taxa[own],
            resolved=float(np.mean(included == own)),
            left_out_right=float(right.mean()),
            left_out_wrong=float(np.mean(~right & (left_out["node"] != NONE))),
            nearest=taxa[nearest.node] if nearest else None,
            nearest_share=nearest.share if nearest else 0,
            nearest_identity=nearest.identity if nearest else None,
            indistinct=bool(np.mean((included != own) & (included != NONE)) > _MOST),
            suspicion=self._suspicion(lineage, left_out["node"], nearest),
        )
        ranks = self._rank_counts(own, included, False)
        ranks += self._rank_counts(own, left_out["node"], True)
        return Check(row, ranks, int(np.count_nonzero(shuffled["node"] != NONE)))

    def _nearest(self, calls: Calls, own: int) -> Nearest | None:
        species = np.where(calls["nearest"] == NONE, own, self.classifier.nodes[calls["nearest"]])
        if np.all(species == own):
            return None
        node = int(np.bincount(species[species != own]).argmax())
        identity = min(float(np.median(calls["identity"][species == node])), 1.0)
        measured = isinstance(self.classifier, GenomeClassifier)
        return Nearest(node, float(np.mean(species == node)), identity if measured else None)

    def _suspicion(
        self, lineage: list[int], left_out: NDArray[np.int32], nearest: Nearest | None
    ) -> str:
        """Why a label looks wrong. A left-out reference should match its kin or nothing."""
        taxa, model = self._taxonomy.taxa, self._contents.model
        kin = next((node for node in lineage[::-1] if self._references_under[node] > 1), ROOT)
        clade = self._taxonomy.clade(kin)
        with_kin = np.mean((left_out >= clade.start) & (left_out < clade.stop))
        if nearest and nearest.share > _MOST:
            other = taxa[nearest.node].name
            # A gene whose nearest neighbour is the mislabelled one only stops at a higher rank.
            stops_short = model.name == "composition" and np.isin(left_out, lineage).mean() > _MOST
            if nearest.node not in clade and with_kin < _FEW and not stops_short:
                return f"resembles {other}, not the other references of {taxa[kin].name}"
            a_strain = (nearest.identity or 0) >= _STRAIN_IDENTITY
            if a_strain and kin != lineage[-1]:
                return f"is as close to {other} as a strain of that species"
        elif taxa[kin].rank == "species" and np.mean(left_out != NONE) < _FEW:
            return f"does not resemble the other references of {taxa[kin].name}"
        return ""

    def _rank_counts(self, own: int, called: NDArray[np.int32], left_out: bool) -> RankCounts:
        counts = RankCounts()
        for rank, at_rank in self._at_rank.items():
            if (truth := int(at_rank[own])) != NONE:
                calls = at_rank[called]
                in_panel = self._references_under[truth] > left_out
                counts[rank, left_out, "reads"] = called.size
                counts[rank, left_out, "callable"] = called.size * in_panel
                counts[rank, left_out, "right"] = int(np.sum(calls == truth))
                counts[rank, left_out, "wrong"] = int(np.sum((calls != truth) & (calls != NONE)))
        return counts
