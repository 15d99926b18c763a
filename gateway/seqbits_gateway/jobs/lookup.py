"""Reading jobs, batches and their outputs."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

import sqlalchemy as sa

from seqbits.errors import Conflict, NotFound
from seqbits.plates import BATCH, SAMPLES_FOLDER
from seqbits_common.database.sqlite import in_parts
from seqbits_common.serving.access.callers import Caller
from seqbits_gateway.jobs.database import page_of, visible
from seqbits_gateway.jobs.integrity import StoredFile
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
from seqbits_gateway.jobs.tables import (
    batch_samples,
    callbacks,
    job_inputs,
    job_labels,
    job_outputs,
    jobs,
)

Kind = Literal["job", "batch"]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def state_of(connection: sa.Connection, caller: Caller, kind: Kind, job_id: str) -> State:
    """Also checks access: another caller's job is reported as not found."""
    query = sa.select(jobs.c.state).where(
        jobs.c.id == job_id, _of_kind(kind), visible(jobs, caller)
    )
    state: State | None = connection.scalar(query)
    if state is None:
        raise NotFound(f"there is no {kind} {job_id}")
    return state


def read_job(connection: sa.Connection, job_id: str) -> Job:
    row = connection.execute(sa.select(jobs).where(jobs.c.id == job_id)).mappings().first()
    if row is None:
        raise NotFound(f"there is no job {job_id}")
    result = row.result or {}
    outputs = stored_outputs(connection, job_id) if row.state == "succeeded" else []
    callback = connection.execute(sa.select(callbacks).filter_by(job_id=job_id)).mappings().first()
    return Job(
        **row,
        **{part: result[part] for part in ("summary", "findings", "warnings") if part in result},
        labels=_labels(connection, [job_id])[job_id],
        inputs=inputs_of(connection, job_id),
        outputs=[JobOutput(**output._asdict()) for output in outputs],
        callback=Callback(**callback) if callback else None,
    )


def read_batch(connection: sa.Connection, batch_id: str) -> Batch:
    batch = read_job(connection, batch_id)
    samples = [BatchSample(**row, job=row.id) for row in samples_of(connection, batch_id)]
    if batch.state == "running":
        done = sum(sample.state not in UNFINISHED for sample in samples)
        progress = JobProgress(stage="samples", done=done, total=len(samples))
        batch = batch.model_copy(update={"progress": progress})
    return Batch(**dict(batch), samples=samples)


def samples_of(connection: sa.Connection, batch_id: str, *more: str) -> Sequence[sa.RowMapping]:
    """The job of each sample, in the sheet's order, with its folder and any `more` columns."""
    columns = jobs.c[("id", "sample_id", "state", "error", *more)]
    query = (
        sa.select(*columns, batch_samples.c.folder)
        .join(batch_samples, batch_samples.c.job_id == jobs.c.id)
        .where(batch_samples.c.batch_id == batch_id)
        .order_by(batch_samples.c.position)
    )
    return connection.execute(query).mappings().all()


def inputs_of(connection: sa.Connection, job_id: str) -> list[JobInput]:
    query = sa.select(job_inputs).filter_by(job_id=job_id).order_by(job_inputs.c.position)
    return [JobInput(**row) for row in connection.execute(query).mappings()]


def list_jobs(
    connection: sa.Connection,
    caller: Caller,
    kind: Kind,
    filters: Mapping[str, str],
    labels: Collection[str],
    finished_after: datetime | None,
    cursor: int | None,
    limit: int,
) -> Page[JobBrief]:
    columns = [column for column in jobs.c if column.name in JobBrief.model_fields]
    query = sa.select(jobs.c.number, *columns).filter_by(**filters)
    query = query.where(_of_kind(kind), visible(jobs, caller))
    for label in labels:
        query = query.where(jobs.c.id.in_(sa.select(job_labels.c.job_id).filter_by(label=label)))
    if finished_after:
        rows, following = _page_by_finish(connection, query, finished_after, cursor, limit)
    else:
        rows, following = page_of(connection, query, cursor, limit)
    found = _labels(connection, [row.id for row in rows])
    return Page(items=[JobBrief(**row, labels=found[row.id]) for row in rows], next=following)


def result_of(
    connection: sa.Connection, caller: Caller, kind: Kind, job_id: str, name: str | None = None
) -> list[StoredFile]:
    """The files of a job that has succeeded: all of them, or the one with this name."""
    if (state := state_of(connection, caller, kind, job_id)) != "succeeded":
        raise Conflict(f"the {kind} has no outputs, as its state is {state}")
    if not (outputs := stored_outputs(connection, job_id, name)):
        raise NotFound(f"the {kind} has no output {name!r}")
    return outputs


def stored_outputs(
    connection: sa.Connection, job_id: str, name: str | None = None
) -> list[StoredFile]:
    """A batch's outputs include those of its samples' jobs, each under its folder.

    The batch's own file takes the place of a sample's, as when a blank changes the sample's flags.
    """

    def outputs(shown_as: sa.ColumnElement[Any]) -> sa.Select[*tuple[Any, ...]]:
        key = jobs.c.prefix + "/" + job_outputs.c.name
        query = sa.select(
            shown_as, job_outputs.c.size, job_outputs.c.sha256, key, job_outputs.c.checksums
        )
        query = query.join_from(job_outputs, jobs)
        return query if name is None else query.where(shown_as == name)

    own = outputs(job_outputs.c.name).where(jobs.c.id == job_id)
    of_samples = (
        outputs(f"{SAMPLES_FOLDER}/" + batch_samples.c.folder + "/" + job_outputs.c.name)
        .join(batch_samples, batch_samples.c.job_id == jobs.c.id)
        .where(batch_samples.c.batch_id == job_id)
    )
    rows = {row[0]: row for query in (of_samples, own) for row in connection.execute(query)}
    return sorted(StoredFile(*row) for row in rows.values())


def _page_by_finish(
    connection: sa.Connection,
    query: sa.Select[*tuple[Any, ...]],
    after: datetime,
    cursor: int | None,
    limit: int,
) -> tuple[Sequence[sa.RowMapping], int | None]:
    """Oldest first, so a job that ends meanwhile is on a later page. The cursor is a time too."""
    after = max(after, _EPOCH + (cursor or 0) * _MICROSECOND).astimezone(UTC)
    query = query.where(jobs.c.finished > after).order_by(jobs.c.finished).limit(limit + 1)
    rows = connection.execute(query).mappings().all()
    has_more = len(rows) > limit
    return rows[:limit], (rows[limit - 1].finished - _EPOCH) // _MICROSECOND if has_more else None


def _of_kind(kind: Kind) -> sa.ColumnElement[bool]:
    return jobs.c.analysis == BATCH if kind == "batch" else jobs.c.analysis != BATCH


def _labels(connection: sa.Connection, job_ids: Collection[str]) -> dict[str, list[str]]:
    labels = defaultdict(list)
    for part in in_parts(job_ids):
        query = sa.select(job_labels).where(job_labels.c.job_id.in_(part))
        for job_id, label in sorted(connection.execute(query)):
            labels[job_id].append(label)
    return labels
