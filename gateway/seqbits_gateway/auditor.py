"""Audits refusals and panel changes in the background, so that no call waits for the database."""

import threading
import time
from collections import deque
from contextlib import suppress
from typing import Any

import grpc
from google.protobuf import descriptor_pool, message_factory

from seqbits.errors import Unavailable
from seqbits.v1.panel_pb2 import PanelChange
from seqbits_common.serving.guard import CallRecord
from seqbits_common.serving.logs import log
from seqbits_gateway.jobs import audit
from seqbits_gateway.jobs.ledger import Ledger
from seqbits_gateway.jobs.records import Caller

_MOST_WAITING = 10_000
_TICK_SECONDS = 0.25
_LONGEST_GAP_SECONDS = 3600
_REFUSALS = {
    grpc.StatusCode.UNAUTHENTICATED: "BAD_TOKEN",
    grpc.StatusCode.PERMISSION_DENIED: "MISSING_SCOPE",
}


class Auditor:
    """Anonymous refusals are counted, and written at gaps that double up to an hour."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._lock = threading.Lock()
        self._flushing = threading.Lock()
        self._waiting: deque[dict[str, Any]] = deque()
        self._dropped = 0
        self._anonymous = 0
        self._last_anonymous_call = ""
        self._gap = 0.0
        self._counted_at = time.monotonic()
        threading.Thread(target=self._run, name="audit", daemon=True).start()

    def refused(self, call: str, caller: Caller | None, reason: str) -> None:
        if caller:
            self._add(audit.entry("call.refuse", call, caller, reason=reason))
        else:
            with self._lock:
                self._anonymous += 1
                self._last_anonymous_call = call

    def panel_changed(self, caller: Caller, change: Any) -> None:
        """`change` is a `PanelChange`, as a message or as the SDK gives it."""
        counts = {name: getattr(change, name) for name in ("added", "changed", "removed")}
        if any(counts.values()):
            panel = change.panel
            label, detail = f"{panel.name}@{panel.version}", {"digest": panel.digest, **counts}
            self._add(audit.entry("panel.change", label, caller, **detail, note=panel.note))

    def call_ended(self, call: CallRecord) -> None:
        caller = Caller(call.caller, False, call.request_id) if call.caller else None
        if call.code in _REFUSALS:
            self.refused(call.method, caller, _REFUSALS[call.code])
        elif caller and call.scope == "panels" and (change := _change_in(call)):
            self.panel_changed(caller, change)

    def close(self) -> None:
        self._gap = 0
        self._flush()

    def _add(self, entry: dict[str, Any]) -> None:
        with self._lock:
            if len(self._waiting) < _MOST_WAITING:
                self._waiting.append(entry)
            else:
                self._dropped += 1

    def _run(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            try:
                self._flush()
            except Exception:
                log.exception("audit failed")

    def _flush(self) -> None:
        with self._flushing, suppress(Unavailable):
            self._enter_counts()
            if entries := list(self._waiting.copy()):
                with self._ledger.writing() as connection:
                    audit.append(connection, *entries)
                for _ in entries:
                    self._waiting.popleft()

    def _enter_counts(self) -> None:
        with self._lock:
            if self._dropped and len(self._waiting) < _MOST_WAITING:
                self._waiting.append(audit.entry("audit.overflow", None, count=self._dropped))
                self._dropped = 0
            quiet = time.monotonic() - self._counted_at
            if self._anonymous and quiet >= self._gap:
                detail = {"reason": "BAD_TOKEN", "count": self._anonymous}
                self._waiting.append(
                    audit.entry("call.refuse", self._last_anonymous_call, **detail)
                )
                is_over = quiet > 2 * _LONGEST_GAP_SECONDS
                self._gap = 1 if is_over else min(2 * self._gap + 1, _LONGEST_GAP_SECONDS)
                self._anonymous, self._counted_at = 0, time.monotonic()


def _change_in(call: CallRecord) -> PanelChange | None:
    method = descriptor_pool.Default().FindMethodByName(f"seqbits.v1.PanelService.{call.method}")
    reply = message_factory.GetMessageClass(method.output_type).FromString(call.last_reply)
    return next((part for _, part in reply.ListFields() if isinstance(part, PanelChange)), None)
