"""`seqbits motif build`, `logo`, `convert`, `scan` and `compare`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from seqbits.analyses.motif.build import MOTIF_BUILD, BuildOptions
from seqbits.analyses.motif.compare import MOTIF_COMPARE
from seqbits.analyses.motif.logos import MOTIF_LOGO
from seqbits.analyses.motif.scan import MOTIF_SCAN, ScanChoices, ScanOptions
from seqbits.errors import InvalidInput
from seqbits.formats.motifs import format_motifs, read_motifs
from seqbits.parameters.motif import CompareParameters, LogoParameters, MotifFormat
from seqbits_cli.running import Flat, RunOptions, run_command


def build(
    sites: str,
    /,
    *,
    background: str | None = None,
    options: Flat[BuildOptions | None] = None,
    run: RunOptions | None = None,
) -> None:
    """Make a matrix and a logo from aligned sites.

    Args:
        sites: Aligned FASTA, or one site a line. Gaps are allowed.
        background: A file of base frequencies, or FASTA to count. Default: uniform.
    """
    run_command(MOTIF_BUILD, options, run, sites=sites, background=background)


def logo(
    motifs: str, /, *, options: Flat[LogoParameters | None] = None, run: RunOptions | None = None
) -> None:
    """Draw each motif's logo, as SVG and PNG.

    Args:
        motifs: MEME, STREME, JASPAR, TRANSFAC or HOMER motifs, plain matrices, or aligned sites.
    """
    run_command(MOTIF_LOGO, options, run, motifs=motifs)


def convert(
    motifs: str,
    /,
    *,
    to: MotifFormat,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
) -> None:
    """Write motifs in another format.

    Args:
        motifs: MEME, STREME, JASPAR, TRANSFAC or HOMER motifs, plain matrices, or aligned sites.
        to: The format to write.
        output: The file to write, which must not exist yet. Default: standard output.
    """
    if output and output.exists():
        raise InvalidInput(f"{output} exists; remove it, or choose another file")
    converted = format_motifs(read_motifs(motifs), to).encode()
    with output.open("wb") if output else nullcontext(sys.stdout.buffer) as file:
        file.write(converted)
        file.flush()


def scan(
    motifs: str,
    fasta: list[str],
    /,
    *,
    background: str = "input",
    options: Flat[ScanChoices | None] = None,
    run: RunOptions | None = None,
) -> None:
    """Find the sites of motifs, with exact p-values and q-values.

    Args:
        motifs: MEME, STREME, JASPAR, TRANSFAC or HOMER motifs, plain matrices, or aligned sites.
        fasta: The sequences to scan.
        background: `input` for the sequences' own composition, `uniform`, or a file of base
            frequencies or of FASTA to count.
    """
    file = None if background in ("input", "uniform") else background
    chosen = {**dict(options or ScanChoices()), "background": "file" if file else background}
    resolved = ScanOptions.checked(chosen)
    run_command(MOTIF_SCAN, resolved, run, motifs=motifs, sequences=fasta, background=file)


def compare(
    motifs: str,
    library: str,
    /,
    *,
    options: Flat[CompareParameters | None] = None,
    run: RunOptions | None = None,
) -> None:
    """Find the motifs of a library that resemble each of yours.

    Args:
        motifs: The motifs to look up, in any motif format.
        library: Known motifs, such as JASPAR's.
    """
    run_command(MOTIF_COMPARE, options, run, motifs=motifs, library=library)
