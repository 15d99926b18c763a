"""The constants of the genome model's placing and calls, which kernels fold in as they compile."""

from typing import NamedTuple


class GenomeSettings(NamedTuple):
    """In an alignment a match scores 1 and a mismatch -2. A chain scores 1 for each base in a hit.

    Values with no origin of their own were chosen on the benchmarks' panel of 31 genomes.
    """

    # Placing a short read.
    fewer_hits: int = 8
    """A diagonal with this many hits fewer than the read's best has several more mismatches, and
    is skipped. It is kept where strains share out the seeds of their species."""
    min_word_score: int = -2
    """A word that scores less is beyond an indel or the end of what is shared, and is left out."""
    min_score: int = 28
    """A placement must score this much, which a seed that hits by chance does not."""

    # Placing a tile of a long read.
    look_back: int = 4
    """A hit is chained to the nearest collinear one among this many of its species' last hits."""
    drift: int = 8
    bases_per_drift: int = 6
    """Collinear hits lie within `drift` diagonals, and one more for each so many bases apart."""
    chain_score: int = 44
    """A chain with this score is no chance."""
    lone_hit_score: int = 60
    """Nor is a hit outside such a chain, if it extends into an alignment with this score."""
    enough_score: int = 120
    """An alignment stops at this score on each side of its hit, to save time."""
    outscored: int = 4
    """A tile's placement is ignored if another scores this many times as much."""

    # Weighing the species.
    nats_per_point: float = 1.28
    """This is Karlin and Altschul's lambda for the scores, less a margin for biased composition."""
    temperature: float = 1.3
    """A short read's score on a species varies by this times the root of 1 + its mismatches."""
    tile_temperature: float = 1.0
    """A long read's varies by this times the root of its best score."""
    negligible_nats: float = 12.0
    """A species that is this far behind the best gets no weight."""

    # The rank of a short read.
    genus_score: float = 0.48
    """A read that scores less for each base may be from anything that shares a conserved gene."""
    full_length: int = 150
    further_score: float = 0.1
    """Each base of a read or pair beyond `full_length` need only score this much."""
    unrelated_share: float = 0.5
    """A base that does not align at all, such as an adapter's, counts as this share of one."""
    near_exact_score: float = 0.9
    """A read that scores less for each base gets no credit for its simple repeats."""
    species_score: float = 0.67
    """For a species, a read without errors must score this much for each base that aligns."""
    usual_error_rate: float = 0.002
    """That bound allows for this many errors a base, unless the user states a rate."""
    error_spread: int = 5
    """Most of a run's errors are in a few reads, so one is allowed this many times the rate."""
    noisy_error_rate: float = 0.05
    noisy_read: int = 160
    """From that stated rate on, a read of this many bases has indels, and is treated as long."""

    # The rank of a long read.
    long_score: float = 135.0
    long_score_per_base: float = 0.3
    """Its chains and alignments must score `long_score` in all, or this much for each base."""
    substitutions_per_indel: float = 0.4
    """Related genomes differ by few indels, so each indel stands for this many wrong bases."""
    indels_per_found: float = 1.3
    """Each indel stands for this many, as an alignment takes those close together for one."""
    max_error_rate: float = 0.25
    """No more errors a base are allowed for, whatever the qualities say."""
    genus_identity: float = 0.82
    species_identity: float = 0.895
    """Allowing for errors, the alignments must have these identities for a genus and a species."""
    contig_seeds: int = 6000
    contig_identity: float = 0.76
    """A contig with that many seeds, of which fewer hit than this identity would give, shares
    only a few genes with the panel, and stops at the domain."""


GENOME = GenomeSettings()
