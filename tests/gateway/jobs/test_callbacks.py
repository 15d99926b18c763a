"""A gateway with no worker, whose jobs end by being cancelled, and a receiver on loopback."""

import base64
import json
import queue
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme
from pydantic import SecretStr
from standardwebhooks import Webhook

from seqbits.errors import InvalidInput
from seqbits_gateway.jobs.callbacks import receivers_in
from tests.lims import Lims
from tests.servers import Gateway, free_port, wait_until

SECRETS = [f"whsec_{base64.b64encode(bytes([n]) * 32).decode()}" for n in (1, 2)]


class Receiver(BaseHTTPRequestHandler):
    """Answers each POST with the next of the server's `statuses`, and then with 204."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.server.received.put((self.path, dict(self.headers), body))


@pytest.fixture(scope="module")
def receiver(tmp_path_factory):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.statuses, server.received = [], queue.SimpleQueue()
        server.url = f"https://127.0.0.1:{server.server_port}"
        server.absent = f"http://127.0.0.1:{free_port()}"
        server.ca = tmp_path_factory.mktemp("receiver") / "ca.pem"
        authority.cert_pem.write_to_path(server.ca)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def gateway(receiver, tmp_path_factory):
    listed = [f"{receiver.url}={secret}" for secret in SECRETS]
    hosts = " ".join([*listed, f"{receiver.absent}={SECRETS[0]}"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", str(receiver.ca))
        with Gateway(tmp_path_factory.mktemp("home"), callback_hosts=hosts) as gateway:
            wait_until(lambda: "/docs" in gateway.log.read_text())
            yield gateway


@pytest.fixture
def lims(gateway):
    with Lims(gateway) as lims:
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
        f"https://lims/a={SECRETS[0]}",
        "https://lims=whsec_AQEB",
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
