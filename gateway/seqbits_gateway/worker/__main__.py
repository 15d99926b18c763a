"""The worker process."""

import logging
import threading
import uuid
from contextlib import suppress
from typing import NoReturn

from dbos import DBOS, DBOSPortableJSONSerializer

from seqbits.errors import Unavailable
from seqbits_common.serving.lifetime import run_process
from seqbits_common.serving.telemetry.logs import log
from seqbits_common.serving.telemetry.probes import serve_probes
from seqbits_gateway.jobs import lifecycle
from seqbits_gateway.jobs.database import APPLICATION, APPLICATION_VERSION, QUEUE, JobDatabase
from seqbits_gateway.jobs.storage import Storage
from seqbits_gateway.settings import WorkerSettings
from seqbits_gateway.worker.housekeeping import clean_up, repeat, take_over_from_the_dead
from seqbits_gateway.worker.presence import claim_scratch_folder, presence_in
from seqbits_gateway.worker.workflow import Worker

_POLL_SECONDS = 0.25
_TAKEOVER_SECONDS = 1.0
_HOUSEKEEPING_SECONDS = 15.0


def main() -> NoReturn:
    run_process("worker", WorkerSettings, _serve)


def _serve(settings: WorkerSettings, stopping: threading.Event) -> None:
    ready = threading.Event()
    database, storage = JobDatabase(settings), Storage(settings)
    if not settings.parent_folder:
        port = settings.ports("worker")[1]
        serve_probes(settings.host, port, lambda: ready.is_set() and not stopping.is_set())
    claim_scratch_folder()
    worker = Worker(uuid.uuid4().hex, settings, database, storage)
    presence = presence_in(database.sql, worker.id)
    while not ready.is_set():
        with suppress(Unavailable):
            database.migrate()
            presence.hold()
            ready.set()
        if stopping.wait(0 if ready.is_set() else _TAKEOVER_SECONDS):
            return
    _launch(worker)
    log.info("ready", worker=worker.id)
    # These go on while the worker drains: its jobs are its own until it has gone.
    repeat(lambda: take_over_from_the_dead(presence), _TAKEOVER_SECONDS)
    repeat(lambda: clean_up(database, storage), _HOUSEKEEPING_SECONDS)
    stopping.wait()
    log.info("draining")
    DBOS.destroy(workflow_completion_timeout_sec=round(settings.drain_seconds))
    with suppress(Unavailable):
        lifecycle.hand_back(database, worker.id)


def _launch(worker: Worker) -> None:
    # DBOS adds a handler for plain text unless it finds one; its entries belong in our JSON log.
    logging.getLogger("dbos").handlers = [logging.NullHandler()]
    logging.getLogger("dbos").propagate = True
    DBOS(
        config={
            "name": APPLICATION,
            "application_version": APPLICATION_VERSION,
            "executor_id": worker.id,
            "system_database_url": worker.database.url,
            "sys_db_pool_size": worker.settings.job_slots + 4,
            "serializer": DBOSPortableJSONSerializer(),
            "log_level": "WARNING",
        }
    )
    worker.register()
    DBOS.launch()
    DBOS.register_queue(
        QUEUE, worker_concurrency=worker.settings.job_slots, polling_interval_sec=_POLL_SECONDS
    )


if __name__ == "__main__":
    main()
