"""Enrichment through a running gateway."""

import numpy as np
import pytest
from scipy.stats import false_discovery_control

from seqbits.parameters.discovery import EnrichParameters
from seqbits.v1 import discovery_pb2 as pb
from seqbits.v1.common_pb2 import Sequence
from seqbits.v1.discovery_pb2_grpc import DiscoveryServiceStub
from tests.motif.discovery import nulls
from tests.motif.discovery.simulation import (
    motif_of,
    named,
    planted,
    random_set,
    reverse_complement,
)

SITE = "GATTCGCACTGA"
DECOYS = random_set(np.random.default_rng(1), 30, 9)
LIBRARY = [motif_of(site) for site in [*DECOYS, "ACGT", SITE, nulls.SHARED_SITE]]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def enrich(client):
    def run(sequences, control=None, library=LIBRARY, **options):
        control = None if control is None else named(control)
        return client.enrich_motifs(
            library, named(sequences), EnrichParameters(**options), control=control
        )

    return run


def enriched(result, qvalue=0.01):
    significant = result.log10_qvalues < np.log10(qvalue)
    return [motif.id for motif, passed in zip(result.motifs, significant, strict=True) if passed]


@pytest.mark.parametrize("count", [30, 2000])
def test_the_planted_motif_comes_first(enrich, rng, count):
    result = enrich(planted(rng, random_set(rng, count, 100), SITE, 0.4))
    assert enriched(result)[0] == SITE
    assert result.hits[0] == pytest.approx(0.4 * count, abs=0.01 * count + 1)
    assert result.ratios == pytest.approx((result.hits + 1) / (result.expected_hits + 1))
    assert sorted(motif.id for motif in result.motifs) == sorted(motif.id for motif in LIBRARY)
    assert np.all(np.diff(result.log10_pvalues) >= 0)
    pvalues = 10**result.log10_pvalues
    assert 10**result.log10_qvalues == pytest.approx(false_discovery_control(pvalues))


def test_hits_are_the_sequences_that_reach_the_score(enrich, rng):
    sequences = planted(rng, random_set(rng, 300, 80), SITE, 0.3, 0.15)
    control = random_set(rng, 200, 80)
    result = enrich(sequences, control, keep_repeats=True)
    background = result.sets.background
    for row, motif in enumerate(result.motifs[:4]):
        frequencies = (motif.counts + 0.1 * background) / (motif.totals[:, None] + 0.1)
        scores = np.rint(100 * np.log2(frequencies / background))

        def best(text, scores=scores):
            return max(
                sum(scores[j, "ACGT".index(base)] for j, base in enumerate(read[i:][: len(scores)]))
                for read in (text, reverse_complement(text))
                for i in range(len(text) - len(scores) + 1)
            )

        threshold = round(100 * result.scores[row])
        assert result.hits[row] == sum(best(text) >= threshold for text in sequences)
        assert result.control_hits[row] == sum(best(text) >= threshold for text in control)


def test_a_motif_that_the_control_shares_is_not_enriched(enrich, rng):
    def with_shared():
        return planted(rng, random_set(rng, 500, 200), nulls.SHARED_SITE, 0.5)

    sequences = planted(rng, with_shared(), SITE, 0.2)
    assert enriched(enrich(sequences))[:2] == [nulls.SHARED_SITE, SITE]
    against_control = enriched(enrich(sequences, with_shared()))
    assert against_control[0] == SITE
    assert nulls.SHARED_SITE not in against_control


def test_the_forward_strand_ignores_the_reverse_complement(enrich, rng):
    sequences = planted(rng, random_set(rng, 200, 60), reverse_complement(SITE), both_strands=False)
    assert SITE in enriched(enrich(sequences))
    assert SITE not in enriched(enrich(sequences, strands="forward"))


@pytest.mark.parametrize("kind", nulls.KINDS)
def test_inputs_that_could_fool_a_test_enrich_nothing(enrich, rng, kind):
    assert enriched(enrich(*nulls.KINDS[kind](rng, 1000))) == []


@pytest.mark.parametrize("sequences", [[], ["N" * 50] * 3, ["ACGTA", "TTGAC"]])
def test_with_nothing_to_test_every_motif_has_a_row_of_no_significance(enrich, sequences):
    result = enrich(sequences)
    assert len(result.motifs) == len(LIBRARY)
    assert np.all(result.log10_qvalues == 0)
    assert np.isfinite([result.ratios, result.scores, result.expected_hits]).all()


def test_no_motifs_give_no_rows(enrich, rng):
    assert enrich(random_set(rng, 5, 50), library=[]).motifs == []


def test_the_unary_form_gives_what_the_stream_does(suite, enrich, rng):
    sequences, control = planted(rng, random_set(rng, 50, 60), SITE), random_set(rng, 50, 60)
    request = pb.EnrichInSequencesRequest(
        motifs=[motif.to_message() for motif in LIBRARY],
        sequences=[Sequence(bases=text) for text in sequences],
        control=[Sequence(bases=text) for text in control],
    )
    with suite.channel() as channel:
        reply = DiscoveryServiceStub(channel).EnrichInSequences(request, metadata=suite.metadata)
    assert list(reply.table.log10_pvalues) == enrich(sequences, control).log10_pvalues.tolist()
