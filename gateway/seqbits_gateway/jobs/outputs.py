"""Which stored files are a job's result. A batch and the jobs of its samples show the same ones."""

from typing import Any

import sqlalchemy as sa

from seqbits.analyses.runner import REPORT_FILE
from seqbits.plates import BATCH, SAMPLES_FOLDER
from seqbits.results.record import RESULT_FILE
from seqbits_gateway.jobs.integrity import StoredFile
from seqbits_gateway.jobs.plates import plate_of
from seqbits_gateway.jobs.tables import batch_samples, job_outputs, jobs


def own_outputs(connection: sa.Connection, job_id: str) -> list[StoredFile]:
    """The files that the job itself wrote."""
    query = _files(job_outputs.c.name).where(jobs.c.id == job_id)
    return sorted(StoredFile(*row) for row in connection.execute(query))


def stored_outputs(connection: sa.Connection, job_id: str, prefix: str = "") -> list[StoredFile]:
    """List the files that are served to callers, and whose names start with `prefix`."""
    if connection.scalar(sa.select(jobs.c.analysis).filter_by(id=job_id)) == BATCH:
        return _of_batch(connection, job_id, prefix)
    files = _of_job(connection, job_id)
    return [file for file in files if file.name.startswith(prefix)]


def lost_outputs(connection: sa.Connection, job_id: str) -> list[str]:
    """The files that a job's result.json lists, and of which the database has no row."""
    if not (record := _record_of(connection, job_id)):
        return []
    is_batch = record["analysis"] == BATCH
    files = _of_batch(connection, job_id, "") if is_batch else own_outputs(connection, job_id)
    listed = {RESULT_FILE, *(output["name"] for output in record["outputs"])}
    return sorted(listed - {file.name for file in files})


def _of_job(connection: sa.Connection, job_id: str) -> list[StoredFile]:
    if not (plate := plate_of(connection, job_id)):
        return own_outputs(connection, job_id)
    folder = f"{SAMPLES_FOLDER}/{plate.folder}/"
    if plate.state == "succeeded" and (files := _of_batch(connection, plate.id, folder)):
        return [file._replace(name=file.name.removeprefix(folder)) for file in files]
    # Its plate has made no QC decision. Version 0.2.0 wrote one anyway, which is withheld.
    is_premature = _record_of(connection, job_id).get("summary", {}).get("qc")
    withheld = (RESULT_FILE, REPORT_FILE) if is_premature else ()
    return [file for file in own_outputs(connection, job_id) if file.name not in withheld]


def _of_batch(connection: sa.Connection, batch_id: str, prefix: str) -> list[StoredFile]:
    """Where the batch and a sample's job both wrote a file, the batch's record says which it is."""
    in_folder = f"{SAMPLES_FOLDER}/" + batch_samples.c.folder + "/" + job_outputs.c.name
    queries = (
        _files(job_outputs.c.name).where(jobs.c.id == batch_id),
        _files(in_folder)
        .join(batch_samples, batch_samples.c.job_id == jobs.c.id)
        .where(batch_samples.c.batch_id == batch_id),
    )
    digests = {o["name"]: o["sha256"] for o in _record_of(connection, batch_id).get("outputs", ())}
    files = {
        file.name: file
        for query in queries
        for named in [sa.func.substr(query.selected_columns[0], 1, len(prefix)) == prefix]
        for file in map(StoredFile._make, connection.execute(query.where(named)))
        if file.name == RESULT_FILE or digests.get(file.name) == file.sha256
    }
    return sorted(files.values())


def _files(name: sa.ColumnElement[Any]) -> sa.Select[*tuple[Any, ...]]:
    key = jobs.c.prefix + "/" + job_outputs.c.name
    query = sa.select(name, *job_outputs.c["size", "sha256"], key, job_outputs.c.checksums)
    return query.join_from(job_outputs, jobs)


def _record_of(connection: sa.Connection, job_id: str) -> dict[str, Any]:
    return connection.scalar(sa.select(jobs.c.result).filter_by(id=job_id)) or {}
