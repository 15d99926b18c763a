"""`seqbits motif convert`, which writes one file and no result folder."""

import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from seqbits.errors import InvalidInput
from seqbits.formats.motifs import format_motifs, read_motifs
from seqbits.io.inputs import InputFile
from seqbits.parameters.motif import MotifFormat
from seqbits_cli.terminal import show_warning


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
    file = replace(InputFile.of(motifs), warn=show_warning)
    converted = format_motifs(read_motifs(file), to).encode()
    with output.open("wb") if output else nullcontext(sys.stdout.buffer) as stream:
        stream.write(converted)
        stream.flush()
