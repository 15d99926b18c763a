"""Parameters of motif discovery and of motif enrichment."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from seqbits.parameters.motif import StrandParameters

MIN_WIDTH = 4
MAX_WIDTH = 50
MAX_SEQUENCES = 1_000_000
MAX_BASES = 200_000_000
"""In the input, and again in the control."""
MAX_LENGTH = 100_000
"""Of an input sequence. The control's may be of any length."""

SignificanceTest = Literal["hold-out", "shuffles", "bayes-bound", "control"]

Width = Annotated[int, Field(ge=MIN_WIDTH, le=MAX_WIDTH)]


class SequenceSetParameters(StrandParameters):
    """How a set of sequences is read and shuffled."""

    mask_lowercase: bool = False
    """Ignore lower-case bases, which mark repeats in a soft-masked genome."""
    keep_repeats: bool = False
    """Count duplicates, overlaps and tandem repeats as evidence, which overstates significance."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """The random seed. The same seed gives the same result."""


class DiscoverParameters(SequenceSetParameters):
    motifs: Annotated[int, Field(ge=1, le=25)] = 3
    """The most motifs to report."""
    sites: Literal["zoops", "oops"] = "zoops"
    """Zero or one occurrence per sequence, or exactly one."""
    sampler: Literal["full", "textbook"] = "full"
    """The textbook sampler needs one width, and takes one forward site from each sequence."""
    pvalue: Annotated[float, Field(ge=0.001, le=0.5)] = 0.01
    """Report a motif if its p-value is below this."""
    min_width: Width = 6
    """The fewest columns that a motif may have."""
    max_width: Width = 30
    """The most columns that a motif may have."""

    @model_validator(mode="after")
    def _check_widths(self) -> Self:
        if self.min_width > self.max_width:
            raise ValueError(f"the widths {self.min_width}-{self.max_width} must not go down")
        if self.sampler == "textbook" and self.min_width != self.max_width:
            raise ValueError("the textbook sampler needs one width, such as 8, not a range")
        return self

    @property
    def one_site_each(self) -> bool:
        return self.sites == "oops"

    def resolved(self) -> Self:
        """With the strands and site model that the textbook sampler requires."""
        implied = {"strands": "forward", "sites": "oops"} if self.sampler == "textbook" else {}
        return self.model_copy(update=implied)


class EnrichParameters(SequenceSetParameters):
    """Thresholds are chosen for each motif, so there is nothing more to set."""
