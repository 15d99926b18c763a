"""The threads of one admitted call."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import TypeVar

from seqbits.errors import Cancelled

T = TypeVar("T")
R = TypeVar("R")

_IDLE_SECONDS = 1.0
_POLL_SECONDS = 0.1


class Work:
    """Each call has its own threads, so the operating system shares the cores between calls."""

    def __init__(self, threads: int, reserve: Callable[[int], None] = lambda _: None) -> None:
        self.threads = threads
        self.reserve = reserve
        """Raise the call's predicted memory to this many bytes in all."""
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="work")
        self._cancelled = threading.Event()

    def check(self) -> None:
        """Raise if the call has ended. Long tasks call this between slices."""
        if self._cancelled.is_set():
            raise Cancelled("the call was cancelled")

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R | None]:
        """Yield the results in order, and None after each second without one, for progress.

        Items are read on another thread, only a few ahead, so memory stays flat and a result
        is never held back by a client that has yet to send the next item.
        """
        futures: queue.SimpleQueue[Future[R] | Exception | None] = queue.SimpleQueue()
        room = threading.Semaphore(self.threads + 2)

        def feed() -> None:
            try:
                for item in items:
                    futures.put(self._pool.submit(copy_context().run, function, item))
                    while not room.acquire(timeout=_POLL_SECONDS):
                        self.check()
                    self.check()
                futures.put(None)
            except Exception as error:
                futures.put(error)

        # The context carries the request's id into what these threads log.
        threading.Thread(target=copy_context().run, args=[feed], name="feed", daemon=True).start()
        while True:
            self.check()
            try:
                future = futures.get(timeout=_IDLE_SECONDS)
            except queue.Empty:
                yield None
                continue
            if future is None:
                return
            if isinstance(future, Exception):
                raise future
            while not wait([future], _IDLE_SECONDS).done:
                yield None
            room.release()
            yield future.result()

    def cancel(self) -> None:
        self._cancelled.set()

    def close(self) -> None:
        """Stop, and wait until no task holds a core or memory."""
        self.cancel()
        self._pool.shutdown(cancel_futures=True)
