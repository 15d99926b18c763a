"""The record of uploaded files."""

from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa

from seqbits.errors import Conflict, NotFound
from seqbits_common import audit
from seqbits_common.database.sqlite import in_parts
from seqbits_common.serving.access.callers import Caller
from seqbits_gateway.jobs import leftovers
from seqbits_gateway.jobs.database import now, page_of, visible
from seqbits_gateway.jobs.records import UNFINISHED, File, Page
from seqbits_gateway.jobs.tables import files, job_inputs, jobs

_EXPIRIES_AT_ONCE = 500


def file_prefix(file_id: str) -> str:
    return f"uploads/{file_id}"


def file_key(file_id: str) -> str:
    return f"{file_prefix(file_id)}/content"


def add_file(connection: sa.Connection, caller: Caller, file: File) -> None:
    leftovers.adopt(connection, file_prefix(file.id))
    connection.execute(files.insert().values(**dict(file)))
    described = file.model_dump(include={"name", "size", "sha256"})
    audit.append(connection, audit.entry("file.upload", file.id, caller, **described))


def find_files(connection: sa.Connection, caller: Caller, ids: Collection[str]) -> dict[str, File]:
    """Those of the files that exist and that the caller may see."""
    query = sa.select(files).where(visible(files, caller))
    return {
        row.id: File(**row)
        for part in in_parts(ids)
        for row in connection.execute(query.where(files.c.id.in_(part))).mappings()
    }


def get_files(connection: sa.Connection, caller: Caller, ids: Collection[str]) -> dict[str, File]:
    found = find_files(connection, caller, ids)
    for file_id in ids:
        if file_id not in found:
            raise NotFound(f"there is no file {file_id}; it may have expired or been deleted")
    return found


def list_files(
    connection: sa.Connection,
    caller: Caller,
    filters: Mapping[str, str],
    cursor: int | None,
    limit: int,
) -> Page[File]:
    query = sa.select(files).where(visible(files, caller)).filter_by(**filters)
    rows, following = page_of(connection, query, cursor, limit)
    return Page(items=[File(**row) for row in rows], next=following)


def delete_file(connection: sa.Connection, caller: Caller, file_id: str) -> None:
    file = get_files(connection, caller, [file_id])[file_id]
    if job_id := connection.scalar(unfinished_jobs_of(file_id).limit(1)):
        raise Conflict(f"job {job_id} still needs the file; cancel it or let it finish")
    _forget(connection, file, "file.delete", caller)


def expire_files(connection: sa.Connection) -> None:
    due = sa.select(files).where(files.c.expires <= now(), ~unfinished_jobs_of(files.c.id).exists())
    for row in connection.execute(due.limit(_EXPIRIES_AT_ONCE)).mappings().all():
        _forget(connection, File(**row), "file.expire", None)


def unfinished_jobs_of(file_id: str | sa.Column[Any]) -> sa.Select[Any]:
    """Select the unfinished jobs that have this upload, or this job's result, as an input."""
    needing = sa.select(jobs.c.id).join(job_inputs).where(job_inputs.c.file == file_id)
    return needing.where(jobs.c.state.in_(UNFINISHED))


def _forget(
    connection: sa.Connection, file: File, action: audit.Action, caller: Caller | None
) -> None:
    connection.execute(files.delete().where(files.c.id == file.id))
    leftovers.disown(connection, [file_prefix(file.id)])
    described = file.model_dump(include={"owner", "name", "sha256"})
    audit.append(connection, audit.entry(action, file.id, caller, **described))
