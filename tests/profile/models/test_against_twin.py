from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqbits.parameters.profile import ContextModel, ProfileParameters
from seqbits_profile.kernels.counting import HASHED, CountTable, tally
from seqbits_profile.kernels.keys import COLUMN, ROW
from tests.profile import twin
from tests.profile.twin import random_dna, reverse_complement

alphas = st.sampled_from([0.001, 0.05, 1, 20])
models = st.builds(
    ContextModel,
    order=st.integers(1, 16),
    alpha=alphas,
    inverted_repeats=st.booleans(),
    tolerant_alpha=st.none() | alphas,
)


@st.composite
def repetitive_dna(draw):
    """Copies of one source, inverted or mutated, among gaps and runs that overflow a counter."""
    source = random_dna(300, seed=draw(st.integers(0, 2)))
    mutated = "".join("A" if at % 23 == 0 else base for at, base in enumerate(source))
    tandem = st.builds(str.__mul__, st.text("ACGT", min_size=1, max_size=3), st.integers(1, 200))
    copies = st.sampled_from([source, reverse_complement(source), mutated])
    return "".join(draw(st.lists(copies | tandem | st.text("ACGTN", max_size=30), max_size=5)))


def named(records):
    return {f"r{number}": record for number, record in enumerate(records)}


def raw(client, records, given="", **parameters):
    parameters = ProfileParameters(**parameters, window=1, step=1)
    tracks = client.profile(named(records), parameters, given={"reference": given})
    return np.concatenate([track.bits for track in tracks])


def assert_as_twin(client, records, reference, **parameters):
    expected = twin.raw_profile(records, reference, ProfileParameters(**parameters).resolved())
    np.testing.assert_allclose(raw(client, records, reference, **parameters), expected, atol=1e-3)


@settings(max_examples=120)
@given(
    records=st.lists(repetitive_dna(), min_size=1, max_size=3),
    reference=st.just("") | repetitive_dna(),
    models=st.lists(models, min_size=1, max_size=4),
    gamma=st.sampled_from([0, 0.5, 0.99, 0.999]),
    direction=st.sampled_from(["both", "forward", "backward"]),
    each_record=st.booleans(),
)
def test_any_models_give_the_twins_bits(client, records, reference, **parameters):
    assert_as_twin(client, records, reference, **parameters)


@pytest.mark.parametrize("gamma", [0.99, 0.999])
def test_weights_stay_precise_over_many_blocks(client, gamma):
    unit = random_dna(3000, seed=1, gc=0.3)
    mutated = "".join("C" if at % 17 == 0 else base for at, base in enumerate(unit))
    text = unit + "N" * 5000 + mutated + "A" * 3000 + reverse_complement(unit) + random_dna(2000, 2)
    assert_as_twin(client, [text], "", preset="sensitive", gamma=gamma)


def test_a_long_record_is_read_across_slices(client):
    text = random_dna(140_000, seed=3) * 2
    assert_as_twin(client, [text], "", models=[ContextModel(order=13)], direction="backward")


def test_each_record_is_as_if_alone_whether_its_tables_are_cleared_or_counted_back(client):
    long, short = random_dna(200_000, seed=9), random_dna(2000, seed=9)
    records, reference = [long, short, long, short], long[1000:5000]
    alone = np.concatenate([raw(client, [record], reference) for record in records])
    np.testing.assert_array_equal(raw(client, records, reference, each_record=True), alone)


def test_each_record_is_as_if_alone_when_many_have_filled_the_tables(client):
    text = random_dna(1_400_000, seed=10)
    records = [text[start : start + 10_000] for start in range(0, len(text), 10_000)]
    options = {"given": text[-30_000:-5000], "preset": "fast", "direction": "forward"}
    together = raw(client, records, each_record=True, **options).reshape(len(records), -1)
    for number in range(49, len(records), 5):
        np.testing.assert_array_equal(together[number], raw(client, [records[number]], **options))


@pytest.mark.parametrize("preset", ["paper", "sensitive"])
def test_the_reverse_complement_gives_the_mirror_image(client, preset):
    text = random_dna(200_000, seed=4) + "NNN" + random_dna(100_000, seed=4) + "AT" * 500
    mirrored = raw(client, [reverse_complement(text)], preset=preset)[::-1]
    np.testing.assert_array_equal(raw(client, [text], preset=preset), mirrored)


def test_counts_stay_exact_when_buckets_spill_and_counters_overflow():
    rng = np.random.default_rng(5)
    keys = (rng.integers(1 << 20, size=(8, 1)) << 4 | np.arange(15)).ravel().tolist()
    words = np.zeros(len(keys) + 8, np.uint32)
    table = CountTable(HASHED, words, words.view(np.uint8), np.zeros(len(keys) + 8, np.uint64))
    counts, added = Counter(), rng.choice(keys, 20_000).tolist()
    for change in (1, -1):
        for key, stride in zip(added, rng.choice([ROW, COLUMN], len(added)).tolist(), strict=True):
            total = sum(counts[key ^ base * stride] for base in range(4))
            assert tally(table, key, stride, change) == (counts[key], total)
            counts[key] += change


@given(
    records=st.lists(repetitive_dna(), min_size=1, max_size=4),
    window=st.sampled_from([1, 3, 5, 101, 1001]),
    step=st.sampled_from([1, 2, 7, 20, 500]),
    min_region=st.sampled_from([1, 100]),
)
def test_bins_and_regions_are_the_twins(client, records, **parameters):
    assert_smoothed_as_twin(client, records, **parameters)


def test_bins_and_regions_run_on_across_batches(client):
    unit = random_dna(4000, seed=6)
    long = random_dna(60_000, seed=7) + unit * 40 + random_dna(5000, seed=8)
    assert_smoothed_as_twin(
        client, [long, *[unit[:50], ""] * 1100], window=51, step=3, min_region=1
    )


def assert_smoothed_as_twin(client, records, window, step, min_region):
    values = np.split(raw(client, records), np.cumsum([len(record) for record in records])[:-1])
    parameters = ProfileParameters(window=window, step=step, min_region=min_region, threshold=1.25)
    for track, own in zip(client.profile(named(records), parameters), values, strict=True):
        np.testing.assert_allclose(track.bits, twin.smoothed(own, window, step), atol=1e-5)
        expected = twin.regions(track.bits, len(own), step, 1.25, min_region)
        assert track.regions[["start", "end"]].tolist() == [region[:2] for region in expected]
        np.testing.assert_allclose(track.regions["mean_bits"], [r[2] for r in expected], atol=1e-5)
        known = own[~np.isnan(own)]
        assert track.known_bases == len(known)
        assert track.mean_bits == (pytest.approx(known.mean(), abs=1e-5) if len(known) else None)
