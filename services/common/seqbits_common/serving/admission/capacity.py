"""Admits a call when there is a free slot, and room for its predicted memory."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import grpc

from seqbits.errors import Busy, InvalidInput, OverBudget
from seqbits.hosting.parts import THREADS_KEY
from seqbits_common.serving.admission.work import Work
from seqbits_common.serving.settings import Settings
from seqbits_common.serving.telemetry import metrics


class Capacity:
    def __init__(self, part: str, settings: Settings) -> None:
        self.memory_budget = int(settings.memory_budget)
        self._part = part
        self._settings = settings
        self._reserved: dict[object, int] = {}
        self._changed = threading.Condition()
        metrics.SLOTS.labels(part).set(settings.slots)
        metrics.MEMORY_BUDGET.labels(part).set(self.memory_budget)
        self._publish()

    def threads(self, context: grpc.ServicerContext) -> int:
        """How many threads a call will get."""
        asked = str(dict(context.invocation_metadata()).get(THREADS_KEY, self._settings.cpus))
        if not (asked.isdecimal() and len(asked) < 10 and int(asked) > 0):
            raise InvalidInput("must be a whole number, 1 or more", "threads")
        return min(int(asked), self._settings.cpus)

    @contextmanager
    def admit(self, context: grpc.ServicerContext, *, memory: int) -> Iterator[Work]:
        """Hold a slot and this many bytes of the budget, or refuse the call."""
        threads = self.threads(context)
        holder = object()

        def reserve(total: int) -> None:
            if total > self._reserved.get(holder, total):
                self._claim(holder, total, lambda: holder in self._reserved)

        self._claim(holder, memory, lambda: len(self._reserved) < self._settings.slots)
        try:
            with closing(Work(threads, reserve)) as work:
                if not context.add_callback(work.cancel):
                    work.cancel()
                yield work
        finally:
            with self._changed:
                del self._reserved[holder]
                self._publish()
                self._changed.notify_all()

    def _claim(self, holder: object, memory: int, has_slot: Callable[[], bool]) -> None:
        if memory > self.memory_budget:
            raise OverBudget(
                f"this needs {memory / 1e9:.2f} GB of memory, but the server's budget is "
                f"{self.memory_budget / 1e9:.2f} GB (SEQBITS_MEMORY_BUDGET)"
            )

        def fits() -> bool:
            others = sum(self._reserved.values()) - self._reserved.get(holder, 0)
            return has_slot() and others + memory <= self.memory_budget

        with self._changed:
            if not self._changed.wait_for(fits, self._settings.queue_seconds):
                raise Busy(f"the {self._part} service is busy; try again shortly")
            self._reserved[holder] = memory
            self._publish()

    def _publish(self) -> None:
        metrics.BUSY_SLOTS.labels(self._part).set(len(self._reserved))
        metrics.MEMORY_RESERVED.labels(self._part).set(sum(self._reserved.values()))
