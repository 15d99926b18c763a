"""From a raw profile to what is reported: bins, regions, candidates and totals."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from seqbits.parameters.profile import ProfileParameters
from seqbits.results.tables import Rows, rows_with
from seqbits.results.tracks import PROFILED_RECORD, Candidate, ProfileSummary
from seqbits_common.serving.admission.work import Work
from seqbits_profile.kernels.mixing import UNITS_PER_BIT
from seqbits_profile.kernels.smoothing import Positions, Raw
from seqbits_profile.kernels.totals import sum_records
from seqbits_profile.models.genome import CodedGenome
from seqbits_profile.tracks.bins import Bins, Smoother, Span
from seqbits_profile.tracks.candidates import find_candidates
from seqbits_profile.tracks.regions import (
    NO_RUNS,
    RegionCaller,
    Runs,
    default_threshold,
    lengths,
    reported,
)
from seqbits_profile.tracks.settings import TRACKS


@dataclass(frozen=True)
class TrackBatch:
    """The next bins, and the regions and records that end among them."""

    bits: NDArray[np.float32]
    regions: Rows
    records: Rows
    candidates: list[tuple[int, Candidate]]
    """Each candidate comes with the number of its record."""


class Reporter:
    """Reports on the raw profile from its start on, as more of it becomes final."""

    def __init__(self, genome: CodedGenome, raw: Raw, parameters: ProfileParameters) -> None:
        self._genome, self._raw = genome, raw
        self._threshold = parameters.threshold or default_threshold(genome.entropy)
        self._smoother = Smoother(genome.offsets, parameters.window, parameters.step)
        self._caller = RegionCaller(self._threshold, parameters.min_region)
        self._spans = deque(self._smoother.spans())
        self._waiting = [NO_RUNS]  # The regions of the record that has yet to end.
        self._known_bases = self._units = self._regions = self._region_bases = 0

    def batches(self, final: int, helpers: Work | None = None) -> Iterator[TrackBatch]:
        """The new batches now that `final` bases are done. `helpers` are threads for smoothing."""
        spans = []
        while self._spans and self._spans[0].reach <= final:
            spans.append(self._spans.popleft())
        apply = helpers.map if helpers and spans else map
        smoothed = apply(partial(self._smoother.bins, self._raw), spans)
        return map(self._batch, spans, smoothed)

    def summary(self) -> ProfileSummary:
        known = self._known_bases
        return ProfileSummary(
            records=len(self._genome.names),
            bases=len(self._raw),
            known_bases=known,
            mean_bits=self._units / known / UNITS_PER_BIT if known else None,
            entropy=self._genome.entropy,
            threshold=self._threshold,
            regions=self._regions,
            region_bases=self._region_bases,
        )

    def _batch(self, span: Span, bins: Bins) -> TrackBatch:
        first, stop = span.finished.start, span.finished.stop
        regions = self._caller.add(bins, unfinished_record=stop)
        offsets = self._genome.offsets[first : stop + 1]
        known, units = np.empty((2, stop - first), np.int64)
        sum_records(self._raw, offsets, known, units)

        self._known_bases += int(known.sum())
        self._units += int(units.sum())
        self._regions += len(regions)
        self._region_bases += int(lengths(regions).sum())
        records = rows_with(
            PROFILED_RECORD,
            name=self._genome.names[first:stop],
            length=np.diff(offsets),
            known_bases=known,
            mean_bits=units / np.where(known, known, np.nan) / UNITS_PER_BIT,
        )
        candidates = self._candidates(regions, span.finished, offsets)
        return TrackBatch(bins.bits, reported(regions), records, candidates)

    def _candidates(
        self, new_regions: Runs, finished: range, offsets: Positions
    ) -> list[tuple[int, Candidate]]:
        self._waiting.append(new_regions[lengths(new_regions) >= TRACKS.shortest_region])
        if not finished:
            return []
        regions = np.concatenate(self._waiting)
        self._waiting = [regions[regions["record"] == finished.stop]]
        return [
            (record, candidate)
            for record, (start, end) in zip(finished, pairwise(offsets.tolist()), strict=True)
            if end - start >= TRACKS.long_record
            for candidate in find_candidates(
                regions[regions["record"] == record], self._genome.codes[start:end]
            )
        ]
