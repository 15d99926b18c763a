"""Every change of a job's state.

Two attempts at a job may run at once, when a worker was wrongly taken for dead. Each writes under
a prefix of its own, and the first to end the job has the only result that is ever shown.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from seqbits.errors import Conflict
from seqbits.results.record import Result
from seqbits_common import audit
from seqbits_common.serving.access.callers import Caller
from seqbits_gateway.jobs import leftovers, lookup
from seqbits_gateway.jobs.database import JobDatabase, now
from seqbits_gateway.jobs.panel_addition import PANEL_ADD
from seqbits_gateway.jobs.records import UNFINISHED, Failure, JobOutput, JobProgress, State
from seqbits_gateway.jobs.tables import batch_samples, job_outputs, jobs

_IS_UNFINISHED = jobs.c.state.in_(UNFINISHED)


def start(database: JobDatabase, job_id: str, worker: str) -> int | None:
    """Take a job up. Returns how many workers have died with it, or None if it has ended."""
    with database.writing() as connection:
        lost: int | None = connection.scalar(
            _running(jobs.c.id == job_id)
            .values(
                worker=worker,
                workers_lost=jobs.c.workers_lost + sa.case((jobs.c.worker != worker, 1), else_=0),
            )
            .returning(jobs.c.workers_lost)
        )
        if lost is not None:
            connection.execute(_running(jobs.c.id.in_(_batches_of(job_id))))
    return lost


def workers_lost(database: JobDatabase, job_id: str) -> int:
    with database.reading() as connection:
        return connection.scalar(sa.select(jobs.c.workers_lost).where(jobs.c.id == job_id)) or 0


def note_progress(database: JobDatabase, job_id: str, progress: JobProgress) -> None:
    with database.writing() as connection:
        connection.execute(_unfinished(jobs.c.id == job_id).values(progress=progress.model_dump()))


def has_ended(database: JobDatabase, job_id: str) -> bool:
    with database.reading() as connection:
        return not connection.scalar(
            sa.select(jobs.c.id).where(jobs.c.id == job_id, _IS_UNFINISHED)
        )


def hand_back(database: JobDatabase, worker: str) -> None:
    """A worker that is told to stop has not died of its jobs."""
    with database.writing() as connection:
        held = _unfinished(jobs.c.worker == worker)
        connection.execute(held.values(state="queued", worker=None, progress=None))


def succeed(
    database: JobDatabase, job_id: str, result: Result, prefix: str, outputs: Sequence[JobOutput]
) -> bool:
    """False if the job had ended already."""
    with database.writing() as connection:
        content = result.model_dump(mode="json")
        if not _end(database, connection, job_id, "succeeded", result=content, prefix=prefix):
            return False
        leftovers.adopt(connection, prefix)
        connection.execute(job_outputs.insert(), [{"job_id": job_id, **dict(o)} for o in outputs])
        digests = {output.name: output.sha256 for output in outputs if "/" not in output.name}
        audit.append(connection, audit.entry("job.end", job_id, state="succeeded", outputs=digests))
    return True


def fail(database: JobDatabase, job_id: str, failure: Failure) -> bool:
    with database.writing() as connection:
        error = failure.model_dump()
        if ended := _end(database, connection, job_id, "failed", error=error):
            audit.append(connection, audit.entry("job.end", job_id, state="failed", error=error))
    return ended


def cancel(database: JobDatabase, caller: Caller, kind: lookup.Kind, job_id: str) -> None:
    """The worker notices, and cancels its call. A job that has ended stays as it is."""
    with database.writing() as connection:
        lookup.state_of(connection, caller, kind, job_id)
        # The service may be committing the new panel version right now, which cannot be stopped.
        under_way = jobs.c.analysis == PANEL_ADD.name, jobs.c.started.is_not(None), _IS_UNFINISHED
        if connection.scalar(sa.select(jobs.c.id).where(jobs.c.id == job_id, *under_way)):
            raise Conflict("a panel change that has started runs to its end; undo it afterwards")
        for cancelled in [job_id, *(row.id for row in lookup.samples_of(connection, job_id))]:
            if _end(database, connection, cancelled, "cancelled"):
                audit.append(connection, audit.entry("job.cancel", cancelled, caller))


def delete(database: JobDatabase, caller: Caller, kind: lookup.Kind, job_id: str) -> list[str]:
    """Delete a job, or a batch and the jobs no other batch shares. Returns prefixes to discard."""
    with database.writing() as connection:
        if (state := lookup.state_of(connection, caller, kind, job_id)) in UNFINISHED:
            raise Conflict(f"the {kind} is {state}; cancel it first")
        if batch_id := connection.scalar(_batches_of(job_id).limit(1)):
            raise Conflict(f"the job is a sample of {batch_id}; delete the batch")
        prefixes = []
        for deleted in [job_id, *(row.id for row in lookup.samples_of(connection, job_id))]:
            unshared = jobs.delete().where(jobs.c.id == deleted, ~_batches_of(deleted).exists())
            columns = jobs.c["owner", "sample_id", "prefix"]
            for owner, sample_id, prefix in connection.execute(unshared.returning(*columns)).all():
                prefixes += [prefix] if prefix else []
                entry = audit.entry("job.delete", deleted, caller, owner=owner, sample_id=sample_id)
                audit.append(connection, entry)
        leftovers.disown(connection, prefixes)
    return prefixes


def queue_summary_if_ready(database: JobDatabase, connection: sa.Connection, batch_id: str) -> None:
    """Queue a batch's summary once its last sample has ended, so that no worker waits for them."""
    waiting = (
        sa.select(jobs.c.id)
        .join(batch_samples, batch_samples.c.job_id == jobs.c.id)
        .where(batch_samples.c.batch_id == batch_id, _IS_UNFINISHED)
    )
    if not connection.scalar(waiting.limit(1)):
        database.enqueue(connection, batch_id, urgent=True)


def _end(
    database: JobDatabase, connection: sa.Connection, job_id: str, state: State, **columns: Any
) -> bool:
    ending = _unfinished(jobs.c.id == job_id).values(
        state=state, finished=now(), worker=None, progress=None, **columns
    )
    if not connection.execute(ending).rowcount:
        return False
    open_batches = sa.select(jobs.c.id).where(jobs.c.id.in_(_batches_of(job_id)), _IS_UNFINISHED)
    for batch_id in connection.scalars(open_batches).all():
        queue_summary_if_ready(database, connection, batch_id)
    return True


def _unfinished(which: sa.ColumnElement[bool]) -> sa.Update:
    return jobs.update().where(which, _IS_UNFINISHED)


def _running(which: sa.ColumnElement[bool]) -> sa.Update:
    started = sa.func.coalesce(jobs.c.started, sa.literal(now(), jobs.c.started.type))
    return _unfinished(which).values(state="running", started=started)


def _batches_of(job_id: str) -> sa.Select[Any]:
    return sa.select(batch_samples.c.batch_id).where(batch_samples.c.job_id == job_id)
