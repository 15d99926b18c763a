"""An earlier result, as the input of another analysis."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from seqbits.errors import InvalidInput
from seqbits.io.inputs import AnyFile, InputFile
from seqbits.results.record import RESULT_FILE, Result

UNFINISHED_SUFFIX = ".unfinished"
"""Ends the name of the hidden folder in which a plate's samples wait for the rest."""


@dataclass(frozen=True)
class StoredResult(InputFile):
    """A result, as its result.json. That lists the other files' checksums, so it covers them."""

    fetch: Callable[[str], Path] | None = field(default=None, repr=False, compare=False)
    """Finds an output's path if it is not beside result.json, as for a job."""

    @staticmethod
    def at(place: AnyFile) -> "StoredResult":
        """From a result's folder, or its result.json."""
        if isinstance(place, StoredResult):
            return place
        name, path = (place.name, place.path) if isinstance(place, InputFile) else (place, place)
        path = Path(path) if Path(path).name == RESULT_FILE else Path(path, RESULT_FILE)
        if not path.is_file():
            raise InvalidInput(f"{name}: this is not a result folder, as it has no {RESULT_FILE}")
        return StoredResult(os.fspath(name), path)

    @cached_property
    def record(self) -> Result:
        return Result.read(self.path.parent)

    @property
    def is_decided(self) -> bool:
        """Whether its `qc` is final. Version 0.2.0 gave one before a plate's blanks were known."""
        is_waiting = self.path.resolve().parent.parent.match(f".*{UNFINISHED_SUFFIX}")
        return bool(self.record.summary.get("qc")) and not is_waiting

    def output(self, name: str) -> InputFile:
        """One of its files, which must still be as it was recorded."""
        digests = {output.name: output.sha256 for output in self.record.outputs}
        if name not in digests or not (path := self._path_of(name)).is_file():
            raise InvalidInput(f"{self.name}: the result has no {name}")
        file = InputFile(f"{self.name}/{name}", path, stored=self.stored)
        if file.sha256() != digests[name]:
            raise InvalidInput(f"{file.name}: it has changed since it was written")
        return file

    def part(self, folder: str) -> "StoredResult":
        """A result inside this one, such as a sample of a plate."""
        return StoredResult(
            f"{self.name}/{folder}",
            self.output(f"{folder}/{RESULT_FILE}").path,
            stored=self.stored,
            fetch=lambda name: self._path_of(f"{folder}/{name}"),
        )

    def _path_of(self, name: str) -> Path:
        return self.fetch(name) if self.fetch else self.path.parent / name
