"""A gateway with small limits and no worker, so that its jobs stay queued."""

import http.client
import json
import time
from contextlib import ExitStack, closing

import pytest

from seqbits.errors import SeqbitsError
from seqbits_common.serving.access.tokens import TokenFile
from seqbits_common.serving.settings import Settings
from seqbits_gateway.jobs import lifecycle, queue
from seqbits_gateway.jobs.database import JobDatabase
from tests.lims import Lims
from tests.servers import Gateway, Served, wait_until


@pytest.fixture(scope="module")
def gateway(suite, tmp_path_factory):
    classify = suite.services["classify"] if isinstance(suite, Gateway) else suite
    shared = {"tokens_file": suite.home / "tokens.json", "classify_server": classify.address}
    home = tmp_path_factory.mktemp("queue")
    shared |= dict.fromkeys(("profile_server", "motif_server"), f"unix:{home}/absent")
    limits = {"max_upload": 1000, "max_waiting_jobs": 4, "stall_seconds": 1}
    with Served(home, "gateway", **shared, **limits) as gateway:
        yield gateway.wait("seqbits.v1.PanelService")


@pytest.fixture
def lims(gateway, suite):
    with Lims(gateway, suite.token) as lims:
        yield lims


def uploads(gateway):
    return set(gateway.home.glob("files/uploads/*"))


def submit_plate(lims, panel, samples, status=201):
    file = lims.upload(b">r\nACGT\n")
    sheet = "id,file\n" + "".join(f"{n},{file}\n" for n in range(samples))
    body = {"sheet": lims.upload(sheet.encode()), "parameters": {"panel": panel}}
    return lims.call("POST", "/batches", status, json=body)


def test_an_upload_past_the_limit_is_refused_whether_or_not_it_declares_its_size(lims, gateway):
    lims.upload(b"A" * 1000)
    before = uploads(gateway)
    for content in (b"A" * 1001, iter([b"A" * 600] * 2)):
        assert "1,000 bytes" in lims.call("POST", "/files", 413, content=content)["detail"]
    assert uploads(gateway) == before


@pytest.mark.parametrize("path", ["/v1/files", "/v1/jobs"])
def test_a_stalled_body_is_given_up_and_its_connection_closed(lims, gateway, path):
    before = uploads(gateway)
    with closing(http.client.HTTPConnection(lims.base_url.netloc.decode(), timeout=30)) as stalled:
        headers = {"Authorization": lims.headers["Authorization"], "Content-Length": "100"}
        stalled.request("POST", path, b"{", headers)
        reply = stalled.getresponse()
        assert json.load(reply)["detail"] == "the body stalled for 1 s"
        assert (reply.status, reply.will_close) == (408, True)
    assert uploads(gateway) == before


def test_cancelling_a_batch_ends_its_samples_and_makes_room(lims, panel):
    assert submit_plate(lims, panel, 4, 413)["field"] == "sheet"
    batch = submit_plate(lims, panel, 3)
    assert submit_plate(lims, panel, 1, 429)["reason"] == "BUSY"
    for given in batch["inputs"]:
        lims.call("DELETE", f"/files/{given['file']}", 409)
    batch = lims.call("POST", f"{lims.path(batch)}/cancel")
    assert [job["state"] for job in (batch, *batch["samples"])] == ["cancelled"] * 4
    lims.call("GET", f"{lims.path(batch)}/archive", 409)
    lims.call("DELETE", lims.path(batch))
    lims.call("GET", f"/jobs/{batch['samples'][0]['job']}", 404)
    lims.call("POST", f"{lims.path(submit_plate(lims, panel, 3))}/cancel")


def test_a_panel_addition_can_be_cancelled_only_until_it_starts(lims, gateway):
    database, records = JobDatabase(Settings(home=gateway.home)), lims.upload(b">r d__B\nACGT\n")
    waiting, started = (lims.call("POST", "/panels/p/add", json={"records": records}) for _ in "12")
    assert lims.call("POST", f"{lims.path(waiting)}/cancel")["state"] == "cancelled"
    lease = queue.claim(database)
    assert lease.job_id == started["id"]
    assert "runs to its end" in lims.call("POST", f"{lims.path(started)}/cancel", 409)["detail"]
    with database.writing() as connection:
        queue.hand_back(connection, lease)
    lims.call("POST", f"{lims.path(started)}/cancel", 409)
    lease = queue.claim(database)
    with database.writing() as connection:
        lifecycle.fail(connection, *lease, SeqbitsError("over"))
    assert lims.call("POST", f"{lims.path(started)}/cancel")["state"] == "failed"


def test_a_body_that_only_trickles_is_given_up(tmp_path):
    with Gateway(tmp_path, max_call_seconds=0.3) as gateway:
        wait_until(lambda: "/docs" in gateway.log.read_text())
        with closing(http.client.HTTPConnection(gateway.url.removeprefix("http://"))) as slow:
            headers = {**dict(gateway.metadata), "Content-Length": "100"}
            slow.request("POST", "/v1/files", b">", headers)
            time.sleep(1)
            slow.send(b"a")
            assert slow.getresponse().status == 408


def test_one_callers_slow_uploads_leave_room_for_others(tmp_path):
    with Gateway(tmp_path, max_calls=40) as gateway, ExitStack() as stack:
        wait_until(lambda: "/docs" in gateway.log.read_text())

        def begin_upload():
            slow = http.client.HTTPConnection(gateway.url.removeprefix("http://"), timeout=30)
            slow.request("POST", "/v1/files", b">", {**dict(gateway.metadata), "Content-Length": 2})
            return stack.enter_context(closing(slow))

        slow = [begin_upload() for _ in range(20)]
        wait_until(lambda: len(uploads(gateway)) == 8)
        Lims(gateway).call("GET", "/jobs", 429)
        other = Lims(gateway, TokenFile(tmp_path / "tokens.json").create("other", ["analyse"]))
        other.upload(b">r\nACGT\n")
        assert len(uploads(gateway)) == 9
        for upload in slow:
            upload.send(b"r")
        assert [upload.getresponse().status for upload in slow] == [201] * 20
