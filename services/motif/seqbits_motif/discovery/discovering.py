"""Discovery: find a motif, test it, erase its sites, and go on while the motifs are significant."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

from seqbits.motifs import Motif
from seqbits.parameters.discovery import DiscoverParameters, SignificanceTest
from seqbits_motif.discovery import sites
from seqbits_motif.discovery.crew import Crew
from seqbits_motif.discovery.evidence import Sifter
from seqbits_motif.discovery.hold_out import search_with_hold_out
from seqbits_motif.discovery.layout import Layout
from seqbits_motif.discovery.randomness import Randomness
from seqbits_motif.discovery.sequence_set import SequenceSet
from seqbits_motif.discovery.shuffle_test import CONTROL_TESTS, search_with_shuffles
from seqbits_motif.discovery.verdict import Search, Verdict

LARGE_SET = 200
"""From so many sequences on, some can be spared for the test."""
SAMPLED_BASES = 5_000_000
"""Motifs are found and tested in a sample of this size. Their sites are then found everywhere."""


@dataclass(frozen=True)
class Found:
    motif: Motif
    """The counts of exactly these sites."""
    sites: sites.ScoredSites
    log_pvalue: float
    test: SignificanceTest


class Discovery:
    def __init__(
        self,
        sequences: SequenceSet,
        control: SequenceSet | None,
        parameters: DiscoverParameters,
        crew: Crew,
    ) -> None:
        sifter = Sifter(parameters, parameters.min_width, parameters.max_width, SAMPLED_BASES, crew)
        self.input = sifter.input(sequences)
        self.control = None if control is None else sifter.control(control, self.input.sequences)
        self.background = sequences.background(parameters.strand_count)
        self.rejected: Verdict | None = None
        """Once `run` has ended: the motif whose failure ended it."""
        self._sequences, self._parameters, self._crew = sequences, parameters, crew

    def run(self) -> Iterator[Found]:
        """Stopping at the first failure keeps the chance of any false motif at the chosen level."""
        parameters, search = self._parameters, self._first_search()
        if len(search.sequences) < 2:
            return
        method = (
            search_with_hold_out if len(search.sequences) >= LARGE_SET else search_with_shuffles
        )
        unclaimed, ids, control_failures = self._sequences, list[str](), 0
        for attempt in count():
            self._crew.report(f"Searching for motif {len(ids) + 1}", len(ids), parameters.motifs)
            verdict = method(replace(search, randomness=search.randomness.of("attempt", attempt)))
            if verdict is None:
                return
            if verdict.log_pvalue < math.log(parameters.pvalue):
                if not (found := self._with_sites(verdict, unclaimed, ids, search)):
                    return
                ids.append(found.motif.id)
                yield found
                if len(ids) == parameters.motifs:
                    return
                unclaimed = sites.erased(unclaimed, verdict.counts, verdict.threshold, search)
            else:
                # A motif that the control has too may hide one that it lacks.
                control_failures += 1
                if verdict.test != "control" or control_failures == CONTROL_TESTS:
                    self.rejected = verdict
                    return
            search = _without(verdict, search)

    def _first_search(self) -> Search:
        parameters, sequences = self._parameters, self.input.sequences
        if parameters.sampler == "textbook":
            layout = Layout.textbook(sequences)
        else:
            layout = Layout.markov(sequences, parameters.strand_count)
        control = self.control.sequences if self.control else None
        return Search(
            sequences, control, parameters, layout, Randomness(str(parameters.seed)), self._crew
        )

    def _with_sites(
        self, verdict: Verdict, sequences: SequenceSet, taken_ids: list[str], search: Search
    ) -> Found | None:
        threshold = -math.inf if self._parameters.one_site_each else verdict.threshold
        places = sites.find(sequences, verdict.counts, threshold, search)
        if not places.records.size:
            return None
        counts = sites.counts_of(places.bases(sequences, len(verdict.counts)))
        motif = Motif("unnamed", counts, log10_evalue=verdict.log_pvalue / math.log(10))
        suffix = f"-{len(taken_ids) + 1}" if motif.consensus in taken_ids else ""
        motif = replace(motif, id=motif.consensus + suffix)
        scored = sites.scored(
            motif, places, self._sequences, self.background, search.layout.strands
        )
        return Found(motif, scored, verdict.log_pvalue, verdict.test)


def _without(verdict: Verdict, search: Search) -> Search:
    def erased(sequences: SequenceSet) -> SequenceSet:
        return sites.erased(sequences, verdict.counts, verdict.threshold, search)

    control = None if search.control is None else erased(search.control)
    return replace(search, sequences=erased(search.sequences), control=control)
