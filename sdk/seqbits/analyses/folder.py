"""Result folders are written under a temporary name, and renamed once they are complete.

Only an earlier result is ever replaced, never a user's own files.
"""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from seqbits.errors import Conflict, InvalidInput
from seqbits.io.disks import disk_failure, is_out_of_space
from seqbits.results.record import RESULT_FILE, Result


@contextmanager
def whole_folder(target: Path, *, force: bool, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield an empty folder, which becomes `target` if the block succeeds."""
    inputs = list(inputs)
    _check_replaceable(target, force, inputs)
    real = target.resolve()
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".seqbits-partial-", dir=real.parent)
    except OSError as error:
        raise InvalidInput(f"{target}: cannot be made ({error.strerror})") from None
    with scratch:
        draft = Path(scratch.name, "new")
        draft.mkdir()
        if real.exists():
            # Keep the old folder's group and permissions, so that private results stay private.
            with suppress(PermissionError):
                shutil.chown(draft, group=real.stat().st_gid)
            shutil.copymode(real, draft)
        try:
            yield draft
        except OSError as error:
            if not is_out_of_space(error):
                raise
            raise OSError(disk_failure(error, target)) from error
        _check_replaceable(target, force, inputs)
        if real.exists():
            real.rename(Path(scratch.name, "old"))
        draft.rename(real)


def files_in(folder: Path) -> list[str]:
    """Every file below a folder, by its relative name."""
    files = (path for path in folder.rglob("*") if not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in files)


def _check_replaceable(target: Path, force: bool, inputs: list[Path]) -> None:
    if not target.exists():
        return
    real = target.resolve()
    if not real.is_dir():
        raise Conflict(f"{target}: is a file; name a new folder")
    if real == Path.cwd() or real.is_mount():
        raise Conflict(f"{target}: is the current folder or a mount point; name a new folder in it")
    if not any(real.iterdir()):
        return
    if not (real / RESULT_FILE).exists():
        raise Conflict(f"{target}: holds files that are not a result; name a new folder")
    if not force:
        raise Conflict(f"{target}: holds a result already; use --force to replace it")
    ours = {RESULT_FILE, *(output.name for output in Result.read(target).outputs)}
    for name in files_in(real):
        if name not in ours:
            raise Conflict(f"{target}: {name} is not part of the result there; move it first")
    for path in inputs:
        if path.resolve().is_relative_to(real):
            raise Conflict(f"{target}: holds the input {path}; name another folder")
