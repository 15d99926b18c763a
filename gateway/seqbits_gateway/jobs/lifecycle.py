"""How a job starts, ends and is deleted. `queue.py` has what happens in between."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from prometheus_client import Counter

from seqbits.errors import Conflict, SeqbitsError
from seqbits.results.record import Result
from seqbits_common import audit
from seqbits_common.serving.access.callers import Caller
from seqbits_common.serving.telemetry.logs import log
from seqbits_gateway.jobs import leftovers, lookup
from seqbits_gateway.jobs.database import JobDatabase, now
from seqbits_gateway.jobs.files import unfinished_jobs_of
from seqbits_gateway.jobs.integrity import StoredFile
from seqbits_gateway.jobs.panel_changes.importing import PANEL_CHANGES
from seqbits_gateway.jobs.plates import samples_of
from seqbits_gateway.jobs.records import UNFINISHED, Failure, State
from seqbits_gateway.jobs.tables import batch_samples, job_outputs, jobs

IS_UNFINISHED = jobs.c.state.in_(UNFINISHED)
_TICK = timedelta(microseconds=1)
JOBS_ENDED = Counter("seqbits_jobs_ended", "Jobs that this worker has ended.", ["state"])


def start(connection: sa.Connection, job_id: str, lease_id: str) -> None:
    """A batch starts with the first of its samples."""
    started = sa.func.coalesce(jobs.c.started, sa.literal(now(), jobs.c.started.type))
    running = jobs.update().where(IS_UNFINISHED).values(state="running", started=started)
    connection.execute(running.filter_by(id=job_id).values(worker=lease_id, progress=None))
    connection.execute(running.where(jobs.c.id.in_(_batches_of(job_id))))


def succeed(
    connection: sa.Connection,
    job_id: str,
    lease_id: str,
    result: Result,
    prefix: str,
    outputs: Sequence[StoredFile],
) -> bool:
    """Record a result, unless the lease is lost. Attempts have separate prefixes in storage."""
    content = result.model_dump(mode="json")
    is_ours = jobs.c.worker == lease_id
    if not _end(connection, job_id, "succeeded", is_ours, result=content, prefix=prefix):
        return False
    leftovers.adopt(connection, prefix)
    record_outputs(connection, job_id, outputs)
    return True


def record_outputs(connection: sa.Connection, job_id: str, outputs: Sequence[StoredFile]) -> None:
    columns = "name", "size", "sha256", "checksums"
    rows = [{"job_id": job_id} | {c: getattr(output, c) for c in columns} for output in outputs]
    connection.execute(job_outputs.insert(), rows)
    digests = {output.name: output.sha256 for output in outputs if "/" not in output.name}
    audit.append(connection, audit.entry("job.end", job_id, state="succeeded", outputs=digests))


def fail(connection: sa.Connection, job_id: str, lease_id: str, cause: SeqbitsError) -> None:
    error = Failure.of(cause).model_dump()
    if _end(connection, job_id, "failed", jobs.c.worker == lease_id, error=error):
        audit.append(connection, audit.entry("job.end", job_id, state="failed", error=error))
        JOBS_ENDED.labels("failed").inc()
        log.info("job ended", job=job_id, state="failed", reason=cause.reason)


def cancel(database: JobDatabase, caller: Caller, kind: lookup.JobKind, job_id: str) -> None:
    """The worker finds its lease gone, and cancels its call. A job that has ended stays as is."""
    with database.writing() as connection:
        lookup.state_of(connection, caller, kind, job_id)
        # The service may be committing the new panel version right now, which cannot be stopped.
        under_way = jobs.c.analysis.in_(PANEL_CHANGES), jobs.c.started.is_not(None), IS_UNFINISHED
        if connection.scalar(sa.select(jobs.c.id).where(jobs.c.id == job_id, *under_way)):
            raise Conflict("a panel change that has started runs to its end; undo it afterwards")
        for cancelled in [job_id, *(row.id for row in samples_of(connection, job_id))]:
            if _end(connection, cancelled, "cancelled"):
                audit.append(connection, audit.entry("job.cancel", cancelled, caller))


def delete(database: JobDatabase, caller: Caller, kind: lookup.JobKind, job_id: str) -> list[str]:
    """Delete a job, or a batch and its samples' jobs. Returns prefixes to discard."""
    with database.writing() as connection:
        if (state := lookup.state_of(connection, caller, kind, job_id)) in UNFINISHED:
            raise Conflict(f"the {kind} is {state}; cancel it first")
        if batch_id := connection.scalar(_batches_of(job_id).limit(1)):
            raise Conflict(f"the job is a sample of {batch_id}; delete the batch")
        prefixes = []
        for deleted in [job_id, *(row.id for row in samples_of(connection, job_id))]:
            unshared = jobs.c.id == deleted, ~_batches_of(deleted).exists()
            found = sa.select(*jobs.c["owner", "sample_id", "prefix"]).where(*unshared)
            for owner, sample_id, prefix in connection.execute(found).all():
                if needing := connection.scalar(unfinished_jobs_of(deleted).limit(1)):
                    raise Conflict(f"{needing} still needs {deleted}; cancel it or let it finish")
                connection.execute(jobs.delete().filter_by(id=deleted))
                # A batch that resumed another has the same files for the samples that it kept.
                sharing = sa.select(jobs.c.id).filter_by(sample_id=sample_id, prefix=prefix)
                if prefix and not (sample_id and connection.scalar(sharing.limit(1))):
                    prefixes.append(prefix)
                entry = audit.entry("job.delete", deleted, caller, owner=owner, sample_id=sample_id)
                audit.append(connection, entry)
        leftovers.disown(connection, prefixes)
    return prefixes


def finishing_time(connection: sa.Connection) -> datetime:
    """Return a time after every other job's end, despite clock skew, so polling misses none."""
    last: datetime | None = connection.scalar(sa.select(sa.func.max(jobs.c.finished)))
    return max(now(), last + _TICK) if last else now()


def _end(
    connection: sa.Connection,
    job_id: str,
    state: State,
    *conditions: sa.ColumnElement[bool],
    **columns: Any,
) -> bool:
    # Samples appear to end with their batch, so they get new times that no poll has passed.
    waiting = [row.id for row in samples_of(connection, job_id) if row.state == "succeeded"]
    first = finishing_time(connection)
    columns |= {"finished": first + len(waiting) * _TICK, "worker": None, "progress": None}
    ending = jobs.update().where(jobs.c.id == job_id, IS_UNFINISHED, *conditions)
    has_ended = bool(connection.execute(ending.values(state=state, **columns)).rowcount)
    if has_ended and waiting:
        times = [{"sample": id, "finished": first + n * _TICK} for n, id in enumerate(waiting)]
        connection.execute(jobs.update().where(jobs.c.id == sa.bindparam("sample")), times)
    return has_ended


def _batches_of(job_id: str) -> sa.Select[Any]:
    return sa.select(batch_samples.c.batch_id).where(batch_samples.c.job_id == job_id)
