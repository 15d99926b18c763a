"""A gateway with no worker, whose jobs end by being cancelled, and a receiver on loopback."""

import base64
import json
import queue
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme
from pydantic import SecretStr
from standardwebhooks import Webhook, WebhookVerificationError

from seqbits.errors import InvalidInput
from seqbits_common.serving.access.tokens import TokenFile
from seqbits_gateway.jobs.callbacks import receivers_in
from tests.lims import Lims, add_panel, reads
from tests.servers import Gateway, Served, free_port, wait_until

*SECRETS, ANNS_SECRET = [f"whsec_{base64.b64encode(bytes([n]) * 32).decode()}" for n in (1, 2, 3)]


class Receiver(BaseHTTPRequestHandler):
    """Answers each POST with the next of the server's `statuses`, and then with 204."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/slow":
            self.server.is_held.set()
            self.server.release.wait(60)
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.server.received.put((self.path, dict(self.headers), body))


@pytest.fixture(scope="module")
def receiver(tmp_path_factory):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.statuses, server.received = [], queue.SimpleQueue()
        server.is_held, server.release = threading.Event(), threading.Event()
        server.url = f"https://127.0.0.1:{server.server_port}"
        server.misnamed = f"https://localhost:{server.server_port}"
        server.absent = f"http://127.0.0.1:{free_port()}"
        server.ca = tmp_path_factory.mktemp("receiver") / "ca.pem"
        authority.cert_pem.write_to_path(server.ca)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def gateway(receiver, tmp_path_factory):
    listed = [
        *(("lims", receiver.url, secret) for secret in SECRETS),
        *(("lims", url, SECRETS[0]) for url in (receiver.absent, receiver.misnamed)),
        ("ann@lab", receiver.url, ANNS_SECRET),
    ]
    hosts = " ".join(f"{url.replace('//', f'//{name}@')}={secret}" for name, url, secret in listed)
    home = tmp_path_factory.mktemp("home")
    with Gateway(home, callback_hosts=hosts, extra_ca=receiver.ca) as gateway:
        wait_until(lambda: "/docs" in gateway.log.read_text())
        yield gateway


def caller(gateway, name, scope="analyse"):
    return Lims(gateway, TokenFile(gateway.home / "tokens.json").create(name, [scope]))


@pytest.fixture
def lims(gateway):
    with caller(gateway, "lims") as lims:
        yield lims


def submit(lims, status=None, **body):
    return lims.submit("kmers", {"sequences": [lims.upload(b">r\nACGT\n")]}, status, **body)


def end(lims, job):
    return lims.call("POST", f"{lims.path(job)}/cancel")


def callback_once(lims, job, field):
    """The job's callback, once it has left `pending` or has an error."""

    def changed():
        callback = lims.call("GET", lims.path(job))["callback"]
        return callback[field] not in ("pending", None) and callback

    return wait_until(changed)


def test_the_end_is_announced_and_verifies_under_each_secret(lims, receiver):
    job = submit(lims, callback_url=f"{receiver.url}/hook?run=4 2", sample_id="é7")
    assert (job["callback"]["state"], job["callback"]["tries"]) == ("pending", 0)
    job = end(lims, job)
    path, headers, body = receiver.received.get(timeout=60)
    assert path == "/hook?run=4%202"
    [listed] = lims.call("GET", "/jobs", params={"sample_id": "é7"})["items"]
    expected = {"type": "job.cancelled", "timestamp": job["finished"], "data": listed}
    assert [Webhook(secret).verify(body, headers) for secret in SECRETS] == [expected] * 2
    assert callback_once(lims, job, "state")["state"] == "delivered"


def test_a_redirect_is_not_followed_and_the_retry_survives_a_restart(lims, gateway, receiver):
    receiver.statuses.append(307)
    job = end(lims, submit(lims, callback_url=f"{receiver.url}/hook"))
    assert callback_once(lims, job, "error")["error"] == "the receiver answered with status 307"
    gateway.process.kill()
    gateway.process.wait()
    gateway.start()
    tries = [receiver.received.get(timeout=100) for _ in range(2)]
    assert len({(path, headers["webhook-id"], body) for path, headers, body in tries}) == 1
    assert json.loads(tries[0][2])["data"]["id"] == job["id"]
    assert callback_once(lims, job, "state")["state"] == "delivered"


def test_a_receiver_that_is_down_is_tried_again_and_one_that_says_gone_is_not(lims, receiver):
    receiver.statuses.append(410)
    down, gone = (end(lims, submit(lims, callback_url=u)) for u in (receiver.absent, receiver.url))
    assert callback_once(lims, gone, "state")["state"] == "abandoned"
    assert receiver.received.get(timeout=60)[0] == "/"
    assert callback_once(lims, down, "error")["state"] == "pending"


def test_another_caller_cannot_reach_a_receiver_or_pass_for_its_caller(gateway, receiver):
    with caller(gateway, "bob", "admin") as bob:
        assert "//bob@127.0.0.1" in submit(bob, 422, callback_url=receiver.url)["detail"]
    with caller(gateway, "ann@lab") as ann:
        end(ann, submit(ann, callback_url=receiver.url))
    _, headers, body = receiver.received.get(timeout=60)
    assert Webhook(ANNS_SECRET).verify(body, headers)["data"]["owner"] == "ann@lab"
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRETS[0]).verify(body, headers)


def test_one_callers_slow_callback_does_not_delay_anothers(lims, gateway, receiver):
    with caller(gateway, "ann@lab") as ann:
        slow = end(ann, submit(ann, callback_url=f"{receiver.url}/slow"))
        assert receiver.is_held.wait(60)
        end(lims, submit(lims, callback_url=f"{receiver.url}/quick"))
        assert receiver.received.get(timeout=60)[0] == "/quick"
        assert ann.call("GET", ann.path(slow))["callback"]["error"] is None
    receiver.release.set()
    assert receiver.received.get(timeout=60)[0] == "/slow"


def test_a_certificates_fault_is_named_to_the_caller_and_in_the_log(lims, gateway, receiver):
    job = end(lims, submit(lims, callback_url=receiver.misnamed))
    assert "not valid for 'localhost'" in callback_once(lims, job, "error")["error"]
    wait_until(lambda: "not valid for 'localhost'" in gateway.log.read_text())


def test_a_job_and_a_batch_that_succeed_are_each_announced_once(receiver, tmp_path):
    hosts = f"{receiver.url.replace('//', '//lims@')}={SECRETS[0]}"
    with (
        Gateway(tmp_path, "classify", callback_hosts=hosts, extra_ca=receiver.ca) as gateway,
        Served(tmp_path, "worker", server=gateway.wait().address, drain_seconds=0),
        caller(gateway, "lims") as lims,
    ):
        add_panel(gateway, "lab")
        file = lims.upload(reads("Alpha one"))
        plate = {
            "sheet": lims.upload(f"id,file\nA,{file}\nB,{file}\n".encode()),
            "parameters": {"panel": "lab"},
            "report": False,
            "callback_url": receiver.url,
        }
        submitted = {
            "batch.succeeded": lims.call("POST", "/batches", json=plate),
            "job.succeeded": submit(lims, callback_url=receiver.url),
        }
        for job in submitted.values():
            assert callback_once(lims, lims.finished(job), "state")["state"] == "delivered"
    posts = [receiver.received.get(timeout=60) for _ in submitted]
    events = [Webhook(SECRETS[0]).verify(body, headers) for _, headers, body in posts]
    assert {event["type"]: event["data"]["id"] for event in events} == {
        kind: job["id"] for kind, job in submitted.items()
    }
    assert receiver.received.empty()


@pytest.mark.parametrize(
    "url",
    [
        "http://127.0.0.1:{port}/",
        "https://127.0.0.2:{port}/",
        "https://127.0.0.1:{port}@127.0.0.2:{port}/",
        "https://ann:secret@127.0.0.1:{port}/",
        "ftp://127.0.0.1:{port}/",
    ],
)
def test_only_a_listed_origin_is_accepted(lims, receiver, url):
    refusal = submit(lims, 422, callback_url=url.format(port=receiver.server_port))
    assert refusal["field"] == "callback_url"


@pytest.mark.parametrize(
    "entry",
    [
        "https://lims",
        f"lims={SECRETS[0]}",
        f"https://lims={SECRETS[0]}",
        f"https://ann@lims/a={SECRETS[0]}",
        "https://ann@lims=whsec_AQEB",
    ],
)
def test_a_bad_list_of_hosts_is_refused_without_showing_its_secret(entry):
    assert receivers_in(None) == {}
    with pytest.raises(InvalidInput, match="entry 1 of SEQBITS_CALLBACK_HOSTS") as raised:
        receivers_in(SecretStr(entry))
    assert "AQEB" not in str(raised.value)


def test_jobs_are_listed_in_the_order_they_ended_and_paging_misses_none(lims):
    first, second, third, fourth = (submit(lims) for _ in range(4))
    since = end(lims, third)["finished"]
    for job in (second, first):
        end(lims, job)

    def page(**more):
        return lims.call("GET", "/jobs", params={"finished_after": since, "limit": 1, **more})

    pages = [page()]
    end(lims, fourth)
    while pages[-1]["next"]:
        pages.append(page(cursor=pages[-1]["next"]))
    assert [p["items"][0]["id"] for p in pages] == [job["id"] for job in (second, first, fourth)]
    elsewhere = page(finished_after=since.replace("Z", "+01:00"), limit=1000)["items"]
    assert third["id"] in [job["id"] for job in elsewhere]
    assert not page(finished_after=since.replace("Z", "-01:00"))["items"]
    lims.call("GET", "/jobs", 422, params={"finished_after": since.removesuffix("Z")})
