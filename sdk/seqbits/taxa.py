"""The types for taxa and lineages, shared by clients and the service."""

from collections.abc import Iterable
from typing import NamedTuple

ROOT_TAXID = 1
MAX_TAXID = 2**31 - 1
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


def with_domain(lineage: Iterable[Ancestor]) -> Lineage:
    """Call the top rank `domain`, whatever the source calls it."""
    steps = list(lineage)
    for place, step in enumerate(steps):
        if step.rank in _TOP_RANKS:
            steps[place] = step._replace(rank="domain")
            break
    return tuple(steps)
