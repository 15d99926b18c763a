"""The durable workflow of a job: attempts, until one of them ends it."""

import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import structlog
from dbos import DBOS, WorkflowSerializationFormat
from prometheus_client import Counter

import seqbits
from seqbits.analyses.folder import files_in
from seqbits.errors import PermissionDenied, SeqbitsError, Unauthenticated, Unavailable
from seqbits.io.inputs import InputFile
from seqbits.results.record import Result
from seqbits.v1.common_pb2 import Progress
from seqbits_common.serving.telemetry.logs import log
from seqbits_gateway.jobs import leftovers, lifecycle
from seqbits_gateway.jobs.database import QUEUE, WORKFLOW, JobDatabase
from seqbits_gateway.jobs.records import Failure, JobOutput, JobProgress
from seqbits_gateway.jobs.storage import Storage
from seqbits_gateway.settings import WorkerSettings
from seqbits_gateway.worker.tasks import Task

_MOST_WORKERS_LOST = 5
_WORKERS_LOST_BY_SUSPECT = 2
_WATCH_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 60

_ENDED = Counter("seqbits_jobs_ended", "Jobs that this worker has ended.", ["state"])


@dataclass(frozen=True)
class Worker:
    id: str
    settings: WorkerSettings
    database: JobDatabase
    storage: Storage
    _suspects: threading.Lock = field(default_factory=threading.Lock, init=False)

    def register(self) -> None:
        @DBOS.workflow(
            name=WORKFLOW,
            serialization_type=WorkflowSerializationFormat.PORTABLE,
            # Only our own count can tell a crash from a rolling upgrade.
            max_recovery_attempts=None,
        )
        def run_job(job_id: str) -> None:
            with structlog.contextvars.bound_contextvars(request_id=job_id):
                DBOS.run_step({"name": "see_through"}, self._see_through, job_id)
            # Fill the slot now, not at the next poll.
            threading.Timer(0.02, DBOS.wake_queue, [QUEUE]).start()

    def _see_through(self, job_id: str) -> None:
        """Never raises: DBOS would replay the error to the next worker, and the job never end."""
        tries, cause = self.settings.job_tries, None
        for tried in count():
            try:
                if tried < tries:
                    self._attempt(job_id)
                else:
                    self._fail(job_id, Unavailable(f"gave up after {tries} tries: {cause}"))
                return
            except Exception as error:
                cause = error
                log.warning("job put off", cause=str(error))
                time.sleep(min(2**tried, _LONGEST_PAUSE_SECONDS))

    def _attempt(self, job_id: str) -> None:
        """Returns only once the job has ended. Raises if it should be tried again."""
        with self._turn(job_id):
            if (lost := lifecycle.start(self.database, job_id, self.id)) is None:
                return
            try:
                if lost >= _MOST_WORKERS_LOST:
                    raise SeqbitsError(f"{lost} workers died with this job; do they lack memory?")
                self._run(job_id)
            except (Unauthenticated, PermissionDenied) as error:
                raise Unavailable(f"the gateway refuses the worker's token: {error}") from None
            except SeqbitsError as error:
                if error.retryable:
                    waiting = JobProgress(stage=f"waiting to try again: {error}")
                    lifecycle.note_progress(self.database, job_id, waiting)
                    raise
                self._fail(job_id, error)
            except OSError as error:
                raise Unavailable(f"the worker's disk failed: {error.strerror}") from error
            except Exception:
                log.exception("job failed")
                self._fail(job_id, SeqbitsError(f"internal error; the log has it under {job_id}"))

    def _turn(self, job_id: str) -> AbstractContextManager[object]:
        """Jobs whose workers keep dying take turns, so that only the one at fault fails of it."""
        is_suspect = lifecycle.workers_lost(self.database, job_id) >= _WORKERS_LOST_BY_SUSPECT
        return self._suspects if is_suspect else nullcontext()

    def _run(self, job_id: str) -> None:
        started = time.monotonic()
        with tempfile.TemporaryDirectory() as scratch, self._watched_client(job_id) as client:
            task = Task.of(job_id, self.database, self.storage, client, Path(scratch))
            if self._publish(job_id, task.run(), task.folder):
                _ENDED.labels("succeeded").inc()
                seconds = round(time.monotonic() - started, 3)
                log.info(
                    "job ended", state="succeeded", analysis=task.job.analysis, seconds=seconds
                )

    def _publish(self, job_id: str, result: Result, folder: Path) -> bool:
        prefix = f"results/{job_id}.{uuid.uuid4().hex[:8]}"
        digests = {output.name: output.sha256 for output in result.outputs}
        leftovers.reserve(self.database, prefix)
        try:
            outputs = []
            for name in files_in(folder):
                path = folder / name
                self.storage.put(f"{prefix}/{name}", path)
                digest = digests.get(name) or InputFile(name, path).sha256()
                outputs.append(JobOutput(name=name, size=path.stat().st_size, sha256=digest))
            return lifecycle.succeed(self.database, job_id, result, prefix, outputs)
        finally:
            leftovers.discard(self.database, self.storage, [prefix])

    @contextmanager
    def _watched_client(self, job_id: str) -> Iterator["seqbits.Client"]:
        """A client whose progress is recorded, and whose calls are cancelled when the job ends."""
        finished = threading.Event()
        latest: list[Progress] = []

        def remember(progress: Progress) -> None:
            latest[:] = [progress]

        def watch() -> None:
            while not finished.wait(_WATCH_SECONDS):
                with suppress(Unavailable):
                    if lifecycle.has_ended(self.database, job_id):
                        return client.cancel()
                    if latest:
                        last = latest.pop()
                        shown = JobProgress(
                            stage=last.stage, done=last.done, total=last.total or None
                        )
                        lifecycle.note_progress(self.database, job_id, shown)
            return None

        with seqbits.connect(self.settings.server, settings=self.settings) as connected:
            client = connected.with_options(on_progress=remember, request_id=job_id)
            threading.Thread(target=watch, name="watch", daemon=True).start()
            try:
                yield client
            finally:
                finished.set()

    def _fail(self, job_id: str, error: SeqbitsError) -> None:
        if lifecycle.fail(self.database, job_id, Failure.of(error)):
            _ENDED.labels("failed").inc()
            log.info("job ended", state="failed", reason=error.reason)
