"""The queue, which is the table of jobs itself: who runs which job next, and until when.

A worker holds a lease on each job that it runs, and keeps it by raising the job's count of
heartbeats. Only the holder can end the job. When a count stands still, any worker revokes the
lease, and the job is run again. See `worker/heartbeat.py`.
"""

import uuid
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa

from seqbits.errors import SeqbitsError, Unavailable
from seqbits.plates import BATCH
from seqbits_gateway.jobs import lifecycle
from seqbits_gateway.jobs.database import JobDatabase, now
from seqbits_gateway.jobs.lifecycle import IS_UNFINISHED
from seqbits_gateway.jobs.records import JobProgress
from seqbits_gateway.jobs.tables import batch_samples, jobs

MAX_CRASHES = 5
SUSPECT_CRASHES = 3
"""Jobs that were in this many crashes run one at a time, so that one cannot crash the others."""
_LONGEST_PAUSE_SECONDS = 60
_NEVER = datetime.fromtimestamp(0, UTC)

_IS_LEASED = jobs.c.worker > ""  # Unlike IS NOT NULL, a range always uses the index.
_IS_SAMPLE = sa.exists().where(batch_samples.c.job_id == jobs.c.id)


class Lease(NamedTuple):
    job_id: str
    id: str


def claim(database: JobDatabase) -> Lease | None:
    """Take the next job, if one is ready."""
    with database.reading() as connection:
        if not connection.scalar(sa.select(jobs.c.id).where(_is_ready(connection)).limit(1)):
            return None
    with database.writing() as connection:
        return _take_next(connection)


def rehearse(database: JobDatabase) -> None:
    """Take the next job and undo it, to find out whether the database runs our statements."""
    with database.writing() as connection:
        connection.execute(sa.select(jobs.c.id).where(_is_ready(connection)).limit(1)).close()
        _take_next(connection)
        connection.rollback()


def has_leases(database: JobDatabase) -> bool:
    with database.reading() as connection:
        return bool(connection.scalar(sa.select(jobs.c.id).where(_IS_LEASED).limit(1)))


def renew(connection: sa.Connection, held: Mapping[Lease, JobProgress | None]) -> dict[Lease, int]:
    """Send a heartbeat for each lease held. Returns the count of every lease, of every worker."""
    # Even with no lease this fails on a read-only database, so no lease expires then.
    ours = jobs.update().where(jobs.c.worker.in_([lease.id for lease in held]))
    connection.execute(ours.values(heartbeats=jobs.c.heartbeats + 1))
    for lease, progress in held.items():
        if progress:
            connection.execute(_update(lease).values(progress=progress.model_dump()))
    leases = sa.select(*jobs.c["id", "worker", "heartbeats"]).where(_IS_LEASED)
    return {Lease(job_id, id): count for job_id, id, count in connection.execute(leases)}


def revoke(connection: sa.Connection, lease: Lease, heartbeats: int) -> bool:
    """Take a job from its worker, unless a heartbeat has come since this count."""
    silent = sa.select(jobs.c.id).filter_by(worker=lease.id, heartbeats=heartbeats)
    if is_silent := bool(connection.scalar(silent)):
        retry_after_crash(connection, lease, "its worker died or stopped responding")
    return is_silent


def retry_after_crash(connection: sa.Connection, lease: Lease, cause: str) -> None:
    crashes = _count(connection, lease, jobs.c.workers_lost)
    if crashes < MAX_CRASHES:
        _put_off(connection, lease, cause, 0)
    else:
        detail = f"gave up after {crashes} crashes; in the last, {cause}. Is memory short?"
        lifecycle.fail(connection, *lease, SeqbitsError(detail))


def retry_after_outage(
    connection: sa.Connection, lease: Lease, error: SeqbitsError, max_tries: int
) -> None:
    tries = _count(connection, lease, jobs.c.tries)
    if tries < max_tries:
        _put_off(connection, lease, str(error), 2 ** (tries - 1))
    else:
        lifecycle.fail(connection, *lease, Unavailable(f"gave up after {tries} tries: {error}"))


def hand_back(connection: sa.Connection, lease: Lease) -> None:
    """Requeue a job whose worker is shutting down. That counts neither as a try nor as a crash."""
    connection.execute(_update(lease).values(state="queued", worker=None, progress=None))


def _take_next(connection: sa.Connection) -> Lease | None:
    is_ready = _is_ready(connection)
    for owner in _owners_in_turn(connection):
        ready = sa.select(jobs.c.id).where(jobs.c.owner == owner, is_ready)
        # A single job does not wait behind a whole plate.
        if job_id := connection.scalar(ready.order_by(_IS_SAMPLE, jobs.c.number).limit(1)):
            lease = Lease(job_id, uuid.uuid4().hex)
            lifecycle.start(connection, job_id, lease.id)
            return lease
    return None


def _is_ready(connection: sa.Connection) -> sa.ColumnElement[bool]:
    # Nested lookups by key, because SQLite may plan a join that takes quadratic time.
    sample = jobs.alias()
    its_end = sa.select(sample.c.finished).where(sample.c.id == batch_samples.c.job_id)
    has_unfinished_sample = sa.exists().where(
        batch_samples.c.batch_id == jobs.c.id, its_end.scalar_subquery().is_(None)
    )
    most_crashes = connection.scalar(sa.select(sa.func.max(jobs.c.workers_lost)).where(_IS_LEASED))
    suspect_is_running = (most_crashes or 0) >= SUSPECT_CRASHES
    return sa.and_(
        IS_UNFINISHED,
        jobs.c.worker.is_(None),
        jobs.c.retry_at.is_(None) | (jobs.c.retry_at <= now()),
        jobs.c.workers_lost < SUSPECT_CRASHES if suspect_is_running else sa.true(),
        (jobs.c.analysis != BATCH) | ~has_unfinished_sample,
    )


def _owners_in_turn(connection: sa.Connection) -> list[str]:
    """Callers with the fewest jobs running come first; then whoever had a turn longest ago."""
    other = jobs.alias()
    last_turn = sa.select(sa.func.max(other.c.started)).where(other.c.owner == jobs.c.owner)
    # SQLite has NULLS FIRST only from 3.30.
    turn = sa.func.coalesce(last_turn.scalar_subquery(), sa.literal(_NEVER, jobs.c.started.type))
    query = (
        sa.select(jobs.c.owner)
        .where(IS_UNFINISHED)
        .group_by(jobs.c.owner)
        .order_by(sa.func.count(jobs.c.worker), turn)
    )
    return list(connection.scalars(query))


def _count(connection: sa.Connection, lease: Lease, column: sa.Column[Any]) -> int:
    """Add one to a job's counter, and return it. Zero if the lease has been lost."""
    connection.execute(_update(lease).values({column: column + 1}))
    return connection.scalar(sa.select(column).where(jobs.c.worker == lease.id)) or 0


def _put_off(connection: sa.Connection, lease: Lease, cause: str, seconds: float) -> None:
    waiting = JobProgress(stage=f"waiting to try again: {cause}").model_dump()
    retry_at = now() + timedelta(seconds=min(seconds, _LONGEST_PAUSE_SECONDS))
    connection.execute(_update(lease).values(worker=None, progress=waiting, retry_at=retry_at))


def _update(lease: Lease) -> sa.Update:
    return jobs.update().where(jobs.c.worker == lease.id)
