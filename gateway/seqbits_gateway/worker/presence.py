"""Telling living workers from dead ones: each holds a lock, which dies with it."""

import fcntl
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import sqlalchemy as sa

from seqbits.errors import Unavailable
from seqbits_common.database import Database

_PREFIX = "seqbits-worker-"
# A machine that vanishes closes no connection. The server then finds out in about 25 s.
_KEEPALIVE = (
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; "
    "SET tcp_keepalives_count = 3; SET tcp_user_timeout = 25000"
)


class Presence(Protocol):
    def hold(self) -> None:
        """Take this worker's lock, or take it again if it was lost."""

    def is_alive(self, worker: str) -> bool: ...


def presence_in(database: Database, worker: str) -> Presence:
    if database.is_sqlite:
        return _LockedFolders(Path(f"{database.url.database}.workers"), worker)
    return _AdvisoryLocks(database.engine, worker)


def claim_scratch_folder() -> None:
    """Keep temporary files in a folder of this worker's, and remove those of dead workers."""
    tempfile.tempdir = str(_claim(Path(tempfile.gettempdir()), f"{_PREFIX}{os.urandom(8).hex()}"))


class _LockedFolders:
    def __init__(self, parent: Path, worker: str) -> None:
        parent.mkdir(exist_ok=True)
        self._parent = parent
        self._worker = worker

    def hold(self) -> None:
        if not self.is_alive(self._worker):
            _claim(self._parent, _PREFIX + self._worker)

    def is_alive(self, worker: str) -> bool:
        return _is_locked(self._parent / (_PREFIX + worker))


class _AdvisoryLocks:
    def __init__(self, engine: sa.Engine, worker: str) -> None:
        self._engine = engine.execution_options(isolation_level="AUTOCOMMIT")
        self._worker = worker
        self._session: sa.Connection | None = None

    def hold(self) -> None:
        try:
            if self._session is None:
                self._session = self._engine.connect()
                self._session.exec_driver_sql(_KEEPALIVE)
                self._session.execute(sa.select(sa.func.pg_advisory_lock(_key(self._worker))))
            self._session.execute(sa.select(1))
        except sa.exc.SQLAlchemyError as error:
            if self._session is not None:
                self._session.invalidate()
                self._session = None
            raise Unavailable("the database is unavailable") from error

    def is_alive(self, worker: str) -> bool:
        attempt = sa.func.pg_try_advisory_xact_lock_shared(_key(worker))
        with self._engine.connect() as connection:
            return not connection.scalar(sa.select(attempt))


def _key(worker: str) -> sa.BindParameter[int]:
    return sa.literal(int(worker[:15], 16), sa.BigInteger)


def _claim(parent: Path, name: str) -> Path:
    """Make a folder that is locked for as long as this process lives; remove the unlocked ones."""
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(PermissionError):
            if not _is_locked(folder):
                shutil.rmtree(folder, ignore_errors=True)
    unnamed = Path(tempfile.mkdtemp(dir=parent))
    fcntl.flock(os.open(unnamed, os.O_RDONLY), fcntl.LOCK_EX)
    return unnamed.rename(parent / name)


def _is_locked(folder: Path) -> bool:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False
