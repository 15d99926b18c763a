"""Reading jobs and batches as callers see them."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

import sqlalchemy as sa

from seqbits.errors import Conflict, Damaged, NotFound
from seqbits.plates import BATCH
from seqbits.results.record import RESULT_FILE
from seqbits_common.database.sqlite import in_parts
from seqbits_common.serving.access.callers import Caller
from seqbits_gateway.jobs.database import JobDatabase, page_of, visible
from seqbits_gateway.jobs.integrity import StoredFile, checked_bytes
from seqbits_gateway.jobs.outputs import lost_outputs, stored_outputs
from seqbits_gateway.jobs.plates import AWAITS_PLATE, SHOWN, plate_of, samples_of, shown_in
from seqbits_gateway.jobs.records import (
    UNFINISHED,
    Batch,
    BatchSample,
    Callback,
    Job,
    JobBrief,
    JobInput,
    JobOutput,
    JobProgress,
    Page,
    State,
)
from seqbits_gateway.jobs.storage import Storage
from seqbits_gateway.jobs.tables import callbacks, job_inputs, job_labels, jobs

JobKind = Literal["job", "batch"]

_COLUMNS = [SHOWN.get(column.name, column) for column in jobs.c]
_RESULT_PARTS = "summary", "findings", "warnings"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def kind_of(job_id: str) -> JobKind:
    return "batch" if job_id.startswith("batch-") else "job"


def state_of(connection: sa.Connection, caller: Caller, kind: JobKind, job_id: str) -> State:
    """Also checks access: another caller's job is reported as not found."""
    query = sa.select(SHOWN["state"]).where(
        jobs.c.id == job_id, _of_kind(kind), visible(jobs, caller)
    )
    state: State | None = connection.scalar(query)
    if state is None:
        raise NotFound(f"there is no {kind} {job_id}")
    return state


def read_job(connection: sa.Connection, job_id: str) -> Job:
    """A plate's sample has no `qc` here. `with_decision` reads it from the plate's files."""
    row = connection.execute(sa.select(*_COLUMNS).where(jobs.c.id == job_id)).mappings().first()
    if row is None:
        raise NotFound(f"there is no job {job_id}")
    result = row.result if row.state == "succeeded" else {}
    if result and plate_of(connection, job_id):
        result = result | {"summary": result["summary"] | {"qc": None}}
    outputs = stored_outputs(connection, job_id) if row.state == "succeeded" else []
    callback = connection.execute(sa.select(callbacks).filter_by(job_id=job_id)).mappings().first()
    return Job(
        **row,
        **{part: result[part] for part in _RESULT_PARTS if part in result},
        labels=_labels(connection, [job_id])[job_id],
        inputs=inputs_of(connection, job_id),
        outputs=[JobOutput(**output._asdict()) for output in outputs],
        callback=Callback(**callback) if callback else None,
    )


def with_decision(database: JobDatabase, storage: Storage, job: Job) -> Job:
    """The job of a plate's sample, with the findings of the result.json that it serves."""
    with database.reading() as connection:
        is_sample = job.summary and plate_of(connection, job.id)
        records = stored_outputs(connection, job.id, RESULT_FILE) if is_sample else []
    if not records:
        return job
    record = json.loads(b"".join(checked_bytes(storage, records[0], 0, records[0].size)))
    return job.model_copy(update={part: record[part] for part in _RESULT_PARTS})


def read_batch(connection: sa.Connection, batch_id: str) -> Batch:
    batch = read_job(connection, batch_id)
    rows = samples_of(connection, batch_id)
    samples = [BatchSample(**{**row, "state": row.shown_state}, job=row.id) for row in rows]
    if batch.state == "running":
        done = sum(row.state not in UNFINISHED for row in rows)
        progress = JobProgress(stage="samples", done=done, total=len(samples))
        batch = batch.model_copy(update={"progress": progress})
    return Batch(**dict(batch), samples=samples)


def inputs_of(connection: sa.Connection, job_id: str) -> list[JobInput]:
    query = sa.select(job_inputs).filter_by(job_id=job_id).order_by(job_inputs.c.position)
    return [JobInput(**row) for row in connection.execute(query).mappings()]


def list_jobs(
    connection: sa.Connection,
    caller: Caller,
    kind: JobKind,
    filters: Mapping[str, str],
    labels: Collection[str],
    finished_after: datetime | None,
    cursor: int | None,
    limit: int,
) -> Page[JobBrief]:
    columns = [column for column in _COLUMNS if column.name in JobBrief.model_fields]
    wanted = [shown_in(v) if name == "state" else jobs.c[name] == v for name, v in filters.items()]
    query = sa.select(jobs.c.number, *columns).where(*wanted, _of_kind(kind), visible(jobs, caller))
    for label in labels:
        query = query.where(jobs.c.id.in_(sa.select(job_labels.c.job_id).filter_by(label=label)))
    if finished_after:
        rows, following = _page_by_finish(connection, query, finished_after, cursor, limit)
    else:
        rows, following = page_of(connection, query, cursor, limit)
    found = _labels(connection, [row.id for row in rows])
    return Page(items=[JobBrief(**row, labels=found[row.id]) for row in rows], next=following)


def result_of(
    connection: sa.Connection, caller: Caller, kind: JobKind, job_id: str, name: str | None = None
) -> list[StoredFile]:
    """The files of a job that has succeeded: all of them, or the one with this name."""
    if (state := state_of(connection, caller, kind, job_id)) != "succeeded":
        raise Conflict(f"the {kind} has no outputs, as its state is {state}")
    if name is None:
        if lost := lost_outputs(connection, job_id):
            raise Damaged(f"the database has lost its record of {lost[0]}")
        return stored_outputs(connection, job_id)
    if not (outputs := [o for o in stored_outputs(connection, job_id, name) if o.name == name]):
        raise NotFound(f"the {kind} has no output {name!r}")
    return outputs


def _page_by_finish(
    connection: sa.Connection,
    query: sa.Select[*tuple[Any, ...]],
    after: datetime,
    cursor: int | None,
    limit: int,
) -> tuple[Sequence[sa.RowMapping], int | None]:
    """Oldest first, so a job that ends meanwhile is on a later page. The cursor is a time too."""
    after = max(after, _EPOCH + (cursor or 0) * _MICROSECOND).astimezone(UTC)
    query = query.where(jobs.c.finished > after, ~AWAITS_PLATE).order_by(jobs.c.finished)
    rows = connection.execute(query.limit(limit + 1)).mappings().all()
    has_more = len(rows) > limit
    return rows[:limit], (rows[limit - 1].finished - _EPOCH) // _MICROSECOND if has_more else None


def _of_kind(kind: JobKind) -> sa.ColumnElement[bool]:
    return jobs.c.analysis == BATCH if kind == "batch" else jobs.c.analysis != BATCH


def _labels(connection: sa.Connection, job_ids: Collection[str]) -> dict[str, list[str]]:
    labels = defaultdict(list)
    for part in in_parts(job_ids):
        query = sa.select(job_labels).where(job_labels.c.job_id.in_(part))
        for job_id, label in sorted(connection.execute(query)):
            labels[job_id].append(label)
    return labels
