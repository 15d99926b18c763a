"""An annotator writes one genome to several files. Chooses one file for each genome."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import PurePosixPath

import numpy as np

from seqbits.formats.references.folders import Folder, is_named_genbank, name_of_file
from seqbits.formats.sequences.reading import read_chunks
from seqbits.io.inputs import InputFile


def one_file_each(
    folder: Folder, *, genbank: bool, is_labelled: Callable[[PurePosixPath], object]
) -> list[PurePosixPath]:
    """Keep one copy of each genome, preferring a labelled one and then the wanted format.

    A FASTA and a GenBank file of one name are copies. Other files of one name are copies if their
    bases agree, as Prokka's .fna and .fsa do. So are any files beside a lone .sqn file, because
    PGAP keeps its input there under another name.
    """
    stems = {path: path.parent / name_of_file(path.name) for path in folder.genomes()}
    wanted = {stem for path, stem in stems.items() if is_named_genbank(path) == genbank}
    submissions = Counter(path.parent for path in folder.matching(r"\.sqn"))
    groups = defaultdict(list)
    for path, stem in stems.items():
        if is_named_genbank(path) == genbank or stem not in wanted:
            groups[path.parent, submissions[path.parent] == 1 or stem].append(path)
    kept: list[PurePosixPath] = []
    for paths in groups.values():
        if len(paths) == 1:
            kept += paths
            continue
        paths.sort(key=lambda path: (not is_labelled(path), is_named_genbank(path) != genbank))
        kept += {_checksums(folder.file(path)): path for path in reversed(paths)}.values()
    return sorted(kept)


def _checksums(file: InputFile) -> tuple[int, ...]:
    """The sorted CRCs of the records' bases do not depend on names, order or letter case."""
    checksums = [0]
    for chunk in read_chunks(file):
        continued, *started = np.split(np.frombuffer(chunk.bases.upper(), np.uint8), chunk.starts)
        checksums[-1] = zlib.crc32(continued.data, checksums[-1])
        checksums += (zlib.crc32(bases.data) for bases in started)
    return tuple(sorted(checksums))
