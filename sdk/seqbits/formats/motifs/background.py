"""Background frequencies: MEME's Markov format, a MEME motif file's own, or sequences to count."""

import re

import numpy as np

from seqbits.errors import InvalidInput
from seqbits.formats.motifs.rows import content_lines
from seqbits.formats.sequences.reading import read_chunks
from seqbits.io.inputs import File, InputFile
from seqbits.motifs import BASES, base_counts

# A single base and its frequency. The longer words of a higher-order model do not match.
_FREQUENCY = re.compile(
    r"(?<!\S)([ACGTU]) ((?:\d*+\.)?\d++(?:e[-+]?\d+)?)(?= [A-Z#]|$)", re.IGNORECASE
)
_MEME_HEADING = "Background letter frequencies"


def read_background(file: File) -> list[float]:
    """The amounts of A, C, G and T, on any scale."""
    source = InputFile.of(file)
    if source.holds_sequences():
        counts = sum((base_counts(chunk.bases) for chunk in read_chunks(source)), np.zeros(4))
        amounts = counts.tolist()
    else:
        amounts = _parse_frequencies(source)
    if not all(0 < amount < np.inf for amount in amounts):
        with source.parsing():
            raise InvalidInput(f"{source.name}: a background needs some of each of A, C, G and T")
    return list(amounts)


def _parse_frequencies(source: InputFile) -> list[float]:
    lines = content_lines("".join(source.lines()))
    headings = [index for index, line in enumerate(lines) if line.text.startswith(_MEME_HEADING)]
    if headings:
        lines = lines[headings[0] + 1 :][: len(BASES)]
    found = [pair for line in lines for pair in _FREQUENCY.findall(" ".join(line.cells))]
    amounts = {base.upper().replace("U", "T"): float(amount) for base, amount in found}
    if not len(found) == len(amounts) == len(BASES):
        example = "as in 'A 0.3', or FASTA to count"
        with source.parsing():
            raise InvalidInput(f"{source.name}: expected one frequency for each base, {example}")
    return [amounts[base] for base in BASES]
