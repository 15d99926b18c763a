import re
import time

import grpc
import numpy as np
import psutil
import pytest

from seqbits.client.calls import upload
from seqbits.errors import Cancelled, OverBudget
from seqbits.parameters.profile import ProfileParameters
from seqbits.v1 import profile_pb2 as wire
from seqbits.v1.common_pb2 import Sequence, SequenceChunk
from seqbits.v1.profile_pb2_grpc import ProfileServiceStub
from tests.profile.twin import random_dna
from tests.servers import Served, wait_until

BUDGET = 1_500_000_000


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Served(tmp_path_factory.mktemp("home"), "profile", memory_budget=BUDGET) as served:
        yield served.wait()


@pytest.fixture
def stub(service):
    with service.channel() as channel:
        yield ProfileServiceStub(channel)


def long_dna(length):
    return np.frombuffer(b"ACGT", np.uint8)[
        np.random.default_rng(1).integers(4, size=length, dtype=np.uint8)
    ].tobytes()


def replies(stub, service, text, chunk_bases=100_000, threads=1, **header):
    chunks = (
        SequenceChunk(bases=text[start : start + chunk_bases], starts=[] if start else [0])
        for start in range(0, len(text), chunk_bases)
    )
    header = wire.ProfileHeader(**{"records": 1, "bases": len(text), **header})
    metadata = [*service.metadata, ("seqbits-threads", str(threads))]
    return stub.Profile(upload(wire.ProfileRequest, header, sequences=chunks), metadata=metadata)


def refusal(call):
    with pytest.raises(grpc.RpcError) as caught:
        list(call())
    return caught.value.code().name, caught.value.details()


def test_threads_and_chunks_do_not_change_a_byte(stub, service):
    text = long_dna(700_000) * 2
    one, other = (
        [
            r.SerializeToString()
            for r in replies(stub, service, text, *how)
            if not r.HasField("progress")
        ]
        for how in [(100_000, 1), (7777, 2)]
    )
    assert len(one) > 3
    assert one == other


def test_results_stream_while_the_work_goes_on(stub, service):
    kinds = [reply.WhichOneof("part") for reply in replies(stub, service, long_dna(30_000_000))]
    assert (kinds[0], kinds[-1]) == ("header", "summary")
    first_batch = kinds.index("batch")
    assert "progress" in kinds[:first_batch]
    assert "progress" in kinds[first_batch:]


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"bases": 3}, "header.bases: it declares 3, but more arrived"),
        ({"bases": 5}, "header.bases: it declares 5, but only 4 arrived"),
        ({"records": 0}, "header.records: it declares 0, but more arrived"),
        ({"given_bases": 1}, "header.given_bases: it declares 1, but only 0 arrived"),
        ({"bases": -1}, "header.bases: cannot be negative"),
        ({"bases": 2**62}, "at most 4,000,000,000 bases"),
        ({"records": 10**7}, "at most 5,000,000 records"),
        ({"parameters": {"window": 1000}}, "window: must be odd"),
        ({"parameters": {"step": 0}}, "step:"),
        ({"parameters": {"gamma": float("nan")}}, "gamma:"),
        ({"parameters": {"models": [{"order": 17}]}}, "models[0].order:"),
        ({"parameters": {"models": [{"alpha": 1}]}}, "models[0].order:"),
        ({"parameters": {"models": [{"order": 2}] * 33}}, "models:"),
        ({"parameters": {"preset": "PRESET_FAST", "models": [{"order": 2}]}}, "either a preset or"),
    ],
)
def test_a_wrong_header_is_refused_by_field(stub, service, header, message):
    code, details = refusal(lambda: replies(stub, service, b"ACGT", **header))
    assert code == "INVALID_ARGUMENT"
    assert message in details


def test_what_cannot_fit_is_refused_before_any_sequence_with_what_would(stub, service):
    code, details = refusal(lambda: replies(stub, service, b"", bases=300_000_000))
    assert code == OverBudget.code
    assert re.search(r"300.0 Mb needs 3\.\d\d GB .* budget is 1.50 GB", details)
    assert "the models up to order 12" in details

    fits = round(float(re.search(r"these models on ([\d.]+) Mb", details)[1]) * 1e6)
    assert "arrived" in refusal(lambda: replies(stub, service, b"", bases=fits))[1]
    assert refusal(lambda: replies(stub, service, b"", bases=fits + 100_000))[0] == OverBudget.code


@pytest.mark.parametrize("threads", [1, 2])
def test_cancelling_frees_the_core_and_the_memory(service, threads):
    process = psutil.Process(service.process.pid)
    idle, busy = process.memory_info().rss, []

    def cancel_once_under_way(progress):
        if progress.stage == "Profiling" and progress.done:
            busy.append(process.memory_info().rss)
            client.cancel()

    with service.client() as connected:
        client = connected.with_options(threads=threads, on_progress=cancel_once_under_way)
        with pytest.raises(Cancelled):
            list(
                client.profile(
                    {"long": long_dna(15_000_000)}, ProfileParameters(preset="sensitive")
                )
            )
    spent = sum(process.cpu_times()[:2])
    assert busy[0] > idle + 200e6
    wait_until(lambda: process.memory_info().rss < idle + 50e6, seconds=5)
    time.sleep(0.3)
    assert sum(process.cpu_times()[:2]) - spent < 0.3


def test_the_unary_form_gives_the_streams_results(stub, service):
    reference = random_dna(2000, seed=1)
    records = {"new": random_dna(510, seed=2), "shared": reference[:1000]}
    request = wire.ProfileSequencesRequest(
        sequences=[Sequence(name=name, bases=bases) for name, bases in records.items()],
        given=[Sequence(bases=reference)],
    )
    reply = stub.ProfileSequences(request, metadata=service.metadata)
    with service.client() as client:
        tracks = list(client.profile(records, given={"reference": reference}))
    assert reply.bits == np.concatenate([track.bits for track in tracks]).tolist()
    assert (reply.records.names, reply.regions.records) == (["new", "shared"], [1])
    assert (len(reply.parameters.models), reply.summary.region_bases) == (8, 1000)


def test_the_unary_form_sends_large_inputs_to_the_stream(stub, service):
    request = wire.ProfileSequencesRequest(
        parameters={"step": 1}, sequences=[Sequence(bases="A" * 100_001)]
    )
    _, details = refusal(lambda: stub.ProfileSequences(request, metadata=service.metadata))
    assert "use `Profile`" in details
