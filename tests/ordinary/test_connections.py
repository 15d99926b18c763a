"""Callers that go away, a server that is not ready, and streams that would look idle."""

import subprocess
import threading
from contextlib import contextmanager, suppress

import httpx
import pytest

from seqbits.v1 import motif_pb2
from seqbits.v1.motif_pb2_grpc import MotifServiceStub
from tests.calls import random_dna
from tests.ordinary.routes import fasta
from tests.servers import SEQBITS, Served, environment, wait_until


@pytest.fixture(scope="module")
def genome():
    """Long enough that no analysis of it ends before the test has seen it under way."""
    return random_dna(30_000_000).decode()


@contextmanager
def profile_under_way(suite):
    """Enters once a profile holds memory. After the block, it must stop without finishing."""

    def held(what):
        return suite.metric(f"seqbits_{what}", part="profile")

    def ended(**labels):
        return suite.metric("seqbits_calls_total", part="profile", method="Profile", **labels)

    wait_until(lambda: held("busy_slots") and held("memory_reserved_bytes"))
    calls, finished = ended(), ended(code="OK")
    yield
    wait_until(lambda: ended() > calls)
    assert ended(code="OK") == finished
    wait_until(lambda: held("busy_slots") == held("memory_reserved_bytes") == 0)


def test_a_command_that_is_killed_frees_its_slot_and_memory(suite, genome, tmp_path):
    (tmp_path / "genome.fa").write_bytes(fasta([("a", genome)]))
    env = environment(suite.home, server=suite.address)
    with (
        subprocess.Popen([SEQBITS, "profile", "genome.fa"], cwd=tmp_path, env=env) as command,
        profile_under_way(suite),
    ):
        command.kill()


def test_a_job_that_is_cancelled_frees_its_slot_and_memory(suite, jobs, genome):
    lims = jobs.lims
    file = lims.upload(fasta([("a", genome)]))
    job = lims.submit("profile", {"sequences": [file]}, parameters={"preset": "sensitive"})
    with profile_under_way(suite):
        assert lims.call("POST", f"{lims.path(job)}/cancel")["state"] == "cancelled"


def test_a_server_that_is_still_loading_is_alive_but_not_ready(tmp_path):
    """With nothing cached, it has its kernels to compile."""

    def status(probe):
        with suppress(httpx.ConnectError):
            return httpx.get(f"{served.url}/{probe}").status_code

    with Served(tmp_path, "profile", kernel_cache=tmp_path / "kernels") as served:
        assert (wait_until(lambda: status("healthz")), status("readyz")) == (200, 503)
        assert not served.is_serving()
        served.process.kill()


def test_a_call_with_no_results_to_send_keeps_its_stream_open(stubs):
    """It has none because the upload waits, so the machine's speed does not matter."""
    heard = threading.Event()

    def requests():
        yield motif_pb2.ScanRequest(header={"input_counts": {}})
        yield motif_pb2.ScanRequest(motifs={"motifs": [{"id": "m", "counts": [9, 0, 0, 0] * 8}]})
        chunk, end = stubs.chunks("chunk", [("a", "C")])
        yield motif_pb2.ScanRequest(**chunk)
        heard.wait()
        yield motif_pb2.ScanRequest(**end)

    kinds = []
    for reply in MotifServiceStub(stubs.channel).Scan(requests(), 60, stubs.metadata):
        kinds.append(reply.WhichOneof("part"))
        if kinds.count("progress") == 2:
            heard.set()
    assert (kinds[:3], kinds[-1]) == (["header", "progress", "progress"], "summary")
