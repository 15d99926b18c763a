"""Aligned sites: FASTA, one site a line, or JASPAR's sites with their flanks in lower case."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from seqbits.formats.motifs.rows import Line, records
from seqbits.motifs import BASES, MAX_WIDTH, Motif

_LETTERS = "ACGTUMRWSYKVHDBNX"
_SITE = re.compile(rf"[{_LETTERS}.\-\s]+", re.IGNORECASE | re.ASCII)
# The bases that each letter of a consensus stands for. Any other stands for all four.
_MEANINGS = {"U": "T", "M": "AC", "R": "AG", "W": "AT", "S": "CG", "Y": "CT", "K": "GT"}
_MEANINGS |= {"V": "ACG", "H": "ACT", "D": "AGT", "B": "CGT"} | {base: base for base in BASES}
_FLANKED = re.compile(r"[a-z]*([A-Z.\-]+)[a-z]*")


def are_sites(lines: Sequence[Line]) -> bool:
    """Whether the first line of data is letters, and not the heading of a matrix."""
    data = [line.text for line in lines if not line.text.startswith(">")][:2]
    return bool(data) and all(_SITE.fullmatch(text) for text in data)


def parse_sites(lines: Sequence[Line]) -> list[str]:
    """The sites, which are all of one length."""
    sites: list[Line] = []
    for header, body in records(lines):
        for line in body:
            if not _SITE.fullmatch(line.text):
                raise line.fault(f"expected the bases of a DNA site, found {line.text[:40]!r}")
        pieces = [Line(line.number, "".join(line.text.split())) for line in body]
        sites += [Line(header.number, "".join(p.text for p in pieces))] if header else pieces
    sites = _without_flanks(sites)
    for site in sites:
        if not site.text:
            raise site.fault("there is no site under this header")
        if len(site.text) > MAX_WIDTH:
            raise site.fault(f"{len(site.text):,} letters are too many for a motif ({MAX_WIDTH})")
        if len(site.text) != len(sites[0].text):
            raise site.fault(
                f"this site has {len(site.text)} letters and the first has {len(sites[0].text)}; "
                "align the sites, or use `motif discover`"
            )
    return [site.text for site in sites]


def _without_flanks(sites: list[Line]) -> list[Line]:
    """Cut off lower-case flanks, if the upper-case parts align and the whole sequences do not."""
    cores = [core for site in sites if (core := _FLANKED.fullmatch(site.text))]
    if len(cores) < len(sites) or len({len(core[1]) for core in cores}) > 1:
        return sites
    if len({(core.start(1), core.end()) for core in cores}) == 1:
        return sites
    return [Line(site.number, core[1]) for site, core in zip(sites, cores, strict=True)]


def count_bases(bases: bytes, width: int) -> NDArray[np.float64]:
    """[width, 4] for sites of one width that are joined end to end."""
    letters = np.frombuffer(bases.upper().replace(b"U", b"T"), np.uint8).reshape(-1, width)
    return np.stack([(letters == ord(base)).sum(axis=0, dtype=float) for base in BASES], axis=1)


def motif_of_consensus(identifier: str, consensus: str) -> Motif:
    """One site, in which an IUPAC letter is shared evenly among its bases."""
    meanings = [_MEANINGS.get(letter, BASES) for letter in consensus.upper()]
    return Motif(identifier, np.array([[(b in m) / len(m) for b in BASES] for m in meanings]))


def motif_of_sites(identifier: str, counts: NDArray[np.float64], sites: int) -> Motif:
    """A column's gaps are the sites that its counts do not account for."""
    gaps = sites - counts.sum(axis=1)
    return Motif(identifier, counts, gaps=gaps if gaps.any() else None)
