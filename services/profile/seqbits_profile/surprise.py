"""The raw profile: each base's surprise, as the smaller of its directions' values."""

import threading
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from seqbits.parameters.profile import ProfileParameters
from seqbits_common.serving.work import Work
from seqbits_profile.genome import Genome
from seqbits_profile.kernels.mixing import NO_DATA
from seqbits_profile.kernels.smoothing import Raw
from seqbits_profile.mixture import Mixture

_SLICE_BASES = 1 << 23
_IS_BACKWARD = {"both": (True, False), "forward": (False,), "backward": (True,)}


class Surprise:
    def __init__(self, genome: Genome, parameters: ProfileParameters) -> None:
        self._genome = genome
        self._parameters = parameters
        self._bases = len(genome.given) + len(genome.codes)
        self._lock = threading.Lock()
        self._passes = _IS_BACKWARD[parameters.direction]
        self.raw: Raw = np.empty(len(genome.codes), np.uint16)
        self.done, self.total = 0, self._bases * len(self._passes)
        """The bases read so far by all passes, and in the end."""

    def compute(self, work: Work, *, side_by_side: bool) -> Iterator[int]:
        """Fill `raw`, and say at least once a second how much of its start is final."""
        for start in range(0, len(self.raw), _SLICE_BASES):
            self.raw[start : start + _SLICE_BASES] = NO_DATA
            work.check()
            yield 0

        def checked(backward: bool) -> Iterator[int]:
            for reached in self._read(backward):
                work.check()
                yield reached

        if side_by_side:
            yield from (0 for _ in work.map(lambda way: max(checked(way)), self._passes))
        else:
            # The forward pass comes last, so that whatever lies behind it is final.
            for backward in self._passes:
                yield from (0 if backward else reached for reached in checked(backward))
        yield len(self.raw)

    def _read(self, backward: bool) -> Iterator[int]:
        """One pass, with fresh models. Yields the end of the latest values, or zero."""
        genome, parameters = self._genome, self._parameters
        mixture = Mixture(parameters.models, parameters.gamma, self._bases, backward=backward)
        yield from (0 for _ in mixture.claim_memory())
        for part in mixture.learn(genome.given):
            with self._lock:
                self.done += part.stop - part.start
            yield 0
        edges = genome.offsets if parameters.each_record else [0, len(genome.codes)]
        for start, end in pairwise(edges):
            codes, raw = genome.codes[start:end], self.raw[start:end]
            for part, surprise in mixture.predict(codes):
                with self._lock:
                    np.minimum(raw[part], surprise, out=raw[part])
                    self.done += len(surprise)
                yield start + part.stop
            if end < len(genome.codes):
                yield from (end for _ in mixture.forget(codes, keeping=genome.given))
