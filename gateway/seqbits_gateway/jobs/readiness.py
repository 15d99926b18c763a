"""Whether a gateway or a worker is ready.

An outage leaves it ready, since it ends by itself and the analyses can go on. SQL that the database
refuses does not end by itself, and no job would start.
"""

import threading

from seqbits.errors import Unavailable
from seqbits_common.serving.lifetime import repeat
from seqbits_common.serving.telemetry.logs import log
from seqbits_gateway.jobs import queue
from seqbits_gateway.jobs.database import JobDatabase

_CHECK_SECONDS = 5


class Readiness:
    def __init__(self, database: JobDatabase, stopping: threading.Event) -> None:
        self._database = database
        self._stopping = stopping
        self._queue_is_broken = False

    def is_ready(self) -> bool:
        return not (self._queue_is_broken or self._stopping.is_set())

    def watch(self) -> None:
        repeat(self._check, _CHECK_SECONDS)

    def _check(self) -> None:
        try:
            queue.rehearse(self._database)
            self._queue_is_broken = False
        except Unavailable:
            pass
        except Exception:
            self._queue_is_broken = True
            log.exception("not ready, because no job can start")
