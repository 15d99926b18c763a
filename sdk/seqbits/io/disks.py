"""Messages for a disk that is full, read-only or failing."""

import errno
import tempfile
from pathlib import Path


def is_out_of_space(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def disk_failure(error: OSError, *places: Path | str) -> str:
    """The error with its path. A failed write has none, so name the `places` being written to."""
    if error.filename:
        return f"{error.filename}: {error.strerror}"
    if is_out_of_space(error):
        temporary = f"the temporary folder, {tempfile.gettempdir()} (TMPDIR)"
        return f"{error.strerror} while writing to {' or '.join([*map(str, places), temporary])}"
    return error.strerror or str(error)
