import asyncio
import random
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme
from structlog.testing import capture_logs

from seqbits.errors import Unavailable
from seqbits_gateway.jobs import storage as storage_module
from seqbits_gateway.jobs.storage import Storage
from seqbits_gateway.settings import JobSettings


@pytest.fixture(params=["folder", "s3"])
def storage(request, tmp_path):
    url = request.getfixturevalue("bucket") if request.param == "s3" else None
    return Storage(JobSettings(home=tmp_path, storage_url=url))


def content_of(storage, key, *span):
    return b"".join(storage.read(key, *span))


@pytest.mark.parametrize("size", [0, 1, 8 * 2**20, 8 * 2**20 + 1])
def test_an_object_of_any_number_of_parts_reads_back_whole_and_in_spans(storage, tmp_path, size):
    content = random.Random(size).randbytes(size)

    async def blocks():
        for start in range(0, size + 1, 2**20):
            yield content[start : start + 2**20]

    (tmp_path / "source").write_bytes(content)
    storage.put("sized/file", tmp_path / "source")
    asyncio.run(storage.put_stream("sized/stream", blocks()))
    assert storage.fetch("sized/file", tmp_path).read_bytes() == content
    assert content_of(storage, "sized/stream") == content
    if size:
        assert content_of(storage, "sized/stream", size - 1, size) == content[-1:]


def test_names_that_a_url_would_escape_stay_apart(storage, tmp_path):
    names = ["x~1.svg", "x%7E1.svg", "a b+c", "a#1.svg", "a?b", "é[1]"]
    for name in names:
        (tmp_path / "source").write_text(name)
        storage.put(f"named/logos/{name}", tmp_path / "source")
    assert [content_of(storage, f"named/logos/{name}").decode() for name in names] == names


def test_deletion_takes_every_page_of_a_listing_and_no_longer_prefix(storage, tmp_path):
    (source := tmp_path / "source").write_bytes(b"x")
    for key in [*(f"job-1/{number:04}" for number in range(1001)), "job-10/kept"]:
        storage.put(key, source)
    for _ in range(2):
        storage.delete("job-1")
    for key in ("job-1/0000", "job-1/1000"):
        with pytest.raises(Unavailable):
            content_of(storage, key)
    assert content_of(storage, "job-10/kept") == b"x"


@pytest.fixture
def unreliable_s3(monkeypatch):
    """Says SlowDown to the first seven uploads, and cuts each download off after 1.5 MiB."""
    content, uploads = random.Random(0).randbytes(4 * 2**20), []

    class Handler(BaseHTTPRequestHandler):
        def do_PUT(self):
            uploads.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.reply(200 if len(uploads) > 7 else 503, 0)

        def do_GET(self):
            start = int(self.headers.get("Range", "=0-").split("=")[1].partition("-")[0])
            span = {"Content-Range": f"bytes {start}-{len(content) - 1}/{len(content)}"}
            self.reply(206 if "Range" in self.headers else 200, len(content) - start, **span)
            self.wfile.write(content[start : start + 3 * 2**19])
            time.sleep(0.1)

        def reply(self, status, length, **headers):
            self.send_response(status)
            for name, value in {"Content-Length": length, "ETag": '"1"', **headers}.items():
                self.send_header(name, value)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_ALLOW_HTTP", "true")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            monkeypatch.setenv(name, "testing")
        yield content, uploads
        server.shutdown()


def test_an_upload_outlasts_slow_down(unreliable_s3, tmp_path):
    (tmp_path / "source").write_bytes(b"reads")
    Storage(JobSettings(storage_url="s3://lab")).put("key", tmp_path / "source")
    assert unreliable_s3[1] == [b"reads"] * 8


def test_a_download_resumes_after_obstore_has_stopped_retrying(unreliable_s3, monkeypatch):
    monkeypatch.setattr(storage_module, "_RETRY_SECONDS", 0.01)
    assert content_of(Storage(JobSettings(storage_url="s3://lab")), "key") == unreliable_s3[0]


def test_a_private_authority_is_added_and_its_lack_is_logged(tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            self.send_header("Content-Length", "5")
            self.send_header("ETag", '"1"')
            self.send_header("Last-Modified", self.date_time_string())
            self.end_headers()

    for name in ("private", "other"):
        authority = trustme.CA()
        authority.cert_pem.write_to_path(tmp_path / name)
        if name == "private":
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            authority.issue_cert("127.0.0.1").configure_cert(context)

    def size(extra_ca):
        return Storage(JobSettings(storage_url="s3://lab", extra_ca=extra_ca)).size("key")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(storage_module, "_RETRY_SECONDS", 0.01)
        monkeypatch.setenv("AWS_ENDPOINT", f"https://127.0.0.1:{server.server_port}")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            monkeypatch.setenv(name, "testing")
        assert size(tmp_path / "private") == size(tmp_path) == 5
        with capture_logs() as entries, pytest.raises(Unavailable):
            size(tmp_path / "other")
        assert "InvalidCertificate" in entries[0]["cause"]
        # The system's authorities are still trusted beside the added one.
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "private"))
        assert size(tmp_path / "other") == 5
        server.shutdown()
