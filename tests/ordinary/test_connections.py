"""Callers that go away, a server that is not ready, and streams that would look idle."""

import subprocess
from contextlib import contextmanager, suppress

import httpx
import numpy as np
import pytest

from seqbits.v1 import discovery_pb2, motif_pb2
from seqbits.v1.discovery_pb2_grpc import DiscoveryServiceStub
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


def reports_progress(method, requests, stubs):
    replies = method(iter(requests), metadata=stubs.metadata)
    try:
        return any(reply.HasField("progress") for reply in replies)
    finally:
        replies.cancel()


def test_a_scan_that_finds_nothing_keeps_its_stream_open(stubs, genome):
    counts = np.random.default_rng(0).dirichlet([1] * 4, (500, 12)).reshape(500, -1)
    motifs = [{"id": str(number), "counts": row} for number, row in enumerate(counts.tolist())]
    header = {"parameters": {"pvalue": 1e-12}, "input_counts": {}}
    parts = [
        {"header": header},
        {"motifs": {"motifs": motifs}},
        *stubs.chunks("chunk", [("a", genome)]),
    ]
    requests = (motif_pb2.ScanRequest(**part) for part in parts)
    assert reports_progress(MotifServiceStub(stubs.channel).Scan, requests, stubs)


def test_a_search_that_finds_nothing_keeps_its_stream_open(stubs, genome):
    peaks = [(str(start), genome[start : start + 500]) for start in range(0, 2_000_000, 500)]
    parts = [{"header": {}}, *stubs.chunks("sequences", peaks)]
    requests = (discovery_pb2.DiscoverRequest(**part) for part in parts)
    assert reports_progress(DiscoveryServiceStub(stubs.channel).Discover, requests, stubs)
