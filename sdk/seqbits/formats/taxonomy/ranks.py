"""Ranks for a lineage that gives only names. A wrong rank is worse than none."""

import re
from collections.abc import Sequence
from itertools import pairwise

from seqbits.formats.taxonomy.organisms import parse_organism, species_name
from seqbits.kinds import is_virus
from seqbits.taxa import MAIN_RANKS, NO_RANK, Ancestor, Lineage

DOMAINS = {"bacteria", "archaea", "eukaryota", "eukarya", "viruses"}

_GROUP_ENDINGS = (" group", " subgroup", " complex")
_ICTV_ENDINGS = {
    "phylum": "viricota",
    "class": "viricetes",
    "order": "virales",
    "family": "viridae",
    "genus": "virus",
}
# PR2 has a supergroup above its divisions, and since release 5 a subdivision below them.
_PR2_RANKS = {
    8: ("domain", NO_RANK, *MAIN_RANKS[1:]),
    9: ("domain", NO_RANK, "phylum", NO_RANK, *MAIN_RANKS[2:]),
}
_SILVA_SUPERGROUPS = ("Amorphea", "SAR")


def is_domain(name: str) -> bool:
    """PR2 marks the lineages of organelles, as in `Eukaryota:plas`."""
    return re.sub(r":[a-z]{4}$", "", name).lower() in DOMAINS


def by_position(names: Sequence[str]) -> list[Ancestor]:
    """Rank the names of a lineage. An empty name holds the place of a rank that is missing."""
    ranks = _seven_ranks(names) or _pr2_ranks(names) or _evident_ranks(names)
    steps = list(map(Ancestor, ranks, names))
    # Seven names often end with a strain, where the species should be.
    if ranks[-1:] == ["species"] and (organism := parse_organism(names[-1])).is_named:
        steps[-1] = Ancestor("species", organism.species)
        steps += [Ancestor(NO_RANK, names[-1])] * (organism.species != names[-1])
    return steps


def organism_lineage(name: str, above: Sequence[str] = (), taxid: int | None = None) -> Lineage:
    """The lineage of an organism, from its name and whichever of its ancestors are known.

    >>> for step in organism_lineage("Vibrio cholerae O1", ["Bacteria"], taxid=127906):
    ...     print(*step)
    domain Bacteria None
    genus Vibrio None
    species Vibrio cholerae None
    no rank Vibrio cholerae O1 127906
    """
    genus, species, _ = parse_organism(name)
    steps = by_position(above or ["Viruses"] * is_virus(name))
    ranks = [step.rank for step in steps]
    if "species" not in ranks:
        if genus and genus in above:
            steps[above.index(genus)] = Ancestor("genus", genus)
        elif genus and "genus" not in ranks:
            steps.append(Ancestor("genus", genus))
        steps.append(Ancestor("species", species))
    if steps[-1].name != name:
        steps.append(Ancestor(NO_RANK, name))
    return (*steps[:-1], steps[-1]._replace(taxid=taxid))


def _seven_ranks(names: Sequence[str]) -> list[str] | None:
    """Assign the seven main ranks. Outside prokaryotes, an order and a family must confirm them."""
    if not names:
        return None
    if names[0].lower() not in ("bacteria", "archaea"):
        fits = len(names) in (6, 7) and _is_order_and_family(*names[3:5]) and _fit(names)
        top = "domain" if is_domain(names[0]) else "kingdom"
        return [top, *MAIN_RANKS[1 : len(names)]] if fits else None
    minor = _minor_ranks(names)
    groups = {place: NO_RANK for place, name in enumerate(names) if name.endswith(_GROUP_ENDINGS)}
    # Some SILVA genera are named "... group", so first try counting groups as main ranks.
    for between in (minor, minor | groups):
        if _fit([name for place, name in enumerate(names) if place not in between]):
            main = iter(MAIN_RANKS)
            return [between.get(place) or next(main, NO_RANK) for place in range(len(names))]
    return None


def _minor_ranks(names: Sequence[str]) -> dict[int, str]:
    """NCBI's kingdoms, such as Bacillati, and the subclasses and suborders of RDP and old SILVA."""
    ranks = {}
    for place, (above, name) in enumerate(pairwise(names), 1):
        if place == 1 and re.fullmatch(r"[A-Z][a-z]+ati", name):
            ranks[place] = "kingdom"
        elif place == 3 and name.endswith("idae"):
            ranks[place] = "subclass"
        elif above.endswith("ales") and name.endswith("ineae"):
            ranks[place] = "suborder"
    return ranks


def _fit(names: Sequence[str]) -> bool:
    """Whether the order (-ales), family (-aceae) and species are at their usual positions."""
    for rank, pair in zip(MAIN_RANKS, pairwise(names), strict=False):
        if _is_order_and_family(*pair) and rank != "order":
            return False
    if species := _place_of_species(names):
        return species == MAIN_RANKS.index("species")
    return len(names) <= len(MAIN_RANKS) and not "".join(names[6:]).endswith(_GROUP_ENDINGS)


def _is_order_and_family(order: str, family: str) -> bool:
    return order.endswith("ales") and family.endswith(("aceae", "viridae"))


def _pr2_ranks(names: Sequence[str]) -> list[str] | None:
    """PR2 is known by its fixed depth and its species, which is written `Genus_epithet`."""
    if len(names) not in _PR2_RANKS or not is_domain(names[0]) or names[1] in _SILVA_SUPERGROUPS:
        return None
    genus = names[-2].partition(":")[0]
    return list(_PR2_RANKS[len(names)]) if genus and names[-1].startswith(f"{genus}_") else None


def _evident_ranks(names: Sequence[str]) -> list[str]:
    """Rank only the domain, a binomial and its genus, and viral taxa by their ICTV endings."""
    ranks = [NO_RANK] * len(names)
    if names and is_domain(names[0]):
        ranks[0] = "domain"
    if names and names[0].lower() == "viruses":
        for rank, ending in _ICTV_ENDINGS.items():
            found = [n for n, name in enumerate(names) if name.endswith(ending) and " " not in name]
            if found:
                ranks[found[0]] = rank
    if species := _place_of_species(names):
        genus = parse_organism(species_name(names[species], names[species - 1])).genus
        ranks = [NO_RANK if rank == "genus" else rank for rank in ranks]
        ranks[names.index(genus)], ranks[species] = "genus", "species"
    return ranks


def _place_of_species(names: Sequence[str]) -> int | None:
    """The index of the first binomial whose genus comes earlier in the lineage."""
    for place, name in enumerate(names[1:], 1):
        # A single lower-case word could be a placeholder, and so is not taken for an epithet.
        if (
            name[:1].isupper()
            and (" " in name or "_" in name)
            and not name.endswith(_GROUP_ENDINGS)
        ):
            genus = parse_organism(species_name(name, names[place - 1])).genus
            if genus and genus in names[:place] and not is_domain(genus):
                return place
    return None
