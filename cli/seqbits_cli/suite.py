"""The whole suite on one machine: a process for each part, joined by Unix sockets."""

import sys
import time
from collections.abc import Mapping
from typing import Self

from seqbits.errors import SeqbitsError
from seqbits.parts import SERVICES
from seqbits.processes import Children

MODULES = {
    "gateway": "seqbits_gateway",
    **{part: f"seqbits_{part}" for part in SERVICES},
}
_POLL_SECONDS = 0.2


class Suite:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._children = Children()
        metrics = self._children.folder / "metrics"
        metrics.mkdir()
        sockets = {part: self._children.socket(part) for part in SERVICES}
        shared = {**environment, "PROMETHEUS_MULTIPROC_DIR": str(metrics)}
        backends = {f"SEQBITS_{part.upper()}_SERVER": f"unix:{sockets[part]}" for part in sockets}
        self._environments = {
            "gateway": shared | backends,
            **{part: shared | {"SEQBITS_SOCKET": str(sockets[part])} for part in sockets},
        }
        for part in self._environments:
            self._start(part)

    def check(self) -> None:
        """Restart a part that was killed, as for want of memory. Raise if one gave up by itself."""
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
        """Drain the gateway, after which the services have no calls left."""
        try:
            gateway = self._children.processes["gateway"]
            gateway.terminate()
            gateway.wait()
        finally:
            self._children.close()

    def _start(self, part: str) -> None:
        self._children.start(part, MODULES[part], self._environments[part])
