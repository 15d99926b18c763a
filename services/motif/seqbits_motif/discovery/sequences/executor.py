"""Runs a search on a thread of its own, which leaves the call's thread free to send progress."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from seqbits_common.serving.admission.work import Work
from seqbits_common.serving.calls.progress import Pacer

T = TypeVar("T")
R = TypeVar("R")

_POLL_SECONDS = 0.25


class Executor:
    def __init__(self, work: Work) -> None:
        self._work = work
        self._progress = ("Starting", 0, 0)

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Apply a function on the call's threads, lazily, and keep the order."""
        return (result for result in self._work.map(function, items) if result is not None)

    def check(self) -> None:
        """Raise if the result is no longer wanted."""
        self._work.check()

    def report(self, stage: str, done: int = 0, total: int = 0) -> None:
        self._progress = (stage, done, total)

    def with_progress(self, replies: Iterator[R], pacer: Pacer[R]) -> Iterator[R]:
        """The replies, with the latest report whenever the next one is slow to come."""
        with ThreadPoolExecutor(1, thread_name_prefix="search") as thread:
            while True:
                pending = thread.submit(lambda: next(replies, None))
                while not wait([pending], _POLL_SECONDS).done:
                    yield from pacer.progress(*self._progress)
                if (reply := pending.result()) is None:
                    return
                yield reply
