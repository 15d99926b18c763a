"""A gRPC server with tokens, health and reflection, which drains when it stops."""

import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Executor, Future
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from seqbits.client.channels import BOUNDED_BUFFERS
from seqbits_common.serving.access.tokens import server_tokens
from seqbits_common.serving.calls.guard import CallRecord, Guard
from seqbits_common.serving.calls.watchdog import Watchdog
from seqbits_common.serving.listening import listen
from seqbits_common.serving.settings import Settings
from seqbits_common.serving.telemetry.logs import log

_LAST_STATUS_SECONDS = 0.5
"""A stopping server allows this long for its last calls to send a status."""
_STATUS = {
    True: health_pb2.HealthCheckResponse.SERVING,
    False: health_pb2.HealthCheckResponse.NOT_SERVING,
}


class Server:
    def __init__(
        self,
        part: str,
        services: Collection[str],
        settings: Settings,
        on_call_end: Callable[[CallRecord], None] | None = None,
    ) -> None:
        self._part = part
        self._settings = settings
        self.tokens = None if settings.one_off else server_tokens(settings)
        self._watchdog = Watchdog(part, settings)
        self.grpc = grpc.server(
            _ThreadForEachCall(),  # type: ignore[arg-type]
            interceptors=[Guard(part, self.tokens, self._watchdog, settings.home, on_call_end)],
            options=[
                *BOUNDED_BUFFERS,
                ("grpc.so_reuseport", 0),
                ("grpc.max_connection_age_ms", int(settings.connection_age_seconds * 1000)),
                # Find clients that vanished without closing, and let clients ping us likewise.
                ("grpc.keepalive_time_ms", 20_000),
                ("grpc.http2.max_pings_without_data", 0),
                ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
            ],
        )
        self._health = health.HealthServicer()
        self.set_serving(["", *services], False)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self.grpc)
        reflection.enable_server_reflection(
            [*services, health.SERVICE_NAME, reflection.SERVICE_NAME], self.grpc
        )

    def start(self) -> None:
        address = listen(self.grpc, self._part, self._settings)
        self.grpc.start()
        log.info("listening", address=address)

    def set_serving(self, services: Collection[str], serving: bool) -> None:
        """The empty name stands for the whole server."""
        for service in services:
            self._health.set(service, _STATUS[serving])

    def drain(self) -> None:
        """Report not serving, then refuse new calls, then wait for those that are running."""
        log.info("draining")
        self._health.enter_graceful_shutdown()
        time.sleep(self._settings.unready_seconds)
        stopped = self.grpc.stop(self._settings.drain_seconds)
        # Health watches never end by themselves, and are not worth waiting for.
        while not stopped.wait(_LAST_STATUS_SECONDS) and self._watchdog.open_calls():
            pass
        stopped.wait(_LAST_STATUS_SECONDS)


class _ThreadForEachCall(Executor):
    """Health checks never queue behind a full pool, and threads end with their calls.

    The watchdog bounds the number of open calls.
    """

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()

        def run() -> None:
            try:
                function(*args, **kwargs)
            finally:
                future.set_result(None)

        threading.Thread(target=run, name="call", daemon=True).start()
        return future
