"""Reads' names stay with the client, and wait here for their calls."""

import threading
from collections import deque

from seqbits.sequences.texts import Texts


class WaitingNames:
    """The thread that uploads puts batches in, and the one that gets the calls takes names out."""

    def __init__(self) -> None:
        self._batches: deque[Texts] = deque()
        self._batches_put = 0
        self._putting = threading.Lock()

    def put(self, number: int, names: Texts) -> None:
        """A rerun of the call reads the input again; the batches that it repeats are ignored."""
        with self._putting:
            if number == self._batches_put:
                self._batches.append(names)
                self._batches_put += 1

    def take(self, count: int) -> Texts:
        taken = []
        while count > 0:
            batch = self._batches.popleft()
            if len(batch) > count:
                self._batches.appendleft(batch[count:])
            taken.append(batch[:count])
            count -= len(batch)
        return Texts.join(taken)
