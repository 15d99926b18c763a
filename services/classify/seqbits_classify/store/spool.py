"""An upload's blocks, held on disk until the whole upload has arrived."""

import marshal
import tempfile
from collections.abc import Iterator
from pathlib import Path

from seqbits_classify.panel.blocks import PackedBlock
from seqbits_classify.panel.contents import StoredSequence


class Spool:
    """The file has no name, so nothing is left of it however the process ends."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._unclaimed: list[int] = []
        self.offsets: dict[StoredSequence, list[int]] = {}

    def write(self, block: PackedBlock) -> None:
        self._unclaimed.append(self._file.tell())
        marshal.dump(tuple(block), self._file)

    def end_sequence(self, sequence: StoredSequence) -> None:
        """The blocks written since the last call make up this sequence."""
        self.offsets[sequence], self._unclaimed = self._unclaimed, []

    def read(self, sequence: StoredSequence) -> Iterator[PackedBlock]:
        for offset in self.offsets[sequence]:
            self._file.seek(offset)
            yield PackedBlock(*marshal.load(self._file))

    def close(self) -> None:
        self._file.close()
