import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from seqbits.errors import InvalidInput
from seqbits.motifs import Motif
from seqbits_motif.matrices import background
from seqbits_motif.matrices.scoring import ScoringMatrix
from seqbits_motif.matrices.significance import benjamini_hochberg, log_pvalue_of_product
from tests.motif import twins

SKEWED = np.array([0.4, 0.1, 0.2, 0.3])


@pytest.mark.parametrize("width", range(1, 9))
def test_pvalues_equal_enumeration(width):
    motif = twins.random_motif(np.random.default_rng(width), width)
    expected = twins.enumerated_pvalues(twins.score_matrix(motif, SKEWED), SKEWED)
    found = ScoringMatrix.of(motif, SKEWED).pvalues(np.array(list(expected)))
    assert found == pytest.approx(list(expected.values()), rel=1e-10, abs=0)


def test_scores_beyond_the_possible_have_pvalues_of_zero_and_one():
    matrix = ScoringMatrix.of(twins.word_motif("ACG"), background.UNIFORM)
    scores = np.array([matrix.best + 1, matrix.best, -(2**30)])
    assert matrix.pvalues(scores).tolist() == [0, 1 / 64, 1]


@given(st.integers(1, 40), st.floats(-12, 0))
def test_a_threshold_table_ends_at_the_first_pvalue_past_it(width, exponent):
    matrix = ScoringMatrix.of(twins.random_motif(np.random.default_rng(width), width), SKEWED)
    whole, pvalue = matrix.tail(matrix.worst_penalty), 10**exponent
    kept = (whole <= pvalue).sum() + 1
    assert matrix.tail_past(pvalue)[: whole.size].tolist() == whole[:kept].tolist()


def test_each_column_is_scored_over_its_own_total():
    motif = Motif("uneven", np.array([[10, 0, 0, 0], [500, 500, 0, 0]]))
    assert ScoringMatrix.of(motif, background.UNIFORM).scores.tolist() == [
        [199, -666, -666, -666],
        [100, 100, -1329, -1329],
    ]


def test_without_a_pseudocount_an_unseen_base_has_a_finite_score():
    motif = Motif("m", np.array([[4, 0, 0, 0], [0, 0, 0, 0]]))
    scores = ScoringMatrix.of(motif, background.UNIFORM, pseudocount=0).scores
    assert scores.tolist() == [[200, -4000, -4000, -4000], [0, 0, 0, 0]]


def test_a_short_input_gives_a_background_near_uniform_and_a_long_one_its_own():
    assert background.from_counts([0, 0, 0, 0]).tolist() == [0.25] * 4
    assert background.from_counts([10, 0, 0, 0]) == pytest.approx(np.array([35, 25, 25, 25]) / 110)
    assert background.from_counts(SKEWED * 1e7) == pytest.approx(SKEWED, abs=1e-5)


@pytest.mark.parametrize("bad", [0, -1, np.nan, np.inf])
def test_a_background_needs_some_of_each_base(bad):
    with pytest.raises(InvalidInput, match="background"):
        background.from_frequencies([bad, 1, 1, 1])


@given(st.lists(st.floats(0, 1), min_size=1))
def test_qvalues_are_those_of_scipy(pvalues):
    expected = stats.false_discovery_control(pvalues)
    assert benjamini_hochberg(np.array(pvalues), len(pvalues)) == pytest.approx(expected)


def test_the_pvalue_of_a_product_is_that_of_fishers_method():
    logs, factors = np.array([-0.5, -30.0, -200.0, -700.0]), np.array([1, 3, 100, 879])
    expected = stats.chi2.logsf(-2 * logs, 2 * factors)
    assert log_pvalue_of_product(logs, factors) == pytest.approx(expected, abs=1e-9)


def test_a_product_too_small_for_a_double_keeps_its_order():
    logs = log_pvalue_of_product(np.array([-5000.0, -5001.0, 0.0]), np.array([2, 2, 0]))
    assert logs == pytest.approx([-5000 + np.log(5001), -5001 + np.log(5002), 0])
