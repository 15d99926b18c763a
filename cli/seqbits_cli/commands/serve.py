"""`seqbits serve`."""

import os
import signal
import sys
from contextlib import suppress
from typing import Literal

from seqbits_cli.suite import MODULES, Suite


def serve(
    part: Literal["profile", "motif", "classify", "gateway", "worker"] | None = None,
    /,
    *,
    host: str | None = None,
    port: int | None = None,
    http_port: int | None = None,
) -> None:
    """Run the whole suite, or one part of it.

    Args:
        part: Run only this part, as in a Kubernetes pod.
        host: The address to listen on. Default: loopback. Any other needs TLS.
        port: The gRPC port. Default: 50051; for a service alone, 50052 to 50054.
        http_port: The port of the HTTP API and /metrics. Default: 8080; for a service alone,
            8081 to 8083; for a worker, 8084.
    """
    given = {"SEQBITS_HOST": host, "SEQBITS_PORT": port, "SEQBITS_HTTP_PORT": http_port}
    environment = {name: str(value) for name, value in given.items() if value is not None}
    if part:
        command = [sys.executable, "-P", "-m", MODULES[part]]
        os.execve(sys.executable, command, os.environ | environment)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Suite(environment) as suite, suppress(KeyboardInterrupt):
        suite.supervise()
