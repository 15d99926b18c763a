"""How a panel classifies reads that were simulated from its own references."""

from dataclasses import dataclass

from seqbits.panels import PanelVersion
from seqbits.parameters.panel import ValidateParameters
from seqbits.taxa import Taxon


@dataclass(frozen=True)
class ReferenceCheck:
    """How the reads simulated from one reference were classified, as fractions of them all."""

    name: str
    taxon: Taxon
    resolved: float
    left_out_right: float
    left_out_wrong: float
    nearest: Taxon | None
    nearest_share: float
    nearest_identity: float | None
    indistinct: bool
    suspicion: str


@dataclass(frozen=True)
class RankAccuracy:
    rank: str
    left_out: bool
    reads: int
    callable: int
    """The reads whose taxon of this rank was in the panel."""
    right: int
    wrong: int

    @property
    def sensitivity(self) -> float | None:
        return self.right / self.callable if self.callable else None

    @property
    def precision(self) -> float | None:
        return self.right / (self.right + self.wrong) if self.right + self.wrong else None


@dataclass(frozen=True)
class PanelValidation:
    panel: PanelVersion
    parameters: ValidateParameters
    checks: list[ReferenceCheck]
    ranks: list[RankAccuracy]
    shuffled_reads: int
    shuffled_classified: int
