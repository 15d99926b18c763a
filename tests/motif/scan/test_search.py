"""The scanning kernels against brute force, with stretches cut at every kind of place."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqbits.sequences.texts import offsets_of
from seqbits_common.jit.encoding import encode
from seqbits_motif.kernels.records import NO_SITE
from seqbits_motif.matrices.scoring import ScoringMatrix
from seqbits_motif.scan.best_sites import BestScores
from seqbits_motif.scan.search import BATCH_HITS, HitSearch, HitThresholds
from seqbits_motif.scan.stretches import cut
from tests.motif import twins

BACKGROUND = np.array([0.3, 0.2, 0.2, 0.3])

records = st.lists(st.text("ACGT" * 8 + "Nacgu", max_size=90), max_size=5)
seeds = st.integers(0, 2**16)


def stretches(sequences, size, max_records=100):
    held = [sequence.encode() for sequence in sequences]
    return list(cut([(encode(b"".join(held)), offsets_of(held)[:-1])], size, max_records))


def search(motifs, pvalue, strands=2):
    matrices = [ScoringMatrix.of(motif, BACKGROUND) for motif in motifs]
    return HitSearch(matrices, HitThresholds(matrices, pvalue, grow=lambda _: None), strands)


def hits_of(searcher, pieces):
    for found in (found for piece in pieces for found in searcher.hits_in(piece)):
        words = np.split(found.letters, found.letter_offsets[1:])[:-1]
        yield from zip(
            *(found.columns[name].tolist() for name in ("records", "starts", "motifs")),
            ["-" if reverse else "+" for reverse in found.columns["reverse"]],
            found.columns["scores"].tolist(),
            [word.tobytes().decode() for word in words],
            strict=True,
        )


@given(
    sequences=records,
    widths=st.lists(st.integers(1, 24), min_size=1, max_size=4),
    size=st.integers(1, 200),
    max_records=st.integers(1, 4),
    pvalue=st.sampled_from([1, 0.31, 0.047, 0.0043]),
    strands=st.sampled_from(["+", "+-"]),
    seed=seeds,
)
def test_hits_and_windows_equal_brute_force(
    sequences, widths, size, max_records, pvalue, strands, seed
):
    rng = np.random.default_rng(seed)
    motifs = [twins.random_motif(rng, width) for width in widths]
    expected, tested = twins.scan(motifs, sequences, BACKGROUND, pvalue, strands)
    pieces = stretches(sequences, size, max_records)
    found = hits_of(search(motifs, pvalue, len(strands)), pieces)
    assert list(found) == [hit[:6] for hit in expected]
    windows = sum((p.windows(np.array(widths)).sum(axis=0) for p in pieces), np.zeros(len(widths)))
    assert (windows * len(strands)).tolist() == tested
    assert sum(piece.bases for piece in pieces) == sum(map(len, sequences))


@pytest.mark.parametrize("count", [1, 2, 3, 5, 9, 17, 33, 70])
def test_hits_equal_brute_force_at_every_stride(count):
    rng = np.random.default_rng(count)
    motifs = [twins.random_motif(rng, width) for width in rng.integers(4, 14, count)]
    sequences = ["N".join(twins.random_bases(rng, 1500 // count + 20) for _ in range(3))]
    expected, _ = twins.scan(motifs, sequences, BACKGROUND, 0.011)
    assert expected
    found = hits_of(search(motifs, 0.011), stretches(sequences, 1001))
    assert list(found) == [hit[:6] for hit in expected]


def test_the_widest_motif_is_found_in_the_first_and_last_windows():
    word = twins.random_bases(np.random.default_rng(0), 300)
    sequence = word + "N" + word[:-1] + "N" + twins.reverse_complement(word)
    found = hits_of(search([twins.word_motif(word)], 1e-50), stretches([sequence], 97))
    assert [(start, strand) for _, start, _, strand, *_ in found] == [(0, "+"), (601, "-")]


def test_a_repeat_full_of_hits_comes_in_bounded_batches():
    length = 5 * BATCH_HITS
    [stretch] = stretches(["A" * length], 1 << 20)
    batches = [
        found.columns["starts"]
        for found in search([twins.word_motif("A" * 9)], 1e-4).hits_in(stretch)
    ]
    assert max(map(len, batches)) <= BATCH_HITS
    assert np.array_equal(np.concatenate(batches), np.arange(length - 8))


def best_by_brute_force(motifs, sequences):
    matrices = [twins.score_matrix(motif, BACKGROUND) for motif in motifs]
    return [
        [
            max((twins.score(m, w) for *_, w in twins.windows(sequence, len(m))), default=NO_SITE)
            for m in matrices
        ]
        for sequence in sequences
    ]


def best_scores(motifs, sequences):
    held = [sequence.encode() for sequence in sequences]
    scorer = BestScores([ScoringMatrix.of(motif, BACKGROUND) for motif in motifs])
    return scorer.of_records(encode(b"".join(held)), offsets_of(held)).tolist()


@given(records, st.lists(st.integers(1, 20), min_size=1, max_size=20), seeds)
def test_best_scores_equal_brute_force(sequences, widths, seed):
    motifs = [twins.random_motif(np.random.default_rng([seed, w]), w) for w in widths]
    assert best_scores(motifs, sequences) == best_by_brute_force(motifs, sequences)


def test_best_scores_stay_exact_when_penalties_outgrow_16_bits():
    rng = np.random.default_rng(0)
    motifs, sequences = [twins.word_motif(twins.random_bases(rng, 200))], ["ACGT" * 60]
    assert best_scores(motifs, sequences) == best_by_brute_force(motifs, sequences)


def test_the_kernels_are_right_without_this_processors_instructions():
    chosen = "every_stride or best_scores_equal"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__, "-k", chosen],
        env={**os.environ, "NUMBA_CPU_NAME": "generic"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
