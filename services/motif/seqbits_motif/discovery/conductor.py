"""Runs a method on a thread of its own, which leaves the call's thread free to send progress."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from seqbits.v1.common_pb2 import Progress
from seqbits_common.serving.work import Work

T = TypeVar("T")
R = TypeVar("R")

_PROGRESS_SECONDS = 0.25


class Conductor:
    """The `Crew` of an admitted call."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._progress = ("Starting", 0, 0)

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        return (result for result in self._work.map(function, items) if result is not None)

    def check(self) -> None:
        self._work.check()

    def report(self, stage: str, done: int = 0, total: int = 0) -> None:
        self._progress = (stage, done, total)

    def follow(self, results: Iterator[R]) -> Iterator[R | Progress]:
        """The results, with the latest report whenever the next one is slow to come."""
        with ThreadPoolExecutor(1, thread_name_prefix="conductor") as thread:
            while True:
                pending = thread.submit(lambda: next(results, None))
                while not wait([pending], _PROGRESS_SECONDS).done:
                    stage, done, total = self._progress
                    yield Progress(stage=stage, done=done, total=total)
                if (result := pending.result()) is None:
                    return
                yield result
