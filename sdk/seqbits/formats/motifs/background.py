"""Background frequencies, from a file in MEME's Markov format or from a motif file's own."""

import re

from seqbits.errors import InvalidInput
from seqbits.formats.motifs.rows import content_lines
from seqbits.motifs import BASES

# A single base and its frequency. The longer words of a higher-order model do not match.
_FREQUENCY = re.compile(r"(?<!\S)([ACGTU]) ([-+.\d]\S*)", re.IGNORECASE)
_MEME_HEADING = "Background letter frequencies"


def parse_background(text: str, file_name: str) -> list[float]:
    """The frequencies of A, C, G and T, on any scale."""
    lines = content_lines(text)
    for index, line in enumerate(lines):
        if line.text.startswith(_MEME_HEADING):
            lines = lines[index + 1 : index + 2]
            break
    found = [pair for line in lines for pair in _FREQUENCY.findall(" ".join(line.cells))]
    amounts = {base.upper().replace("U", "T"): amount for base, amount in found}
    try:
        if len(found) == len(BASES):
            return [float(amounts[base]) for base in BASES]
    except (KeyError, ValueError):
        pass
    raise InvalidInput(
        f"{file_name}: expected one frequency for each base, as in 'A 0.3', or FASTA to count"
    )
