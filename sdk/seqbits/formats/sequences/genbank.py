"""Reads GenBank flat files a block at a time, without holding their features or a chromosome."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from seqbits.errors import InvalidInput
from seqbits.io.inputs import without_file_marks
from seqbits.parameters.classify import MAX_READ_LENGTH
from seqbits.sequences.chunks import CHUNK_BASES, Chunk, too_long
from seqbits.sequences.texts import Texts

GENBANK_START = b"LOCUS "

_KEPT_ANNOTATION = 4 * 2**20
"""This many characters of a record's annotation are kept, for its header and source feature."""
_CONTENT = re.compile(r"\S")
_AFTER_ANNOTATION = re.compile(r"\n(?:ORIGIN|//|LOCUS )")
_LINE_END, _RECORD_END = re.compile("\n"), re.compile("/")
_LONGEST_MARK = len("\nORIGIN")
_LOCUS = re.compile(r"(?P<name>.*?) ?(?P<digits>[0-9]{1,100}) (?:bp|aa)\b")
_SOURCE_FEATURE = re.compile(r"\n {1,5}source .*((?:\n++ {6}.*)*+)")
_UPPER_CASE = bytes(range(256)).upper()
_NOT_BASES = b"0123456789 \t\n"


@dataclass(frozen=True)
class GenBankRecord:
    name: str
    locus: str
    """The name on its LOCUS line."""
    annotation: str
    """The start of the text above its bases."""
    bases: Iterable[bytes]
    """The bases in upper-case pieces, which must be read before the next record."""

    @property
    def header(self) -> str:
        """The header that NCBI's FASTA file has for this record."""
        definition = " ".join(self.lines("DEFINITION")).removesuffix(".")
        return f"{self.name} {definition}".rstrip() if self.name else ""

    def lines(self, keyword: str) -> list[str]:
        return _lines(self.annotation, keyword)

    def source_qualifiers(self, key: str) -> list[str]:
        source = _SOURCE_FEATURE.search(self.annotation.partition("\nFEATURES")[2])
        values = re.findall(rf'/{key}="([^"]*)"', source[1]) if source else []
        return [" ".join(value.split()) for value in values]


def parse_genbank(stream: io.BufferedReader, source: str) -> Iterator[Chunk]:
    no_headers, no_starts = Texts.of([]), np.empty(0, np.int64)
    for record in genbank_records(stream, source):
        pieces = iter(record.bases)
        yield Chunk.of([record.header], [next(pieces, b"")])
        yield from (Chunk(piece, no_headers, b"", no_starts) for piece in pieces)


def genbank_records(stream: io.BufferedReader, source: str) -> Iterator[GenBankRecord]:
    """Only white space may stand between records, so that a damaged one is never passed over."""
    with io.TextIOWrapper(stream, encoding="utf-8", errors="backslashreplace") as decoded:
        text = _Text(decoded)
        for number in count(1):
            text.skip_to(_CONTENT)
            if not (start := text.take(len(GENBANK_START))):
                return
            place = f"{source}: record {number}"
            if start.rstrip() != "LOCUS":
                raise InvalidInput(f"{place} is cut short, or does not start with a LOCUS line")
            yield _record(text, source, place)


def whole_bases(pieces: Iterable[bytes], name: str, source: str) -> bytes:
    bases = io.BytesIO()
    for piece in pieces:
        if bases.tell() + bases.write(piece) > MAX_READ_LENGTH:
            raise too_long(name, MAX_READ_LENGTH, source)
    return bases.getvalue()


class _Text:
    def __init__(self, stream: io.TextIOWrapper) -> None:
        self._stream, self._text, self._place = stream, "", 0

    def until(self, mark: re.Pattern[str]) -> Iterator[str]:
        """The text before the next mark, or before the file's end, in pieces."""
        while not (found := mark.search(self._text, self._place)):
            # The last characters may be the start of a mark.
            yield self.take(max(0, len(self._text) - self._place - _LONGEST_MARK))
            if not self._read_on():
                break
        yield self.take((found.start() if found else len(self._text)) - self._place)

    def skip_to(self, mark: re.Pattern[str]) -> None:
        for _ in self.until(mark):
            pass

    def take(self, size: int) -> str:
        while self._place + size > len(self._text) and self._read_on():
            pass
        taken = self._text[self._place : self._place + size]
        self._place += len(taken)
        return taken

    def _read_on(self) -> bool:
        block = self._stream.read(CHUNK_BASES)
        self._text, self._place = self._text[self._place :] + without_file_marks(block), 0
        return bool(block)


def _record(text: _Text, source: str, place: str) -> GenBankRecord:
    annotation = ""
    for piece in text.until(_AFTER_ANNOTATION):
        annotation += piece[: _KEPT_ANNOTATION - len(annotation)]
    line = " ".join(annotation[:1000].partition("\n")[0].split())
    locus = _LOCUS.match(line)
    name, digits = locus.groups() if locus else (line, "")
    # Prokka puts no space between a long name and the length. Counting the bases splits them.
    if locus and locus.end("name") == locus.start("digits") and " " not in name:
        whole = whole_bases(_bases(text, None, place), name + digits, source)
        if not digits.endswith(str(len(whole))):
            raise _wrong_length(place, len(whole), name + digits)
        name += digits.removesuffix(str(len(whole)))
        bases: Iterable[bytes] = [whole]
    else:
        bases = _bases(text, int(digits) if digits else None, place)
    names = [*_lines(annotation, "VERSION")[:1], name, *_lines(annotation, "ACCESSION")[:1]]
    best = next((words[0] for given in names if (words := given.strip(". ").split())), "")
    return GenBankRecord(best, name.partition(" ")[0], annotation, bases)


def _bases(text: _Text, length: int | None, place: str) -> Iterator[bytes]:
    """The rest of a record, from its ORIGIN line."""
    found, ending = 0, text.take(3).lstrip("\n")
    if ending == "OR":
        text.skip_to(_LINE_END)
        for piece in text.until(_RECORD_END):
            if bases := piece.encode().translate(_UPPER_CASE, _NOT_BASES):
                found += len(bases)
                yield bases
        ending = text.take(2)
    if ending != "//":
        raise InvalidInput(f"{place} is cut short; a GenBank record ends with '//'")
    if not found and length != 0:
        raise InvalidInput(
            f"{place} has no bases; it is cut short, or only lists other records as its parts. "
            "From NCBI, download the format 'GenBank (full)'"
        )
    if length not in (None, found):
        raise _wrong_length(place, found, str(length))


def _wrong_length(place: str, found: int, stated: str) -> InvalidInput:
    return InvalidInput(
        f"{place} is cut short or damaged; it has {found:,} bases, "
        f"but its LOCUS line says '{stated[:60]} bp'"
    )


def _lines(annotation: str, keyword: str) -> list[str]:
    """The lines of a field of the header, without the keyword."""
    field = re.search(rf"\n {{0,3}}{keyword}\b(.*(?:\n++ {{4}}.*)*+)", annotation)
    lines = field[1].splitlines() if field else []
    return [" ".join(words) for line in lines if (words := line.split())]
