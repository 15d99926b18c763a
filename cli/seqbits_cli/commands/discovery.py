"""`seqbits motif discover` and `enrich`."""

import re

from seqbits.analyses.motif.discover import MOTIF_DISCOVER
from seqbits.analyses.motif.enrich import MOTIF_ENRICH
from seqbits.errors import InvalidInput
from seqbits.parameters.discovery import (
    MAX_WIDTH,
    MIN_WIDTH,
    DiscoverChoices,
    DiscoverParameters,
    EnrichParameters,
)
from seqbits_cli.running import Flat, RunOptions, run_command

_DEFAULT = DiscoverParameters()
_WIDTHS = re.compile(r"(\d{1,9})(?:\s*[-–]\s*(\d{1,9}))?")


def discover(
    fasta: list[str],
    /,
    *,
    width: str = f"{_DEFAULT.min_width}-{_DEFAULT.max_width}",
    control: str | None = None,
    library: str | None = None,
    options: Flat[DiscoverChoices | None] = None,
    run: RunOptions | None = None,
) -> None:
    """Discover motifs by Gibbs sampling, and report those that are significant.

    Args:
        fasta: The sequences, such as ChIP peaks or promoters.
        width: The motif's width, or a range to choose from, within 4-50.
        control: Sequences in which a motif must be rarer, as well as in shuffles.
        library: Known motifs, such as JASPAR's, by which to name those found.
    """
    limits = dict(zip(("min_width", "max_width"), _width_range(width), strict=True))
    parameters = DiscoverParameters.checked({**dict(options or DiscoverChoices()), **limits})
    run_command(MOTIF_DISCOVER, parameters, run, sequences=fasta, control=control, library=library)


def _width_range(text: str) -> tuple[int, int]:
    if widths := _WIDTHS.fullmatch(text.strip()):
        least, most = int(widths[1]), int(widths[2] or widths[1])
        if MIN_WIDTH <= least <= most <= MAX_WIDTH:
            return least, most
    raise InvalidInput(
        f"give a number or a rising range such as 8-12, within {MIN_WIDTH}-{MAX_WIDTH} "
        f"(got {text!r})",
        "width",
    )


def enrich(
    motifs: str,
    fasta: list[str],
    /,
    *,
    control: str | None = None,
    options: Flat[EnrichParameters | None] = None,
    run: RunOptions | None = None,
) -> None:
    """Find which known motifs are over-represented.

    Args:
        motifs: The motifs to test, such as JASPAR's, in any motif format.
        fasta: The sequences, such as ChIP peaks or promoters.
        control: Sequences in which a motif must be rarer, as well as in shuffles.
    """
    run_command(MOTIF_ENRICH, options, run, motifs=motifs, sequences=fasta, control=control)
