"""Rate-limited progress messages. They also keep proxies from closing a quiet stream."""

import time
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from seqbits.v1.common_pb2 import Progress

R = TypeVar("R")

_INTERVAL_SECONDS = 0.2


class Pacer(Generic[R]):
    def __init__(self, reply_type: Callable[..., R]) -> None:
        self._reply_type = reply_type
        self._last_sent = time.monotonic()

    def progress(self, stage: str, done: int = 0, total: int = 0) -> Iterator[R]:
        """A reply if one is due, and otherwise nothing."""
        if time.monotonic() - self._last_sent >= _INTERVAL_SECONDS:
            self._last_sent = time.monotonic()
            yield self._reply_type(progress=Progress(stage=stage, done=done, total=total))
