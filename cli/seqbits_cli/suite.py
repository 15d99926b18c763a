"""The whole suite on one machine: a process for each part, joined by Unix sockets."""

import os
import sys
import time
from collections.abc import Mapping
from typing import Self

from seqbits.errors import SeqbitsError
from seqbits.hosting.parts import SERVICES
from seqbits.hosting.processes import Children

MODULES = {
    "gateway": "seqbits_gateway",
    "worker": "seqbits_gateway.worker",
    **{part: f"seqbits_{part}" for part in SERVICES},
}
_POLL_SECONDS = 0.2


class Suite:
    def __init__(self, environment: Mapping[str, str], *, worker: bool = True) -> None:
        self._children = Children()
        metrics = self._children.folder / "metrics"
        metrics.mkdir()
        sockets = {part: self._children.socket(part) for part in SERVICES}
        shared = {**environment, "PROMETHEUS_MULTIPROC_DIR": str(metrics)}
        backends = {f"SEQBITS_{part.upper()}_SERVER": f"unix:{sockets[part]}" for part in sockets}
        gateway = self._children.socket("gateway")
        self._environments = {
            "gateway": shared | backends | {"SEQBITS_WORKER_SOCKET": str(gateway)},
            **{part: shared | {"SEQBITS_SOCKET": str(sockets[part])} for part in sockets},
        }
        if worker and (token := _worker_token({**os.environ, **environment})) is not None:
            # The gateway stops with the worker, so running jobs are requeued, not awaited.
            own = {"SERVER": f"unix:{gateway}", "TOKEN": token, "DRAIN_SECONDS": "0"}
            self._environments["worker"] = shared | {f"SEQBITS_{k}": v for k, v in own.items()}
        for part in self._environments:
            self._start(part)

    def check(self) -> None:
        """Restart a part that a signal killed (out of memory, say). Raise if one failed."""
        for part, process in list(self._children.processes.items()):
            status = process.poll()
            if status is not None and status > 0:
                raise SeqbitsError(f"the {part} stopped with status {status}")
            if status is not None:
                print(f"seqbits: the {part} was stopped; starting it again", file=sys.stderr)
                process.communicate()
                self._start(part)

    def supervise(self) -> None:
        while True:
            self.check()
            time.sleep(_POLL_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Stop the worker and drain the gateway, after which the services have no calls left."""
        try:
            callers = [p for part, p in self._children.processes.items() if part not in SERVICES]
            for process in callers:
                process.terminate()
            for process in callers:
                process.wait()
        finally:
            self._children.close()

    def _start(self, part: str) -> None:
        self._children.start(part, MODULES[part], self._environments[part])


def _worker_token(environment: Mapping[str, str]) -> str | None:
    """Return the worker's token: "" for the home folder's, or None if there is none."""
    if not environment.get("SEQBITS_TOKENS_FILE"):
        return ""
    if not (token := environment.get("SEQBITS_TOKEN")):
        print("seqbits: starting no worker for jobs, as SEQBITS_TOKEN is unset", file=sys.stderr)
    return token or None
