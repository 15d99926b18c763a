import csv
import io
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import pytest
from grpc_health.v1 import health, health_pb2_grpc

from seqbits.errors import Interrupted
from seqbits.hosting.parts import CALLER_KEY, VERSION_KEY
from tests.lims import SPECIES, Lims, add_panel, is_kept, reads
from tests.servers import Gateway, Served, free_port, wait_until

NO_OTHERS = dict.fromkeys(("profile_server", "classify_server"), "unix:/absent")


@pytest.mark.parametrize("backing", ["sqlite and a folder", "postgresql and s3"])
def test_jobs_and_plates_survive_dead_workers_and_a_restart(backing, request, cli, tmp_path):
    stores = {}
    if backing == "postgresql and s3":
        stores = {"database_url": "postgres_url", "storage_url": "bucket"}
        stores = {name: request.getfixturevalue(fixture) for name, fixture in stores.items()}
    with ExitStack() as stack:
        gateway = stack.enter_context(Gateway(tmp_path / "home", "classify", **stores)).wait()
        lims, [service] = Lims(gateway), gateway.services["classify"].processes()

        def worker():
            started = Served(
                gateway.home, "worker", server=gateway.address, lease_seconds=3, **stores
            )
            return stack.enter_context(started)

        add_panel(gateway, "lab")
        (tmp_path / "r.fa").write_bytes(reads("Beta two", 60_000))
        inputs = {"reads": [lims.upload((tmp_path / "r.fa").read_bytes())]}
        job, unwanted = (lims.submit("classify", inputs, parameters={"panel": "lab"}) for _ in "12")
        # A frozen service holds the jobs in mid-call for as long as the test needs.
        service.suspend()
        stack.callback(service.resume)
        first = worker()
        wait_until(lambda: len(lims.call("GET", "/jobs?state=running")["items"]) == 2)
        second = worker()
        first.process.kill()
        wait_until(lambda: second.log.read_text().count("taking over a job") == 2)
        assert lims.call("POST", f"{lims.path(unwanted)}/cancel")["state"] == "cancelled"
        gateway.process.kill()
        gateway.process.wait()
        if stores:
            request.getfixturevalue("postgres").control("restart")
        gateway.start()
        service.resume()
        gateway.wait()
        job = lims.finished(job)
        assert job["state"] == "succeeded", job["error"]
        assert len(lims.call("GET", "/audit?action=job.end")["items"]) == 1
        here = {"home": gateway.home, "SERVER": gateway.address}
        cli("classify", "r.fa", "--panel=lab", "-o", "out", "--no-report", server=False, **here)
        for name in ("reads.tsv", "abundance.tsv", "kraken.report"):
            assert lims.output(job, name) == (tmp_path / "out" / name).read_bytes()
        if not stores:
            assert len(list(gateway.home.glob("files/results/*"))) == 1
            check_plate(lims, second, worker)


def check_plate(lims, doomed, start_worker):
    contents = {f"s{n}": reads(SPECIES[n % 3], seed=n) for n in range(94)}
    contents |= {"blank": b"", "corrupt": b"\x1f\x8b\x08 not gzip at all"}
    sheet = "sample,file,role\n" + "".join(
        f"{name},run/{name}.fa,{'blank' * (name == 'blank')}\n" for name in contents
    )
    files = {name: lims.upload(content, f"{name}.fa") for name, content in contents.items()}
    body = {"sheet": lims.upload(sheet.encode()), "parameters": {"panel": "lab"}, "report": False}
    batch = lims.call("POST", "/batches", json={**body, "files": list(files.values())})
    wait_until(lambda: (lims.call("GET", lims.path(batch))["progress"] or {}).get("done", 0) > 20)
    doomed.process.kill()
    assert lims.call("GET", lims.path(batch))["progress"]["done"] < 96
    start_worker()
    batch = lims.finished(batch)
    assert batch["summary"]["succeeded"] == 95
    [failure] = batch["summary"]["failed"]
    assert failure["error"].startswith("run/corrupt.fa: ")
    rows = csv.DictReader(io.StringIO(lims.output(batch, "calls.tsv").decode()), delimiter="\t")
    assert [row["name"] for row in rows] == [SPECIES[n % 3] for n in range(94)]

    files["corrupt"] = lims.upload(reads(SPECIES[0]), "corrupt.fa")
    body |= {"files": list(files.values()), "resume": batch["id"]}
    again = lims.finished(lims.call("POST", "/batches", json=body))
    assert [name for name in contents if not is_kept(lims, batch, again, name)] == ["corrupt"]
    lims.call("DELETE", lims.path(batch))
    assert lims.output(again, "samples/s0/reads.tsv").count(b"\n") == 41


def test_a_stopped_worker_hands_back_its_job_and_a_lasting_outage_fails_it(tmp_path):
    with Served(tmp_path, "gateway", motif_server="unix:/absent", **NO_OTHERS) as gateway:
        wait_until(lambda: "/docs" in gateway.log.read_text())
        lims = Lims(gateway)
        sites = lims.upload(b"ACGT\nACGA\n")
        job = lims.submit("motif-build", {"sites": [sites]})
        settings = {"server": gateway.address, "retry_seconds": 0, "drain_seconds": 0}
        # This one keeps the job while it waits for the service.
        with Served(tmp_path, "worker", **settings | {"retry_seconds": 600}):
            wait_until(lambda: lims.call("GET", lims.path(job))["state"] == "running")
            lims.call("DELETE", f"/files/{sites}", 409)
            lims.call("DELETE", lims.path(job), 409)
        assert lims.call("GET", lims.path(job))["state"] == "queued"
        with Served(tmp_path, "worker", job_tries=2, **settings):
            progress = wait_until(lambda: lims.call("GET", lims.path(job))["progress"])
            assert progress["stage"] == "waiting to try again: the motif service is unavailable"
            assert lims.finished(job)["error"]["reason"] == "UNAVAILABLE"


class CrashingService:
    """A motif service that answers each call, and then drops all its connections."""

    def __init__(self):
        self.address, self.crashes = f"127.0.0.1:{free_port()}", 0
        self.start()

    def start(self):
        self.server = grpc.server(ThreadPoolExecutor(4))
        health_pb2_grpc.add_HealthServicer_to_server(health.HealthServicer(), self.server)
        handlers = {"Build": grpc.stream_stream_rpc_method_handler(self.crash)}
        self.server.add_registered_method_handlers("seqbits.v1.MotifService", handlers)
        self.server.add_insecure_port(self.address)
        self.server.start()

    def crash(self, requests, context):
        context.send_initial_metadata([(VERSION_KEY, "1"), (CALLER_KEY, "local")])
        time.sleep(0.1)
        self.crashes += 1
        self.server.stop(0)
        time.sleep(0.1)
        self.start()
        return iter(())


def test_an_input_that_keeps_crashing_a_service_is_given_up(tmp_path):
    service = CrashingService()
    with Served(tmp_path, "gateway", motif_server=service.address, **NO_OTHERS) as gateway:
        lims = Lims(gateway.wait("seqbits.v1.MotifService"))
        job = lims.submit("motif-build", {"sites": [lims.upload(b"ACGT\nACGA\n")]})
        with Served(tmp_path, "worker", server=gateway.address):
            detail = lims.finished(job)["error"]["detail"]
        assert "5 crashes; in the last, the motif service stopped during the call" in detail
        assert service.crashes == 5
        with gateway.client() as client, pytest.raises(Interrupted):
            client.build_motif(["ACGT", "ACGA"])
        assert service.crashes == 5 + 4
    service.server.stop(0)
