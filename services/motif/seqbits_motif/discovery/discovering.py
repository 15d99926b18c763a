"""Discovery: find a motif, test it, erase its sites, and go on while the motifs are significant."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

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
        if len(self.input.sequences) < 2:
            return
        parameters, crew, search = self._parameters, self._crew, self._first_search()
        is_large = len(search.sequences) >= LARGE_SET
        unclaimed, ids, control_failures = self._sequences, list[str](), 0
        while True:
            crew.report(f"Searching for motif {len(ids) + 1}", len(ids), parameters.motifs)
            verdict = search_with_hold_out(search) if is_large else search_with_shuffles(search)
            if verdict is None:
                return
            if verdict.log_pvalue >= math.log(parameters.pvalue):
                # A motif that the control has too may hide one that it lacks.
                control_failures += 1
                if verdict.test != "control" or control_failures == CONTROL_TESTS:
                    self.rejected = verdict
                    return
            elif found := self._with_sites(verdict, unclaimed, ids):
                yield found
                ids.append(found.motif.id)
                if len(ids) == parameters.motifs:
                    return
                unclaimed = sites.erased(unclaimed, verdict, crew)
            else:
                return
            search = _next_search(search, verdict)

    def _first_search(self) -> Search:
        parameters, sequences = self._parameters, self.input.sequences
        fit = Layout.plain if parameters.sampler == "textbook" else Layout.markov
        return Search(
            sequences=sequences,
            control=self.control.sequences if self.control else None,
            parameters=parameters,
            layout=fit(sequences, parameters.strand_count),
            randomness=Randomness(str(parameters.seed)),
            crew=self._crew,
        )

    def _with_sites(self, verdict: Verdict, unclaimed: SequenceSet, ids: list[str]) -> Found | None:
        places = sites.find(unclaimed, verdict, self._crew)
        if not places.records.size:
            return None
        counts = sites.counts_of(places.bases(unclaimed, len(verdict.counts)))
        consensus = Motif("unnamed", counts).consensus
        motif = Motif(
            id=f"{consensus}-{len(ids) + 1}" if consensus in ids else consensus,
            counts=counts,
            log10_evalue=verdict.log_pvalue / math.log(10),
        )
        strands = self._parameters.strand_count
        scored = sites.scored(motif, places, self._sequences, self.background, strands)
        return Found(motif, scored, verdict.log_pvalue, verdict.test)


def _next_search(search: Search, verdict: Verdict) -> Search:
    control = search.control
    return replace(
        search,
        sequences=sites.erased(search.sequences, verdict, search.crew),
        control=None if control is None else sites.erased(control, verdict, search.crew),
        randomness=search.randomness.of("next"),
    )
