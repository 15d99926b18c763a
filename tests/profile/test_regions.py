import numpy as np
import pytest

from seqbits.parameters.profile import ProfileParameters
from tests.profile.twin import random_dna, reverse_complement


@pytest.mark.parametrize("gc", [0.2, 0.5, 0.7])
@pytest.mark.parametrize("preset", ["paper", "sensitive"])
def test_random_dna_has_no_regions_until_a_repeat_is_planted(client, gc, preset):
    text, parameters = random_dna(1_000_000, seed=1, gc=gc), ProfileParameters(preset=preset)
    [track] = client.profile({"random": text}, parameters)
    assert (len(track.regions), track.candidates) == (0, ())

    planted = text[:600_000] + reverse_complement(text[100_000:103_000]) + text[600_000:]
    [track] = client.profile({"planted": planted}, parameters)
    spans = track.regions[["start", "end"]].tolist()
    np.testing.assert_allclose(spans, [(100_000, 103_000), (600_000, 603_000)], atol=200)


@pytest.mark.parametrize("unit", ["A", "TTAGGG", random_dna(171, seed=2)])
def test_pure_satellite_is_one_region_and_no_landmark(client, unit):
    [track] = client.profile({"satellite": unit * (2_000_000 // len(unit))})
    assert track.regions[["start", "end", "score"]].tolist() == [
        (0, track.length, pytest.approx(1000, abs=2))
    ]
    assert track.candidates == ()


def test_gaps_are_no_data_and_no_repeat(client):
    text = random_dna(5000, seed=3) + "N" * 50_000 + random_dna(5000, seed=4)
    [track] = client.profile({"gapped": text})
    assert np.flatnonzero(np.isnan(track.bits)).tolist() == list(range(250, 2750))
    assert (track.known_bases, len(track.regions)) == (10_000, 0)


def test_candidates_are_ranked_within_their_kind(client):
    unique = [random_dna(100_000, seed) for seed in (5, 6, 7)]
    small, large = random_dna(171, seed=8) * 120, random_dna(171, seed=9) * 300
    text = "N" * 10_000 + "TTAGGG" * 500 + unique[0] + small + unique[1] + large + unique[2]
    [track] = client.profile({"chromosome": text})
    assert [(c.kind, c.rank, c.start) for c in track.candidates] == [
        ("centromere", 1, pytest.approx(text.index(large), abs=300)),
        ("centromere", 2, pytest.approx(text.index(small), abs=300)),
        ("terminal", 1, 10_000),
    ]


def test_a_copy_in_another_record_counts_unless_each_is_alone(client):
    records = dict.fromkeys(["one", "other"], random_dna(5000, seed=10))
    assert [len(track.regions) for track in client.profile(records)] == [1, 1]
    alone = client.profile(records, ProfileParameters(each_record=True))
    assert [len(track.regions) for track in alone] == [0, 0]
