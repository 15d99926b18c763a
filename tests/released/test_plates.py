"""Plates that an earlier release finished, cancelled, began or only queued."""

import csv
import io
import shutil
import zipfile

import pytest

from tests.lims import Lims, decision_of_job
from tests.released.upgrading import run, upgraded
from tests.servers import Served

DECISIONS = {
    "good": ("pass", ""),
    "faint": ("review", "shared_with_blank"),
    "swap": ("fail", "expected_missing,other_organism"),
    "dirty": ("fail", "contaminated_blank"),
    "last": ("pass", ""),
}
# 0.1.0 passed nothing, and flagged any organism that a blank had.
STORED = {
    "0.1.0": DECISIONS | {"good": ("review", "shared_with_blank"), "last": ("", "")},
    "0.2.0": DECISIONS,
}


@pytest.fixture(scope="module", params=["0.1.0-plates", "0.2.0"])
def old(request, tmp_path_factory):
    with (
        upgraded(request.param, tmp_path_factory.mktemp("released")) as home,
        Served(home.gateway.home, "worker", server=home.gateway.address, lease_seconds=1),
        Lims(home.gateway, home.token) as home.lims,
    ):
        yield home


def batch_of(old, state):
    return old.lims.finished(old.lims.call("GET", f"/batches/{old.plates[state]}"))


def decisions(table):
    rows = csv.DictReader(io.StringIO(table.decode()), delimiter="\t")
    return {row["sample_id"]: (row["qc"], row["flags"]) for row in rows}


def merged(old, *job_ids):
    job = old.lims.finished(old.lims.submit("merge", {"results": job_ids}))
    return decisions(old.lims.output(job, "samples.tsv"))


@pytest.mark.parametrize("state", ["queued", "running"])
def test_an_unfinished_plate_fails_its_bad_samples_and_replays(old, state):
    batch = batch_of(old, state)
    assert decisions(old.lims.output(batch, "samples.tsv")) == DECISIONS
    of_jobs = {s["sample_id"]: decision_of_job(old.lims, s["job"]) for s in batch["samples"]}
    assert of_jobs == DECISIONS
    archive = old.lims.get(f"{old.lims.path(batch)}/archive").content
    zipfile.ZipFile(io.BytesIO(archive)).extractall(old.folder / state)
    done = run(old, "replay", state, "--inputs", ".")
    assert done.returncode == 0, done.stdout + done.stderr


def test_merge_keeps_the_flags_of_a_finished_plate_and_makes_up_no_pass(old):
    done = run(old, "merge", "results/plate", "--no-report", "-o", "merged")
    assert done.returncode == 0, done.stderr
    assert decisions((old.folder / "merged/samples.tsv").read_bytes()) == STORED[old.release]
    assert merged(old, old.plates["succeeded"]) == STORED[old.release]


def test_the_jobs_of_a_finished_plate_have_its_decisions_or_none(old):
    jobs = {sample["sample_id"]: sample["job"] for sample in batch_of(old, "succeeded")["samples"]}
    if old.release == "0.1.0":
        assert merged(old, *jobs.values()) == dict.fromkeys(jobs, ("", ""))
    else:
        assert {name: decision_of_job(old.lims, job) for name, job in jobs.items()} == DECISIONS
        assert merged(old, *jobs.values()) == DECISIONS


def test_a_sample_of_a_cancelled_plate_has_its_data_and_no_decision(old):
    job = old.lims.call("GET", f"/jobs/{batch_of(old, 'cancelled')['samples'][1]['job']}")
    assert (job["sample_id"], job["state"], job["summary"].get("qc")) == (
        "faint",
        "succeeded",
        None,
    )
    assert b"Alpha one" in old.lims.output(job, "abundance.tsv")
    assert b'"qc"' not in old.lims.get(f"/jobs/{job['id']}/outputs/result.json").content


def test_a_sample_of_an_interrupted_command_has_no_decision(old):
    shutil.copytree(old.folder / "results/plate/samples/last", old.folder / ".out.unfinished/last")
    done = run(old, "merge", ".out.unfinished/last", "--no-report", "-o", "interrupted")
    assert "No decision: last." in done.stdout
