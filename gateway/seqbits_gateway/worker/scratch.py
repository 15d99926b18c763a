"""A worker's temporary files, which another worker removes if it dies."""

import fcntl
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

_PREFIX = "seqbits-worker-"


def claim_scratch_folder() -> None:
    """Keep temporary files in a folder that is locked for as long as this process lives."""
    parent = Path(tempfile.gettempdir())
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(BlockingIOError, FileNotFoundError, PermissionError):
            os.close(_lock(folder))
            shutil.rmtree(folder, ignore_errors=True)
    # It gets its prefix only once it is locked, or another worker might remove it.
    unnamed = Path(tempfile.mkdtemp(dir=parent))
    _lock(unnamed)
    tempfile.tempdir = str(unnamed.rename(parent / f"{_PREFIX}{unnamed.name}"))


def _lock(folder: Path) -> int:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
