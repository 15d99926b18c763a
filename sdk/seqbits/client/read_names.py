"""Reads' names stay with the client, and wait here for their calls."""

import threading
from collections import deque

import numpy as np
from numpy.typing import NDArray

from seqbits.texts import Texts

Lengths = NDArray[np.int64]


class WaitingReads:
    """The thread that uploads puts batches in, and the one that gets the calls takes reads out."""

    def __init__(self, mates: int) -> None:
        self._mates = mates
        self._batches: deque[tuple[Texts, Lengths]] = deque()
        self._batches_put = 0
        self._putting = threading.Lock()

    def put(self, number: int, names: Texts, lengths: Lengths) -> None:
        """A rerun of the call reads the input again; the batches that it repeats are ignored."""
        with self._putting:
            if number == self._batches_put:
                self._batches.append((names, lengths))
                self._batches_put += 1

    def take(self, count: int) -> tuple[Texts, Lengths]:
        names: list[Texts] = []
        lengths = [np.empty((0, self._mates), np.int64)]
        while count > 0:
            batch_names, batch_lengths = self._batches.popleft()
            if len(batch_names) > count:
                self._batches.appendleft((batch_names[count:], batch_lengths[count:]))
            names.append(batch_names[:count])
            lengths.append(batch_lengths[:count])
            count -= len(batch_names)
        return Texts.join(names), np.concatenate(lengths)
