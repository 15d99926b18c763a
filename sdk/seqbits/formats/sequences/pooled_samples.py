"""Refuses a file whose reads are of several samples, which would be classified as one mixture.

Only names count. A barcode that is given as bases may have errors, and one sample may have several.
"""

import re
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from seqbits.errors import InvalidInput
from seqbits.formats.sequences.bam_tags import Tags
from seqbits.sequences.reads import ReadSpans
from seqbits.sequences.spans import Spans
from seqbits.wording import listed

BARCODE = re.compile(r"barcode[0-9]+")
"""Nanopore's software names a barcode in this way."""
SAMPLE_TAGS = (b"RG", b"BC", b"bc")

_PROBES = 32
"""This many reads of a block are probed for tags. Tools tag all of a run's reads, or none."""
_UNNAMED = re.compile(r"unclassified|unknown|none|", re.IGNORECASE)
_BASES = re.compile(r"[ACGTN.]{4,}(?:[-+_ ][ACGTN.]*)*", re.IGNORECASE)
_LIMA_BARCODES = struct.Struct("<6xHH")
_BY_READ_GROUP = "`samtools split`"
_BY_BARCODE = "`samtools view -b -d BC:NAME`, or `dorado demux --no-classify`"
_BY_LIMA = "`lima --split`"
_BY_HEADER = r"a command such as `zgrep -A3 --no-group-separator 'barcode01\b'`"
# MinKNOW's and Guppy's field, then SAM's tags, as dorado and `samtools fastq -T` write them.
# MinKNOW's field is last, so tools that cut reads append each piece's position to it.
_IN_HEADERS = [
    re.compile(pattern)
    for pattern in (
        rb"barcode=(?<=\sbarcode=)(barcode[0-9]+|\S+)",
        rb"BC:Z:(\S+)",
        rb"SM:Z:(\S+)",
        rb"RG:Z:\S{0,200}_(barcode[0-9]+)\s",
    )
]


class _Names:
    """Collects the sample names in one field, and refuses a second name."""

    def __init__(self, source: str, splitter: str) -> None:
        self._source, self._splitter = source, splitter
        self._seen: set[str] = set()

    def add(self, names: Iterable[str]) -> None:
        self._seen.update(name for name in names if not _UNNAMED.fullmatch(name))
        if len(self._seen) > 1:
            shown = listed([repr(name[:60]) for name in sorted(self._seen)])
            raise InvalidInput(
                f"{self._source}: holds several samples ({shown}); "
                f"split it with {self._splitter}, and classify each. "
                "To pool them on purpose, give the parts together"
            )


class BamSamples:
    """Checks the records' tags, since a split file keeps all read groups in its header."""

    def __init__(self, header: bytes, source: str) -> None:
        samples: dict[bytes, str] = {}
        barcodes: dict[bytes, str] = {}
        for line in re.findall(rb"(?m)^@RG(\t[^\r\n\0]*)", header):
            fields = defaultdict(bytes, re.findall(rb"\t(ID|SM):([^\t]*)", line))
            group = b"Z%s\0" % fields[b"ID"]
            samples[group] = _text(fields[b"SM"])
            # Older versions of dorado give every barcode the run's name as its SM.
            barcodes[group] = "".join(BARCODE.findall(_text(fields[b"ID"]))[-1:])
        self._groups = [
            (names, _Names(source, _BY_READ_GROUP))
            for names in (samples, barcodes)
            if len(set(names.values()) - {""}) > 1
        ]
        self._named, self._numbered = _Names(source, _BY_BARCODE), _Names(source, _BY_LIMA)

    def may_differ(self, probed: Tags) -> bool:
        return bool(self._groups) or any(_barcodes(probed))

    def check(self, tags: Tags) -> None:
        for names, seen in self._groups:
            seen.add(names.get(group, "") for group in _distinct(tags[b"RG"]))
        named, numbered = _barcodes(tags)
        self._named.add(named)
        self._numbered.add(numbered)


def of_one_sample(batches: Iterable[ReadSpans], source: str) -> Iterator[ReadSpans]:
    """The batches of a FASTQ or FASTA file, unless their headers name several samples."""
    fields = {pattern: _Names(source, _BY_HEADER) for pattern in _IN_HEADERS}
    for reads in batches:
        probed = _as_lines(reads.headers[probes(len(reads))])
        for pattern, seen in fields.items():
            if _names(pattern.findall(probed)):
                seen.add(_names(pattern.findall(_as_lines(reads.headers))))
        yield reads


def probes(count: int) -> slice:
    return slice(None, None, count // _PROBES + 1)


def _barcodes(tags: Tags) -> tuple[set[str], set[str]]:
    """Return dorado's barcode names, and lima's pairs of numbers, sorted within each pair."""
    pairs = (
        sorted(_LIMA_BARCODES.unpack(value))
        for value in _distinct(tags[b"bc"])
        if value.startswith((b"BS", b"Bs")) and len(value) == _LIMA_BARCODES.size
    )
    names = (value[1:-1] for value in _distinct(tags[b"BC"]) if value.startswith(b"Z"))
    return _names(names), {"{}--{}".format(*pair) for pair in pairs}


def _names(barcodes: Iterable[bytes]) -> set[str]:
    return {name for name in map(_text, set(barcodes)) if not _BASES.fullmatch(name)}


def _distinct(values: Spans) -> set[bytes]:
    values = values[values.lengths > 0]
    text, offsets = values.joined().tobytes(), values.offsets.tolist()
    return set(map(text.__getitem__, map(slice, offsets, offsets[1:])))


def _as_lines(headers: Spans) -> bytes:
    lines = np.full(headers.offsets[-1] + len(headers), ord("\n"), np.uint8)
    headers.copy_to(lines, headers.offsets[:-1] + np.arange(len(headers)))
    return lines.tobytes()


def _text(name: bytes) -> str:
    return name.decode(errors="backslashreplace").strip()
