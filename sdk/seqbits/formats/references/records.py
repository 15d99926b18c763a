"""Files in which each record has its own taxon: marker gene databases, libraries and GenBank."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from seqbits.errors import InvalidInput
from seqbits.formats.references.folders import name_of_file
from seqbits.formats.references.labels import (
    ASSEMBLY,
    KRAKEN_TAXID,
    UNCLASSIFIED,
    Label,
    checked_label,
    database_label,
    genbank_label,
    lineage_in_header,
)
from seqbits.formats.sequences.genbank import GENBANK_START, genbank_records, whole_bases
from seqbits.formats.sequences.reading import read_chunks, skip_to_content
from seqbits.io.inputs import InputFile
from seqbits.parameters.classify import MAX_READ_LENGTH
from seqbits.sequences.chunks import whole_records

_Record = tuple[str, str, bytes, Label | None, str | None]
"""A record's name, header and bases; and from GenBank, its label and assembly."""


class RecordLabels(Protocol):
    name: str

    def of_record(self, name: str, header: str) -> Label | None: ...


class LabelledRecord(NamedTuple):
    name: str
    header: str
    bases: bytes
    label: Label
    assembly: str | None = None
    """Its accession, if the record's annotation gives one."""


@dataclass(frozen=True)
class LabelledRecords:
    file: InputFile
    labels: RecordLabels | None = None
    """The records' taxa. If None, each record's header or annotation gives its own."""
    unclassified: list[str] = field(default_factory=list)
    """The records that the last reading left out."""

    def __iter__(self) -> Iterator[LabelledRecord]:
        self.unclassified.clear()
        for number, (name, header, bases, own, assembly) in enumerate(_records(self.file), 1):
            place = f"{self.file.name}: record {number} ({name[:60]!r})"
            label = self.labels.of_record(name, header) if self.labels else own
            if not label and (kraken := KRAKEN_TAXID.search(header)):
                label = checked_label(None, kraken[1], place)
            elif not label and not self.labels:
                label = database_label(lineage_in_header(header), place)
            if not label:
                raise InvalidInput(self._unlabelled(place))
            if label == UNCLASSIFIED:
                self.unclassified.append(name)
                continue
            name = KRAKEN_TAXID.sub("|", name).strip("|").partition(";tax=")[0]
            if not name or (isinstance(label.lineage, str) and header.startswith(label.lineage)):
                name = f"{name_of_file(self.file.name)}:{number}"
            yield LabelledRecord(name, header, bases, label, assembly)

    def _unlabelled(self, place: str) -> str:
        if self.labels:
            return f"{place} has no lineage in {self.labels.name}, by its name or by its file's"
        return (
            f"{place} has no lineage in its header; if the file is one genome, "
            "give --lineage or --taxid, or name it in a --taxonomy file"
        )


def is_genbank(file: InputFile) -> bool:
    with file.open() as stream:
        return skip_to_content(stream).startswith(GENBANK_START)


def own_label(file: InputFile) -> Label | None:
    """The taxon of a GenBank file's first record. FASTA has none."""
    if not is_genbank(file):
        return None
    with closing(_records(file)) as records:
        return next((label for *_, label, _ in records), None)


def _records(file: InputFile) -> Generator[_Record, None, None]:
    if not is_genbank(file):
        for batch in whole_records(read_chunks(file), max_length=MAX_READ_LENGTH):
            for record in zip(batch.names, batch.headers, batch.sequences(), strict=True):
                yield *record, None, None
        return
    with file.open() as stream:
        skip_to_content(stream)
        for entry in genbank_records(stream, file.name):
            bases = whole_bases(entry.bases, entry.name, file.name)
            match = ASSEMBLY.search(" ".join(entry.lines("DBLINK")))
            yield entry.name, entry.header, bases, genbank_label(entry), match[0] if match else None
