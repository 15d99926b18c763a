"""The gateway process."""

import gc
import threading
from functools import partial
from typing import NoReturn

from seqbits.hosting.parts import PART_OF_SERVICE
from seqbits_common.serving.authorities import client_context
from seqbits_common.serving.lifetime import repeat, run_process
from seqbits_common.serving.server import Server
from seqbits_common.serving.telemetry.probes import serve_probes
from seqbits_gateway.api.context import Gateway
from seqbits_gateway.api.server import serve_http
from seqbits_gateway.auditor import Auditor
from seqbits_gateway.backends import Backend, mirror_health
from seqbits_gateway.jobs import callbacks
from seqbits_gateway.jobs.database import JobDatabase
from seqbits_gateway.jobs.readiness import Readiness
from seqbits_gateway.jobs.storage import Storage
from seqbits_gateway.proxy import install_proxy
from seqbits_gateway.settings import GatewaySettings

_CALLBACK_POLL_SECONDS = 0.5


def main() -> NoReturn:
    run_process("gateway", GatewaySettings, _serve)


def _serve(settings: GatewaySettings, stopping: threading.Event) -> None:
    receivers = callbacks.receivers_in(settings.callback_hosts)
    tls = client_context(settings)
    database = JobDatabase(settings)
    readiness = Readiness(database, stopping)
    auditor = Auditor(database)
    server = Server("gateway", PART_OF_SERVICE, settings, on_call_end=auditor.call_ended)
    tokens = server.tokens
    assert tokens, "only a service that a local command starts runs without tokens"
    backends = {part: Backend(target, settings) for part, target in settings.backends.items()}
    for part, backend in backends.items():
        install_proxy(server.grpc, part, backend)
    if settings.worker_socket:
        server.grpc.add_insecure_port(f"unix:{settings.worker_socket}")
    storage = Storage(settings)
    server.start()
    readiness.watch()
    gateway = Gateway(
        settings, tokens, database, storage, auditor, backends, receivers, readiness, stopping
    )
    http = serve_http(gateway)
    if settings.probe_port:
        serve_probes(settings.host, settings.probe_port, readiness.is_ready)
    gc.freeze()
    for receiver, keys in receivers.items():
        repeat(partial(callbacks.send_due, database, receiver, keys, tls), _CALLBACK_POLL_SECONDS)
    mirror_health(server, backends)
    stopping.wait()
    server.drain()
    http.join()
    auditor.close()


if __name__ == "__main__":
    main()
