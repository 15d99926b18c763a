"""The decision on a sample, for a LIMS: `pass`, `fail` or `review`, with flags as its reasons."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from seqbits.taxa import Taxon
from seqbits.wording import percent

Decision = Literal["pass", "review", "fail"]

Flags = Mapping[str, str]
"""A sentence for each flag that is raised."""

DECISION_OF_FLAG: dict[str, Decision] = {
    "failed": "fail",
    "too_little_data": "fail",
    "expected_missing": "fail",
    "other_organism": "fail",
    "mixed_strains": "fail",
    "unexplained": "fail",
    "contaminated_blank": "fail",
    "undetermined": "review",
    "expected_unknown": "review",
    "shared_with_blank": "review",
    "blank_failed": "review",
}


def decision(flags: Flags) -> Decision:
    decisions = {DECISION_OF_FLAG[name] for name in flags}
    return "fail" if "fail" in decisions else "review" if decisions else "pass"


def qc_summary(flags: Flags) -> dict[str, Any]:
    """As result.json has it."""
    return {"qc": decision(flags), "flags": list(flags), "notes": list(flags.values())}


def flags_in(summary: Mapping[str, Any]) -> dict[str, str]:
    return dict(zip(summary["flags"], summary["notes"], strict=True))


class Finding(NamedTuple):
    """A taxon that a sample holds, or that has reads in it."""

    taxon: Taxon
    reads: int
    share: float
    """Its `share_of_sample`."""
    verdict: str
    doubt: str | None = None
    share_of_all_reads: float | None = None
    reference: str | None = None
    covered: float | None = None
    second_strain: float | None = None
    """These four are read from abundance.tsv, for a plate's calls.tsv."""

    @property
    def hedge(self) -> str:
        """What goes before its name, if it is not shown to be there."""
        return "a relative of " if self.verdict == "relative" else "possibly " if self.doubt else ""

    def __str__(self) -> str:
        return f"{self.hedge}{self.taxon.name} ({percent(self.share)})"
