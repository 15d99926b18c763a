"""Motif files as other tools write them, and sites where a search could lose them."""

import pytest

from seqbits.sequences.chunks import CHUNK_BASES
from tests.calls import random_dna

WORDS = {"m1": "TTGACAGCTAGCTCAGTC", "m2": "GGATCCTTAACGCATGAA"}


def meme(identifier, settings):
    rows = ["  ".join("1" if base == b else "0" for b in "ACGT") for base in WORDS[identifier]]
    return "\r\n".join(
        [f"MOTIF {identifier} CTCF", f"letter-probability matrix:{settings}", *rows, ""]
    )


def test_each_site_of_two_motifs_with_one_name_is_one_hit(route):
    motifs = (
        "\ufeffMEME version 4\r\nALPHABET= ACGU\r\n" + meme("m1", "") + meme("m2", " E= 4.8e-803")
    )
    # The site spans a chunk's edge, whether or not the chunk counts the header's bytes.
    across = random_dna(CHUNK_BASES - 12).decode() + WORDS["m1"] + "ACGT"
    hits = route.scan(motifs, [("long", across), ("equal", WORDS["m2"])], pvalue=1e-10)
    assert hits == [("m1", "long", CHUNK_BASES - 12), ("m2", "equal", 0)]


@pytest.mark.parametrize("route", ["jobs", "stubs"], indirect=True)
def test_discovery_with_one_seed_gives_the_same_bytes(route):
    flanks = [random_dna(60, seed).decode() for seed in range(100)]
    peaks = [(f"p{n}", f[: n % 60] + WORDS["m1"][:10] + f[n % 60 :]) for n, f in enumerate(flanks)]
    assert route.discover(peaks, seed=7) == route.discover(peaks, seed=7)
