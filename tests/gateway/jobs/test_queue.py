"""The queue and its leases, on a real database, with the workers' steps taken by hand."""

import sqlite3
import uuid
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from seqbits.errors import InvalidInput, Unavailable
from seqbits_common import database
from seqbits_common.serving.access.callers import Caller
from seqbits_common.serving.settings import Settings
from seqbits_gateway.jobs import files, lifecycle, lookup, queue, tables
from seqbits_gateway.jobs.database import JobDatabase, now
from seqbits_gateway.jobs.submission import NewJob, RequestIdentity, submit
from seqbits_gateway.worker.heartbeat import Heartbeat

BEATS_IN_A_LEASE = 5


class Queue:
    def __init__(self, database_url):
        self.database = JobDatabase(Settings(database_url=database_url))

    def add(self, owner, name, samples=()):
        def new(name, samples):
            return NewJob("batch" if samples else "kmers", {}, [], False, [], name, samples=samples)

        plan = new(name, {sample: new(sample, {}) for sample in samples})
        request = RequestIdentity(Caller(owner, False, ""), None, uuid.uuid4().hex)
        return submit(self.database, request, lambda: plan, 10_000).job_id

    def job(self, job_id):
        with self.database.reading() as connection:
            return lookup.read_job(connection, job_id)

    def claim(self):
        return queue.claim(self.database)

    def change(self, function, *arguments):
        with self.database.writing() as connection:
            return function(connection, *arguments)

    def end(self, lease):
        self.change(lifecycle.fail, *lease, InvalidInput("over"))

    def run_all(self):
        """The jobs' names, in the order in which a worker with one slot takes them."""
        names = []
        while lease := self.claim():
            names.append(self.job(lease.job_id).sample_id)
            self.end(lease)
        return names


@pytest.fixture
def jobs(database_url):
    yield (jobs := Queue(database_url))
    jobs.database.sql.engine.dispose()


def attempt(lease):
    cancelled = []
    return SimpleNamespace(
        lease=lease, progress=None, cancel=lambda: cancelled.append(1), cancelled=cancelled
    )


def test_callers_take_turns_and_single_jobs_go_ahead_of_plates(jobs):
    jobs.add("ann", "plate", samples=["s1", "s2"])
    for owner, name in [("ann", "a1"), ("ann", "a2"), ("bob", "b1"), ("bob", "b2")]:
        jobs.add(owner, name)
    assert jobs.run_all() == ["a1", "b1", "a2", "b2", "s1", "s2", "plate"]


def test_one_caller_may_take_every_worker_but_the_next_goes_to_whoever_has_fewest(jobs):
    for number in range(5):
        jobs.add("ann", f"a{number}")
    assert all(jobs.claim() for _ in range(3))
    late = [jobs.add("bob", name) for name in ("b1", "b2")]
    assert [jobs.claim().job_id for _ in late] == late


def test_a_plate_is_summarised_only_after_its_last_sample(jobs):
    plate = jobs.add("ann", "plate", samples=["s1"])
    sample = jobs.claim()
    assert (jobs.claim(), jobs.job(plate).state) == (None, "running")
    jobs.end(sample)
    assert jobs.claim().job_id == plate


def test_a_silent_workers_job_is_taken_over_and_it_can_no_longer_end_it(jobs):
    for name in ("silent", "alive"):
        jobs.add("ann", name)
    silent, alive, heartbeat = (
        attempt(jobs.claim()),
        attempt(jobs.claim()),
        Heartbeat(jobs.database, 5),
    )
    for _ in range(BEATS_IN_A_LEASE):
        heartbeat.beat([alive])
    assert jobs.claim() is None
    heartbeat.beat([alive])
    assert (jobs.claim().job_id, jobs.claim()) == (silent.lease.job_id, None)

    jobs.end(silent.lease)
    assert jobs.job(silent.lease.job_id).state == "running"
    heartbeat.beat([silent, alive])
    assert (silent.cancelled, alive.cancelled) == ([1], [])


@pytest.mark.parametrize("outage", ["stopped", "read-only"])
def test_an_outage_of_the_database_expires_no_lease(postgres, postgres_url, outage):
    jobs = Queue(postgres_url)
    jobs.add("ann", "long")
    lease, first_back = jobs.claim(), Heartbeat(jobs.database, 5)
    for _ in range(BEATS_IN_A_LEASE):
        first_back.beat([])
    with postgres.stopped() if outage == "stopped" else postgres.read_only():
        for _ in range(2 * BEATS_IN_A_LEASE):
            with pytest.raises(Unavailable):
                first_back.beat([])
    for _ in range(BEATS_IN_A_LEASE):
        first_back.beat([])
    assert list(jobs.change(queue.renew, {lease: None})) == [lease]


def test_jobs_that_were_in_crashes_run_one_at_a_time_and_only_the_cause_fails(jobs):
    fatal, neighbour = jobs.add("ann", "fatal"), jobs.add("ann", "neighbour")
    together = []
    while leases := list(iter(jobs.claim, None)):
        together.append(len(leases))
        for lease in leases:
            if fatal in (lease.job_id for lease in leases):
                jobs.change(queue.retry_after_crash, lease, "it crashed")
            else:
                jobs.end(lease)
    assert together == [2, 2, 2, 1, 1, 1]
    assert jobs.job(fatal).error.detail.startswith("gave up after 5 crashes; in the last, it crash")
    assert jobs.job(neighbour).error.detail == "over"


def test_a_job_that_waits_for_a_service_leaves_its_slot_to_others(jobs):
    waiting, other = jobs.add("ann", "waiting"), jobs.add("ann", "other")
    jobs.change(queue.retry_after_outage, jobs.claim(), Unavailable("down"), 12)
    assert jobs.claim().job_id == other
    assert jobs.job(waiting).progress.stage == "waiting to try again: down"


def test_a_process_that_freezes_with_the_lock_loses_it(postgres_url, monkeypatch):
    monkeypatch.setitem(database._BRIEF, "idle_in_transaction_session_timeout", "500ms")
    frozen, other = Queue(postgres_url), Queue(postgres_url)

    def freeze_while_another_submits():
        with frozen.database.writing():
            monkeypatch.undo()
            other.add("ann", "meanwhile")

    with pytest.raises(Unavailable):
        freeze_while_another_submits()
    assert frozen.run_all() == ["meanwhile"]


def test_a_rehearsal_takes_no_job(jobs):
    job = jobs.add("ann", "waiting")
    queue.rehearse(jobs.database)
    assert (jobs.job(job).state, jobs.run_all()) == ("queued", ["waiting"])


def test_workers_run_every_job_behind_pgbouncer(postgres, postgres_url, program):
    def work(worker):
        for number in range(10):
            worker.add("ann", f"s{number}")
        return worker.run_all()

    with postgres.pooled(program("pgbouncer"), postgres_url) as url, ThreadPoolExecutor() as pool:
        workers = [Queue(url) for _ in range(4)]
        ran = [name for names in pool.map(work, workers) for name in names]
        assert sorted(ran) == sorted(f"s{number}" for number in range(10) for _ in workers)
        left = (
            "SELECT statement FROM pg_prepared_statements UNION SELECT name FROM pg_cursors "
            "UNION SELECT pg_listening_channels() UNION SELECT locktype FROM pg_locks "
            "WHERE locktype = 'advisory' UNION SELECT name FROM pg_settings "
            "WHERE source = 'session' AND name !~ '^transaction_'"
        )
        for worker in workers:
            with worker.database.reading() as connection:
                assert connection.exec_driver_sql(left).all() == []
            worker.database.sql.engine.dispose()


def test_the_longest_lists_fit_the_999_parameters_of_an_older_sqlite(tmp_path):
    jobs, ann = Queue(f"sqlite:///{tmp_path}/test.sqlite"), Caller("ann", False, "")
    limit = sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER
    sa.event.listen(jobs.database.sql.engine, "connect", lambda c, _: c.setlimit(limit, 999))
    jobs.add("ann", "plate", samples=[f"s{number}" for number in range(1000)])
    ids = [f"file-{number}" for number in range(10_000)]
    with jobs.database.writing() as connection:
        for each in ids[::999]:
            fields = {"name": "r", "size": 1, "sha256": "", "created": now(), "expires": None}
            connection.execute(tables.files.insert().values(id=each, owner="ann", **fields))
        assert set(files.find_files(connection, ann, ids)) == set(ids[::999])
        page = lookup.list_jobs(connection, ann, "job", {}, [], None, None, 1000)
    assert len(page.items) == 1000
