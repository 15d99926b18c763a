"""The raw profile: each base's information content, the smaller of the two directions' values."""

import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import wait
from itertools import chain, pairwise

import numpy as np

from seqbits.parameters.profile import ProfileParameters
from seqbits_common.serving.admission.work import Work
from seqbits_profile.kernels.mixing import NO_DATA
from seqbits_profile.kernels.smoothing import Raw
from seqbits_profile.models.genome import CodedGenome
from seqbits_profile.models.mixture import ModelMixture

_SLICE_BASES = 1 << 23
_LEAST_CAPACITY = 500_000  # The smallest hashed table has room for more bases than this anyway.
_IS_BACKWARD = {"both": (True, False), "forward": (False,), "backward": (True,)}


class Surprise:
    def __init__(self, genome: CodedGenome, parameters: ProfileParameters) -> None:
        self._genome = genome
        self._parameters = parameters
        self._bases = len(genome.given) + len(genome.codes)
        self._lock = threading.Lock()
        self._reached = dict.fromkeys(_IS_BACKWARD[parameters.direction], 0)
        """For each pass, how much of the start of `raw` it has finished with."""
        self.raw: Raw = np.empty(len(genome.codes), np.uint16)
        self._done = 0
        """The bases that all passes have read so far."""

    def compute(self, work: Work, *, side_by_side: bool) -> Iterator[int]:
        """Fill `raw`, and say at least once a second how much of its start is final."""

        def reported(steps: Iterator[object]) -> Iterator[int]:
            for _ in steps:
                work.report("Profiling", self._done, self._bases * len(self._reached))
                yield min(self._reached.values())

        yield from reported(self._blank())
        passes = [reported(self._read(backward)) for backward in self._reached]
        if not side_by_side:
            # The forward pass comes last, so that whatever is behind it is final.
            yield from chain(*passes)
            return
        running = {work.start(lambda steps: deque(steps, maxlen=0), steps) for steps in passes}
        while running:
            finished, running = wait(running, timeout=1)
            for future in finished:
                future.result()
            yield min(self._reached.values())

    def _blank(self) -> Iterator[None]:
        for start in range(0, len(self.raw), _SLICE_BASES):
            self.raw[start : start + _SLICE_BASES] = NO_DATA
            yield

    def _read(self, backward: bool) -> Iterator[object]:
        """One pass with fresh models, which yields after each slice of work."""
        genome, parameters = self._genome, self._parameters
        edges = genome.offsets if parameters.each_record else np.array([0, len(genome.codes)])
        longest = int(np.diff(edges).max(initial=0))
        # With `each_record` the tables need only hold the reference and the longest record. Twice
        # that leaves room for many records between two clearings, which are slow.
        capacity = min(self._bases, 2 * (len(genome.given) + longest) + _LEAST_CAPACITY)
        mixture = ModelMixture(parameters.models, parameters.gamma, capacity, backward=backward)
        yield from mixture.claim_memory()
        for part in mixture.learn(genome.given):
            with self._lock:
                self._done += part.stop - part.start
            yield None
        for start, end in pairwise(edges):
            codes, raw = genome.codes[start:end], self.raw[start:end]
            for part, surprise in mixture.predict(codes):
                with self._lock:
                    np.minimum(raw[part], surprise, out=raw[part])
                    self._done += len(surprise)
                self._reached[backward] = start if backward else start + part.stop
                yield None
            self._reached[backward] = end
            yield None
            if to_come := len(genome.codes) - end:
                room_for = min(longest, to_come)
                yield from mixture.forget(codes, keeping=genome.given, room_for=room_for)
