"""Reads back every upload and result, to find damage before a job or a download does."""

import json
from collections.abc import Iterator
from typing import NamedTuple

import sqlalchemy as sa

from seqbits.errors import Damaged
from seqbits.results.record import RESULT_FILE
from seqbits_gateway.jobs.database import JobDatabase
from seqbits_gateway.jobs.files import file_key
from seqbits_gateway.jobs.integrity import StoredFile, check
from seqbits_gateway.jobs.outputs import lost_outputs, own_outputs
from seqbits_gateway.jobs.storage import Missing, Storage
from seqbits_gateway.jobs.tables import files, jobs


class Checked(NamedTuple):
    kind: str
    name: str
    fault: str | None


def check_database(database: JobDatabase) -> Iterator[Checked]:
    """SQLite can check its own structure. PostgreSQL has pg_amcheck for that."""
    if database.sql.is_sqlite:
        with database.sql.reading() as connection:
            verdict = connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar_one()
        yield Checked(
            "database", str(database.sql.url.database), None if verdict == "ok" else verdict
        )


def check_uploads(database: JobDatabase, storage: Storage) -> Iterator[Checked]:
    with database.reading() as connection:
        rows = connection.execute(sa.select(files).order_by(files.c.number)).all()
    for row in rows:
        fault = _fault_of(storage, StoredFile(row.name, row.size, row.sha256, file_key(row.id)))
        if not fault or _still_exists(database, files, row.id):
            yield Checked("upload", f"{row.id} ({row.name})", fault)


def check_results(database: JobDatabase, storage: Storage) -> Iterator[Checked]:
    with database.reading() as connection:
        ids = connection.scalars(sa.select(jobs.c.id).filter_by(state="succeeded")).all()
    for job_id in ids:
        with database.reading() as connection:
            outputs = own_outputs(connection, job_id)
            record = connection.scalar(
                sa.select(sa.cast(jobs.c.result, sa.Text)).filter_by(id=job_id)
            )
        for file in outputs:
            name, fault = file.name, _fault_of(storage, file)
            if not fault and name == RESULT_FILE and not _same_json(record, storage, file.key):
                fault = "the job's record in the database differs from it"
            if not fault or _still_exists(database, jobs, job_id):
                yield Checked("result file", f"{job_id}/{name}", fault)
        for name in _lost(database, job_id):
            yield Checked("result file", f"{job_id}/{name}", "the database has no row for it")


def _lost(database: JobDatabase, job_id: str) -> list[str]:
    try:
        with database.reading() as connection:
            lost = lost_outputs(connection, job_id)
    except (ValueError, KeyError):
        return []  # The record is unreadable, and has been reported as differing from its file.
    return lost if lost and _still_exists(database, jobs, job_id) else []


def _fault_of(storage: Storage, file: StoredFile) -> str | None:
    try:
        check(storage, file)
    except Missing:
        return "it is missing"
    except Damaged:
        return "it does not have its digest"
    return None


def _same_json(text: str | None, storage: Storage, key: str) -> bool:
    try:
        return bool(json.loads(text or "null") == json.loads(b"".join(storage.read(key))))
    except ValueError:
        return False


def _still_exists(database: JobDatabase, table: sa.Table, id: str) -> bool:
    """What was deleted while we were checking is not damaged."""
    with database.reading() as connection:
        return bool(connection.scalar(sa.select(table.c.id).filter_by(id=id)))
