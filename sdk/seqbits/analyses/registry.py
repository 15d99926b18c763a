"""Every analysis by name. Each is imported when it is asked for."""

from pkgutil import resolve_name
from typing import Any

from seqbits.analyses.analysis import Analysis
from seqbits.errors import InvalidInput

_LOCATIONS = {
    "profile": "profile:PROFILE",
    "motif-build": "motif_build:MOTIF_BUILD",
    "motif-logo": "logos:MOTIF_LOGO",
    "motif-scan": "motif_scan:MOTIF_SCAN",
    "motif-discover": "motif_discover:MOTIF_DISCOVER",
    "motif-compare": "motif_compare:MOTIF_COMPARE",
    "motif-enrich": "motif_enrich:MOTIF_ENRICH",
    "classify": "classify:CLASSIFY",
    "kmers": "kmers:KMERS",
    "panel-diff": "panel_diff:PANEL_DIFF",
    "panel-validate": "panel_validate:PANEL_VALIDATE",
}
NAMES = tuple(_LOCATIONS)


def analysis_named(name: str) -> Analysis[Any]:
    if name not in _LOCATIONS:
        raise InvalidInput(f"{name!r} is not one of {', '.join(NAMES)}", "analysis")
    analysis: Analysis[Any] = resolve_name(f"seqbits.analyses.{_LOCATIONS[name]}")
    return analysis
