"""How to profile, and what to write and draw."""

import re
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from seqbits.parameters import Parameters

MAX_BASES = 4_000_000_000
"""The most bases in the input and its reference together, so that a position fits 32 bits."""
MAX_RECORDS = 5_000_000

Preset = Literal["paper", "fast", "sensitive"]
Alpha = Annotated[float, Field(ge=0.001, le=1000)]


class ContextModel(Parameters):
    order: int = Field(ge=1, le=16)
    """The bases of context."""
    alpha: Alpha = Field(default_factory=lambda set_: 0.05 if set_.get("order", 0) >= 14 else 1.0)
    """The pseudocount of each base. Unset: 1, but 0.05 from order 14, whose contexts are rare."""
    inverted_repeats: bool = True
    """Also count the reverse complement of what is read."""
    tolerant_alpha: Alpha | None = None
    """Add a substitution-tolerant model on the same counts, with this pseudocount."""


def models_of(preset: Preset) -> tuple[ContextModel, ...]:
    orders = (2, 4, 10) if preset == "fast" else (2, 4, 6, 8, 10, 12, 14)
    highest = ContextModel(order=16, tolerant_alpha=0.1 if preset == "sensitive" else None)
    return (*(ContextModel(order=order) for order in orders), highest)


class ProfileParameters(Parameters):
    preset: Preset | None = None
    """A set of models: `paper` (the default) has orders 2, 4, ..., 16; `fast` has 2, 4, 10 and
    16; `sensitive` also finds old, diverged copies."""
    models: tuple[ContextModel, ...] = Field(default=(), max_length=32)
    """Your own models, in place of a preset."""
    gamma: float = Field(default=0.99, ge=0, le=0.999)
    """The forgetting factor: how slowly a model's weight forgets its past predictions."""
    direction: Literal["both", "forward", "backward"] = "both"
    """Which way to read. `both` keeps the smaller value, so a repeat's first copy dips too."""
    each_record: bool = False
    """Profile each record alone, so that repeats between records do not count."""
    window: int = Field(default=1001, ge=1, le=1_000_001)
    """The bases in the smoothing window, an odd number."""
    step: int = Field(default=20, ge=1, le=1_000_000)
    """The bases in a bin of the track."""
    threshold: float | None = Field(default=None, gt=0, le=2)
    """Regions lie below this many bits. Default: 0.72 of the input's order-2 entropy, and at
    least 1."""
    min_region: int = Field(default=100, ge=1, le=1_000_000_000)
    """The bases in the shortest region."""

    @field_validator("window")
    @classmethod
    def _has_a_middle(cls, window: int) -> int:
        if window % 2 == 0:
            raise ValueError(f"must be odd, such as {window + 1}, to have a middle base")
        return window

    @field_validator("models")
    @classmethod
    def _agree_with_preset(
        cls, models: tuple[ContextModel, ...], info: ValidationInfo
    ) -> tuple[ContextModel, ...]:
        preset = info.data.get("preset")
        if preset and models and models != models_of(preset):
            raise ValueError("give either a preset or your own models")
        return models

    def resolved(self) -> Self:
        """A copy that lists the preset's models."""
        if self.models:
            return self
        preset = self.preset or "paper"
        return self.model_copy(update={"preset": preset, "models": models_of(preset)})


class Range(NamedTuple):
    """Part of a record, 0-based and half-open."""

    name: str
    start: int
    end: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a range as genome browsers show it.

        >>> Range.parse("chrIII:1,001-2,000")
        Range(name='chrIII', start=1000, end=2000)
        """
        match = re.fullmatch(r"(.+):(\d{1,12})[-–](\d{1,12})", re.sub(_THOUSANDS, "", text.strip()))
        if not match or not 1 <= int(match[2]) <= int(match[3]):
            raise ValueError("must be NAME:FIRST-LAST, counting from 1, such as chr1:5,001-9,000")
        return cls(match[1], int(match[2]) - 1, int(match[3]))


_THOUSANDS = r",(?=[^:]*$)"


def _is_range(text: str) -> str:
    Range.parse(text)
    return text


Zoom = Annotated[tuple[Annotated[str, AfterValidator(_is_range)], ...], Field(max_length=24)]


class ProfileOptions(ProfileParameters):
    bedgraph: bool = False
    """Also write the track as profile.bedgraph."""
    masked: bool = False
    """Also write masked.fa, with the regions in lower case. A mask that the input has is kept."""
    zoom: Zoom = ()
    """Draw this range, as NAME:FIRST-LAST from 1; repeat for more. Default: the best centromere
    candidates."""
