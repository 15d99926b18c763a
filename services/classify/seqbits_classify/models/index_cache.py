"""Arrays derived from the store, kept on disk and mapped into memory. Any may be deleted."""

import fcntl
import json
import mmap
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.disk import FULL, explained_if_full

Arrays = dict[str, NDArray[Any]]

_MANIFEST = "arrays.json"
_DRAFT = ".draft"
_POLL_SECONDS = 0.05
_HUGE_PAGE = 2 * 2**20


class ArrayWriter:
    """Writes each array a piece at a time, so that none has to be whole in memory.

    Whole huge pages are written at once, which lets Linux cache and map the file in huge pages.
    A random lookup in a large index then takes less than half as long.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._arrays: dict[str, tuple[str, int]] = {}
        self._unwritten: dict[str, bytes] = {}

    def append(self, name: str, values: NDArray[Any]) -> None:
        _, size = self._arrays.get(name, ("", 0))
        self._arrays[name] = values.dtype.str, size + values.size
        data = values.data.cast("B")
        if unwritten := self._unwritten.get(name):
            data = memoryview(unwritten + data)
        whole_pages = len(data) - len(data) % _HUGE_PAGE
        with (self._folder / name).open("ab") as stream:
            stream.write(data[:whole_pages])
        self._unwritten[name] = bytes(data[whole_pages:])

    def seal(self) -> None:
        for name, rest in self._unwritten.items():
            with (self._folder / name).open("ab") as stream:
                stream.write(rest)
                stream.flush()
                os.fsync(stream.fileno())
        (self._folder / _MANIFEST).write_text(json.dumps(self._arrays))


class IndexCache:
    """One folder for each key, which appears whole or not at all. Processes may share the cache."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder = folder
        self._max_bytes = max_bytes

    def open(self, key: str) -> Arrays | None:
        """The arrays, unless they are missing or damaged."""
        folder = self._folder / key
        try:
            arrays = _open_arrays(folder)
            os.utime(folder)
        except (FileNotFoundError, ValueError):
            return None
        return arrays

    def build(
        self, key: str, write: Callable[[ArrayWriter], None], check: Callable[[], None]
    ) -> Arrays:
        with explained_if_full(), self._turn(check):
            if arrays := self.open(key):
                return arrays
            try:
                return self._write(key, write)
            except OSError as error:
                if error.errno not in FULL:
                    raise
            # The disk is smaller than the cache's bound, and any index can be built again.
            self._evict(keep=key, max_bytes=0)
            return self._write(key, write)

    def _write(self, key: str, write: Callable[[ArrayWriter], None]) -> Arrays:
        # Builds take turns, so a draft that is here now was left by a killed process.
        for stale in (*self._folder.glob(f"{_DRAFT}*"), self._folder / key):
            shutil.rmtree(stale, ignore_errors=True)
        # Its name is its own, because deleting the cache deletes the lock too.
        with tempfile.TemporaryDirectory(prefix=_DRAFT, dir=self._folder) as draft:
            writer = ArrayWriter(Path(draft))
            write(writer)
            writer.seal()
            arrays = _open_arrays(Path(draft))
            Path(draft).rename(self._folder / key)
        self._evict(keep=key, max_bytes=self._max_bytes)
        return arrays

    @contextmanager
    def _turn(self, check: Callable[[], None]) -> Iterator[None]:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self._folder / ".lock").open("w") as lock:
            while True:
                with suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                check()
                time.sleep(_POLL_SECONDS)
            yield

    def _evict(self, keep: str, max_bytes: int) -> None:
        """Delete the least recently used. A call that has one mapped goes on undisturbed."""
        folders = [manifest.parent for manifest in self._folder.glob(f"*/{_MANIFEST}")]
        folders.sort(key=lambda path: (path.name == keep, path.stat().st_mtime), reverse=True)
        used = 0
        for folder in folders:
            used += sum(path.stat().st_size for path in folder.iterdir())
            if used > max_bytes and folder.name != keep:
                shutil.rmtree(folder)


def _open_arrays(folder: Path) -> Arrays:
    manifest = json.loads((folder / _MANIFEST).read_text())
    return {name: _mapped(folder / name, *layout) for name, layout in manifest.items()}


def _mapped(path: Path, dtype: str, size: int) -> NDArray[Any]:
    with path.open("rb") as stream:
        memory = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    with suppress(AttributeError, OSError):  # Not every system has huge pages.
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, dtype, size)
