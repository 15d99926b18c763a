"""Reads' names stay with the client, and wait here for their calls."""

import threading
from collections import deque

import numpy as np
from numpy.typing import NDArray

Lengths = NDArray[np.int64]


class WaitingReads:
    """The thread that uploads puts batches in, and the one that gets the calls takes reads out."""

    def __init__(self, mates: int) -> None:
        self._mates = mates
        self._batches: deque[tuple[list[str], Lengths]] = deque()
        self._batches_put = 0
        self._putting = threading.Lock()

    def put(self, number: int, names: list[str], lengths: Lengths) -> None:
        """A rerun of the call reads the input again; the batches that it repeats are ignored."""
        with self._putting:
            if number == self._batches_put:
                self._batches.append((names, lengths))
                self._batches_put += 1

    def take(self, count: int) -> tuple[list[str], Lengths]:
        names: list[str] = []
        lengths = [np.empty((0, self._mates), np.int64)]
        while (missing := count - len(names)) > 0:
            batch_names, batch_lengths = self._batches.popleft()
            if len(batch_names) > missing:
                self._batches.appendleft((batch_names[missing:], batch_lengths[missing:]))
            names += batch_names[:missing]
            lengths.append(batch_lengths[:missing])
        return names, np.concatenate(lengths)
