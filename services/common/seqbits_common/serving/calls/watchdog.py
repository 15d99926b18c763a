"""Ends calls whose clients have stalled, and hands freed memory back to the system."""

import ctypes
import gc
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

import grpc
import psutil

from seqbits.errors import Busy, LimitExceeded
from seqbits_common.serving.settings import Settings
from seqbits_common.serving.telemetry import metrics

ANALYSES = "analyses"
"""The group of all calls that have a token."""

_TICK_SECONDS = 0.25


@dataclass(eq=False)
class OpenCall:
    context: grpc.ServicerContext
    group: str
    """Open calls are limited by group. Each method that needs no token is a group of its own."""
    started: float = field(default_factory=time.monotonic)
    last_sent: float = 0
    stalled: bool = False
    waiting_since: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def waiting_to(self, action: Literal["receive", "send"]) -> Iterator[None]:
        self.waiting_since[action] = time.monotonic()
        try:
            yield
        finally:
            del self.waiting_since[action]

    def restart_waits(self) -> None:
        self.last_sent = time.monotonic()


class Watchdog:
    def __init__(self, part: str, settings: Settings) -> None:
        self._part = part
        self._settings = settings
        self._calls: set[OpenCall] = set()
        self._has_garbage = False
        threading.Thread(target=self._check_periodically, name="watchdog", daemon=True).start()

    @contextmanager
    def watch(self, call: OpenCall) -> Iterator[None]:
        if self.open_calls(call.group) >= self._settings.max_calls:
            raise Busy(f"the {self._part} server has too many calls open; try again shortly")
        self._calls.add(call)
        try:
            yield
        finally:
            self._calls.discard(call)
            self._has_garbage |= call.group == ANALYSES

    def open_calls(self, group: str = ANALYSES) -> int:
        return sum(call.group == group for call in self._calls.copy())

    def check_age(self, call: OpenCall) -> None:
        if time.monotonic() - call.started > self._settings.max_call_seconds:
            raise LimitExceeded(
                f"the call ran past the limit of {self._settings.max_call_seconds:g} s "
                "(SEQBITS_MAX_CALL_SECONDS)"
            )

    def _check_periodically(self) -> None:
        process = psutil.Process()
        while True:
            time.sleep(_TICK_SECONDS)
            self._end_stalled_calls()
            if self._has_garbage:
                self._has_garbage = False
                _release_memory()
            metrics.OPEN_CALLS.labels(self._part).set(self.open_calls())
            metrics.MEMORY_RESIDENT.labels(self._part).set(process.memory_info().rss)

    def _end_stalled_calls(self) -> None:
        now = time.monotonic()
        for call in self._calls.copy():
            waiting_since = min(call.waiting_since.copy().values(), default=now)
            # `check_age` runs at each reply, so it misses a slow upload that gets none.
            overdue_since = call.started + self._settings.max_call_seconds
            since = min(max(waiting_since, call.last_sent), overdue_since)
            if now - since > self._settings.stall_seconds:
                call.stalled = True
                call.context.cancel()


def _release_memory() -> None:
    # A failed call's traceback holds its arrays in a cycle, and glibc keeps what threads free.
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
