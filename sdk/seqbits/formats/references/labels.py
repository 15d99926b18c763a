"""Where a reference's taxon is written: in a FASTA header, a GenBank record or a table's row."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from seqbits.errors import InvalidInput
from seqbits.formats.sequences.genbank import GenBankRecord
from seqbits.formats.taxonomy.lineages import is_unclassified, parse_lineage, without_organism
from seqbits.formats.taxonomy.ranks import organism_lineage
from seqbits.taxa import MAIN_RANKS, ROOT_TAXID, Lineage

RANK_COLUMNS = ("domain", "superkingdom", "kingdom", *MAIN_RANKS[1:], "strain")
KRAKEN_TAXID = re.compile(r"(?:^|[| ])kraken:taxid\|(\d+)\|?")
ASSEMBLY = re.compile(r"GC[AF]_(\d{9})(?:\.\d+)?")

_SINTAX = re.compile(r"(?:^|[; ])tax=([^;]+)")
_FIRST_STEP = re.compile(
    r"(?:Lineage=)?Root;|(?<=###)root_1;|\b(?:[dk]|sk|domain|D_0)__"
    r"|(?<![^| ;])(?:Eukaryota|Bacteria|Archaea|Viruses)(?::[a-z]{4})? ?[|;]"
)
_AFTER_LINEAGE = re.compile(r"(?<! ) ++\[\w+=.*|\|SH\d+\.\d+FU.*")  # In GTDB and UNITE
_SILVA = re.compile(r"\w+\.\d+\.\d+ (?:Bacteria|Archaea|Eukaryota);")
# Prokka, Bakta and plasmid editors write these when no organism is given.
_NO_ORGANISM = re.compile(r"\.?|Genus species.*|unknown.*|unclassified\.?|synthetic DNA.*", re.I)


class Label(NamedTuple):
    """A taxdump's lineage for the taxid wins over the lineage here."""

    lineage: str | Lineage | None = None
    taxid: int | None = None


UNCLASSIFIED = Label("Unclassified")
"""The label of a record or genome that its database could not place. Those are left out."""


def database_label(lineage: str | None, place: str) -> Label | None:
    if lineage and _fault_of(lineage) and is_unclassified(lineage):
        return UNCLASSIFIED
    return checked_label(lineage, None, place)


@lru_cache(maxsize=2**17)  # In a marker gene database, many records have the same lineage.
def _fault_of(lineage: str) -> str | None:
    try:
        parse_lineage(lineage)
    except InvalidInput as error:
        return str(error)
    return None


def checked_label(lineage: str | None, taxid: str | None, place: str) -> Label | None:
    """The label, if there is one, with any fault in it reported at this place."""
    if taxid and not (re.fullmatch("[0-9]{1,10}", taxid) and int(taxid) > ROOT_TAXID):
        raise InvalidInput(f"{place}: the taxid {taxid[:30]!r} is not a number such as 562")
    if lineage and not taxid and (fault := _fault_of(lineage)):
        raise InvalidInput(f"{place}: {fault}")
    return Label(lineage, int(taxid) if taxid else None) if lineage or taxid else None


def lineage_in_header(header: str) -> str | None:
    """The lineage in a FASTA header: after the record's name, after its last tab, or all of it."""
    header = header.strip()
    if sintax := _SINTAX.search(header):
        return header[sintax.start(1) :] if "__" in sintax[1][:3] else sintax[1]
    name, _, description = header.partition(" ")
    if _SILVA.match(header) and re.match(r"[a-z]|.* ", description.rpartition(";")[2]):
        return ";".join(without_organism(description.split(";")))
    field = header.rpartition("\t")[2]
    if start := _FIRST_STEP.search(field):
        return _AFTER_LINEAGE.sub("", field[start.start() :].removeprefix("Lineage="))
    if field == header and ";" not in name:
        field = description
    # Neither `name;size=3;` nor a description, such as `Bacillus subtilis; DSM 10`, is a lineage.
    is_lineage = ";" in field and not re.match(r"[^;]*;\w+=|[^;]*\w \w[^;]*;", field.strip())
    return _AFTER_LINEAGE.sub("", field) if is_lineage else None


def lineage_in_columns(cell: Callable[[str], str | None]) -> str | None:
    """The lineage in a row that has a column for each rank."""
    names = {rank: re.sub(r"^[a-z]__", "", name) for rank in RANK_COLUMNS if (name := cell(rank))}
    if list(names) == ["species"]:
        return names["species"]
    if "kingdom" in names and names["kingdom"] in (names.get("domain"), names.get("superkingdom")):
        del names["kingdom"]
    return ";".join(f"{rank}__{name}" for rank, name in names.items() if name) or None


def genbank_label(record: GenBankRecord) -> Label | None:
    """From the ORGANISM lines, and the `organism` and `taxon` of the source feature."""
    taxa = (re.fullmatch(r"taxon:([0-9]{1,9})", x) for x in record.source_qualifiers("db_xref"))
    taxid = next((int(match[1]) for match in taxa if match and int(match[1]) > ROOT_TAXID), None)

    lines = record.lines("ORGANISM")
    # A long name is wrapped too, so the lineage starts at the first line with a semicolon.
    first = next((n for n, line in enumerate(lines) if n and ";" in line), max(len(lines) - 1, 1))
    organism = "".join(record.source_qualifiers("organism")[:1]) or " ".join(lines[:first])
    if _NO_ORGANISM.fullmatch(organism):
        return Label(None, taxid) if taxid else None
    names = (name.strip() for name in " ".join(lines[first:]).rstrip(".").split(";"))
    above = [name for name in names if name and not _NO_ORGANISM.fullmatch(name)]
    return Label(organism_lineage(organism, above, taxid), taxid)
