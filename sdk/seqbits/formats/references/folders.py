"""A folder of references, on disk or in a zip archive."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from seqbits.errors import InvalidInput
from seqbits.io.archives import opened_zip
from seqbits.io.inputs import InputFile

MAX_ARCHIVE_BYTES = 256 * 2**30

COMPRESSED = r"(\.(gz|bgz|bz2|xz|zst))?$"
_GENBANK = "gb|gbk|gbf|gbff|genbank"
_GENOME = f"fa|fna|fas|fasta|fsa|2bit|{_GENBANK}"
# NCBI puts these beside each genome.
_GENES = re.compile(r"(^|_)(cds|rna)_from_genomic\.|^(cds|rna|gene)\.fna")


@dataclass(frozen=True)
class Folder:
    name: str
    paths: list[PurePosixPath]
    """Of all its files, at any depth, in order."""
    file: Callable[[PurePosixPath], InputFile]

    def matching(self, pattern: str) -> list[PurePosixPath]:
        """The files, compressed or not, whose names end with a regular expression."""
        ending = re.compile(f"(?:{pattern}){COMPRESSED}", re.IGNORECASE)
        return [path for path in self.paths if ending.search(path.name)]

    def genomes(self) -> list[PurePosixPath]:
        return [path for path in self.matching(rf"\.({_GENOME})") if not _GENES.search(path.name)]


def is_named_genbank(path: PurePosixPath) -> bool:
    return bool(re.search(rf"\.({_GENBANK}){COMPRESSED}", path.name, re.IGNORECASE))


def name_of_file(path: str) -> str:
    """
    >>> name_of_file("genomes/GCF_000006945.2.fna.gz")
    'GCF_000006945.2'
    """
    name = path.replace("\\", "/").rpartition("/")[2]
    return re.sub(rf"(?<=.)(\.({_GENOME}|ffn|seq|fq|fastq))?{COMPRESSED}", "", name, count=1)


def folder_on_disk(root: Path) -> Folder:
    paths = (
        PurePosixPath(Path(parent, name).relative_to(root))
        for parent, _, names in os.walk(root, onerror=_refuse)
        for name in names
    )
    return Folder(str(root), sorted(filter(_is_visible, paths)), lambda p: InputFile.of(root / p))


@contextmanager
def folder_in_zip(file: InputFile) -> Iterator[Folder]:
    """Members are copied to temporary files, so their own paths are never written to."""
    with opened_zip(file, MAX_ARCHIVE_BYTES) as archive:
        members = {PurePosixPath(m.filename): m for m in archive.infolist() if not m.is_dir()}

        def unpacked(path: PurePosixPath) -> InputFile:
            with archive.open(members[path]) as stream:
                copy = InputFile.spooled(f"{file.name}/{path}", stream)
            return replace(copy, stored=True, warn=file.warn)

        yield Folder(file.name, sorted(filter(_is_visible, members)), unpacked)


def _is_visible(path: PurePosixPath) -> bool:
    return not any(part.startswith((".", "__MACOSX")) for part in path.parts)


def _refuse(error: OSError) -> None:
    """By default, a folder that cannot be read would be left out in silence."""
    raise InvalidInput(f"{error.filename}: {error.strerror}")
