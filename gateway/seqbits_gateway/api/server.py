"""The HTTP server. It shares the gRPC server's TLS and shutdown settings."""

import socket
import ssl
import threading
import time
from collections.abc import Callable

import uvicorn

from seqbits.errors import Conflict
from seqbits_common.serving.telemetry.logs import log
from seqbits_gateway.api.app import build_app
from seqbits_gateway.api.context import Gateway

# This outlasts a proxy's idle connections, so a proxy never reuses one that we have closed.
_KEEP_ALIVE_SECONDS = 75


def serve_http(gateway: Gateway) -> threading.Thread:
    """Serve until the gateway stops. The thread ends when the last request has."""
    settings = gateway.settings
    host, port = settings.host, settings.ports("gateway")[1]
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise Conflict(f"cannot listen on {host}:{port}: {error.strerror}") from None
    # Accepted sockets inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        build_app(gateway),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=round(settings.drain_seconds),
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
        ssl_ca_certs=settings.tls_client_ca,
        ssl_cert_reqs=ssl.CERT_REQUIRED if settings.tls_client_ca else ssl.CERT_NONE,
        ssl_context_factory=_renewing if settings.tls_cert else None,
    )
    config.load()
    server = uvicorn.Server(config)

    def stop() -> None:
        gateway.stopping.wait()
        time.sleep(settings.unready_seconds)
        server.should_exit = True

    serving = threading.Thread(target=server.run, args=[[listener]], name="http", daemon=True)
    serving.start()
    threading.Thread(target=stop, daemon=True).start()
    shown = f"[{host}]" if ":" in host else host
    log.info(
        "listening", address=f"{'https' if settings.tls_cert else 'http'}://{shown}:{port}/docs"
    )
    return serving


def _renewing(_: uvicorn.Config, current: Callable[[], ssl.SSLContext]) -> ssl.SSLContext:
    """A context that is read for each connection, so that a renewal needs no restart."""

    def renew(connection: ssl.SSLObject | ssl.SSLSocket, _name: str | None, _: object) -> None:
        connection.context = current()

    context = current()
    context.sni_callback = renew
    return context
