"""Every analysis by name. Each is imported when it is asked for."""

from pkgutil import resolve_name
from typing import Any

from seqbits.analyses.analysis import Analysis
from seqbits.errors import InvalidInput

_LOCATIONS = {
    "profile": "profile.information:PROFILE",
    "motif-build": "motif.build:MOTIF_BUILD",
    "motif-logo": "motif.logos:MOTIF_LOGO",
    "motif-scan": "motif.scan:MOTIF_SCAN",
    "motif-discover": "motif.discover:MOTIF_DISCOVER",
    "motif-compare": "motif.compare:MOTIF_COMPARE",
    "motif-enrich": "motif.enrich:MOTIF_ENRICH",
    "classify": "classify.sample:CLASSIFY",
    "kmers": "classify.kmers:KMERS",
    "panel-diff": "classify.panel_diff:PANEL_DIFF",
    "panel-validate": "classify.panel_validate:PANEL_VALIDATE",
}
NAMES = tuple(_LOCATIONS)


def analysis_named(name: str) -> Analysis[Any]:
    if name not in _LOCATIONS:
        raise InvalidInput(f"{name!r} is not one of {', '.join(NAMES)}", "analysis")
    analysis: Analysis[Any] = resolve_name(f"seqbits.analyses.{_LOCATIONS[name]}")
    return analysis
