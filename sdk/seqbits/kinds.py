"""What kind of thing a taxon or a reference is. Only its names can say so."""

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


def is_virus(name: str) -> bool:
    return bool(_VIRUS.search(name))


def is_phage(lineage: Iterable[str]) -> bool:
    """Whether a virus's name, or that of a taxon above it, says that it infects prokaryotes.

    >>> is_phage(["Caudoviricetes", "Lambdavirus lambda"]), is_phage(["Zaire ebolavirus"])
    (True, False)
    """
    return any(map(_PHAGE.search, lineage))


def is_plasmid(name: str) -> bool:
    return bool(_PLASMID.search(name))
