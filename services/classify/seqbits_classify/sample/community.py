"""Explaining a sample's reads together, as genomes near the species of the panel.

Species are taken in order of their evidence. Each is fitted to the reads that the genomes found so
far leave over, and gets a genome if those reads are more than the others could have passed to it.
A second round fits each genome again, now that all the others are known.
"""

import math
from collections.abc import Callable, Container, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from seqbits_classify.sample.mixture import (
    Evidence,
    FittedGenome,
    Mixture,
    Values,
    fit_mixture,
    spread,
)
from seqbits_classify.sample.settings import DEVIATIONS, ModelSettings

LEAST_BREADTH = 1 / 3
"""Reads that cover less than this share of what their number predicts are `partial`."""

ONE_GENOME, _TWO_GENOMES = [0.02], [0.003, 0.07]
"""First guesses at divergences."""
_NEGLIGIBLE = 0.01


class Explanation(NamedTuple):
    """The genomes on one species, and the pieces that they were fitted to."""

    evidence: Evidence
    genomes: list[FittedGenome]
    """The nearest is first."""
    is_partial: bool = False


class Community:
    def __init__(
        self,
        evidence: Mapping[int, Evidence],
        cells: Container[int],
        pieces: int,
        settings: ModelSettings,
        check: Callable[[], None] = lambda: None,
    ) -> None:
        self._evidence, self._cells, self._settings = evidence, cells, settings
        self.explanations: dict[int, Explanation] = {}
        self._claims = np.zeros(pieces)
        """For each piece, the depth times the likelihood of every genome that has been found."""
        self._sources = np.zeros(pieces)
        """For each piece, the reads that it stands for in genes that its genome could donate."""
        self._owners, self._owned = np.zeros(pieces, np.intp), np.zeros(pieces)
        """For each piece, the species whose nearest genome has it, and its reads."""
        for species in self._in_order():
            check()
            self._take(species)
        if len(self.explanations) > 1:
            for species in list(self.explanations):
                check()
                self._count(species, -1)
                del self.explanations[species]
                self._take(species)

    def _take(self, species: int) -> None:
        if explanation := self._explain(species):
            self.explanations[species] = explanation
            self._count(species, +1)

    def transfer_to(self, species: int, divergence: float) -> float:
        """The reads that other species' genomes could pass for a genome at this divergence."""
        every, settings = self._evidence[species], self._settings
        # The nearer a donor's reads are to this species, the more genes the two share.
        steps = min(divergence, 2 * settings.species_line) - np.maximum(every.divergences, 0)
        sources = np.maximum(self._sources[every.pieces], 0)
        return settings.transfer * float(sources @ np.exp(steps / settings.transfer_range))

    def unexplained(self, species: int) -> tuple[Evidence, Values, Values]:
        """The pieces that are not wholly other genomes', with the arguments of `fit_mixture`."""
        every, settings = self._evidence[species], self._settings
        own = every.own(settings)
        rivals = np.maximum(self._claims[every.pieces], 0) / every.fits**settings.sharpness
        most = every.depths @ own + 1e-12
        left = np.flatnonzero(own * most / (most + rivals) > _NEGLIGIBLE)
        return every[left], own[left], rivals[left]

    def _in_order(self) -> list[int]:
        """The species by the reads that each would win. Distant and piled reads count for less."""
        totals = np.zeros(self._claims.size)
        for each in self._evidence.values():
            totals[each.pieces] += each.fits

        def won_reads(species: int) -> float:
            each = self._evidence[species]
            won = each.reads * each.fits / totals[each.pieces] / np.sqrt(each.heights)
            return float(won @ np.exp(-each.divergences / self._settings.species_line))

        return sorted(self._evidence, key=won_reads, reverse=True)

    def _count(self, species: int, sign: int) -> None:
        """Add a species' genomes to what the others must allow for, or take them away."""
        explanation = self.explanations[species]
        every, fitted, settings = self._evidence[species], explanation.evidence, self._settings
        is_own = explanation.genomes[0].even > 0.5
        self._owners[fitted.pieces[is_own]] = species
        self._owned[fitted.pieces[is_own]] = fitted.reads[is_own] * (sign > 0)
        for genome in explanation.genomes:
            likelihoods = (
                every.density(genome.divergence, settings) * every.fits**settings.sharpness
            )
            self._claims[every.pieces] += sign * genome.depth * likelihoods
            # Only the genes that a genome does not share with its reference can be another's.
            foreign = settings.lacking(max(genome.divergence, settings.stray))
            unpiled = 1 / (1 + genome.depth / settings.transfer_depth)
            self._sources[fitted.pieces] += sign * foreign * unpiled * genome.even * fitted.reads

    def _explain(self, species: int) -> Explanation | None:
        evidence, own, rivals = self.unexplained(species)
        if own @ (evidence.reads * np.sqrt(evidence.copies)) < self._settings.least_reads:
            return None
        # Amplicons, and the transcripts of a virus, pile up by nature.
        is_cell, piled = species in self._cells, replace(evidence, heights=np.ones_like(own))
        genomes = fitted_genomes(evidence if is_cell else piled, own, rivals, self._settings)
        kept: list[FittedGenome] = []
        certainty = certainty_of(evidence, genomes)
        while genomes:
            nearest, *genomes = genomes
            others = self.transfer_to(species, nearest.divergence)
            others += self._settings.near_tail * farther_reads(evidence, genomes)
            # Long reads that mostly do not match are a stranger's, with mobile elements in common.
            if nearest.divergence < self._settings.species_line:
                others += float(nearest.even @ evidence.unplaced)
            reads = surplus(
                strength(evidence, nearest.even * certainty, self._settings), self._settings
            )
            if reads > others and reads > others + self._reads_of_sisters(species) / 2:
                kept.append(nearest)
            elif genomes:
                # What is not shown to be a genome of its own is part of the next.
                genomes[0] = nearest.joined(genomes[0])
        if kept and kept[0].divergence < self._settings.species_line:
            is_partial = not is_cell and breadth(evidence, kept[0]) < LEAST_BREADTH
            return Explanation(evidence, kept, is_partial)
        relatives = [Explanation(evidence, kept)] if kept else []
        all_reads = float(own @ (evidence.reads * evidence.copies))
        if not self._has_carrier(species, all_reads, relatives):
            genome, distant = fit_mixture(piled, own, rivals, ONE_GENOME, self._settings).genomes
            # Amplicons are all copies. A pile of them counts as the root of its height.
            different = genome.members @ (
                evidence.reads * np.sqrt(evidence.copies / evidence.heights)
            )
            is_partial = breadth(evidence, genome) < LEAST_BREADTH
            is_shown = different > self._settings.least_reads and genome.depth > distant.depth
            if is_shown and (is_partial or genome.depth > 1):
                return Explanation(evidence, [genome], is_partial)
        return relatives[0] if relatives else None

    def _reads_of_sisters(self, species: int) -> float:
        """The reads of other species' genomes that are within the species line of this one too.

        Such a genome's reads fit either species all along, as E. coli's do a Shigella.
        """
        every = self._evidence[species]
        near = every.pieces[every.divergences < self._settings.species_line]
        close, shared, whole = (
            np.bincount(self._owners[pieces], self._owned[pieces], self._owners.max() + 1)
            for pieces in (near, every.pieces, slice(None))
        )
        return float(whole[(close > 2 / 3 * shared) & (shared > whole / 2)].sum())

    def _has_carrier(self, species: int, reads: float, relatives: list[Explanation]) -> bool:
        """Whether a more abundant genome that shares reads with the species could carry these."""
        is_here = np.zeros(self._claims.size, bool)
        is_here[self._evidence[species].pieces] = True
        for evidence, genomes, _ in [*self.explanations.values(), *relatives]:
            members = sum(genome.even for genome in genomes) * evidence.reads * evidence.copies
            if members.sum() > reads and members @ is_here[evidence.pieces] >= 1:
                return True
        return False


def fitted_genomes(
    evidence: Evidence, own: Values, rivals: Values, settings: ModelSettings
) -> list[FittedGenome]:
    """One genome, or two if they fit clearly better, and then the class of distant reads."""
    one = fit_mixture(evidence, own, rivals, ONE_GENOME, settings)
    # A genome this near is not split, since a relative's reads already go to the distant class.
    if one.genomes[0].divergence > settings.dispersion / 2:
        two, gain = split(evidence, own, rivals, one, settings)
        if gain > settings.misfit:
            return two.genomes
    return one.genomes


def split(
    evidence: Evidence, own: Values, rivals: Values, one: Mixture, settings: ModelSettings
) -> tuple[Mixture, float]:
    """Two genomes in place of one, and how much better than chance they fit, in nats a read."""
    genome, two = one.genomes[0], fit_mixture(evidence, own, rivals, _TWO_GENOMES, settings)
    loads = genome.even * evidence.depths
    if two.genomes[1].divergence < settings.species_line or not loads.any():
        return two, 0.0
    # A piece of the subsample is no more evidence than one read, however many it stands for.
    independent = min(loads.sum() ** 2 / (loads @ evidence.depths), genome.even @ evidence.reads)
    gain = (two.log_likelihood - one.log_likelihood) / genome.depth
    return two, float(gain - DEVIATIONS**2 / independent)


def certainty_of(evidence: Evidence, genomes: list[FittedGenome]) -> Values:
    """How far each piece shows this species: no other genome has it, and none fits it better."""
    return evidence.fits * sum(genome.members for genome in genomes)


def strength(evidence: Evidence, shares: Values, settings: ModelSettings) -> float:
    """A genome's evenly spread reads, discounted if they lie in patches."""
    reads, evenness, _ = spread(evidence, shares)
    return float(reads * evenness**settings.patchiness)


def surplus(reads: float, settings: ModelSettings) -> float:
    """The lower 95% bound of a Poisson mean, given the reads that are beyond `least_reads`."""
    beyond = max(reads - settings.least_reads, 0)
    return (math.sqrt(beyond + DEVIATIONS**2 / 4) - DEVIATIONS / 2) ** 2


def farther_reads(evidence: Evidence, farther: list[FittedGenome]) -> float:
    """The reads of the farther genomes on a species. A few may pass for a nearer one's."""
    return sum(float(other.even @ evidence.reads) for other in farther)


def breadth(evidence: Evidence, genome: FittedGenome) -> float:
    """What all of a genome's reads cover, over what as many from random places would."""
    loads = genome.members * evidence.depths
    # A piece that overlaps n others has on average n / 2 over each of its bases.
    covered = loads @ (2 / (evidence.heights + 1) / evidence.copies)
    by_bases = covered / -math.expm1(-loads.sum() - 1e-12)
    return min(spread(evidence, genome.members).breadth, float(by_bases))
