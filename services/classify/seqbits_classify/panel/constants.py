"""The two models' constants. A panel records them, and its calls use the recorded values."""

import json
from dataclasses import asdict, dataclass
from typing import ClassVar

from seqbits.errors import Conflict, InvalidInput
from seqbits.parameters.panel import MAX_REFERENCES, AddParameters
from seqbits_classify.kernels import composition_calls, spaced_keys

_KEY_HASH = "multiply-xorshift-multiply:{:x},{:x}".format(*spaced_keys.MULTIPLIERS)


@dataclass(frozen=True)
class GenomeModel:
    name: ClassVar[str] = "genome"
    default_confidence: ClassVar[float] = 0.9
    max_references: ClassVar[int] = 65_000

    # What a key is. The kernels are compiled for these values.
    mask: str = spaced_keys.MASK
    hash: str = _KEY_HASH
    sampling: int = spaced_keys.SAMPLING
    min_triplets: int = spaced_keys.MIN_TRIPLETS
    witness_limit: int = spaced_keys.WITNESS_LIMIT

    # A read's call.
    temperature: float = 4.0
    """Divides the scores, because a read's hits are less independent than the model says."""
    species_identity: float = 0.88
    contig_keys: int = 25_000
    contig_identity: float = 0.76
    """A sequence with `contig_keys` needs this identity for any call below its domain."""
    max_error_rate: float = 0.25
    error_spread: float = 2.0
    spread_hits: int = 4
    """Single reads vary, so one with `spread_hits` may have `error_spread` times the errors."""

    # A sample's verdicts.
    min_reads: int = 10
    min_molecules: int = 7
    """Of those, how many must not be copies of each other."""
    bases_per_read: int = 100_000
    """A contig counts as one more read for each stretch of this length."""
    identity_length: int = 75
    """Shorter reads are only classified where they happen to be identical."""
    present_identity: float = 0.96
    present_breadth: float = 0.5
    regions: int = 32
    present_regions: float = 0.7
    long_read: int = 500
    """From this length, a read of unknown quality may well be a noisy one."""
    understated_errors: float = 1.2
    """`relative` must hold even with this many times the expected errors."""
    median_deviations: float = 1.64
    """For short reads, `present` must hold this many standard errors below the median."""
    species_boundary: float = 0.95
    strain_regions: float = 0.75
    """The overlaps of reads show a strain if they put this many regions within the boundary."""
    trusted_qualities: float = 0.5
    """Otherwise, `present` must hold with this share of the errors that qualities predict."""

    @property
    def scheme(self) -> str:
        """Names the stored features. Other values of what a key is need another name."""
        return "spaced:1"

    @property
    def width(self) -> int:
        return len(self.mask)

    def may_be_noisy(self, read_length: float) -> bool:
        """Longer than short reads, and shorter than contigs."""
        return self.long_read <= read_length < self.bases_per_read


@dataclass(frozen=True)
class CompositionModel:
    name: ClassVar[str] = "composition"
    default_confidence: ClassVar[float] = 0.5
    max_references: ClassVar[int] = MAX_REFERENCES

    k: int = 8
    pseudocount: float = 0.01

    # The kernels are compiled for these values.
    levels: int = composition_calls.LEVELS
    groups: int = composition_calls.GROUPS
    shortlist: int = composition_calls.SHORTLIST

    @property
    def scheme(self) -> str:
        return f"counts:{self.k}"

    @property
    def width(self) -> int:
        return self.k


Model = GenomeModel | CompositionModel

_KINDS: dict[str, type[Model]] = {"genome": GenomeModel, "composition": CompositionModel}
_COMPILED_IN = (
    "mask",
    "hash",
    "sampling",
    "min_triplets",
    "witness_limit",
    "levels",
    "groups",
    "shortlist",
)


def choose_model(asked: AddParameters, existing: Model | None) -> Model:
    """The model of a new panel, or that of an existing one if the request agrees with it."""
    given = asked.model_dump(include={"k", "pseudocount"}, exclude_none=True)
    name = asked.model or (existing.name if existing else GenomeModel.name)
    if given and name == GenomeModel.name:
        raise InvalidInput("only the composition model takes this", next(iter(given)))
    if existing is None:
        return _KINDS[name](**given)
    for field, value in {"model": name, **given}.items():
        if value != (own := {"model": existing.name, **asdict(existing)}[field]):
            raise Conflict(f"this panel has {own}; make another panel to use {value}", field)
    return existing


def constants_json(model: Model) -> str:
    return json.dumps(asdict(model), sort_keys=True)


def recorded_model(name: str, constants: str) -> Model:
    """Refuse a model that this release would not run exactly as it was recorded."""
    values = json.loads(constants)
    if name in _KINDS:
        own = asdict(_KINDS[name]())
        if values.keys() <= own.keys() and all(values.get(c) == own.get(c) for c in _COMPILED_IN):
            return _KINDS[name](**values)
    raise Conflict("this panel was made by a later seqbits; upgrade the service to use it")
