"""MotifService through the gateway, with the typed client and with bare stubs."""

import grpc
import numpy as np
import pytest

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.motifs import format_motifs
from seqbits.motifs import Motif
from seqbits.parameters.motif import (
    BuildParameters,
    CompareParameters,
    LogoParameters,
    ScanParameters,
)
from seqbits.v1 import motif_pb2 as pb
from seqbits.v1.common_pb2 import End, Sequence, SequenceChunk
from seqbits.v1.motif_pb2_grpc import MotifServiceStub
from tests.motif import twins

SITE = twins.word_motif("TTGACAGCTA")


@pytest.fixture
def call(suite):
    """Calls a method on a default channel, as a client made from the protos alone would."""
    with grpc.insecure_channel(suite.address) as channel:
        stub, metadata = MotifServiceStub(channel), [("authorization", f"Bearer {suite.token}")]

        def invoke(method, request):
            if isinstance(request, list):
                return list(getattr(stub, method)(iter(request), metadata=metadata))
            return getattr(stub, method)(request, metadata=metadata)

        yield invoke


def test_build_counts_each_column_over_its_own_total_and_gaps_lower_it(client):
    built = client.build_motif(["AAC-", "aCC-", "AGNu", "AT-T"], background=[4, 1, 2, 3])
    assert built.motif.id == built.motif.consensus == "ANCT"
    assert built.motif.counts.tolist() == [[4, 0, 0, 0], [1, 1, 1, 1], [0, 2, 0, 0], [0, 0, 0, 2]]
    assert built.information.tolist() == [2, 0, 1, 1]
    assert built.frequencies[2] == pytest.approx(np.array([0.04, 2.01, 0.02, 0.03]) / 2.1)
    assert built.scores == pytest.approx(np.log2(built.frequencies / [0.4, 0.1, 0.2, 0.3]))


def test_build_takes_sites_that_span_many_chunks(client):
    built = client.build_motif(["TGACTCA", "TGAGTCA"] * 30_000, BuildParameters(id="AP-1"))
    assert (built.motif.id, built.motif.counts[3].tolist()) == ("AP-1", [0, 30_000, 30_000, 0])


@pytest.mark.parametrize(
    ("sites", "cause"),
    [
        (["ACGT", "ACG"], "site '2' has 3"),
        ([], "no site"),
        (["--", "NN"], "no site"),
        ([""], "no site"),
    ],
)
def test_build_refuses_sites_that_are_no_alignment(client, sites, cause):
    with pytest.raises(InvalidInput, match=cause):
        client.build_motif(sites)


def test_logo_heights_are_frequency_times_information(client):
    motif = Motif("m", np.array([[10, 0, 0, 0], [5, 5, 0, 0]]))

    def heights(**options):
        [logo] = client.logos(motif, LogoParameters(**options))
        assert logo.png.startswith(b"\x89PNG")
        return logo.heights

    assert heights().tolist() == [[2, 0, 0, 0], [0.5, 0.5, 0, 0]]
    assert heights(reverse=True).tolist() == [[0, 0, 0.5, 0.5], [0, 0, 0, 2]]
    assert heights(small_sample_correction=True).sum(axis=1) == pytest.approx(
        [1.7836, 0.7836], 1e-4
    )


def test_logos_are_the_same_on_any_number_of_threads(client):
    rng = np.random.default_rng(0)
    motifs = [twins.random_motif(rng, width, f"motif-{width}") for width in range(1, 30)]
    one, two = (
        [(logo.svg, logo.png) for logo in client.with_options(threads=threads).logos(motifs)]
        for threads in (1, 2)
    )
    assert one == two


def test_convert_gives_text_or_messages(client, call, tmp_path):
    text = format_motifs([SITE], "jaspar")
    (tmp_path / "site").write_text(text)
    assert client.convert_motifs(tmp_path / "site", "transfac") == format_motifs([SITE], "transfac")
    parts = [{"header": {}}, {"text": text[:30]}, {"text": text[30:]}, {"end": {}}]
    [reply] = call("Convert", [pb.ConvertRequest(**part) for part in parts])
    assert list(reply.motifs.motifs) == [SITE.to_message()]


@pytest.mark.parametrize(("strands", "signs"), [("both", "+-"), ("forward", "+")])
def test_hits_pvalues_and_qvalues_equal_brute_force(client, strands, signs):
    rng = np.random.default_rng(0)
    motifs = [twins.random_motif(rng, width, str(width)) for width in (3, 7, 12, 25)]
    sequences = [twins.random_bases(rng, 900) + "NN" + "at" * 200, "", "ACG", "acgu" * 30]
    parameters = ScanParameters(pvalue=0.004, strands=strands)
    scan = client.scan_motifs(motifs, dict(zip("abcd", sequences, strict=True)), parameters)
    expected, tested = twins.scan(motifs, sequences, scan.background, 0.004, signs)
    *places, pvalues, qvalues = zip(*expected, strict=True)
    hits = scan.hits()
    found = [hits.records, hits.starts, hits.motifs, np.where(hits.reverse, "-", "+")]
    found += [np.rint(hits.scores * 100), hits.matched.astype(str)]
    assert [tuple(column.tolist()) for column in found] == places
    assert hits.pvalues == pytest.approx(pvalues, rel=1e-9, abs=0)
    assert hits.qvalues == pytest.approx(qvalues, rel=1e-9, abs=0)
    assert scan.totals.windows.tolist() == tested
    assert scan.totals.hits.tolist() == np.bincount(hits.motifs, minlength=4).tolist()
    assert scan.totals.best_pvalues[0] > 0.004


def test_a_sequence_equal_to_the_motif_is_one_hit_and_a_palindrome_two(client):
    hits = client.scan_motifs(
        [SITE, twins.word_motif("TGACGTCA")], {"a": SITE.id, "b": "TGACGTCA"}
    ).hits()
    assert (hits.records.tolist(), hits.reverse.tolist()) == ([0, 1, 1], [False, False, True])


def test_a_site_across_the_edge_of_a_chunk_or_a_stretch_is_one_hit(client):
    bases = bytearray(b"C" * (2**21 + 100))
    starts = [0, 2**18 - 5, 2**20 - 1, 2**21 - 9, len(bases) - 10]
    for start in starts:
        bases[start : start + 10] = SITE.id.encode()
    scan = client.scan_motifs(
        SITE, {"x": bytes(bases)}, ScanParameters(pvalue=2e-6), background="uniform"
    )
    assert scan.hits().starts.tolist() == starts


def test_no_site_spans_two_records(client):
    assert not client.scan_motifs(SITE, {"a": SITE.id[:5], "b": SITE.id[5:]}).hits()


def test_the_default_background_is_the_inputs_own_on_both_strands(client):
    scan = client.scan_motifs(SITE, {"a": "A" * 700 + "N" * 500, "b": "g" * 200})
    assert scan.background == pytest.approx([0.375, 0.125, 0.125, 0.375])


def test_random_sequence_has_the_expected_hits_and_none_significant(client):
    rng = np.random.default_rng(1)
    motifs = [twins.random_motif(rng, 14, str(number)) for number in range(5)]
    totals = client.scan_motifs(motifs, {"x": twins.random_bases(rng, 3_000_000)}).totals
    assert totals.hits == pytest.approx(totals.expected_hits, rel=0.15)
    assert totals.significant_hits.sum() == 0


def test_hits_are_not_capped_and_threads_change_nothing(client):
    sequences = {
        "poly-A": "A" * 300_000,
        "rest": twins.random_bases(np.random.default_rng(2), 10**6),
    }
    motifs, parameters = [twins.word_motif("A" * 12), SITE], ScanParameters(pvalue=0.001)
    one, two = (
        client.with_options(threads=n)
        .scan_motifs(motifs, sequences, parameters, background="uniform")
        .hits()
        for n in (1, 2)
    )
    assert (one.records == 0).sum() == 300_000 - 11
    assert all(np.array_equal(getattr(one, name), getattr(two, name)) for name in vars(one))


def test_ten_thousand_motifs_are_scanned(client):
    rng = np.random.default_rng(3)
    words = [twins.random_bases(rng, 20) for _ in range(10_000)]
    motifs = [twins.word_motif(word) for word in words]
    hits = client.scan_motifs(motifs, {"x": "N".join(words)}, ScanParameters(pvalue=2e-12)).hits()
    assert np.array_equal(hits.starts, hits.motifs * 21)
    assert hits.motifs.tolist() == list(range(10_000))


def test_ranks_equal_brute_force_also_for_a_record_in_many_stretches(client):
    rng = np.random.default_rng(4)
    motifs = [twins.random_motif(rng, width, str(width), sharpness=0.6) for width in (9, 12, 15)]
    sequences = [twins.random_bases(rng, length) for length in (50, 0, 10, 20_000, 5, 300)]
    # So lax a threshold makes the stretches short.
    parameters = ScanParameters(rank=True, pvalue=1)
    scan = client.scan_motifs(motifs, dict(zip("abcdef", sequences, strict=True)), parameters)
    expected = [twins.combined_pvalue(motifs, sequence, scan.background) for sequence in sequences]
    assert 10**scan.ranks.log10_pvalues == pytest.approx(expected, rel=1e-6)
    assert scan.ranks.best_motifs[[1, 2, 4]].tolist() == [-1, 0, -1]


def test_ranks_of_random_sequences_are_honest_even_with_a_motif_given_twice(client):
    rng = np.random.default_rng(5)
    first, second = twins.random_motif(rng, 12, "first"), twins.random_motif(rng, 14, "second")
    motifs = [first, second, Motif("again", first.counts)]
    sequences = {str(n): twins.random_bases(rng, 50 + n % 400) for n in range(10_000)}
    scan = client.scan_motifs(motifs, sequences, ScanParameters(rank=True))
    assert scan.totals.redundant.tolist() == [False, False, True]
    assert (scan.ranks.log10_pvalues < -2).mean() == pytest.approx(0.01, abs=0.003)


def test_nothing_to_scan_or_to_look_for_finds_nothing(client):
    for motifs, sequences in (([], {"a": "ACGT"}), ([SITE], {}), ([], {})):
        scan = client.scan_motifs(motifs, sequences, ScanParameters(rank=True))
        assert len(scan.hits()) == scan.totals.windows.sum() == 0
        assert scan.ranks.log10_pvalues.tolist() == [0] * len(sequences)


def test_ten_thousand_motifs_rank_as_the_few_distinct_ones_among_them(client):
    rng = np.random.default_rng(6)
    distinct = [twins.random_motif(rng, width, f"own{width}") for width in (12, 15, 18)]
    copies = [Motif(str(number), distinct[number % 3].counts) for number in range(10_000)]
    sequences = {str(number): twins.random_bases(rng, 80) for number in range(20)}
    few, many = (
        client.scan_motifs(motifs, sequences, ScanParameters(rank=True))
        for motifs in (distinct, distinct + copies)
    )
    assert np.flatnonzero(~many.totals.redundant).tolist() == [0, 1, 2]
    assert many.ranks.log10_pvalues.tolist() == few.ranks.log10_pvalues.tolist()


def test_motifs_that_take_several_messages_keep_their_own_matches_and_logos(client):
    rng = np.random.default_rng(7)
    motifs = [twins.random_motif(rng, 12, str(number)) for number in range(60)]
    matches = client.compare_motifs(motifs, motifs, CompareParameters(qvalue=1e-6))
    assert [(match.query, match.target) for match in matches] == [(m, m) for m in motifs]
    logos = client.logos(motifs, LogoParameters(png=False))
    assert [logo.motif_id for logo in logos] == [motif.id for motif in motifs]


def test_a_motif_too_wide_to_compare_is_refused_on_either_side(client):
    narrow, wide = twins.word_motif("ACGT"), twins.word_motif("A" * 101, "wide")
    with pytest.raises(LimitExceeded, match="queries: motif wide has 101 columns"):
        client.compare_motifs([narrow, wide], narrow)
    with pytest.raises(LimitExceeded, match="library: motif wide has 101 columns"):
        client.compare_motifs(narrow, [narrow, wide])


def test_the_unary_forms_give_readable_results(call):
    built = call("BuildSites", pb.BuildSitesRequest(sites=[SITE.id] * 20))
    assert built.header.parameters.pseudocount == 0.1
    request = pb.ScanSequencesRequest(
        header={"parameters": {"rank": True}},
        motifs=[built.matrices.motif],
        sequences=[Sequence(bases="GC"), Sequence(bases="GC" + twins.reverse_complement(SITE.id))],
    )
    reply = call("ScanSequences", request)
    [hit] = reply.hits
    assert (hit.sequence_name, hit.start, hit.end, hit.reverse, hit.matched) == (
        "2",
        2,
        12,
        True,
        SITE.id,
    )
    assert hit.qvalue == pytest.approx(hit.pvalue * 6)
    assert list(reply.ranks.best_motifs) == [-1, 0]


def scan_requests(header=None, motif=None, *, end=True):
    header = {"input_counts": {}} if header is None else header
    parts = [
        {"header": header},
        {"motifs": {"motifs": [motif or SITE.to_message()]}},
        {"chunk": SequenceChunk(bases=b"ACGT", starts=[0])},
        *[{"end": End(records=1, bases=4)}] * end,
    ]
    return [pb.ScanRequest(**part) for part in parts]


MANY_HITS = pb.ScanSequencesRequest(
    motifs=[SITE.to_message()], sequences=[{"bases": SITE.id * 2000}]
)


@pytest.mark.parametrize(
    ("method", "sent", "cause"),
    [
        ("Scan", scan_requests({}), "input_counts"),
        ("Scan", scan_requests({"background": {"a": 1}}), "each base"),
        ("Scan", scan_requests({"input_counts": {"a": np.nan}}), "input_counts"),
        ("Scan", scan_requests({"input_counts": {}, "parameters": {"pvalue": np.nan}}), "pvalue"),
        ("Scan", scan_requests(motif={"id": "m", "counts": [1, 2, 3]}), "motif m"),
        ("Scan", scan_requests(motif={"id": "m", "counts": [1, 2, 3, -4]}), "motif m"),
        ("Scan", scan_requests(motif={"id": "m", "counts": [1] * 4 * 301}), "301 columns"),
        ("Scan", scan_requests(motif={"id": "a\tb", "counts": [1] * 4}), "one word"),
        ("Scan", scan_requests(end=False), "broke off"),
        ("ScanSequences", MANY_HITS, "use Scan"),
        ("BuildSites", pb.BuildSitesRequest(sites=["MEEPQ"]), "protein"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_an_invalid_argument_that_names_the_cause(call, method, sent, cause):
    with pytest.raises(grpc.RpcError) as refusal:
        call(method, sent)
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert cause in refusal.value.details()
