"""Fills a worker's slots from the queue, with a thread for each job."""

import threading
import time
from contextlib import suppress

from seqbits.errors import Unavailable
from seqbits_common.serving.memory import release_memory
from seqbits_common.serving.telemetry.logs import log
from seqbits_gateway.jobs import queue
from seqbits_gateway.jobs.database import JobDatabase
from seqbits_gateway.jobs.storage import Storage
from seqbits_gateway.settings import WorkerSettings
from seqbits_gateway.worker.attempt import Attempt

_POLL_SECONDS = 0.2
_OUTAGE_POLL_SECONDS = 1


class Dispatcher:
    def __init__(self, settings: WorkerSettings, database: JobDatabase, storage: Storage) -> None:
        self._settings = settings
        self._database = database
        self._storage = storage
        self._attempts: set[Attempt] = set()
        self._slot_freed = threading.Event()
        self._has_garbage = False

    @property
    def attempts(self) -> set[Attempt]:
        return self._attempts.copy()

    def run(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            self._slot_freed.clear()
            try:
                if not self._start_next():
                    self._slot_freed.wait(_POLL_SECONDS)
            except Exception as error:
                if not isinstance(error, Unavailable):
                    log.exception("taking a job failed")
                stopping.wait(_OUTAGE_POLL_SECONDS)

    def collect_garbage(self) -> None:
        if self._has_garbage:
            self._has_garbage = False
            release_memory()

    def drain(self) -> None:
        """Wait for the running jobs, and hand back those that take too long."""
        deadline = time.monotonic() + self._settings.drain_seconds
        while self._attempts and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        # If the database is down, their leases will expire instead.
        with suppress(Unavailable):
            for attempt in self.attempts:
                with self._database.writing() as connection:
                    queue.hand_back(connection, attempt.lease)

    def _start_next(self) -> bool:
        has_slot = len(self._attempts) < self._settings.job_slots
        if not (has_slot and (lease := queue.claim(self._database))):
            return False
        attempt = Attempt(lease, self._settings, self._database, self._storage)
        self._attempts.add(attempt)
        threading.Thread(target=self._run, args=[attempt], name="job", daemon=True).start()
        return True

    def _run(self, attempt: Attempt) -> None:
        try:
            attempt.run()
        except Exception:
            log.exception("recording a job's end failed; its lease will expire")
        finally:
            self._attempts.discard(attempt)
            self._has_garbage = True
            self._slot_freed.set()
