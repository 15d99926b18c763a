"""Inputs that have no motif, or none that their control lacks, but that could fool a test.

Each takes a generator and a number of sequences, and returns the sequences and their control.
"""

import numpy as np

from tests.motif.discovery.simulation import (
    planted,
    random_dna,
    random_set,
    reverse_complement,
    text_of,
)

LENGTH = 100
SHARED_SITE = "GCCACGTGGC"


def duplicates(rng, count):
    distinct = random_set(rng, count // 2, LENGTH)
    # A few peaks come many times over, on either strand.
    copies = [distinct[index] for index in rng.integers(count // 10, size=count // 2)]
    return distinct + [reverse_complement(c) if rng.random() < 0.5 else c for c in copies], None


def overlaps(rng, count):
    genome = random_dna(rng, count * LENGTH // 4)
    return [
        genome[start:][:LENGTH] for start in rng.integers(len(genome) - LENGTH, size=count)
    ], None


def repeat_family(rng, count):
    element = random_dna(rng, 80)
    return planted(rng, random_set(rng, count, 2 * LENGTH), element, 0.25, mutation=0.1), None


def microsatellites(rng, count):
    sequences = planted(rng, random_set(rng, count, LENGTH), "CAG" * 7, 0.2)
    return planted(rng, sequences, "A" * 16, 0.2), None


def mixed_composition(rng, count):
    lengths, shares = rng.integers(30, 300, count), rng.uniform(0.2, 0.8, count)
    return [random_dna(rng, length, gc) for length, gc in zip(lengths, shares, strict=True)], None


def _with_shared_motif(rng, count, length, gc):
    """One site in 500 bases, whatever the length."""
    sequences = random_set(rng, count, length, gc)
    for _ in range(length // 50):
        sequences = planted(rng, sequences, SHARED_SITE, 0.1, mutation=0.1)
    return sequences


def shorter_control(rng, count):
    return _with_shared_motif(rng, count, 200, 0.5), _with_shared_motif(rng, count, 50, 0.5)


def longer_control(rng, count):
    return _with_shared_motif(rng, count, 200, 0.5), _with_shared_motif(rng, count // 4, 1000, 0.5)


def control_poorer_in_gc(rng, count):
    return _with_shared_motif(rng, count, 200, 0.62), _with_shared_motif(rng, count, 200, 0.38)


def control_richer_in_gc(rng, count):
    return control_poorer_in_gc(rng, count)[::-1]


def _with_common_words(rng, count):
    """As in any genome, some words are commoner than pairs of bases explain."""
    words = np.random.default_rng(0).integers(4, size=(60, 6))
    common = rng.random((count, 40, 1)) < 0.5
    pieces = np.where(common, rng.choice(words, (count, 40)), rng.integers(4, size=(count, 40, 6)))
    return [text_of(chosen.ravel()) for chosen in pieces]


def control_of_the_same_genome(rng, count):
    return _with_common_words(rng, count), _with_common_words(rng, 2 * count)


KINDS = {
    "duplicate peaks": duplicates,
    "overlapping peaks": overlaps,
    "a diverged repeat family": repeat_family,
    "microsatellites": microsatellites,
    "mixed lengths and GC": mixed_composition,
    "a shared motif, control of a quarter the length": shorter_control,
    "a shared motif, control of five times the length": longer_control,
    "a shared motif, control of 38% GC against 62%": control_poorer_in_gc,
    "a shared motif, control of 62% GC against 38%": control_richer_in_gc,
    "common words, control alike": control_of_the_same_genome,
}
