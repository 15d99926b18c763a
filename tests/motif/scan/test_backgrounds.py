"""Markov backgrounds and masked bases."""

import itertools
from collections import Counter

import numpy as np
import pytest

from seqbits.errors import InvalidInput
from seqbits.formats.motifs.background import read_background
from seqbits.parameters.motif import ScanParameters
from seqbits_motif.matrices.background import UNIFORM, markov_chain
from seqbits_motif.matrices.scoring import ScoringMatrix
from tests.motif import twins
from tests.motif.discovery.simulation import random_dna


@pytest.mark.parametrize("order", [1, 2, 3])
def test_markov_pvalues_are_those_of_trying_every_word(order):
    rng = np.random.default_rng(order)
    motif = twins.random_motif(rng, 4)
    chain = markov_chain(rng.integers(9000, size=4 ** (order + 1)), order, UNIFORM, strands=1)
    matrix, chances = twins.score_matrix(motif, UNIFORM), Counter()
    for first, word in itertools.product(range(4**order), itertools.product(range(4), repeat=4)):
        chance, context = chain.contexts[first], first
        for base in word:
            chance, context = (
                chance * chain.transitions[context, base],
                (4 * context + base) % 4**order,
            )
        chances[twins.score(matrix, ["ACGT"[base] for base in word])] += chance
    scores = sorted(chances, reverse=True)
    found = ScoringMatrix.of(motif, UNIFORM, null=chain).pvalues(np.array(scores))
    assert found == pytest.approx(np.cumsum([chances[score] for score in scores]))


@pytest.mark.parametrize("from_file", [False, True])
def test_a_markov_background_expects_the_hits_that_runs_of_a_base_give(client, tmp_path, from_file):
    rng = np.random.default_rng(0)
    runs = zip(random_dna(rng, 100_000), rng.geometric(0.6, 100_000), strict=True)
    text, motif = "".join(base * count for base, count in runs), twins.word_motif("AAAAAAA")
    pairs = Counter(map("".join, itertools.pairwise(text)))
    (tmp_path / "model").write_text(
        "A 0.25\n" + "".join(f"{w} {n / len(text)}\n" for w, n in pairs.items())
    )
    background = read_background(tmp_path / "model", 1) if from_file else "input"
    plain = client.scan_motifs(motif, {"s": text}).totals
    markov = client.scan_motifs(
        motif, {"s": text}, ScanParameters(markov_order=1, pvalue=0.008), background=background
    ).totals
    assert plain.significant_hits[0] > 20 * plain.expected_hits[0]
    assert markov.hits[0] == plain.hits[0] == pytest.approx(markov.expected_hits[0], rel=0.15)
    assert markov.significant_hits[0] == 0


def test_a_markov_order_needs_words_to_count(client):
    with pytest.raises(InvalidInput, match="markov_order: needs the input's own background"):
        client.scan_motifs([], {"s": "ACGT"}, ScanParameters(markov_order=2), background="uniform")


def test_lower_case_is_neither_scanned_nor_counted_on_request(client):
    soft, motif = {"s": "GATTACAGC" + "gattacagc" + "c" * 500}, twins.word_motif("GATTACAGC")
    masked = client.scan_motifs(motif, soft, ScanParameters(mask_lowercase=True))
    hard = client.scan_motifs(motif, {"s": "GATTACAGC" + "N" * 509})
    assert masked.hits().starts.tolist() == [0]
    assert masked.background.tolist() == hard.background.tolist()
    assert client.scan_motifs(motif, soft).hits().starts.tolist() == [0, 9]
