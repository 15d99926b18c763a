import socket
import ssl
import time

import httpx
import pytest
import trustme

from tests.lims import Lims, reads
from tests.servers import Gateway, Served, free_port, wait_until


def test_under_mutual_tls_the_api_needs_a_certificate_runs_jobs_and_renews(tmp_path):
    authority = trustme.CA()
    pem, ca = tmp_path / "own.pem", tmp_path / "ca.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    authority.cert_pem.write_to_path(ca)
    tls = {"tls_cert": pem, "tls_key": pem, "tls_ca": ca, "tls_client_ca": ca}
    probes = free_port()
    with Served(tmp_path / "home", probe_port=probes, **tls) as served:
        served.wait().url = served.url.replace("http:", "https:")
        assert httpx.get(f"http://127.0.0.1:{probes}/readyz").is_success
        context = ssl.create_default_context(cafile=ca)
        with pytest.raises(httpx.TransportError):
            httpx.get(f"{served.url}/healthz", verify=context)
        context.load_cert_chain(pem)
        with Lims(served, verify=context) as lims:
            job = lims.submit("kmers", {"sequences": [lims.upload(reads("Alpha one"))]})
            assert lims.finished(job)["state"] == "succeeded"

        renewed = authority.issue_cert("127.0.0.1")
        renewed.private_key_and_cert_chain_pem.write_to_path(pem)
        plain = socket.create_connection(("127.0.0.1", served.settings["http_port"]))
        with context.wrap_socket(plain, server_hostname="127.0.0.1") as secured:
            shown = ssl.DER_cert_to_PEM_cert(secured.getpeercert(binary_form=True))
        assert shown.encode() == renewed.cert_chain_pems[0].bytes()


def test_grpc_works_without_the_database_and_an_upload_outlasts_sigterm(
    postgres, postgres_url, tmp_path
):
    with Gateway(tmp_path, "profile", database_url=postgres_url, stall_seconds=3) as gateway:
        lims = Lims(gateway.wait())
        postgres.control("stop")
        try:
            assert lims.call("GET", "/jobs", 503)["reason"] == "UNAVAILABLE"
            with Lims(gateway, "wrong") as stranger:
                stranger.call("GET", "/jobs", 401)
            with gateway.client() as client:
                assert [track.name for track in client.profile({"r": "ACGT" * 100})] == ["r"]
        finally:
            postgres.control("start")
        wait_until(lambda: lims.call("GET", "/audit?action=call.refuse")["items"])

        def blocks(between):
            yield b">r\n"
            wait_until(lambda: list(tmp_path.glob("files/uploads/*/*")))
            between()
            yield b"ACGT\n"

        def vanish():
            raise ConnectionAbortedError

        with pytest.raises(ConnectionAbortedError):
            lims.post("/files", content=blocks(vanish))
        wait_until(lambda: not list(tmp_path.glob("files/uploads/*")))

        def terminate():
            gateway.process.terminate()
            time.sleep(1)

        assert lims.call("POST", "/files", content=blocks(terminate))["size"] == 8
        assert gateway.process.wait(20) == 0
