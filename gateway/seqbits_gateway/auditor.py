"""Writes refused calls to the audit trail. While the database is down, they wait in memory."""

import threading
import time
from collections import deque
from contextlib import suppress
from typing import Any, NamedTuple

import grpc

from seqbits.errors import PermissionDenied, Unauthenticated, Unavailable
from seqbits_common import audit
from seqbits_common.serving.access.callers import Caller
from seqbits_common.serving.calls.guard import CallRecord
from seqbits_common.serving.telemetry.logs import log
from seqbits_gateway.jobs.database import JobDatabase

_MOST_WAITING = 10_000
_TICK_SECONDS = 1
_TIMEOUT_SECONDS = 2
_LONGEST_GAP_SECONDS = 3600  # Counts of bad tokens are written at least this often.


class _Waiting(NamedTuple):
    entry: dict[str, Any]
    written: threading.Event


class Auditor:
    def __init__(self, database: JobDatabase) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._flushing = threading.Lock()
        self._woken = threading.Event()
        self._waiting: deque[_Waiting] = deque()
        self._dropped = 0
        self._bad_tokens = 0
        self._last_bad_call = ""
        self._gap = 0.0
        self._counted_at = time.monotonic()
        threading.Thread(target=self._run, name="audit", daemon=True).start()

    def refused(self, call: str, caller: Caller, reason: str) -> None:
        """Returns when the entry is committed, or after a short timeout."""
        with self._lock:
            if len(self._waiting) >= _MOST_WAITING:
                self._dropped += 1
                return
            written = self._add(audit.entry("call.refuse", call, caller, reason=reason))
        self._woken.set()
        written.wait(_TIMEOUT_SECONDS)

    def refused_token(self, call: str) -> None:
        """Anyone can send a bad token, so only a count is written, at intervals that double."""
        with self._lock:
            self._bad_tokens += 1
            self._last_bad_call = call

    def call_ended(self, call: CallRecord) -> None:
        if call.code == grpc.StatusCode.UNAUTHENTICATED:
            self.refused_token(call.method)
        elif call.code == grpc.StatusCode.PERMISSION_DENIED and call.caller:
            self.refused(call.method, call.caller, PermissionDenied.reason)

    def close(self) -> None:
        self._gap = 0
        self._flush()

    def _add(self, entry: dict[str, Any]) -> threading.Event:
        written = threading.Event()
        self._waiting.append(_Waiting(entry, written))
        return written

    def _run(self) -> None:
        while True:
            self._woken.wait(_TICK_SECONDS)
            self._woken.clear()
            try:
                self._flush()
            except Exception:
                log.exception("audit failed")

    def _flush(self) -> None:
        with self._flushing, suppress(Unavailable):
            self._queue_counts()
            if batch := self._waiting.copy():
                with self._database.writing() as connection:
                    audit.append(connection, *(waiting.entry for waiting in batch))
                for _ in batch:
                    self._waiting.popleft().written.set()

    def _queue_counts(self) -> None:
        with self._lock:
            if self._dropped and len(self._waiting) < _MOST_WAITING:
                self._add(audit.entry("audit.overflow", None, count=self._dropped))
                self._dropped = 0
            quiet = time.monotonic() - self._counted_at
            if self._bad_tokens and quiet >= self._gap:
                detail = {"reason": Unauthenticated.reason, "count": self._bad_tokens}
                self._add(audit.entry("call.refuse", self._last_bad_call, **detail))
                is_over = quiet > 2 * _LONGEST_GAP_SECONDS
                self._gap = 1 if is_over else min(2 * self._gap + 1, _LONGEST_GAP_SECONDS)
                self._bad_tokens, self._counted_at = 0, time.monotonic()
