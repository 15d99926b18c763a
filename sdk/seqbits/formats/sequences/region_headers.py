"""Where in a genome a record was cut from, as bedtools and samtools write it in the header."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput
from seqbits.results.hits import Hits

# An optional name from `bedtools getfasta -name`, the region, and a mark for the reverse strand.
_REGION = re.compile(
    r"(?:.*::)?(?P<chromosome>.+):(?P<start>\d[\d,]{0,17})-(?P<end>\d[\d,]{0,17})"
    r"(?:(?P<reverse>\(-\)|/rc)|\([+.]?\))?(?:[|_].*)?",
    re.ASCII,
)


class Regions:
    """Each record's place in the genome. One without a region counts as its own chromosome."""

    def __init__(self, names: Sequence[str], lengths: NDArray[np.int64]) -> None:
        self.chromosomes = list(names)
        self.unplaced = 0
        self._lengths = lengths
        self._starts = np.zeros(len(names), np.int64)
        self._reverse = np.zeros(len(names), np.bool_)
        for record, (name, length) in enumerate(zip(names, lengths.tolist(), strict=True)):
            region = _REGION.fullmatch(name)
            if not region:
                self.unplaced += 1
                continue
            start, end = (int(region[edge].replace(",", "")) for edge in ("start", "end"))
            # bedtools counts from 0 and samtools from 1; they agree on the end.
            if end < length or end - length not in (start, start - 1):
                raise InvalidInput(
                    f"record {name!r} has {length:,} bases, which does not fit the region in its "
                    "name, so its hits cannot be placed in the genome"
                )
            self.chromosomes[record] = region["chromosome"]
            self._starts[record] = end - length
            self._reverse[record] = bool(region["reverse"])

    def in_genome(self, hits: Hits, motif_widths: NDArray[np.int64]) -> Hits:
        """The same hits, with positions and strands of their records' chromosomes."""
        flipped = self._reverse[hits.records]
        from_end = self._lengths[hits.records] - hits.starts - motif_widths[hits.motifs]
        starts = self._starts[hits.records] + np.where(flipped, from_end, hits.starts)
        return replace(hits, starts=starts, reverse=hits.reverse ^ flipped)
