"""A hidden folder that keeps a plate's finished samples until the whole plate is done."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from seqbits.errors import Conflict, InvalidInput
from seqbits.results.stored import UNFINISHED_SUFFIX


@contextmanager
def pending_samples(folder: Path) -> Iterator[Path]:
    """Lock the plate and yield that folder. If the block fails it is kept, for a rerun."""
    real = folder.resolve()
    pending, lock = (real.parent / f".{real.name}{end}" for end in (UNFINISHED_SUFFIX, ".lock"))
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        stream = lock.open("a")
    except OSError as error:
        raise InvalidInput(f"{folder}: cannot be made ({error.strerror})") from None
    with stream:
        if not _acquire(lock, stream.fileno()):
            raise Conflict(f"{folder}: another run is writing this plate; wait for it to end")
        try:
            yield pending
            shutil.rmtree(pending, ignore_errors=True)
        finally:
            lock.unlink(missing_ok=True)


def _acquire(lock: Path, descriptor: int) -> bool:
    with suppress(BlockingIOError, FileNotFoundError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # A run that ended since we opened the file has removed it.
        return os.path.samestat(os.fstat(descriptor), lock.stat())
    return False
