"""HOMER's format: `>consensus`, a name and a threshold, then frequencies for each column."""

import re
from collections.abc import Sequence

import numpy as np

from seqbits.formats.motifs.rows import (
    ASSUMED_SITES,
    Line,
    are_frequencies,
    as_word,
    format_frequencies,
    scale_frequencies,
)
from seqbits.motifs import BASES, Motif

_HEADER = re.compile(r"[ACGTUMRWSYKVHDBN]++\s++(?P<name>[^\t]+?)(?<!\s)\s++-?\d++(\.\d*)?(\s.*)?")
_TARGET_SITES = re.compile(r"\sT:(\d+\.?\d*)")
_NAME_SEPARATOR = "/"  # as in HOMER's own library
_SMALLEST_FREQUENCY = 0.001  # HOMER's own floor: it takes logarithms with no pseudocount


def is_homer(header: Line, body: Sequence[Line]) -> bool:
    return bool(_HEADER.fullmatch(header.text)) and all(len(row.cells) == 4 for row in body)


def parse_homer(header: Line, body: Sequence[Line]) -> Motif:
    frequencies = np.array([row.numbers(row.cells, len(BASES)) for row in body])
    if not are_frequencies(frequencies):
        raise header.fault("each row of a HOMER motif must hold frequencies that sum to 1")
    target_sites = _TARGET_SITES.search(header.text)
    sites = float(target_sites[1]) if target_sites else 0
    name = as_word(_HEADER.sub(r"\g<name>", header.text))
    return Motif(name, scale_frequencies(frequencies, sites or ASSUMED_SITES))


def format_homer(motifs: Sequence[Motif]) -> str:
    return "".join(map(_format_motif, motifs))


def _format_motif(motif: Motif) -> str:
    frequencies = np.maximum(motif.frequencies, _SMALLEST_FREQUENCY)
    frequencies /= frequencies.sum(axis=1, keepdims=True)
    # The threshold lies one standard deviation below the mean score of the motif's own sites,
    # so that about five in six of them pass. HOMER scores in natural logarithms against 0.25.
    scores = np.log(frequencies / 0.25)
    means = (frequencies * scores).sum(axis=1, keepdims=True)
    threshold = means.sum() - np.sqrt((frequencies * (scores - means) ** 2).sum())
    name = _NAME_SEPARATOR.join(filter(None, [motif.id, as_word(motif.name)]))
    rows = format_frequencies(frequencies, "\t")
    return f">{motif.consensus}\t{name}\t{threshold:.6f}\n{rows}"
