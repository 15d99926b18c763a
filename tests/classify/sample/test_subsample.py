from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import nbinom

from seqbits_classify.kernels.sample.mixture import GROUP, fit_mixture, log_likelihood
from seqbits_classify.kernels.sample.sharing import find_rivals
from seqbits_classify.kernels.sample.windows import WINDOWS
from seqbits_classify.sample.alignments import SHORT, align_subsample
from seqbits_classify.sample.coverage import Coverage
from seqbits_classify.sample.genomes import SpeciesGenomes
from seqbits_classify.sample.summary import Sample
from tests.classify.synthetic import BETA, GAMMA, mutated, noisy, reads_from, records
from tests.classify.twins import reverse_complement

READS = [
    *reads_from(mutated(GAMMA, 0.02, seed=1), 6000),
    *reads_from(BETA, 300),
    *(noisy(read, 0.1, seed) for seed, read in enumerate(reads_from(BETA, 30, 3000))),
]


def coverage_of(classifier, reads):
    genomes = SpeciesGenomes.of(classifier)
    coverage = Coverage(genomes.coordinates, classifier.nodes.size, lambda _: None)
    batch = classifier.classify(records(reads))
    coverage.add(batch.calls, batch.pieces)
    return coverage


def test_each_window_keeps_a_few_of_its_reads_which_stand_for_all(lab):
    starts = np.random.default_rng(1).choice(len(GAMMA) - 150, 8000, replace=False).tolist()
    subsample = coverage_of(
        lab.classifier("world"), [GAMMA[s : s + 150] for s in starts]
    ).subsample()

    def window(start):
        return (start + 1 + 75) * WINDOWS // (len(GAMMA) + 1)

    counts, kept, weights = Counter(map(window, starts)), Counter(), Counter()
    rows = subsample.sequences.letters().reshape(-1, 150)
    for row, weight in zip(rows, subsample.reads, strict=True):
        read = row.tobytes().decode()
        start = max(GAMMA.find(read), GAMMA.find(reverse_complement(read)))
        kept[window(start)] += 1
        weights[window(start)] += weight
    assert kept == {window: min(count, 2) for window, count in counts.items()}
    assert weights == pytest.approx(counts)


def test_overlaps_count_the_sites_that_two_reads_share_and_their_disagreements(lab):
    classifier = lab.classifier("world")
    strain = GAMMA[:1100] + reverse_complement(GAMMA[1100]) + GAMMA[1101:]
    wrong = strain[1050:1120] + reverse_complement(strain[1120]) + strain[1121:1200]
    coverage = coverage_of(classifier, [strain[1000:1150], reverse_complement(wrong)])
    genomes = SpeciesGenomes.of(classifier)
    found = align_subsample(coverage.subsample(), classifier, genomes, coverage.reference_bases)
    assert found.overlaps[SHORT][0].tolist() == [[100 - 10, 1]]
    assert sorted(found.species[0].substitutions) == [1, 2]


@pytest.mark.parametrize("seed", [1, 2])
def test_a_summary_does_not_depend_on_order_strand_or_batches(lab, seed):
    classifier, random = lab.classifier("world"), np.random.default_rng(seed)

    def summary(reads, size):
        sample = Sample(classifier)
        for start in range(0, len(reads), size):
            batch = records(reads[start : start + size])
            sample.add(classifier.classify(batch), [batch])
        return sample.summary()

    shuffled = [reverse_complement(READS[place]) for place in random.permutation(len(READS))]
    assert summary(shuffled, 700) == summary(READS, len(READS))


def test_memory_stops_growing_with_the_reads(lab):
    classifier, reserved = lab.classifier("world"), []
    sample = Sample(classifier, reserve=reserved.append)
    for seed in range(6):
        batch = records(reads_from(GAMMA, 3000, seed=seed))
        sample.add(classifier.classify(batch), [batch])
    assert reserved[0] < reserved[2] == reserved[-1]


def plain_log_likelihood(count, sites, divergence, errors):
    mean, variance = 0.8 * divergence + errors, 0.02 * 0.8 * divergence + (0.3 * errors) ** 2
    return nbinom.logpmf(count, mean**2 / variance, 1 / (1 + sites * variance / mean))


@given(st.integers(0, 40), st.integers(50, 1000), st.floats(0.002, 0.2), st.floats(0, 0.05))
def test_likelihood_ratios_are_the_negative_binomials(count, sites, divergence, errors):
    [group] = np.array([(1, sites, count, 0.8, errors, 0.02)], GROUP)
    plain = [plain_log_likelihood(count, sites, d, errors) for d in (divergence, 0.05)]
    ratio = log_likelihood(group, divergence) - log_likelihood(group, 0.05)
    assert ratio == pytest.approx(plain[0] - plain[1], abs=1e-6)


def test_a_mixture_gives_back_its_genomes():
    counts, genomes = np.arange(60), {0.01: 300, 0.07: 600, 0.15: 100}
    weights = sum(
        n * np.exp(plain_log_likelihood(counts, 140, d, 0.002)) for d, n in genomes.items()
    )
    groups = np.array([(w, 140, n, 0.8, 0.002, 0.02) for n, w in enumerate(weights)], GROUP)
    divergences, shares = np.array([0.005, 0.09, 0.15]), np.empty((60, 3))
    fit_mixture(groups, divergences, shares)
    assert divergences == pytest.approx(list(genomes), abs=0.008)
    assert weights @ shares == pytest.approx(list(genomes.values()), abs=60)


DIVERGENCES = st.dictionaries(st.integers(0, 30), st.sampled_from([0, 0.01, 0.03, 0.1]), min_size=1)


@given(DIVERGENCES, DIVERGENCES)
def test_rivals_are_the_genomes_that_fit_a_piece_as_well_or_better(own, theirs):
    def columns(divergences):
        pieces = sorted(divergences)
        return np.array(pieces), np.array([divergences[piece] for piece in pieces], float)

    rivals, margins, weights = np.zeros(len(own)), np.full(len(own), 0.015), np.ones(len(own))
    taken, apart = find_rivals(*columns(theirs), 7.0, *columns(own), margins, weights, rivals)
    leads = {piece: theirs.get(piece, np.inf) - own[piece] for piece in sorted(own)}
    expected = [np.inf if lead < -0.015 else 7 * (lead < 0.015) for lead in leads.values()]
    lost = [own[piece] for piece, lead in leads.items() if lead < 0.015]
    assert (rivals.tolist(), taken) == (expected, len(lost))
    assert apart * taken == pytest.approx(sum(lost))
