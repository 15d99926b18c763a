"""The decision on a sample, for a LIMS: `pass`, `fail` or `review`, with flags as its reasons."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from seqbits.taxa import Taxon

Decision = Literal["pass", "review", "fail"]

Flags = Mapping[str, str]
"""A sentence for each flag that is raised."""

DECISION_OF_FLAG: dict[str, Decision] = {
    "failed": "fail",
    "too_little_data": "fail",
    "expected_missing": "fail",
    "other_organism": "fail",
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
    """Of the whole sample."""
    verdict: str
    doubt: str | None = None

    @property
    def hedge(self) -> str:
        """What goes before its name, if it is not shown to be there."""
        return "a relative of " if self.verdict == "relative" else "possibly " if self.doubt else ""

    def __str__(self) -> str:
        name = self.hedge + self.taxon.name
        return f"{name} ({self.share:.1%})" if self.share >= 0.001 else f"{name} (<0.1%)"
