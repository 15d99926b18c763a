"""`seqbits demo`: starts a temporary suite, and runs it on bundled data."""

import os
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import seqbits
from seqbits.analyses.runner import run_analysis
from seqbits.client.channels import is_serving, open_channel
from seqbits.parameters import Parameters
from seqbits.settings import ClientSettings
from seqbits_cli.demo.tour import TOUR
from seqbits_cli.suite import Suite
from seqbits_cli.terminal import progress_bar, show_result

_POLL_SECONDS = 0.1


def demo(
    *,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    force: Annotated[bool, Parameter(negative=())] = False,
) -> None:
    """Run all three services on bundled data, through the gateway.

    Args:
        output: The result folder. Default: seqbits-demo, in place of an earlier demo there.
        force: Replace an existing result.
    """
    folder = output or Path("seqbits-demo")
    print(
        "Starting the suite. Its first start compiles the kernels, in a minute or two.",
        file=sys.stderr,
    )
    with progress_bar("Starting") as on_progress, _own_suite() as client:
        result = run_analysis(
            TOUR,
            client.with_options(on_progress=on_progress),
            {},
            Parameters(),
            folder,
            force=force or output is None,
        )
    show_result(result, folder)


@contextmanager
def _own_suite() -> Iterator["seqbits.Client"]:
    """A running suite with its own home folder and ports, so the user's panels are untouched."""
    for name in list(os.environ):
        if name.startswith("SEQBITS_") and name != "SEQBITS_KERNEL_CACHE":
            del os.environ[name]
    port, http_port = _free_ports()
    with tempfile.TemporaryDirectory(prefix="seqbits-demo-") as home:
        environment = {
            "SEQBITS_HOME": home,
            "SEQBITS_PORT": str(port),
            "SEQBITS_HTTP_PORT": str(http_port),
            "SEQBITS_LOG_LEVEL": "ERROR",
        }
        address, settings = f"127.0.0.1:{port}", ClientSettings(home=Path(home))
        with Suite(environment, worker=False) as suite:
            with open_channel(address, settings) as channel:
                while not is_serving(channel):
                    suite.check()
                    time.sleep(_POLL_SECONDS)
            with seqbits.connect(address, settings=settings) as client:
                yield client


def _free_ports() -> tuple[int, int]:
    with socket.socket() as one, socket.socket() as other:
        for listener in one, other:
            listener.bind(("127.0.0.1", 0))
        return one.getsockname()[1], other.getsockname()[1]
