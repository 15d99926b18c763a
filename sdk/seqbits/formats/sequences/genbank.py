"""Reads GenBank flat files, a record at a time."""

from collections.abc import Iterator
from itertools import count
from typing import IO, TYPE_CHECKING, BinaryIO, cast

from seqbits.errors import InvalidInput
from seqbits.sequences.chunks import Chunk

if TYPE_CHECKING:
    from gb_io import Record

GENBANK_START = b"LOCUS "


class _Watched:
    """Keeps the last characters read, as gb-io takes a cut in a LOCUS line for the file's end."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.ending = b""

    def read(self, size: int) -> bytes:
        block = self._stream.read(size)
        self.ending = (self.ending + block.rstrip()[-2:])[-2:]
        return block


def parse_genbank(stream: IO[bytes], source: str) -> Iterator[Chunk]:
    for record in genbank_records(stream, source):
        yield genbank_chunk(record)


def genbank_records(stream: IO[bytes], source: str) -> Iterator["Record"]:
    """The records with their annotation. One that has no bases of its own is refused."""
    import gb_io

    watched = _Watched(stream)
    records = gb_io.iter(cast(BinaryIO, watched))
    for number in count(1):
        place = f"{source}: record {number}"
        try:
            record = next(records, None)
        except (RuntimeError, ValueError) as error:
            cause = " ".join(str(error).rpartition("while parsing")[2].split())[:100]
            raise InvalidInput(f"{place} is cut short, or is not valid GenBank: {cause}") from None
        if record is None:
            if not watched.ending.endswith(b"//"):
                raise InvalidInput(f"{source}: cut short; a GenBank file ends with '//'")
            return
        if not record.sequence and record.length != 0:
            raise InvalidInput(
                f"{place} has no bases; it is cut short, or only lists other records as its parts. "
                "From NCBI, download the format 'GenBank (full)'"
            )
        yield record


def genbank_chunk(record: "Record") -> Chunk:
    """The record as NCBI's FASTA has it: headed by its accession and definition, in upper case."""
    names = (record.version, record.name, record.accession)
    name = next((words[0] for text in names if (words := (text or "").strip(". ").split())), "")
    definition = " ".join((record.definition or "").split()).removesuffix(".")
    header = f"{name} {definition}".rstrip() if name else ""
    return Chunk.of([header], [bytes(record.sequence).upper()])
