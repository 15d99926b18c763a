"""Reporting a full disk to the user, and not as an internal error."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from seqbits.errors import SeqbitsError

FULL = (errno.ENOSPC, errno.EDQUOT)


@contextmanager
def explained_if_full() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in FULL:
            raise
        raise SeqbitsError("the disk of the classify service's SEQBITS_HOME is full") from error
