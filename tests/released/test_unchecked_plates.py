"""Plates that 0.1.0 queued and 0.2.0 finished, which passed samples without their `expected`."""

import pytest

from tests.lims import Lims
from tests.released.test_plates import decisions
from tests.released.upgrading import run, upgraded


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    with (
        upgraded("0.1.0-plates-then-0.2.0", tmp_path_factory.mktemp("released")) as home,
        Lims(home.gateway, home.token) as home.lims,
    ):
        yield home


def test_such_a_batch_has_failed_and_its_samples_keep_their_data_but_no_decision(old):
    batches = {name: old.lims.call("GET", f"/batches/{id}") for name, id in old.plates.items()}
    assert batches["succeeded"]["state"] == "succeeded"
    for batch in batches["running"], batches["queued"]:
        assert (batch["state"], batch["summary"], batch["outputs"]) == ("failed", None, [])
        assert "submit it again" in batch["error"]["detail"]
        old.lims.submit("merge", {"results": [batch["id"]]}, status=409)
    swap = old.lims.call("GET", f"/jobs/{batches['queued']['samples'][2]['job']}")
    assert (swap["sample_id"], swap["summary"]["qc"]) == ("swap", None)
    assert b"Beta two" in old.lims.output(swap, "abundance.tsv")
    old.lims.call("GET", f"/jobs/{swap['id']}/outputs/result.json", 404)


def test_merge_keeps_no_pass_of_such_a_plate_that_was_downloaded(old):
    stored = decisions((old.folder / "results/queued/samples.tsv").read_bytes())
    assert stored["swap"] == ("pass", "")
    done = run(old, "merge", "results/queued", "--no-report", "-o", "merged")
    assert done.returncode == 0, done.stderr
    merged = decisions((old.folder / "merged/samples.tsv").read_bytes())
    assert merged == stored | dict.fromkeys(("good", "swap", "last"), ("", ""))
