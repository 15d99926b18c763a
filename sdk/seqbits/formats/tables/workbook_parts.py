"""The XML parts of an .xlsx file, as streams of elements.

Repeated XML compresses a thousandfold, so a tiny file can hold millions of elements. No tree is
built of them, and whatever the parser itself must hold has a limit.
"""

import posixpath
import zipfile
from collections.abc import Iterator
from typing import NamedTuple, NoReturn
from xml.parsers import expat

from seqbits.errors import LimitExceeded
from seqbits.io.archives import is_zip, refusing_damage
from seqbits.io.inputs import InputFile

WORKBOOK_PART = "xl/workbook.xml"

MAX_TAGS = 5_000_000
"""The most XML tags in a workbook. A cell takes four, and so does each distinct text."""
MAX_DESCRIPTIVE_TAGS = 1_000_000
"""The most tags in a part without cells, such as the styles. Excel allows 65,490 styles."""

_MAX_ELEMENT_BYTES = 2**20
_MAX_DEPTH = 100
_MAX_NAMES = 10_000
_PIECE_BYTES = 2**16
_LEAST_TAGS_PER_PIECE = 2000
"""Each piece read counts as at least this many tags, since many worksheets may name one part."""


class Element(NamedTuple):
    parent: str
    name: str
    """The name has no namespace, which differs between strict and transitional .xlsx."""
    attributes: dict[str, str]
    text: str


class Relationship(NamedTuple):
    kind: str
    part: str


def is_workbook(file: InputFile) -> bool:
    """An .xlsx file is a zip archive with a workbook in it. Any damaged archive is refused."""
    if not is_zip(file):
        return False
    with refusing_damage(file), zipfile.ZipFile(file.path) as archive:
        return WORKBOOK_PART in archive.namelist()


class WorkbookParts:
    def __init__(self, archive: zipfile.ZipFile, source: str) -> None:
        self._archive, self._source = archive, source
        self._tags_left = MAX_TAGS

    def relationships(self) -> dict[str, Relationship]:
        """The parts that the workbook refers to, by their ids."""
        elements = self.elements("xl/_rels/workbook.xml.rels", MAX_DESCRIPTIVE_TAGS)
        return {
            attributes["Id"]: Relationship(
                posixpath.basename(attributes["Type"]),
                posixpath.normpath(posixpath.join("/xl", attributes["Target"])).lstrip("/"),
            )
            for _, name, attributes, _ in elements
            if name == "Relationship"
        }

    def elements(self, part: str, max_tags: int = MAX_TAGS) -> Iterator[Element]:
        """Each element as it ends, and so after its children."""
        self._count_tags(part, max_tags)
        parser, unended_bytes = _Parser(), 0
        with self._archive.open(part) as stream:
            while piece := stream.read(_PIECE_BYTES):
                ended = parser.parse(piece)
                unended_bytes = 0 if ended else unended_bytes + len(piece)
                if unended_bytes > _MAX_ELEMENT_BYTES or parser.is_overgrown:
                    self._refuse(
                        part,
                        f"{_MAX_ELEMENT_BYTES >> 20} MiB an XML element, {_MAX_DEPTH} levels of "
                        f"them, or {_MAX_NAMES:,} different names",
                    )
                yield from ended
        yield from parser.parse(b"")

    def _count_tags(self, part: str, max_tags: int) -> None:
        """Counting is a hundred times as fast as parsing, so a refusal is quick."""
        tags = cost = 0
        with self._archive.open(part) as stream:
            while piece := stream.read(_PIECE_BYTES):
                tags += piece.count(b"<")
                cost += _LEAST_TAGS_PER_PIECE
        self._tags_left -= max(tags, cost)
        if tags > max_tags:
            self._refuse(part, f"{max_tags:,} XML tags")
        if self._tags_left < 0:
            self._refuse(part, f"{MAX_TAGS:,} XML tags in a workbook")

    def _refuse(self, part: str, limit: str) -> NoReturn:
        raise LimitExceeded(
            f"{self._source}: {part[:100]!r} is past the limit of {limit}; save the table as CSV"
        )


class _Parser:
    def __init__(self) -> None:
        self._open: list[tuple[str, dict[str, str]]] = [("", {})]
        self._text: list[str] = []
        self._ended: list[Element] = []
        self._names: dict[str, str] = {}
        self._expat = expat.ParserCreate(intern=self._names)
        self._expat.buffer_text = True
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._text.append
        self._expat.StartDoctypeDeclHandler = self._refuse_doctype

    @property
    def is_overgrown(self) -> bool:
        return len(self._open) > _MAX_DEPTH or len(self._names) > _MAX_NAMES

    def parse(self, piece: bytes) -> list[Element]:
        """The elements that end in this piece. An empty piece is the end of the part."""
        self._ended = []
        self._expat.Parse(piece, not piece)
        return self._ended

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._open.append((name.rpartition(":")[2], attributes))
        self._text.clear()

    def _end(self, _name: str) -> None:
        name, attributes = self._open.pop()
        self._ended.append(Element(self._open[-1][0], name, attributes, "".join(self._text)))
        self._text.clear()

    def _refuse_doctype(self, *_: object) -> None:
        """A DOCTYPE's entities could expand to any size, and the format forbids one."""
        raise ValueError("it has a document type declaration")
