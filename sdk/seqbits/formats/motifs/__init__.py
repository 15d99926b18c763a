"""Motif files. Reading tells the formats apart by their content."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import PurePath

from seqbits.errors import InvalidInput
from seqbits.formats.motifs import homer, jaspar, meme, sites, transfac
from seqbits.formats.motifs.rows import Line, as_word, content_lines, records
from seqbits.formats.sequences.reading import read_chunks
from seqbits.io.inputs import File, InputFile
from seqbits.motifs import Motif, motif_set
from seqbits.parameters.motif import MotifFormat
from seqbits.sequences.chunks import Records

_ENDINGS = re.compile(r"(\.[a-z]\w*)+$", re.IGNORECASE)
_WRITERS: dict[MotifFormat, Callable[[Sequence[Motif]], str]] = {
    "meme": meme.format_meme,
    "jaspar": jaspar.format_jaspar,
    "transfac": transfac.format_transfac,
    "homer": homer.format_homer,
}


def read_motifs(file: File) -> list[Motif]:
    """The motifs of a file in any format. Aligned sites are counted into one motif."""
    source = InputFile.of(file)
    with source.parsing():
        return parse_motifs("".join(source.lines()), source.name)


def parse_motifs(text: str, file_name: str) -> list[Motif]:
    """As `read_motifs`. A motif without an id is named for the file."""
    with _naming(file_name):
        return motif_set(_parse(content_lines(text), id_for_file(file_name)))


def read_sites(file: File) -> list[str]:
    """Aligned sites, from FASTA, FASTQ or one a line."""
    source = InputFile.of(file)
    lines = content_lines("".join(source.lines()))
    if lines and lines[0].text.startswith("@"):
        return [site.decode() for site in Records.join(read_chunks(source)).sequences()]
    with source.parsing(), _naming(source.name):
        if not lines:
            raise InvalidInput("there are no sites")
        return sites.parse_sites(lines)


def id_for_file(file_name: str) -> str:
    """The name without its folder or endings; `motif` for standard input.

    >>> id_for_file("data/Fur sites.fa.gz"), id_for_file("MA0139.2.pfm"), id_for_file("-")
    ('Fur_sites', 'MA0139.2', 'motif')
    """
    return as_word(_ENDINGS.sub("", PurePath(file_name).name)).strip("-") or "motif"


@contextmanager
def _naming(file_name: str) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"{file_name}: {error}") from None


def _parse(lines: Sequence[Line], default_id: str) -> Iterator[Motif]:
    if not lines:
        raise InvalidInput("the file is empty")
    if lines[0].text.startswith("<"):
        raise InvalidInput("this is HTML or XML; give the motifs as text, such as meme.txt")
    _check_one_format(lines)
    if meme.is_meme(lines):
        yield from meme.parse_meme(lines)
    elif transfac.is_transfac(lines):
        yield from transfac.parse_transfac(lines, default_id)
    elif sites.are_sites(lines):
        yield _motif_of_letters(default_id, sites.parse_sites(lines))
    else:
        for header, body in records(lines):
            if header and not body:
                raise header.fault("there is no matrix under this header")
            if header and homer.is_homer(header, body):
                yield homer.parse_homer(header, body)
            else:
                yield jaspar.parse_matrix(header, body, default_id)


def _check_one_format(lines: Sequence[Line]) -> None:
    """MEME and TRANSFAC allow free text, so a matrix in another format would be skipped."""
    formats = {
        "MEME": meme.is_meme(lines),
        "TRANSFAC": transfac.is_transfac(lines),
        "JASPAR or HOMER": any(
            header.text.startswith(">") and row.is_mostly_numbers for header, row in pairwise(lines)
        ),
    }
    if sum(formats.values()) > 1:
        mixed = " and ".join(name for name, found in formats.items() if found)
        raise InvalidInput(f"this file mixes {mixed}; convert them to one format, then join them")


def _motif_of_letters(identifier: str, aligned: Sequence[str]) -> Motif:
    if len(aligned) == 1:
        return sites.motif_of_consensus(identifier, aligned[0])
    counts = sites.count_bases("".join(aligned).encode(), len(aligned[0]))
    return sites.motif_of_sites(identifier, counts, len(aligned))


def format_motifs(motifs: Sequence[Motif], to: MotifFormat) -> str:
    return _WRITERS[to](motifs)
