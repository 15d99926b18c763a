"""The worker process."""

import gc
import threading
from typing import NoReturn

from seqbits.errors import Unavailable
from seqbits_common.serving.lifetime import repeat, run_process
from seqbits_common.serving.telemetry.logs import log
from seqbits_common.serving.telemetry.probes import serve_probes
from seqbits_gateway.jobs.database import JobDatabase
from seqbits_gateway.jobs.readiness import Readiness
from seqbits_gateway.jobs.storage import Storage
from seqbits_gateway.settings import WorkerSettings
from seqbits_gateway.worker.dispatcher import Dispatcher
from seqbits_gateway.worker.heartbeat import Heartbeat
from seqbits_gateway.worker.housekeeping import clean_up
from seqbits_gateway.worker.scratch import claim_scratch_folder

_HOUSEKEEPING_SECONDS = 15
_LAST_CLAIM_SECONDS = 5


def main() -> NoReturn:
    run_process("worker", WorkerSettings, _serve)


def _serve(settings: WorkerSettings, stopping: threading.Event) -> None:
    ready = threading.Event()
    database, storage = JobDatabase(settings), Storage(settings)
    readiness = Readiness(database, stopping)
    if not settings.parent_folder:
        port = settings.ports("worker")[1]
        serve_probes(settings.host, port, lambda: ready.is_set() and readiness.is_ready())
    claim_scratch_folder()
    while not ready.is_set():
        try:
            database.migrate()
            ready.set()
        except Unavailable:
            if stopping.wait(1):
                return
    gc.freeze()
    readiness.watch()
    dispatcher = Dispatcher(settings, database, storage)
    heartbeat = Heartbeat(database, settings.lease_seconds)
    repeat(lambda: heartbeat.beat(dispatcher.attempts), heartbeat.seconds)
    repeat(dispatcher.collect_garbage, 1)
    repeat(lambda: clean_up(database, storage), _HOUSEKEEPING_SECONDS)
    dispatching = threading.Thread(target=dispatcher.run, args=[stopping], daemon=True)
    dispatching.start()
    log.info("ready")
    stopping.wait()
    log.info("draining")
    dispatching.join(_LAST_CLAIM_SECONDS)
    dispatcher.drain()


if __name__ == "__main__":
    main()
