import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, hypergeom, nchypergeom_fisher

from seqbits_motif.discovery.significance.contrast import Contrast, SiteTally
from seqbits_motif.kernels.discovery.fisher import log_binomial, log_fisher

hits_of_total = st.integers(1, 300).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


def fisher(hits, total, other_hits, other_total, odds):
    return log_fisher(
        np.array([hits]), total, np.array([other_hits]), other_total, np.array([odds])
    )[0]


@given(hits_of_total, hits_of_total, st.floats(0.1, 10))
def test_fishers_test_is_scipys_for_any_odds(ours, theirs, odds):
    null = nchypergeom_fisher(ours[1] + theirs[1], ours[1], ours[0] + theirs[0], odds)
    expected = null.pmf(np.arange(ours[0], ours[1] + 1)).sum()
    assert np.exp(fisher(*ours, *theirs, odds)) == pytest.approx(expected, rel=1e-6, abs=1e-9)


def test_a_p_value_too_small_for_a_double_is_still_right():
    expected = hypergeom.logsf(2999, 25_000, 5000, 3400)
    assert expected < np.log(1e-300)
    assert fisher(3000, 5000, 400, 20_000, 1.0) == pytest.approx(expected)


def simulated(rng, lengths, chance_rate, excess_rate, copies, tests=3000):
    def hits(rate, times):
        return sum(
            rng.binomial(times * 100, -np.expm1(-rate * length), tests) for length in lengths
        )

    excess = hits(chance_rate + excess_rate, 1)
    return SiteTally(
        excess, hits(chance_rate, copies), 100 * len(lengths), copies, np.array(lengths, float)
    )


@pytest.mark.parametrize("copies", [1, 10])
@pytest.mark.parametrize(
    ("lengths", "chance_rate"),
    [([200] * 16, 1e-3), ([50] * 16, 1e-3), ([10, 200] * 8, 1e-3), ([200] * 16, 1e-4)],
)
def test_a_control_with_the_same_excess_for_each_base_passes_no_more_than_one_in_100(
    lengths, chance_rate, copies
):
    rng = np.random.default_rng(0)
    ours = simulated(rng, [200] * 16, 1e-3, 2e-3, copies)
    alike = Contrast(ours, simulated(rng, lengths, chance_rate, 2e-3, copies))
    assert np.mean(alike.log_pvalues() < np.log(0.01)) <= 0.013
    poorer = Contrast(ours, simulated(rng, lengths, chance_rate, 2e-4, copies))
    assert np.mean(poorer.log_pvalues() < np.log(0.01)) > 0.95


@given(hits_of_total, st.floats(0.001, 0.9))
def test_the_binomial_test_is_scipys_above_the_mean(counts, chance):
    hits, total = counts
    [found] = log_binomial(np.array([hits]), np.array([total]), np.array([chance]))
    terms = binom.logpmf(np.arange(hits, total + 1), total, chance)
    assert found == pytest.approx(np.logaddexp.reduce(terms) if hits > total * chance else 0)
