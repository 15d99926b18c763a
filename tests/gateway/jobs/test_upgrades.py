"""Jobs in an installation that runs two releases at once."""

import json

from seqbits_common.serving.settings import Settings
from seqbits_gateway.jobs.database import JobDatabase
from seqbits_gateway.jobs.tables import jobs
from tests.lims import Lims, add_panel, is_kept, reads
from tests.servers import Gateway, Served, wait_until


def rewrite(home, job_id, **columns):
    with JobDatabase(Settings(home=home)).writing() as connection:
        connection.execute(jobs.update().filter_by(id=job_id).values(**columns))


def test_a_worker_leaves_a_later_releases_job_waiting(tmp_path):
    with Gateway(tmp_path) as gateway:
        wait_until(lambda: "/docs" in gateway.log.read_text())
        lims = Lims(gateway)
        job = lims.submit("kmers", {"sequences": [lims.upload(b">r\nACGT\n")]})
        rewrite(tmp_path, job["id"], parameters={**job["parameters"], "new_option": 1})
        with Served(tmp_path, "worker", server=gateway.address, drain_seconds=0):
            progress = wait_until(lambda: lims.call("GET", lims.path(job))["progress"])
        assert "from another release" in progress["stage"]
        assert lims.call("GET", lims.path(job))["error"] is None


def test_a_resumed_plate_keeps_only_this_releases_results(suite):
    lims = Lims(suite)
    file = lims.upload(reads("Alpha one"))
    body = {
        "sheet": lims.upload(f"id,file\nA,{file}\nB,{file}\n".encode()),
        "parameters": {"panel": add_panel(suite, "made-up").panel.name},
        "report": False,
    }
    first = lims.finished(lims.call("POST", "/batches", json=body))
    result = json.loads(lims.output(first, "samples/A/result.json"))
    rewrite(suite.home, first["samples"][0]["job"], result=result | {"versions": {"seqbits": "0"}})
    second = lims.finished(lims.call("POST", "/batches", json={**body, "resume": first["id"]}))
    kept = [is_kept(lims, first, second, folder) for folder in "AB"]
    assert (kept, second["summary"]["succeeded"]) == ([False, True], 2)
