"""What kind of thing a taxon, a reference or a record is. Only its names can say so.

Viruses' names and records' headers are read when a panel is made, so a change to their patterns
changes the digest that the same files give.
"""

import re
from collections.abc import Iterable
from typing import Literal

Kind = Literal["cell", "virus", "plasmid"]

SMALLEST_CELL = 500_000
"""The bases of the smallest genomes that grow in culture, which are mycoplasmas'."""

_VIRUS = re.compile(r"virus|((?<!macro)phages?|viroids?|viria|viridae|viricetes)\b", re.IGNORECASE)
# The ICTV's taxa that hold only viruses of bacteria and archaea, under their old and new names.
_PHAGE_TAXA = (
    "Uroviricota Caudoviricetes Caudovirales Crassvirales Myoviridae Podoviridae Siphoviridae",
    "Ackermannviridae Autographiviridae Demerecviridae Drexlerviridae Herelleviridae",
    "Peduoviridae Schitoviridae Straboviridae",
    "Phixviricota Malgrandaviricetes Microviricetes Petitvirales Microviridae",
    "Hofneiviricota Faserviricetes Tubulavirales Inoviridae Plectroviridae",
    "Leviviricetes Leviviridae Fiersviridae Steitzviridae Vidaverviricetes Cystoviridae",
    "Autolykiviridae Corticoviridae Plasmaviridae Tectiviridae",
)
_PHAGE = re.compile(
    rf"(?<!macro)phages?\b|\bphi-?X|\b({'|'.join(' '.join(_PHAGE_TAXA).split())})\b", re.IGNORECASE
)
_PLASMID = re.compile(r"(?<![a-z])plasmid", re.IGNORECASE)

CONTIG = r"(?:super)?(?:contig|scaffold)|ctg|node_\d|k\d+_\d"
_PART = re.compile(rf"{CONTIG}|chromosome|\bchr|plasmid|segment|genome shotgun", re.IGNORECASE)
_NOT_WHOLE = re.compile(r"plasmid|segment|chromosome \w|mitochondri|chloroplast|plastid")


def is_virus(name: str) -> bool:
    """Whether a name is that of a virus, or of a taxon that holds only viruses."""
    return bool(_VIRUS.search(name))


def is_phage(lineage: Iterable[str]) -> bool:
    """Whether a virus's name, or that of a taxon above it, says that it infects prokaryotes.

    >>> is_phage(["Caudoviricetes", "Lambdavirus lambda"]), is_phage(["Zaire ebolavirus"])
    (True, False)
    """
    return any(map(_PHAGE.search, lineage))


def is_plasmid(name: str) -> bool:
    """Whether the name of a taxon or a reference says so."""
    return bool(_PLASMID.search(name))


def named_as_plasmid(name: str) -> str:
    """A panel stores no headers, so a reference's name must tell a plasmid from its host."""
    return name if is_plasmid_record(name) else f"{name} plasmid"


def is_plasmid_record(header: str) -> bool:
    return "plasmid" in header.lower()


def is_part_of_genome(header: str) -> bool:
    return bool(_PART.search(header))


def is_complete_genome(header: str) -> bool:
    return "complete genome" in header and not _NOT_WHOLE.search(header)


def is_draft_contig(header: str) -> bool:
    return "whole genome shotgun" in header and not _NOT_WHOLE.search(header)
