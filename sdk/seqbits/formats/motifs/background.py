"""Background frequencies: MEME's Markov format, a MEME motif file's own, or sequences to count."""

import re
from itertools import product

import numpy as np

from seqbits.errors import InvalidInput
from seqbits.formats.motifs.rows import content_lines
from seqbits.formats.sequences.reading import read_chunks
from seqbits.io.inputs import AnyFile, InputFile
from seqbits.motifs import BASES
from seqbits.sequences.word_counts import count_words

_FREQUENCY = re.compile(
    r"(?<!\S)([ACGTU]++) ((?:\d*+\.)?\d++(?:e[-+]?\d+)?)(?= [A-Z#]|$)", re.IGNORECASE
)
_MEME_HEADING = "Background letter frequencies"
_COUNTS_PER_FREQUENCY = 1e12


def read_background(file: AnyFile, order: int = 0) -> list[float]:
    """The amount of each word of `order + 1` bases, in alphabetical order.

    The service shrinks small counts of longer words, so their frequencies come as large counts.
    """
    source = InputFile.of(file)
    if source.holds_sequences():
        counts = (count_words(chunk, order + 1) for chunk in read_chunks(source))
        amounts = sum(counts, np.zeros(4 ** (order + 1)))
    else:
        amounts = np.array(_parse_frequencies(source, order))
        if order and 0 < amounts.sum() < np.inf:
            amounts *= _COUNTS_PER_FREQUENCY / amounts.sum()
    of_bases = amounts.reshape(len(BASES), -1).sum(axis=1)
    if not ((of_bases > 0) & (of_bases < np.inf)).all():
        with source.parsing():
            raise InvalidInput(f"{source.name}: a background needs some of each of A, C, G and T")
    return list(amounts.tolist())


def _parse_frequencies(source: InputFile, order: int) -> list[float]:
    lines = content_lines("".join(source.lines()))
    headings = [index for index, line in enumerate(lines) if line.text.startswith(_MEME_HEADING)]
    if headings:
        lines = lines[headings[0] + 1 :][: len(BASES)]
    pairs = (pair for line in lines for pair in _FREQUENCY.findall(" ".join(line.cells)))
    found = [(word.upper().replace("U", "T"), f) for word, f in pairs if len(word) == order + 1]
    words, amounts = ["".join(word) for word in product(BASES, repeat=order + 1)], dict(found)
    if not len(found) == len(amounts) == len(words):
        each = f"each word of {order + 1} bases" if order else "each base"
        example = f"as in '{words[0]} 0.3', or FASTA to count"
        with source.parsing():
            raise InvalidInput(f"{source.name}: expected one frequency for {each}, {example}")
    return [float(amounts[word]) for word in words]
