"""Writes JASPAR's format. It is read as any other plain matrix is."""

from collections.abc import Sequence

from seqbits.formats.motifs.rows import format_count
from seqbits.motifs import BASES, Motif


def format_jaspar(motifs: Sequence[Motif]) -> str:
    return "".join(map(_format_motif, motifs))


def _format_motif(motif: Motif) -> str:
    lines = [f">{motif.id}\t{motif.name}".rstrip()]
    for base, counts in zip(BASES, motif.counts.T, strict=True):
        lines.append(f"{base}  [ {' '.join(f'{format_count(count):>6}' for count in counts)} ]")
    return "\n".join([*lines, ""])
