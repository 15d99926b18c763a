import re
import signal
from itertools import chain, zip_longest

import grpc
import numpy as np
import pytest

from seqbits.errors import InvalidInput
from seqbits.parameters.classify import KmerParameters
from seqbits.v1 import classify_pb2 as pb
from seqbits.v1 import panel_pb2
from seqbits.v1.classify_pb2_grpc import ClassifyServiceStub
from seqbits.v1.common_pb2 import End, Sequence, SequenceChunk
from seqbits.v1.panel_pb2_grpc import PanelServiceStub
from tests.classify import twins
from tests.classify.synthetic import (
    ALPHA,
    BETA,
    GAMMA,
    REFERENCES,
    fasta,
    fastq,
    mutated,
    named,
    random_bases,
    reads_from,
)
from tests.servers import Served

MANY = [
    read
    for seed, genome in enumerate((ALPHA, BETA, GAMMA))
    for read in reads_from(mutated(genome, 0.04, seed), 4000)
]


def columns(calls, order=slice(None)):
    return [
        column[order].tolist()
        for column in (calls.taxids, calls.confidences, calls.reasons, calls.hits)
    ]


def test_order_strand_and_threads_change_no_call_and_no_verdict(client, world):
    forward = client.with_options(threads=1).classify(named(MANY), world)
    order = np.random.default_rng(1).permutation(len(MANY))
    flipped = named([twins.reverse_complement(MANY[read]) for read in order])
    other = client.with_options(threads=2).classify(flipped, world)
    assert columns(other.calls) == columns(forward.calls, order)
    assert (other.abundances, other.counts) == (forward.abundances, forward.counts)


def test_a_5_mb_read_is_classified_among_short_ones(client, world):
    reads = {"before": GAMMA[:150], "long": BETA * 42, "after": ALPHA[:300]}
    result = client.classify(reads, world)
    assert [result.taxa[t].name.split()[0] for t in result.calls.taxids] == [
        "Gammus",
        "Betus",
        "Alphus",
    ]
    assert result.calls.lengths.ravel().tolist() == list(map(len, reads.values()))


def test_fastq_lanes_keep_their_qualities_beside_a_fasta_lane(client, world, tmp_path):
    # No two of these reads overlap, so only their qualities tell of their errors.
    reads = [GAMMA[start : start + 150] for start in range(0, 20_000, 200)]
    (tmp_path / "a.fq").write_text(fastq(named(reads[:50])).replace("I", "5"))
    (tmp_path / "b.fa").write_text(fasta(named(reads[50:])))
    together = client.classify([tmp_path / "b.fa", tmp_path / "a.fq"], world)
    # Three bases in four have a quality of 20.
    assert (together.reads, together.error_rate) == (100, pytest.approx(0.0075, rel=0.05))


def write_mates(folder, first_names, second_names):
    for mate, names in (("1", first_names), ("2", second_names)):
        length = 150 if mate == "1" else 61
        (folder / f"{mate}.fq").write_text(
            "".join(fastq({name: read[:length]}) for name, read in zip(names, MANY, strict=False))
        )
    return folder / "1.fq", folder / "2.fq"


def interleave(*files):
    records = (re.findall("(?:.*\n){4}", file.read_text()) for file in files)
    path = files[0].with_name("both.fq")
    path.write_text("".join(chain(*zip_longest(*records, fillvalue=""))))
    return path


@pytest.mark.parametrize("style", ["r{}/{}", "r{} {}:N:0:ACGT", "r{}.{}", "r{}"])
def test_mates_stay_in_step_across_batches(client, world, tmp_path, style):
    reads, mates = write_mates(
        tmp_path, *([style.format(n, mate) for n in range(5000)] for mate in "12")
    )
    calls = client.classify(reads, world, mates=mates).calls
    assert calls.names == [f"r{n}" for n in range(5000)]
    first, second = (
        client.classify(named([r[:n] for r in MANY[:5000]]), world).calls for n in (150, 61)
    )
    assert calls.kmers.tolist() == (first.kmers + second.kmers).tolist()
    assert calls.lengths.tolist() == [[150, 61]] * 5000
    woven = client.classify(both := interleave(reads, mates), world, mates=both).calls
    assert (woven.names, woven.hits.tolist()) == (calls.names, calls.hits.tolist())


@pytest.mark.parametrize(
    ("second_names", "message"),
    [
        (
            [f"r{n}" for n in range(5000) if n != 4321],
            "record 4322 is 'r4321' in the reads and 'r4322'",
        ),
        ([f"r{n}" for n in range(4999)], "record 5000 of the reads has no mate"),
    ],
    ids=["out of step", "cut short"],
)
def test_mates_out_of_step_are_refused_by_record(client, world, tmp_path, second_names, message):
    reads, mates = write_mates(tmp_path, [f"r{n}" for n in range(5000)], second_names)
    with pytest.raises(InvalidInput, match=message):
        client.classify(reads, world, mates=mates)
    with pytest.raises(InvalidInput, match=message):
        client.classify(both := interleave(reads, mates), world, mates=both)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([{"reads": [0, 4]}, {"mates": [0]}], "there are 1 for 2 reads"),
        ([{"reads": [0]}, {"reads": [0]}], "expected `mates`"),
        ([{"reads": [0]}, {"mates": [0]}, {"reads": [4]}, {"mates": [0]}], "whole records"),
    ],
)
def test_a_malformed_stream_of_pairs_is_refused(suite, world, parts, message):
    header = pb.ClassifyHeader(parameters=pb.ClassifyParameters(panel=world), paired=True)
    data = [
        {field: SequenceChunk(bases=b"ACGTACGT", starts=starts)}
        for part in parts
        for field, starts in part.items()
    ]
    requests = [pb.ClassifyRequest(**part) for part in [{"header": header}, *data, {"end": End()}]]
    with suite.channel() as channel, pytest.raises(grpc.RpcError, match=message) as failure:
        list(ClassifyServiceStub(channel).Classify(iter(requests), metadata=suite.metadata))
    assert failure.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_the_unary_forms_need_only_the_protos(suite, panel):
    reference = panel_pb2.Reference(name="g", lineage="g__Gammus;s__Gammus solus")
    add = panel_pb2.AddReferenceRequest(
        panel=panel, reference=reference, sequences=[Sequence(bases=GAMMA)]
    )
    sequences = [Sequence(name="a", bases=GAMMA[:100]), Sequence(bases="ACGT")]
    ask = pb.ClassifySequencesRequest(
        parameters=pb.ClassifyParameters(panel=panel), sequences=sequences
    )
    with suite.channel() as channel:
        assert (
            PanelServiceStub(channel).AddReference(add, metadata=suite.metadata).change.added == 1
        )
        calls = ClassifyServiceStub(channel).ClassifySequences(ask, metadata=suite.metadata).calls
    assert [(call.name, call.taxon.name, call.reason) for call in calls] == [
        ("a", "Gammus solus", pb.REASON_UNSPECIFIED),
        ("2", "", pb.REASON_TOO_SHORT),
    ]


def test_a_vector_of_many_messages_arrives_whole(client):
    genome = random_bases(200_000, seed=3)
    first, second = client.count_kmers(
        {"a": genome, "b": "AC"}, KmerParameters(k=10, each_record=True)
    )
    assert dict(zip(first.kmers(), first.counts.tolist(), strict=True)) == twins.kmer_counts(
        genome, 10
    )
    assert (first.name, second.name, second.counts.size) == ("a", "b", 0)


def test_the_vectors_of_many_short_records_arrive_in_order(client):
    records = named([random_bases(number % 40, number) for number in range(2500)])
    vectors = client.count_kmers(records, KmerParameters(k=3, each_record=True))
    assert [(v.name, dict(zip(v.kmers(), v.counts.tolist(), strict=True))) for v in vectors] == [
        (name, twins.kmer_counts(bases, 3)) for name, bases in records.items()
    ]


def test_a_rerun_after_a_replica_dies_keeps_the_version_and_every_name(tmp_path):
    reads, batches = named(MANY * 12), []
    with (
        Served(tmp_path, "classify") as service,
        service.wait().client(retry_seconds=120) as client,
    ):
        client.add_to_panel("lab", REFERENCES)
        expected = client.classify(reads, "lab")

        def die_once(calls):
            batches.append(calls)
            if len(batches) == 2:
                client.remove_from_panel("lab", ["beta"])
                service.process.send_signal(signal.SIGKILL)
                service.process.wait()
                service.start()

        sample = client.classify_each(reads, "lab", die_once)
    assert (sample.panel.label, sample.abundances) == ("lab@1", expected.abundances)
    assert [name for calls in batches for name in calls.names] == list(reads)
    assert np.array_equal(
        np.concatenate([calls.taxids for calls in batches]), expected.calls.taxids
    )


def test_running_verdicts_come_while_the_reads_do(client, world):
    reads, running = named(reads_from(BETA, 100_000, length=100)), []
    sample = client.classify_each(reads, world, lambda _: None, on_verdicts=running.append)
    assert 1 < len(running) < 10
    assert running[0].reads < sample.reads
    for verdicts in running:
        [row] = verdicts.abundances
        assert (row.taxon.name, row.verdict) == ("Betus solus", "present")
        assert row.depth == pytest.approx(100 * verdicts.reads / len(BETA), rel=0.02)


def test_a_panel_is_described_as_a_classification_against_it_would_be(client, world):
    described, classified = client.describe_panel(world), client.classify({"r": BETA[:150]}, world)
    assert described.parameters.panel == f"{world}@1"
    assert described.parameters == classified.parameters
    assert (described.panel, described.taxa) == (classified.panel, classified.taxa)
