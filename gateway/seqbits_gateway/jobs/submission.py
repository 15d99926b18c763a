"""Recording a submitted job or batch. A repeated request gets the job that it made before."""

import uuid
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic import HttpUrl

from seqbits.analyses.classify.sample import ClassifyOptions
from seqbits.errors import Busy, Conflict, LimitExceeded
from seqbits.plates.samples import is_done
from seqbits_common import audit
from seqbits_common.serving.access.callers import Caller
from seqbits_gateway.jobs import callbacks, lookup
from seqbits_gateway.jobs.database import JobDatabase, now
from seqbits_gateway.jobs.files import get_files
from seqbits_gateway.jobs.lifecycle import finishing_time, record_outputs
from seqbits_gateway.jobs.outputs import lost_outputs, own_outputs
from seqbits_gateway.jobs.plates import record_as_submitted, samples_of
from seqbits_gateway.jobs.records import UNFINISHED, Failure, JobInput
from seqbits_gateway.jobs.tables import batch_samples, job_inputs, job_labels, jobs


@dataclass(frozen=True)
class NewJob:
    """A job that is about to be recorded."""

    analysis: str
    parameters: Mapping[str, Any]
    inputs: Sequence[JobInput]
    report: bool
    labels: Collection[str]
    sample_id: str | None = None
    error: Failure | None = None
    """Why a sample of a batch cannot run at all."""
    callback_url: HttpUrl | None = None
    samples: Mapping[str, "NewJob"] = field(default_factory=dict)
    """A batch's samples, by folder."""
    resume: str | None = None
    """An earlier batch, whose results are reused for the samples that have not changed."""


class RequestIdentity(NamedTuple):
    caller: Caller
    idempotency_key: str | None
    request_digest: str


class Submitted(NamedTuple):
    job_id: str
    is_new: bool


def submit(
    database: JobDatabase, request: RequestIdentity, plan: Callable[[], NewJob], max_waiting: int
) -> Submitted:
    """A repeated request skips `plan`, since its files may have expired or its panel changed."""
    with database.reading() as connection:
        if earlier := _earlier(connection, request):
            return earlier
    new, caller = plan(), request.caller
    with database.writing() as connection:
        if earlier := _earlier(connection, request):
            return earlier
        get_files(connection, caller, {given.file for given in new.inputs if not given.is_result})
        for job_id in (given.file for given in new.inputs if given.is_result):
            lookup.state_of(connection, caller, lookup.kind_of(job_id), job_id)
        _check_backlog(connection, caller, 1 + len(new.samples), max_waiting)
        job_id = _insert(
            connection,
            caller,
            new,
            idempotency_key=request.idempotency_key,
            request_digest=request.request_digest,
        )
        if new.callback_url:
            callbacks.add(connection, job_id, new.callback_url)
        if new.samples:
            _insert_samples(connection, caller, job_id, new)
    return Submitted(job_id, is_new=True)


def _earlier(connection: sa.Connection, request: RequestIdentity) -> Submitted | None:
    if request.idempotency_key is None:
        return None
    query = sa.select(jobs.c.id, jobs.c.request_digest).filter_by(
        owner=request.caller.name, idempotency_key=request.idempotency_key
    )
    row = connection.execute(query).first()
    if row and row.request_digest != request.request_digest:
        raise Conflict(f"was used for another request, which made {row.id}", "Idempotency-Key")
    return Submitted(row.id, is_new=False) if row else None


def _check_backlog(connection: sa.Connection, caller: Caller, adding: int, most: int) -> None:
    if adding > most:
        raise LimitExceeded(f"makes {adding:,} jobs, and a caller may have {most:,}", "sheet")
    query = sa.select(sa.func.count()).where(
        jobs.c.owner == caller.name, jobs.c.state.in_(UNFINISHED)
    )
    if (waiting := connection.execute(query).scalar_one()) + adding > most:
        raise Busy(
            f"{waiting:,} unfinished jobs and {adding:,} more would pass the limit, {most:,}"
        )


def _insert(connection: sa.Connection, caller: Caller, new: NewJob, **columns: Any) -> str:
    job_id = f"{'batch' if new.samples else 'job'}-{uuid.uuid4().hex}"
    if new.error:
        columns |= {"error": new.error.model_dump(), "finished": finishing_time(connection)}
    described = {
        "analysis": new.analysis,
        "sample_id": new.sample_id,
        "parameters": new.parameters,
        "state": "failed" if new.error else "queued",
    }
    connection.execute(
        jobs.insert(),
        {"id": job_id, "owner": caller.name, "report": new.report, "created": now()}
        | {"workers_lost": 0, **described, **columns},
    )
    inputs = [given.model_dump() for given in new.inputs]
    if inputs:
        rows = [{"job_id": job_id, "position": n, **given} for n, given in enumerate(inputs)]
        connection.execute(job_inputs.insert(), rows)
    for label in set(new.labels):
        connection.execute(job_labels.insert(), {"job_id": job_id, "label": label})
    audit.append(connection, audit.entry("job.submit", job_id, caller, **described, inputs=inputs))
    return job_id


def _insert_samples(
    connection: sa.Connection, caller: Caller, batch_id: str, batch: NewJob
) -> None:
    done = {}
    if batch.resume:
        lookup.state_of(connection, caller, "batch", batch.resume)
        rows = samples_of(connection, batch.resume, "parameters", "result", "prefix")
        done = {row.sample_id: row for row in rows if row.state == "succeeded"}
    for position, (folder, new) in enumerate(batch.samples.items()):
        job_id = _insert(connection, caller, new)
        if (earlier := done.get(new.sample_id)) and _can_keep(connection, earlier, new):
            _keep(connection, earlier, job_id)
        connection.execute(
            batch_samples.insert(),
            {"batch_id": batch_id, "position": position, "job_id": job_id, "folder": folder},
        )


def _can_keep(connection: sa.Connection, earlier: sa.RowMapping, new: NewJob) -> bool:
    inputs = [(given.role, given.sha256) for given in new.inputs]
    record, options = record_as_submitted(earlier), ClassifyOptions.checked(new.parameters)
    return (
        not new.error
        and is_done(record, new.sample_id, inputs, options, report=new.report)
        and not lost_outputs(connection, earlier.id)
    )


def _keep(connection: sa.Connection, earlier: sa.RowMapping, job_id: str) -> None:
    """Only the files are shared. Each plate has its own job, as its blanks may decide otherwise."""
    kept = {column: earlier[column] for column in ("state", "result", "prefix")}
    times = dict.fromkeys(("started", "finished"), finishing_time(connection))
    connection.execute(jobs.update().filter_by(id=job_id).values(kept | times))
    record_outputs(connection, job_id, own_outputs(connection, earlier.id))
