"""Lineage strings, as GTDB, QIIME, SILVA, RDP and UNITE write them."""

import re
from itertools import pairwise

from seqbits.errors import InvalidInput
from seqbits.taxa import MAIN_RANKS, NO_RANK, Ancestor, Lineage, with_domain

_PREFIXED = re.compile(r"([a-z])__(.*)", re.IGNORECASE)
_RANK_OF_PREFIX = {rank[0]: rank for rank in (*MAIN_RANKS, "kingdom")} | {"t": "strain"}
_DOMAINS = {"bacteria", "archaea", "eukaryota", "viruses"}
_ABOVE_DOMAINS = {"root", "cellular organisms"}
_FIRST_STEP = re.compile(r"(?:Lineage=)?Root;|\b[dk]__")
_SEPARATOR = re.compile(r";|\|(?=[a-z]__)")
_NO_NAME = ("NA", "N/A")
_BINOMIAL = re.compile(r"[A-Z][a-z]+ [a-z]+")
# What NCBI has between the main ranks: Bacillati, Terrabacteria group, Bacillus cereus group.
_KINGDOM = re.compile(r"[A-Z][a-z]+ati")
_GROUP_ENDINGS = (" group", " subgroup", " complex")
_LAST_STEP = re.compile(r"(?<! ) ++\[\w+=.*")


def parse_lineage(text: str) -> Lineage:
    """Parse a lineage. Ranks come from prefixes, RDP's name;rank pairs, or (prokaryotes) position.

    >>> [step[:2] for step in parse_lineage("k__Bacteria; p__Bacillota; c__")]
    [('domain', 'Bacteria'), ('phylum', 'Bacillota')]
    """
    if text.strip().isdecimal():
        raise InvalidInput(f"the lineage {text[:60]!r} is a number; give it as a taxid")
    names = [_name(step) for step in _SEPARATOR.split(text.strip().rstrip(";"))]
    if names[1:2] == ["rootrank"]:
        steps = [Ancestor(*pair) for pair in zip(names[3::2], names[2::2], strict=False)]
    else:
        while names and names[0].lower() in _ABOVE_DOMAINS:
            del names[0]
        prefixed = any(_PREFIXED.fullmatch(name) for name in names)
        steps = list(map(_by_prefix, names)) if prefixed else _by_position(names)
    if lineage := with_domain(step for step in steps if step.name):
        return lineage
    raise InvalidInput(f"the lineage {text[:60]!r} names no taxon")


def lineage_in_header(header: str) -> str | None:
    """The lineage in a FASTA header: after the record's name, after its last tab, or all of it."""
    field = header.rstrip().rpartition("\t")[2]
    if start := _FIRST_STEP.search(field):
        field = field[start.start() :].removeprefix("Lineage=")
    elif field == header.rstrip() and ";" not in header.split()[0]:
        field = header.partition(" ")[2]
    return _LAST_STEP.sub("", field) if ";" in field else None


def may_run_on(lineage: str, following: str) -> bool:
    """Whether two cells may be the start of one lineage that was split at its semicolon."""
    if ";" in lineage:
        return False
    if _PREFIXED.fullmatch(lineage):
        return bool(_PREFIXED.fullmatch(following))
    return lineage.lower() in _DOMAINS | _ABOVE_DOMAINS and not following.isdecimal()


def _name(step: str) -> str:
    """A taxon's name, without GenBank's final full stop. R's `NA` gives an empty name."""
    name = " ".join(step.split()).strip('"')
    if name in _NO_NAME:
        return ""
    return name if " " in name else name.removesuffix(".")  # `Bacillus sp.` keeps its own.


def _by_prefix(text: str) -> Ancestor:
    if not (match := _PREFIXED.fullmatch(text)):
        return Ancestor(NO_RANK, text.strip("_"))
    rank, name = _RANK_OF_PREFIX.get(match[1].lower(), NO_RANK), match[2].strip()
    return Ancestor("domain" if rank == "kingdom" and name.lower() in _DOMAINS else rank, name)


def _by_position(names: list[str]) -> list[Ancestor]:
    """Assign ranks by position. That is safe only for bacteria and archaea, which have seven."""
    if len(names) == 1 and _BINOMIAL.fullmatch(names[0]):
        names = [names[0].split()[0], names[0]]
    top = names[0].lower() if names else ""
    if top in ("bacteria", "archaea"):
        kingdom = {name: "kingdom" for name in names[1:2] if _KINGDOM.fullmatch(name)}
        groups = {name: NO_RANK for name in names if name.endswith(_GROUP_ENDINGS)}
        # Some SILVA genera are named "... group", so first try counting groups as main ranks.
        for between in (kingdom, kingdom | groups):
            if _fit_main_ranks([name for name in names if name not in between]):
                main = iter(MAIN_RANKS)
                return [Ancestor(between.get(name) or next(main, NO_RANK), name) for name in names]
    ranks = ["domain" if top in _DOMAINS else NO_RANK, *[NO_RANK] * (len(names) - 1)]
    if species := _place_of_species(names):
        ranks[names.index(names[species].split()[0])], ranks[species] = "genus", "species"
    return list(map(Ancestor, ranks, names))


def _fit_main_ranks(names: list[str]) -> bool:
    """Whether the order (-ales), family (-aceae) and species are at their usual positions."""
    for rank, (order, family) in zip(MAIN_RANKS, pairwise(names), strict=False):
        if order.endswith("ales") and family.endswith("aceae") and rank != "order":
            return False
    if species := _place_of_species(names):
        return species == MAIN_RANKS.index("species")
    return len(names) <= len(MAIN_RANKS)


def _place_of_species(names: list[str]) -> int | None:
    """The index of the last binomial whose genus comes earlier in the lineage."""
    above, found = set(), None
    for place, name in enumerate(names):
        if _BINOMIAL.fullmatch(name) and name.split()[0] in above:
            found = place
        above.add(name)
    return found
