"""Clients that know nothing of our SDK."""

import json
import subprocess
from pathlib import Path

import pytest

from seqbits.hosting.parts import PART_OF_SERVICE
from tests.calls import random_dna

ROOT = Path(__file__).parents[2]


@pytest.fixture
def grpcurl(program, suite):
    def grpcurl(target, request=None):
        data = ["-H", f"authorization: Bearer {suite.token}", "-d", json.dumps(request)]
        command = [program("grpcurl"), "-plaintext", *(data if request else []), suite.address]
        output = subprocess.check_output([*command, target], text=True)
        return json.loads(output) if request else output.split()

    return grpcurl


def test_grpcurl_lists_every_service_without_a_token(grpcurl):
    assert set(PART_OF_SERVICE) < set(grpcurl("list"))


def test_grpcurl_calls_each_service(grpcurl):
    def call(method, **request):
        return grpcurl(f"seqbits.v1.{method}", request)

    genome = random_dna(2000).decode()
    profile = call("ProfileService/ProfileSequences", sequences=[{"bases": genome * 4}])
    assert profile["summary"]["mean_bits"] < 1

    motif = call("MotifService/BuildSites", sites=["TGACTCA", "TGACTCA"])
    assert "TGACTCA" in json.dumps(motif)

    reference = {"name": "one", "lineage": "d__Bacteria;g__Alpha;s__Alpha one"}
    call(
        "PanelService/AddReference",
        panel="curl",
        reference=reference,
        sequences=[{"bases": genome}],
    )
    read = {"bases": genome[:150]}
    reply = call(
        "ClassifyService/ClassifySequences", parameters={"panel": "curl"}, sequences=[read]
    )
    assert reply["calls"][0]["taxon"]["name"] == "Alpha one"


def test_a_header_that_grpc_could_not_send_does_not_fail_the_call(suite, program):
    headers = ["content-type: application/grpc", "te: trailers", "x-user: José"]
    headers.append(f"authorization: Bearer {suite.token}")
    command = [program("curl"), "-sSi", "--http2-prior-knowledge", "--noproxy", "*"]
    command += [word for header in headers for word in ("-H", header)]
    command += ["--data-binary", "@-", f"{suite.address}/seqbits.v1.PanelService/ListPanels"]
    empty_message = bytes(5)
    assert b"grpc-status: 0\r\n" in subprocess.check_output(command, input=empty_message)
