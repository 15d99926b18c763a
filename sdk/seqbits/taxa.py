"""The types for taxa and lineages, shared by clients and the service."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

ROOT_TAXID = 1
MAX_TAXID = 2**31 - 1
MAX_NAME_LENGTH = 300
MAX_LINEAGE_STEPS = 100
NO_RANK = "no rank"
MAIN_RANKS = ("domain", "phylum", "class", "order", "family", "genus", "species")

# NCBI's names for the top rank of cellular life before 2025, and of viruses since.
_TOP_RANKS = ("domain", "superkingdom", "acellular root")


class Taxon(NamedTuple):
    taxid: int
    parent_taxid: int
    """0 for the root."""
    rank: str
    name: str


class Ancestor(NamedTuple):
    """One taxon of a lineage."""

    rank: str
    name: str
    taxid: int | None = None


Lineage = tuple[Ancestor, ...]
"""The taxa from the highest to the lowest, without the root."""


def lineage_in(taxa: Mapping[int, Taxon], taxid: int) -> list[Taxon]:
    """From below the root down to this taxon."""
    lineage = []
    while (taxon := taxa[taxid]).parent_taxid:
        lineage.append(taxon)
        taxid = taxon.parent_taxid
    return lineage[::-1]


def at_main_ranks(lineage: Sequence[Taxon]) -> list[Taxon | None]:
    """A lineage's taxon at each of `MAIN_RANKS`.

    A top taxon of another rank, such as a kingdom, stands for the domain. A last taxon of another
    rank stands for the genus, or for the species if it is below a genus.
    """
    taxa: list[Taxon | None] = [None] * len(MAIN_RANKS)
    place = -1
    for taxon in lineage:
        if taxon.rank in MAIN_RANKS[place + 1 :]:
            place = MAIN_RANKS.index(taxon.rank)
            taxa[place] = taxon
        elif taxon is lineage[-1] and place + 1 < len(taxa):
            taxa[max(place + 1, MAIN_RANKS.index("genus"))] = taxon
    if lineage and lineage[0] not in taxa:
        taxa[0] = taxa[0] or lineage[0]
    return taxa


def with_domain(lineage: Iterable[Ancestor]) -> Lineage:
    """Call the top rank `domain`, whatever the source calls it."""
    steps = list(lineage)
    for place, step in enumerate(steps):
        if step.rank in _TOP_RANKS:
            steps[place] = step._replace(rank="domain")
            break
    return tuple(steps)
