"""An SQLite file, on a local disk or on a network file system.

The write-ahead log lets readers go on during a write, but its index is in shared memory, which two
machines do not share. So only a new file on a local disk gets one. A file that has been opened over
a network keeps the rollback journal from then on, also on the machine that exports it.
"""

import fcntl
import sqlite3
import time
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import psutil
import sqlalchemy as sa

from seqbits.errors import InvalidInput
from seqbits_common.database.machines import on_this_machine_only

OLDEST_VERSION = (3, 25)
"""A migration uses RENAME COLUMN, which came with this version of SQLite."""
WAIT_SECONDS = 600  # A connection waits this long for another's lock.
_VALUES_PER_QUERY = 900
"""Before 3.32 a statement takes 999 parameters. The rest are left for its other conditions."""
_LEAVING_LOG_SECONDS = 5  # A switch away from the write-ahead log waits this long for other users.
_TURN_SECONDS = 2  # A long write commits and lets others in after this time.
_GAP_SECONDS = 0.15
"""The pause between turns exceeds the 0.1 s that SQLite sleeps between its tries for a lock."""

# Any other kind of file system is taken for a network's, which is the safe mistake.
_LOCAL_KINDS = {
    *("apfs", "bcachefs", "btrfs", "ext2", "ext3", "ext4"),
    *("f2fs", "hfs", "overlay", "tmpfs", "xfs", "zfs"),
}
# With these options of NFS, Lustre and SMB, one machine does not see another's locks.
_UNSHARED_LOCKS = {
    *("nolock", "local_lock=all", "local_lock=flock", "local_lock=posix"),
    *("localflock", "nobrl"),
}


class SqliteFile:
    def __init__(self, url: sa.URL) -> None:
        if sqlite3.sqlite_version_info < OLDEST_VERSION:
            raise InvalidInput(
                f"this Python has SQLite {sqlite3.sqlite_version}, and seqbits needs "
                f"{OLDEST_VERSION[0]}.{OLDEST_VERSION[1]} or later, or PostgreSQL"
            )
        self._path = Path(str(url.database))
        kind, options = _mount_of(self._path)
        if "noflock" in options:
            raise InvalidInput(
                f"{self._path} is on a file system mounted with noflock, and SQLite needs locks; "
                "move SEQBITS_HOME to another, or name PostgreSQL in SEQBITS_DATABASE_URL"
            )
        self._is_local = kind in _LOCAL_KINDS
        self._shares_locks = _UNSHARED_LOCKS.isdisjoint(options)
        self.engine = sa.create_engine(
            url,
            hide_parameters=True,
            connect_args={"timeout": WAIT_SECONDS, "isolation_level": None},
            # Without shared locks, NFS shows another machine's writes only when a file is opened.
            poolclass=sa.QueuePool if self._shares_locks else sa.NullPool,
        )
        sa.event.listen(self.engine, "connect", self._configure)

    def in_use(self) -> AbstractContextManager[None]:
        """Each connection must be opened and closed inside this context."""
        if self._shares_locks:
            return nullcontext()
        return on_this_machine_only(self._path, WAIT_SECONDS)

    @contextmanager
    def locked(self, suffix: str) -> Iterator[None]:
        """A lock between threads and processes, in a file beside the database."""
        with Path(f"{self._path}.{suffix}").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _configure(self, connection: sqlite3.Connection, _record: object) -> None:
        # A change of journal ignores the busy timeout, so processes take turns at it.
        with self.locked("lock"):
            if not self._is_local:
                self._leave_log(connection)
            if connection.execute("PRAGMA page_count").fetchall() == [(0,)]:
                # Either statement writes the header, which settles the journal for every machine.
                first = "journal_mode = WAL" if self._is_local else "user_version = 0"
                connection.execute(f"PRAGMA {first}")
        connection.execute("PRAGMA foreign_keys = ON")
        # Damaged text then raises a ValueError. By default it looks like an outage, and is retried.
        connection.text_factory = bytes.decode

    def _leave_log(self, connection: sqlite3.Connection) -> None:
        """Move a write-ahead log's commits into the file, and go on with the rollback journal."""
        if has_log := Path(f"{self._path}-wal").exists():
            connection.execute(f"PRAGMA busy_timeout = {_LEAVING_LOG_SECONDS * 1000}")
        # An exclusive connection reads the log without the index that is in shared memory.
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        try:
            connection.execute("PRAGMA journal_mode = DELETE")
        except sqlite3.OperationalError as error:
            connection.close()
            if has_log and error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise sqlite3.OperationalError(
                    "another program has it open in WAL mode, which is unsafe on a network file "
                    "system; stop that program, and start it again after this one"
                ) from None
            raise
        connection.execute("PRAGMA locking_mode = NORMAL")
        connection.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")


class Turns:
    """Cuts a long write into turns, since SQLite has one writer and its journal stops readers."""

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        self._began = time.monotonic()
        self.has_committed = False

    def give_way(self) -> None:
        """If the turn is over, commit what has been written, and let in those who are waiting."""
        is_over = time.monotonic() - self._began >= _TURN_SECONDS
        if is_over and self._connection.dialect.name == "sqlite":
            self._connection.exec_driver_sql("COMMIT")
            self.has_committed = True
            time.sleep(_GAP_SECONDS)
            self._connection.exec_driver_sql("BEGIN IMMEDIATE")
            self._began = time.monotonic()


def in_parts(values: Collection[str]) -> Iterator[list[str]]:
    """The values, in parts that each fit one IN list."""
    listed = list(values)
    for start in range(0, len(listed), _VALUES_PER_QUERY):
        yield listed[start : start + _VALUES_PER_QUERY]


def _mount_of(path: Path) -> tuple[str, list[str]]:
    """The type of the file system that holds a path, and the options that it is mounted with."""
    resolved = path.resolve()
    mounts = {Path(mount.mountpoint): mount for mount in psutil.disk_partitions(all=True)}
    mount = next((mounts[each] for each in (resolved, *resolved.parents) if each in mounts), None)
    return (mount.fstype, mount.opts.split(",")) if mount else ("", [])
