"""A batch and the jobs of its samples, with the worker's steps taken one by one."""

from functools import partial

import pytest

from seqbits_gateway.jobs import queue
from seqbits_gateway.jobs.database import JobDatabase
from seqbits_gateway.jobs.storage import Storage
from seqbits_gateway.settings import WorkerSettings
from seqbits_gateway.worker.attempt import Attempt
from tests.lims import SPECIES, Lims, add_panel, decision_of_job, is_kept, reads
from tests.servers import Gateway

FAINT, DIRTY = reads("Alpha one", 150), reads("Alpha one", 30, seed=1)
SHARED = "review", "shared_with_blank"


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, postgres):
    """On PostgreSQL, as the other tests of plates use SQLite."""
    url = postgres.new_database()
    with Gateway(tmp_path_factory.mktemp("home"), "classify", database_url=url) as gateway:
        gateway.database_url = url
        add_panel(gateway.wait(), "lab")
        yield gateway


@pytest.fixture
def lims(gateway):
    with Lims(gateway) as lims:
        yield lims


@pytest.fixture
def work(gateway):
    """Runs so many jobs, or all that there are."""
    settings = WorkerSettings(
        home=gateway.home,
        server=gateway.address,
        token=gateway.token,
        database_url=gateway.database_url,
    )
    database = JobDatabase(settings)

    def work(count=100):
        for _, lease in zip(range(count), iter(partial(queue.claim, database), None), strict=False):
            Attempt(lease, settings, database, Storage(settings)).run()

    yield work
    work()
    database.sql.engine.dispose()


def submit_plate(lims, blank, panel="lab", report=False, **more):
    sheet = f"id,file\nA,{lims.upload(FAINT)}\nNTC,{lims.upload(blank)}\n"
    body = {"sheet": lims.upload(sheet.encode()), "parameters": {"panel": panel}, "report": report}
    batch = lims.call("POST", "/batches", json=body | more)
    return batch, batch["samples"][0]["job"]


def listed(lims, **filters):
    return [job["id"] for job in lims.call("GET", "/jobs", params=filters)["items"]]


def test_a_samples_job_ends_with_its_plate_and_has_the_plates_decision(lims, work):
    batch, sample = submit_plate(lims, DIRTY, report=True)
    work(2)
    job, batch = lims.call("GET", f"/jobs/{sample}"), lims.call("GET", lims.path(batch))
    assert [job[f] for f in ("state", "finished", "summary", "outputs")] == [
        "running",
        None,
        None,
        [],
    ]
    assert (batch["samples"][0]["state"], batch["progress"]["done"]) == ("running", 2)
    assert sample in listed(lims, state="running")
    assert sample not in listed(lims, state="succeeded") + listed(
        lims, finished_after=job["created"]
    )
    for path in "outputs/result.json", "outputs/report.html", "archive":
        lims.call("GET", f"/jobs/{sample}/{path}", 409)
    lims.submit("merge", {"results": [sample]}, status=409)

    single = lims.submit("kmers", {"sequences": [lims.upload(FAINT)]})
    last_polled = lims.call("POST", f"{lims.path(single)}/cancel")["finished"]
    work()
    assert listed(lims, finished_after=last_polled) == [s["job"] for s in batch["samples"]]
    assert decision_of_job(lims, sample) == SHARED
    merge = lims.submit("merge", {"results": [sample]})
    work()
    assert lims.finished(merge)["summary"]["decisions"] == {"pass": 0, "review": 1, "fail": 0}


def test_a_cancelled_plate_decides_nothing_and_each_that_resumes_it_decides_for_itself(lims, work):
    cancelled, undecided = submit_plate(lims, DIRTY, report=True)
    work(1)
    lims.call("POST", f"{lims.path(cancelled)}/cancel")
    dirty, doubted = submit_plate(lims, DIRTY, resume=cancelled["id"])
    work()
    clean, passed = submit_plate(lims, b"", resume=dirty["id"])
    work()
    assert is_kept(lims, dirty, clean, "A")
    found = [decision_of_job(lims, job) for job in (undecided, doubted, passed)]
    assert found == [(None, ""), SHARED, ("pass", "")]
    for batch in cancelled, dirty:
        lims.call("DELETE", lims.path(batch))
    assert decision_of_job(lims, passed) == ("pass", "")


def test_a_plate_records_the_panel_that_its_samples_met(gateway, lims, work):
    digest = add_panel(gateway, "reused").panel.digest
    batch, _ = submit_plate(lims, b"", panel="reused")
    work(2)
    lims.call("DELETE", "/panels/reused")
    add_panel(gateway, "reused", SPECIES[1:])
    work()
    assert lims.finished(batch)["summary"]["panel"]["digest"] == digest


@pytest.mark.parametrize("merged", ["batch", "sample"])
def test_a_result_is_not_deleted_while_a_job_needs_it(gateway, lims, work, merged):
    batch, sample = submit_plate(lims, b"")
    work()
    merge = lims.submit("merge", {"results": [batch["id"] if merged == "batch" else sample]})
    assert merge["id"] in lims.call("DELETE", lims.path(batch), 409)["detail"]
    work()
    assert lims.finished(merge)["state"] == "succeeded"
    lims.call("DELETE", lims.path(batch))
    assert not list(gateway.home.glob(f"files/results/{sample}*"))
