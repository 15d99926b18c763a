"""A plain HTTP port for /metrics and for probes, which send neither TLS nor a token."""

import socket
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import ThreadingHTTPServer

from prometheus_client import MetricsHandler

from seqbits.errors import Conflict
from seqbits_common.serving.telemetry import metrics


def serve_probes(host: str, port: int, is_ready: Callable[[], bool]) -> None:
    """Answer /metrics, /healthz and /readyz for as long as the process lives."""

    class Handler(MetricsHandler):
        registry = metrics.registry()
        timeout = 10

        def do_GET(self) -> None:
            if self.path.partition("?")[0] == "/metrics":
                return super().do_GET()
            passed = {"/healthz": True, "/readyz": is_ready()}.get(self.path)
            if passed is None:
                return self.send_error(HTTPStatus.NOT_FOUND)
            self.send_response(HTTPStatus.OK if passed else HTTPStatus.SERVICE_UNAVAILABLE)
            return self.end_headers()

    class ProbeServer(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    try:
        server = ProbeServer((host, port), Handler)
    except OSError as error:
        raise Conflict(f"cannot listen on {host}:{port}: {error.strerror}") from None
    threading.Thread(target=server.serve_forever, name="probes", daemon=True).start()
