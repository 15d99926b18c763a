"""What each kind of job does: uploads in, a result folder out."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from seqbits import Client
from seqbits.analyses.analysis import Analysis
from seqbits.analyses.classify.sample import CLASSIFY, ClassifyOptions
from seqbits.analyses.registry import analysis_named
from seqbits.analyses.runner import run_analysis
from seqbits.errors import InvalidInput, Unavailable
from seqbits.formats.tables.sample_sheet import read_sheet
from seqbits.hosting.parts import VERSION
from seqbits.io.inputs import InputFile
from seqbits.plates import BATCH
from seqbits.plates.summary import ABUNDANCE_FILE, SampleOutcome, SampleResult, write_plate
from seqbits.results.record import Input, Output, Result
from seqbits_gateway.jobs import lookup
from seqbits_gateway.jobs.database import JobDatabase
from seqbits_gateway.jobs.files import file_key
from seqbits_gateway.jobs.integrity import StoredFile, checked_path
from seqbits_gateway.jobs.panel_addition import PANEL_ADD
from seqbits_gateway.jobs.records import Job, JobInput
from seqbits_gateway.jobs.storage import Storage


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
            return self._summarise_plate(self._analysis_and_options(CLASSIFY.name)[1])
        analysis, options = self._analysis_and_options(job.analysis)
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

    def _analysis_and_options(self, name: str) -> tuple[Analysis[Any], Any]:
        """The gateway validated the job, so an unknown name or option means another release."""
        try:
            analysis = PANEL_ADD if name == PANEL_ADD.name else analysis_named(name)
            return analysis, analysis.options.checked(self.job.parameters)
        except InvalidInput as error:
            raise Unavailable(f"the job is from another release than {VERSION}: {error}") from None

    def _summarise_plate(self, options: ClassifyOptions) -> Result:
        uploaded_sheet, *reads = self.job.inputs
        sheet = read_sheet(self._upload(uploaded_sheet))
        with self.database.reading() as connection:
            rows = lookup.samples_of(connection, self.job.id, "result")
            outputs = {row.id: lookup.stored_outputs(connection, row.id) for row in rows}
        outcomes = [
            SampleOutcome(sample, row.folder, self._outcome(row, outputs[row.id]))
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

    def _outcome(self, job: sa.RowMapping, outputs: list[StoredFile]) -> SampleResult | str:
        if job.state != "succeeded":
            return str(job.error["detail"]) if job.error else "its job was cancelled"
        [table] = (output for output in outputs if output.name == ABUNDANCE_FILE)
        return SampleResult(
            Result.model_validate(job.result),
            self._stored(f"{job.id}/{table.name}", table.key, table.sha256),
            [Output(name=output.name, sha256=output.sha256) for output in outputs],
        )

    def _upload(self, given: JobInput) -> InputFile:
        return self._stored(given.name, file_key(given.file), given.sha256)

    def _stored(self, name: str, key: str, sha256: str) -> InputFile:
        path = checked_path(self.storage, name, key, sha256, self.scratch)
        return InputFile(name, path, stored=True)
