"""Lineage strings, as GTDB, QIIME, SILVA, RDP and UNITE write them."""

import re

from seqbits.errors import InvalidInput
from seqbits.taxa import MAIN_RANKS, NO_RANK, Ancestor, Lineage, with_domain

_PREFIXED = re.compile(r"([a-z])__(.*)", re.IGNORECASE)
_RANK_OF_PREFIX = {rank[0]: rank for rank in (*MAIN_RANKS, "kingdom")} | {"t": "strain"}
_DOMAINS = {"bacteria", "archaea", "eukaryota", "viruses"}
_ABOVE_DOMAINS = {"root", "cellular organisms"}
_FIRST_STEP = re.compile(r"(?:Lineage=)?Root;|\b[dk]__")
_BINOMIAL = re.compile(r"[A-Z][a-z]+ [a-z]+")
_LAST_STEP = re.compile(r"(?<! ) ++\[\w+=.*")


def parse_lineage(text: str) -> Lineage:
    """Ranks come from prefixes, from RDP's pairs, or from position in a prokaryote's lineage.

    >>> [step[:2] for step in parse_lineage("k__Bacteria; p__Bacillota; c__")]
    [('domain', 'Bacteria'), ('phylum', 'Bacillota')]
    """
    names = [" ".join(name.split()).strip('"') for name in text.strip().rstrip(";").split(";")]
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


def _by_prefix(text: str) -> Ancestor:
    if not (match := _PREFIXED.fullmatch(text)):
        return Ancestor(NO_RANK, text.strip("_"))
    rank, name = _RANK_OF_PREFIX.get(match[1].lower(), NO_RANK), match[2].strip()
    return Ancestor("domain" if rank == "kingdom" and name.lower() in _DOMAINS else rank, name)


def _by_position(names: list[str]) -> list[Ancestor]:
    """Only bacteria and archaea keep to the seven ranks; a wrong rank is worse than none."""
    if len(names) == 1 and _BINOMIAL.fullmatch(names[0]):
        names = [names[0].split()[0], names[0]]
    top = names[0].lower() if names else ""
    ends_in_species = (
        len(names) > 1
        and names[-1].startswith(f"{names[-2]} ")
        and bool(_BINOMIAL.fullmatch(names[-1]))
    )
    fits_ranks = len(names) == len(MAIN_RANKS) or (
        len(names) < len(MAIN_RANKS) and not ends_in_species
    )
    if top in ("bacteria", "archaea") and fits_ranks:
        return list(map(Ancestor, MAIN_RANKS, names))
    ranks = ["domain" if top in _DOMAINS else NO_RANK, *[NO_RANK] * (len(names) - 1)]
    if ends_in_species:
        ranks[-2:] = "genus", "species"
    return list(map(Ancestor, ranks, names))
