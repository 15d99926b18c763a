"""What every worker does besides its jobs. Any number may do it at once."""

import threading
import time
from collections.abc import Callable

import sqlalchemy as sa
from dbos import DBOS
from prometheus_client import Gauge

from seqbits.errors import Unavailable
from seqbits_common.serving.telemetry.logs import log
from seqbits_gateway.jobs import leftovers
from seqbits_gateway.jobs.database import JobDatabase
from seqbits_gateway.jobs.files import expire_files
from seqbits_gateway.jobs.records import UNFINISHED
from seqbits_gateway.jobs.storage import Storage
from seqbits_gateway.jobs.tables import jobs
from seqbits_gateway.worker.presence import Presence

_JOBS = Gauge("seqbits_jobs", "Unfinished jobs.", ["state"], multiprocess_mode="mostrecent")
_WORKFLOWS_AT_ONCE = 1000


def repeat(chore: Callable[[], None], seconds: float) -> None:
    def run() -> None:
        while True:
            try:
                chore()
            except (Unavailable, sa.exc.OperationalError):
                log.debug("chore put off")
            except Exception as error:
                log.warning("chore failed", cause=str(error))
            time.sleep(seconds)

    threading.Thread(target=run, name="chore", daemon=True).start()


def take_over_from_the_dead(presence: Presence) -> None:
    """DBOS recovers a worker's jobs only when it comes back under its old id; ours never do."""
    presence.hold()
    pending = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
    workers = {workflow.executor_id for workflow in pending if workflow.executor_id}
    if dead := [worker for worker in workers if not presence.is_alive(worker)]:
        log.warning("taking over jobs", jobs=len(DBOS.recover_workflows(dead)), workers=dead)


def clean_up(database: JobDatabase, storage: Storage) -> None:
    with database.writing() as connection:
        expire_files(connection)
        for state in UNFINISHED:
            count = sa.select(sa.func.count()).where(jobs.c.state == state)
            _JOBS.labels(state).set(connection.execute(count).scalar_one())
    leftovers.sweep(database, storage)
    # A job's record is in our tables, so DBOS need keep nothing of those that have ended.
    ended = DBOS.list_workflows(
        status="SUCCESS", limit=_WORKFLOWS_AT_ONCE, load_input=False, load_output=False
    )
    if ended:
        DBOS.delete_workflows([workflow.workflow_id for workflow in ended])
