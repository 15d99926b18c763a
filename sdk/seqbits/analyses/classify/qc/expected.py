"""Finds the taxa that people name as expected, in the ways that they write them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from seqbits.taxa import ROOT_TAXID, Taxon, lineage_in

_SEPARATORS = re.compile(r"[;,|]| \+ ")


def expected_taxa(texts: Iterable[str], taxa: Mapping[int, Taxon]) -> dict[str, list[Taxon]]:
    """The taxa of each name in the texts: none if it is unknown or ambiguous.

    A name may stand at several ranks of one lineage, as Actinobacteria does.
    """
    if not (texts := list(texts)):
        return {}
    named = defaultdict(list)
    for taxon in taxa.values():
        for spelling in _spellings(taxon) if taxon.taxid > ROOT_TAXID else ():
            named[spelling].append(taxon)

    def taxa_of(name: str) -> list[Taxon]:
        found = named.get(_spelling(name), [])
        lowest = max((lineage_in(taxa, taxon.taxid) for taxon in found), key=len, default=[])
        return [taxon for taxon in lowest if taxon in found] if set(found) <= set(lowest) else []

    # A strain's name may itself hold a comma.
    lists = ([text] if _spelling(text) in named else _SEPARATORS.split(text) for text in texts)
    return {name: taxa_of(name) for names in lists for name in map(str.strip, names) if name}


def _spellings(taxon: Taxon) -> set[str]:
    """Its taxid, also as pandas saves it (562.0); its name; and forms such as `E. coli`."""
    name = _spelling(taxon.name)
    customary = {
        "species": [f"{name[:1]} {name.partition(' ')[2]}"],
        "genus": [f"{name} sp", f"{name} spp"],
    }
    return {str(taxon.taxid), _spelling(f"{taxon.taxid}.0"), name, *customary.get(taxon.rank, ())}


def _spelling(name: str) -> str:
    return " ".join(name.casefold().replace(".", " ").replace("_", " ").split())
