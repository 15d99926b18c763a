"""Lineage strings, as the taxonomic databases and their users write them.

A string is split into names, the names are given ranks, and the species is spelled out. Whatever
still looks like several taxa in one name, or is out of order, is refused.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.tables.cell_errors import refuse_error
from seqbits.formats.taxonomy.organisms import parse_organism, species_name
from seqbits.formats.taxonomy.ranks import DOMAINS, by_position, is_domain, organism_lineage
from seqbits.kinds import is_virus
from seqbits.taxa import MAIN_RANKS, NO_RANK, Ancestor, Lineage, with_domain

MAX_LINEAGE_TEXT = 8000

_RANKS = ("domain", "kingdom", *MAIN_RANKS[1:], "strain")
_RANK_OF_PREFIX = {prefix: rank for rank in _RANKS[:-1] for prefix in (rank, rank[0])} | {
    "sk": "domain",
    "superkingdom": "domain",
    "t": "strain",
    "strain": "strain",
}
# p__Name is QIIME's, p:Name is SINTAX's, and phylum__Name is RDP's.
_PREFIX = rf"(?:(?i:[a-z]+)__|(?i:{'|'.join(_RANK_OF_PREFIX)}):|[dkpcofgs]_(?=[A-Z]))"
_PREFIXED = re.compile(rf"({_PREFIX})(.*)")
_BEFORE_PREFIX = re.compile(r"[ ,./](?=[dkpcofgst]__)|,(?= ?[dkpcofgst]:)")
_ABOVE_DOMAINS = re.compile(r"(r|root)__.*|root|cellular[ _]organisms", re.IGNORECASE)
_ALSO_ABOVE_DOMAINS = ("life", "biota", "prokaryota", "prokaryotes")
_DOMAIN_AND_MORE = re.compile(r"(Bacteria|Archaea|Eukaryota|Viruses|Fungi)[\W_]+[A-Z][a-z]{3}")
_HIGHER_TAXON_AND_MORE = re.compile(r"[a-z](ales|aceae)[\W_]+[A-Z][a-z]{3}")
_SEPARATOR_IN_NAME = re.compile(r"\||^[^<]*>|tax=|(?<![A-Za-z])[dkpcofgs]__")
# Marks around a whole name or lineage are punctuation. Those within a name belong to it.
_QUOTATION_MARKS = re.compile(r'(?<=\w )("[^";|\t]*")|"')
_NO_NAME = re.compile(
    r"(?-i:N/?A)|nan|none|null|-|(?-i:[ofg])|unassigned|ambiguous_taxa|otu_\d+|unidentified"
    r"|unclassified(?:[_ ](?-i:[A-Z]).*)?|.*_unclassified"
    r"|uncultured[_ ](bacterium|archaeon|organism)",
    re.IGNORECASE,
)
_CONFIDENCE = re.compile(r"\([\d.]+\)$")
_ACCESSION = re.compile(r"\((?:[A-Z]{2,3}_)*[A-Z]{0,6}\d{5,}(?:\.\d+)?\)$")
_SILVA_LEVEL = re.compile(r"^D_\d+__")
_ORGANELLES = ("Chloroplast", "Mitochondria")


def parse_lineage(text: str) -> Lineage:
    """Ranks come from prefixes, from RDP's name;rank pairs, or else from names and positions.

    >>> [step[:2] for step in parse_lineage("k__Bacteria; g__Escherichia; s__coli")]
    [('domain', 'Bacteria'), ('genus', 'Escherichia'), ('species', 'Escherichia coli')]
    """
    if re.fullmatch(r"[\d\s;|,.]*\d[\s;]*", text):
        raise InvalidInput(f"the lineage {text[:60]!r} is a number; give it as a taxid")
    names = _names(text)
    for name in names:
        refuse_error(name.rpartition("__")[2], "a taxon of the lineage")
    lineage = with_domain(_spelled_out(_ranked(names)))
    if not lineage:
        raise InvalidInput(f"the lineage {text[:60]!r} names no taxon")
    if fault := next(_faults(lineage), None):
        raise InvalidInput(f"the lineage {text[:60]!r} is not understood: {fault}")
    return lineage


def is_unclassified(text: str) -> bool:
    """Whether a lineage says that the taxon is unknown, as `Unassigned` and `k__;p__` do."""
    return not any(step.name for step in _ranked(_names(text)))


def without_organism(names: Sequence[str]) -> list[str]:
    """SILVA ends a lineage with the submitter's name for the organism, which may be its host's.

    That name is kept, as a species, only if it agrees with the genus that SILVA has found.

    >>> without_organism(["Eukaryota", "Candida", "Candida albicans SC5314"])[1:]
    ['Candida', 'Candida albicans']
    >>> without_organism(["Eukaryota", "Candida", "Zea mays"])[1:]
    ['Candida']
    """
    path = list(takewhile(lambda name: name != names[-1], names))
    genus, species, is_named = parse_organism(names[-1])
    is_genus = len(path) == len(MAIN_RANKS) - 1 and path[0] in ("Bacteria", "Archaea")
    # Some genera have names such as Escherichia-Shigella and Clostridium sensu stricto 1.
    genera = [*path[-1:], *(re.split("[- ]", path[-1]) if is_genus else ())]
    return [*path, species] if is_named and genus in genera else path


def may_run_on(lineage: str, following: str) -> bool:
    """Whether two cells may be the start of one lineage that was split at its semicolon."""
    if len(_split(lineage)) > 1:
        return False
    if _PREFIXED.fullmatch(lineage):
        return bool(_PREFIXED.fullmatch(following))
    is_top = lineage.lower() in DOMAINS or bool(_ABOVE_DOMAINS.fullmatch(lineage))
    return is_top and not following.isdecimal()


def _split(text: str) -> list[str]:
    text = _QUOTATION_MARKS.sub(r"\1", text).strip().removeprefix("tax=").rstrip(";")
    if ";" in text:
        return re.split(rf";|\|(?=\s*{_PREFIX})", text)
    for separator in "|\t>":
        if separator in text.partition("<")[0]:
            return text.split(separator)
    if _PREFIXED.match(text):
        return [step.rstrip(" ,") for step in _BEFORE_PREFIX.split(text)]
    if re.fullmatch(r"[A-Z][^,]*(, ?[A-Z][^,]*)+", text) or is_domain(re.split("[,(]", text)[0]):
        return text.split(",")
    return [text]


def _names(text: str) -> list[str]:
    """The steps of a lineage, without quotation marks and the decorations of each database."""
    if len(text) > MAX_LINEAGE_TEXT:
        raise LimitExceeded(f"a lineage is over {MAX_LINEAGE_TEXT:,} characters long")
    names = [" ".join(step.split()) for step in _split(text)]
    if _CONFIDENCE.search(names[0]):  # mothur and SINTAX
        names = [_CONFIDENCE.sub("", name) for name in names]
    if names[0] == "root_1":  # MIDORI
        names = [name.rpartition("_")[0] for name in names]
    if _SILVA_LEVEL.match(names[0]):  # SILVA for QIIME, up to release 132
        names = [name for step in names if (name := _SILVA_LEVEL.sub("", step))] or [""]
        last = names[-1]
        if len(names) > 1 and (parse_organism(last).genus or re.match(r"[a-z]+ ", last)):
            names = without_organism(names) or [""]
    names[-1] = _ACCESSION.sub("", names[-1])  # DADA2
    # GenBank ends a lineage with a full stop, but `Bacillus sp.` keeps its own.
    return [n if re.search(r" |(\b|_)spp?\.", n) else n.removesuffix(".") for n in names]


def _ranked(names: list[str]) -> list[Ancestor]:
    if names[1:2] == ["rootrank"]:
        return [Ancestor(*pair) for pair in zip(names[3::2], names[2::2], strict=False)]
    while names and _ABOVE_DOMAINS.fullmatch(names[0]):
        names = names[1:]
    if any(map(_PREFIXED.fullmatch, names)):
        return list(map(_by_prefix, names))
    # GTDB-Tk's word for a genome that it can place in a domain, but no further.
    names = [re.sub(r"^Unclassified (?=Bacteria$|Archaea$)", "", name) for name in names]
    names = [_named(name.strip("_")) for name in names]
    while names and not names[-1]:
        names.pop()
    if len(names) == 1 and _is_organism(name := species_name(names[0], None)):
        return list(organism_lineage(name))
    if _skips_to_species(names):
        return list(organism_lineage(names[-1], names[:-1]))
    return by_position(names)


def _skips_to_species(names: list[str]) -> bool:
    """Whether the last name is a species, as in `Bacteria;Bacillota;Bacillus subtilis`."""
    if not 1 < len(names) < len(MAIN_RANKS) or names[0] not in ("Bacteria", "Archaea"):
        return False
    genus, species, is_named = parse_organism(names[-1])
    if not is_named or species[-2] == " ":  # RDP had genera such as `Bacillus a`.
        return False
    return genus not in names and not set(names) & set(_ORGANELLES)


def _is_organism(name: str) -> bool:
    is_named_virus = is_virus(name) and re.match(r"[A-Z]\S* ", name)
    return bool(parse_organism(name).genus or is_named_virus) and not _DOMAIN_AND_MORE.match(name)


def _by_prefix(text: str) -> Ancestor:
    if not (match := _PREFIXED.fullmatch(text)):
        return Ancestor(NO_RANK, _named(text.strip("_")))
    rank, name = _RANK_OF_PREFIX.get(match[1].lower().rstrip("_:"), NO_RANK), match[2].strip()
    return Ancestor("domain" if rank == "kingdom" and is_domain(name) else rank, _named(name))


def _named(name: str) -> str:
    """Return the name, or "" if it is a placeholder for a missing rank."""
    return "" if _NO_NAME.fullmatch(name) else name


def _spelled_out(steps: list[Ancestor]) -> Iterator[Ancestor]:
    """Drop missing ranks, and write the species as `Genus epithet`."""
    above: dict[str, str] = {}
    in_organelle = False
    for rank, name, _ in steps:
        if rank == "species" and name:
            name = species_name(name, above.get("genus"))
        if rank == "domain" and "domain" in above:  # PR2's supergroup, in its SINTAX files
            rank = NO_RANK
        if in_organelle and parse_organism(species_name(name, None)).genus:
            return  # The rest names the organelle's host.
        if name:
            above[rank] = name
            in_organelle |= name in _ORGANELLES
            yield Ancestor(rank, name)


def _faults(lineage: Lineage) -> Iterator[str]:
    names = [step.name for step in lineage]
    for name in names:
        if (
            _SEPARATOR_IN_NAME.search(name)
            or (name == names[0] and _DOMAIN_AND_MORE.match(name))
            or (len(names) == 1 and _HIGHER_TAXON_AND_MORE.search(name))
        ):
            yield f"{name[:60]!r} looks like several taxa; separate them with semicolons"
    ranked = [step for step in lineage if step.rank in _RANKS]
    for upper, lower in pairwise(ranked):
        if _RANKS.index(upper.rank) >= _RANKS.index(lower.rank):
            yield f"the {lower.rank} {lower.name[:60]!r} comes after a {upper.rank}"
    if not is_domain(names[0]) and names[0].lower() not in _ALSO_ABOVE_DOMAINS:
        if domain := next(filter(is_domain, names), None):
            yield f"{names[0][:60]!r} comes before {domain}; start with the highest taxon"
        if parse_organism(names[0]).genus in names[1:]:
            yield "the species comes before its genus; start with the highest taxon"
