import gzip
import hashlib

import grpc
import numpy as np
import pytest

from seqbits.analyses.classify.sample import CLASSIFY
from seqbits.analyses.runner import run_analysis
from seqbits.client.calls import framed
from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.sequences import lines, mates
from seqbits.sequences.packed import PackedReads
from seqbits.v1 import classify_pb2 as pb
from seqbits.v1.classify_pb2_grpc import ClassifyServiceStub
from seqbits.v1.common_pb2 import SequenceChunk
from seqbits.wire.packed import packed_message
from tests.classify.synthetic import BETA, mutated, reads_from

READS = [
    read[: 60 + number % 90] + "N" * (number % 7 == 0) + read[-9:].lower()
    for number, read in enumerate(reads_from(mutated(BETA, 0.02, 1), 300))
]
ONE_BASE = packed_message(PackedReads.of(np.array([65], np.uint8), np.array([0, 1])))


def qualities(read, offset=33):
    return bytes(offset + (38 if place < 55 else 12) for place in range(len(read)))


def fastq(offset=33):
    record = b"@r%d x\n%s\n+\n%s\n"
    return b"".join(record % (n, r.encode(), qualities(r, offset)) for n, r in enumerate(READS))


def replies(suite, panel, parts, paired=False):
    header = pb.ClassifyHeader(parameters=pb.ClassifyParameters(panel=panel), paired=paired)
    with suite.channel() as channel:
        requests = framed(pb.ClassifyRequest, header, parts)
        return list(ClassifyServiceStub(channel).Classify(requests, metadata=suite.metadata))


@pytest.mark.parametrize("paired", [False, True])
def test_text_and_packed_reads_give_one_result(suite, client, world, tmp_path, monkeypatch, paired):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 5001)
    (path := tmp_path / "reads.fq").write_bytes(fastq())
    (other := tmp_path / "mates.fq").write_bytes(fastq().replace(b"\n", b"\r\n"))
    packed = client.classify(path, world, mates=other if paired else None)
    chunk = SequenceChunk(
        bases="".join(READS).encode(),
        starts=np.cumsum([0, *map(len, READS[:-1])]).tolist(),
        qualities=b"".join(map(qualities, READS)),
    )
    text = replies(suite, world, [("reads", chunk), ("mates", chunk)][: 1 + paired], paired)
    for column in "taxids", "confidences", "hits", "lengths":
        sent_as_text = b"".join(getattr(reply.calls, column) for reply in text)
        assert sent_as_text == getattr(packed.calls, column).tobytes()
    assert text[-1].summary.error_rate == pytest.approx(packed.error_rate)
    assert packed.error_rate > 0


@pytest.mark.parametrize(
    ("chunks", "cause"),
    [
        ([ONE_BASE, SequenceChunk(bases=b"A")], "all chunks or none"),
        ([SequenceChunk(packed={"length": 1, "codes": b"\0"})], "before the first record"),
        ([SequenceChunk(bases=b"A", packed=ONE_BASE.packed)], "it replaces"),
    ],
)
def test_a_malformed_packed_stream_is_refused(suite, world, chunks, cause):
    with pytest.raises(grpc.RpcError, match=cause):
        replies(suite, world, [("reads", chunk) for chunk in chunks])


@pytest.mark.parametrize(
    "part",
    [
        {"reads": {"packed": {"length": -1}}},
        {"reads": {"packed": {"length": 1, "codes": b"\0", "starts": b"\xff" * 4}}},
        {"reads": {"bases": b"A", "starts": [-1]}},
        {"end": {"records": -1, "bases": -1}},
    ],
)
def test_a_negative_count_or_offset_is_an_invalid_argument(suite, world, part):
    header = pb.ClassifyRequest(header={"parameters": {"panel": world}})
    requests = iter([header, pb.ClassifyRequest(**part), pb.ClassifyRequest(end={})])
    with suite.channel() as channel, pytest.raises(grpc.RpcError) as raised:
        list(ClassifyServiceStub(channel).Classify(requests, metadata=suite.metadata))
    assert raised.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_phred64_gives_the_result_of_phred33_and_says_so(client, world, tmp_path):
    results = []
    for name, content in ("33.fq", fastq()), ("64.fq", gzip.compress(fastq(64))):
        (path := tmp_path / name).write_bytes(content)
        options, folder = CLASSIFY.options(panel=world), tmp_path / name[:2]
        result = run_analysis(CLASSIFY, client, {"reads": [path]}, options, folder, report=False)
        assert result.inputs[0].sha256 == hashlib.sha256(content).hexdigest()
        results.append(result)
    assert results[0].outputs == results[1].outputs
    assert [any("Phred+64" in text for text in r.warnings) for r in results] == [False, True]


@pytest.mark.parametrize("text", [">a\nACGTACGTA\n", "@a\nACGTACGTA\n+\nIIIIIIIII\n"])
def test_a_read_that_is_too_long_is_named(client, world, tmp_path, monkeypatch, text):
    monkeypatch.setattr(mates, "MAX_READ_LENGTH", 8)
    (path := tmp_path / "long").write_text(text)
    with pytest.raises(LimitExceeded, match="long: record 'a' is longer than the limit of 8"):
        client.classify(path, world)


def test_a_stray_letter_is_placed(client, world, tmp_path):
    (good := tmp_path / "good").write_bytes(fastq() + b"@z\nACG\n+\nIII\n")
    (bad := tmp_path / "bad").write_bytes(fastq() + b"@z\nA!G\n+\nIII\n")
    with pytest.raises(InvalidInput, match=r"bad: record 301 \('z'\), base 2: '!' is not a"):
        client.classify(good, world, mates=bad)
