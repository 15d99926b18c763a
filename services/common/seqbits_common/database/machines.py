"""Lets one machine at a time use a file, on a mount whose locks stay on each machine.

A machine claims the file by creating a marker, which is atomic there too. Its processes share the
claim, since they see each other's locks, and the last of them to finish gives it up.
"""

import fcntl
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from seqbits.errors import Unavailable

_POLL_SECONDS = 0.05


@contextmanager
def on_this_machine_only(file: Path, wait_seconds: float) -> Iterator[None]:
    folder, here = Path(f"{file}.machines"), socket.gethostname()
    folder.mkdir(exist_ok=True)
    marker = folder / "in-use"
    with (folder / f"{here}.lock").open("a+") as users:
        fcntl.flock(users, fcntl.LOCK_SH)
        try:
            deadline = time.monotonic() + wait_seconds
            while (holder := _claim(marker, here)) != here:
                if time.monotonic() >= deadline:
                    raise Unavailable(
                        f"the database is in use on {holder or 'another machine'}; "
                        f"if seqbits was killed there, and no longer runs there, delete {marker}"
                    )
                time.sleep(_POLL_SECONDS)
            yield
        finally:
            fcntl.flock(users, fcntl.LOCK_UN)
            with suppress(BlockingIOError):
                fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if _holder(marker) == here:
                    marker.unlink()


def _claim(marker: Path, machine: str) -> str:
    """Claims the file if it is free, and gives the machine that has it."""
    with suppress(FileExistsError), marker.open("x") as stream:
        stream.write(f"{machine}\n")
    return _holder(marker)


def _holder(marker: Path) -> str:
    """The machine named in the marker. It is empty if there is none, or the name is incomplete."""
    with suppress(FileNotFoundError):
        return marker.read_text().rpartition("\n")[0]
    return ""
