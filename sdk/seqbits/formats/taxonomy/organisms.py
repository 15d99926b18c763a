"""Species and genera in the names of organisms, such as `Escherichia coli K-12`."""

import re
from typing import NamedTuple

from seqbits.kinds import is_virus

_GENUS = r"(?:Candidatus )?[A-Z][a-z]+(?:_[A-Z]+)?(?<!aceae)(?<!ales)"
_NAME = re.compile(rf"(?:({_GENUS})|\[{_GENUS}\]) ([a-z][a-z-]*\.?(?:_[A-Z]+|\d*))(?: (.+))?")
# After these words the rest of the name, and not the word, tells one species from another.
_UNNAMED_SPECIES = re.compile(r"(sp|spp|cf|aff|genomosp)\.?|sp\d+|x|(endo)?symbiont|phytoplasma")
_NOT_EPITHETS = re.compile(
    r"bacterium|archaeon|group|clade|cluster|complex|lineage|sensu|incertae|sedis|unclassified|metagenome"
    r"|isolate|strain|sample|genome|plasmid|vector|construct|control|clone|bin|ph|cl|or|fa|ge"
)
_EPITHET = re.compile(r"[a-z][a-z0-9/-]*\.?(_[A-Z]+)?(_\d+)?( subsp\. .+)?")
_NO_SPECIES = re.compile(
    r"uncultured( (bacterium|archaeon|organism|prokaryote|eukaryote|fungus))?|.*metagenome"
)
# GTDB splits taxa into Bacillus_A and Bacillus_B, and Greengenes2 adds a number to that.
_UNDERSCORE_FOR_SPACE = re.compile(r"_(?![A-Z]{1,2}(?:_|$))")


class Organism(NamedTuple):
    genus: str | None
    species: str
    is_named: bool
    """Whether the species has a binomial, as `Bacillus sp. 3` and most viruses have not."""


def parse_organism(name: str) -> Organism:
    """
    >>> parse_organism("Salmonella enterica subsp. enterica serovar Typhi")
    Organism(genus='Salmonella', species='Salmonella enterica', is_named=True)
    >>> parse_organism("Escherichia phage T4")
    Organism(genus=None, species='Escherichia phage T4', is_named=False)
    >>> parse_organism("Siphoviridae sp. ct7es18").genus is None
    True
    """
    match = _NAME.fullmatch(name)
    if is_virus(name) and not (match and (match[1] or "").endswith("virus") and not match[3]):
        return Organism(None, name.partition(" (")[0], False)
    if not match or _NOT_EPITHETS.fullmatch(match[2]):
        return Organism(None, name, False)
    if _UNNAMED_SPECIES.fullmatch(match[2]) or (match[3] or "").startswith(("group", "complex")):
        return Organism(match[1], name, False)
    return Organism(match[1], name[: match.end(2)], True)


def species_name(name: str, genus: str | None) -> str:
    """A species as it is usually written, or nothing if the name stands for no species.

    >>> species_name("coli", "Escherichia"), species_name("Bacillus_A_cereus_B", "Bacillus_A")
    ('Escherichia coli', 'Bacillus_A cereus_B')
    """
    spaced = name
    if " " not in name and genus and name.startswith(f"{genus}_"):
        spaced = f"{genus} {_UNDERSCORE_FOR_SPACE.sub(' ', name[len(genus) + 1 :])}"
    elif " " not in name and not _EPITHET.fullmatch(name):
        spaced = _UNDERSCORE_FOR_SPACE.sub(" ", name)
    if _NO_SPECIES.fullmatch(spaced):
        return ""
    return f"{genus} {name}" if genus and _EPITHET.fullmatch(name) else spaced
