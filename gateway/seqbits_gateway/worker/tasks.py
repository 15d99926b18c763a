"""What each kind of job does: uploads in, a result folder out."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import sqlalchemy as sa

from seqbits import Client
from seqbits.analyses.registry import analysis_named
from seqbits.analyses.runner import run_analysis
from seqbits.errors import InvalidInput, NotFound, Unavailable
from seqbits.formats.tables.sample_sheet import read_sheet
from seqbits.hosting.parts import VERSION
from seqbits.io.inputs import InputFile
from seqbits.plates import BATCH
from seqbits.plates.options import PlateOptions
from seqbits.plates.summary import SampleOutcome, write_plate
from seqbits.results.record import RESULT_FILE, Input, Result
from seqbits.results.stored import StoredResult
from seqbits_gateway.jobs import lookup
from seqbits_gateway.jobs.database import JobDatabase
from seqbits_gateway.jobs.files import file_key
from seqbits_gateway.jobs.integrity import checked_path
from seqbits_gateway.jobs.panel_import import PANEL_CHANGES
from seqbits_gateway.jobs.records import Job, JobInput
from seqbits_gateway.jobs.storage import Storage


@contextmanager
def _of_this_release() -> Iterator[None]:
    """The gateway validated the job, so an unknown name or option means another release."""
    try:
        yield
    except InvalidInput as error:
        raise Unavailable(f"the job is from another release than {VERSION}: {error}") from None


@dataclass(frozen=True)
class Task:
    job: Job
    database: JobDatabase
    storage: Storage
    client: Client
    scratch: Path

    @classmethod
    def of(
        cls, job_id: str, database: JobDatabase, storage: Storage, client: Client, scratch: Path
    ) -> Self:
        with database.reading() as connection:
            return cls(lookup.read_job(connection, job_id), database, storage, client, scratch)

    @property
    def folder(self) -> Path:
        return self.scratch / "result"

    def run(self) -> Result:
        job = self.job
        if job.analysis == BATCH:
            with _of_this_release():
                plate_options = PlateOptions.checked(job.parameters)
            return self._summarise_plate(plate_options)
        with _of_this_release():
            analysis = PANEL_CHANGES.get(job.analysis) or analysis_named(job.analysis)
            options = analysis.options.checked(job.parameters)
        inputs = defaultdict(list)
        for given in job.inputs:
            inputs[given.role].append(self._upload(given))
        return run_analysis(
            analysis,
            self.client,
            inputs,
            options,
            self.folder,
            sample_id=job.sample_id,
            report=job.report,
            caller=job.owner,
        )

    def _summarise_plate(self, options: PlateOptions) -> Result:
        uploaded_sheet, *reads = self.job.inputs
        sheet = read_sheet(self._upload(uploaded_sheet))
        with self.database.reading() as connection:
            rows = lookup.samples_of(connection, self.job.id)
        outcomes = [
            SampleOutcome(sample, row.folder, self._outcome(row))
            for sample, row in zip(sheet.samples, rows, strict=True)
        ]
        return write_plate(
            self.client,
            sheet,
            outcomes,
            options,
            self.folder,
            reads=[Input(role=r.role, name=r.name, sha256=r.sha256, path=None) for r in reads],
            started=self.job.started or self.job.created,
            report=self.job.report,
            caller=self.job.owner,
        )

    def _outcome(self, job: sa.RowMapping) -> StoredResult | str:
        if job.state != "succeeded":
            return str(job.error["detail"]) if job.error else "its job was cancelled"
        return self._result_of(job.id)

    def _result_of(self, job_id: str) -> StoredResult:
        """Each of its files is fetched only when it is asked for."""
        with self.database.reading() as connection:
            outputs = {output.name: output for output in lookup.stored_outputs(connection, job_id)}
        if not outputs:
            raise NotFound(f"there is no result of {job_id}; it has been deleted")

        def fetch(name: str) -> Path:
            return self._stored(f"{job_id}/{name}", outputs[name].key, outputs[name].sha256).path

        return StoredResult(job_id, fetch(RESULT_FILE), stored=True, fetch=fetch)

    def _upload(self, given: JobInput) -> InputFile:
        if given.is_result:
            return self._result_of(given.file)
        return self._stored(given.name, file_key(given.file), given.sha256)

    def _stored(self, name: str, key: str, sha256: str) -> InputFile:
        path = checked_path(self.storage, name, key, sha256, self.scratch)
        return InputFile(name, path, stored=True)
