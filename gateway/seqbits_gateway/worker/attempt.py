"""One attempt at a job, from its lease to its end or its return to the queue."""

import tempfile
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa
import structlog

import seqbits
from seqbits.analyses.folder import files_in
from seqbits.errors import (
    Interrupted,
    PermissionDenied,
    SeqbitsError,
    Unauthenticated,
    Unavailable,
)
from seqbits.io.disks import disk_failure
from seqbits.results.record import Result
from seqbits.v1.common_pb2 import Progress
from seqbits_common.serving.telemetry.logs import log
from seqbits_gateway.jobs import integrity, leftovers, lifecycle, queue
from seqbits_gateway.jobs.database import JobDatabase
from seqbits_gateway.jobs.queue import Lease
from seqbits_gateway.jobs.records import JobProgress
from seqbits_gateway.jobs.storage import Storage
from seqbits_gateway.settings import WorkerSettings
from seqbits_gateway.worker.tasks import Task

T = TypeVar("T")

_DATABASE_RETRY_SECONDS = 1
_REST_SECONDS = 3


@dataclass(eq=False)
class Attempt:
    lease: Lease
    settings: WorkerSettings
    database: JobDatabase
    storage: Storage
    progress: JobProgress | None = None
    _client: "seqbits.Client | None" = None
    _cancelled: threading.Event = field(default_factory=threading.Event)

    def run(self) -> None:
        structlog.contextvars.bind_contextvars(request_id=self.lease.job_id)
        try:
            self._run()
        except Exception as error:
            self._after_failure(_explained(error, self.lease.job_id))

    def cancel(self) -> None:
        """Stop working, because the job was cancelled or another worker has taken it over."""
        self._cancelled.set()
        if self._client:
            self._client.cancel()

    def _run(self) -> None:
        job_id, started = self.lease.job_id, time.monotonic()
        with (
            tempfile.TemporaryDirectory() as scratch,
            seqbits.connect(self.settings.server, settings=self.settings) as connected,
        ):
            client = connected.with_options(on_progress=self._note, request_id=job_id)
            self._client = client
            if self._cancelled.is_set():
                return
            task = Task.of(job_id, self.database, self.storage, client, Path(scratch))
            if self._publish(task.run(), task.folder):
                lifecycle.JOBS_ENDED.labels("succeeded").inc()
                seconds, analysis = round(time.monotonic() - started, 3), task.job.analysis
                log.info("job ended", state="succeeded", analysis=analysis, seconds=seconds)

    def _note(self, progress: Progress) -> None:
        total = progress.total or None
        self.progress = JobProgress(stage=progress.stage, done=progress.done, total=total)

    def _publish(self, result: Result, folder: Path) -> bool:
        prefix = _when_database_is_up(self._reserve_prefix)
        try:
            outputs = [
                integrity.store(self.storage, name, f"{prefix}/{name}", folder / name)
                for name in files_in(folder)
            ]
            return self._write(lambda c: lifecycle.succeed(c, *self.lease, result, prefix, outputs))
        finally:
            leftovers.discard(self.database, self.storage, [prefix])

    def _reserve_prefix(self) -> str:
        prefix = f"results/{self.lease.job_id}.{uuid.uuid4().hex[:8]}"
        leftovers.reserve(self.database, prefix)
        return prefix

    def _after_failure(self, error: SeqbitsError) -> None:
        lease = self.lease
        if not error.retryable:
            self._write(lambda c: lifecycle.fail(c, *lease, error))
            return
        log.warning("job put off", cause=str(error))
        if isinstance(error, Interrupted):
            self._write(lambda c: queue.retry_after_crash(c, lease, str(error)))
        else:
            tries = self.settings.job_tries
            self._write(lambda c: queue.retry_after_outage(c, lease, error, tries))
            # Keep the slot for a moment, or one outage would use up the tries of the whole queue.
            time.sleep(_REST_SECONDS)

    def _write(self, change: Callable[[sa.Connection], T]) -> T:
        def commit() -> T:
            with self.database.writing() as connection:
                return change(connection)

        return _when_database_is_up(commit)


def _when_database_is_up(action: Callable[[], T]) -> T:
    """Finished work is not thrown away for an outage. The action must be safe to repeat."""
    while True:
        try:
            return action()
        except Unavailable:
            time.sleep(_DATABASE_RETRY_SECONDS)


def _explained(error: Exception, job_id: str) -> SeqbitsError:
    if isinstance(error, Unauthenticated | PermissionDenied):
        return Unavailable(f"the gateway refuses the worker's token: {error}")
    if isinstance(error, SeqbitsError):
        return error
    if isinstance(error, OSError):
        return Unavailable(f"the worker's disk failed: {disk_failure(error)}")
    log.error("job failed", exc_info=error)
    return SeqbitsError(f"internal error; the log has it under {job_id}")
