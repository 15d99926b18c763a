"""The SQL database, SQLite or PostgreSQL, which the panels and the gateway's tables share."""

import fcntl
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from seqbits.errors import InvalidInput, Unavailable
from seqbits_common.serving.settings import Settings
from seqbits_common.serving.telemetry.logs import log

_SQLITE_WAIT_SECONDS = 600
_SQLITE: dict[str, Any] = {
    "connect_args": {"timeout": _SQLITE_WAIT_SECONDS, "isolation_level": None},
}
_POSTGRESQL: dict[str, Any] = {
    "connect_args": {"connect_timeout": 10, "tcp_user_timeout": 30_000, "client_encoding": "utf8"},
    # Whatever the server's default: a writer must see what was committed while it waited its turn.
    "isolation_level": "READ COMMITTED",
    # A connection from before the database restarted is replaced, not failed on.
    "pool_pre_ping": True,
}
_OUTAGES = (sa.exc.OperationalError, sa.exc.TimeoutError, sa.exc.DatabaseError)
"""Matched exactly: a plain DatabaseError is a damaged SQLite file, and its subclasses are bugs."""
_READ_ONLY = "25006"
"""The SQLSTATE of a write to a standby, which is what a failover can leave us connected to."""
# Compiling a query can take PostgreSQL a second, where running it takes milliseconds.
_BRIEF = {"idle_in_transaction_session_timeout": "10s", "jit": "off"}

_MIGRATING = threading.Lock()
"""Alembic's `op` is one global, whichever database a thread is migrating."""


class Database:
    def __init__(self, settings: Settings) -> None:
        self.url = database_url(settings)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        options = _SQLITE if self.is_sqlite else _POSTGRESQL
        if not self.is_sqlite:
            options = options | {"pool_size": settings.database_connections, "max_overflow": 0}
        self.engine = sa.create_engine(self.url, hide_parameters=True, **options)
        if self.is_sqlite:
            sa.event.listen(self.engine, "connect", self._configure_sqlite)

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with self._transaction() as connection:
            yield connection

    @contextmanager
    def writing(self, lock: str | None = None, *, brief: bool = False) -> Iterator[sa.Connection]:
        """One transaction. Those that name the same lock run one after another, in any process.

        PostgreSQL ends a `brief` one that pauses, so that a frozen process cannot keep the lock.
        """
        with self._transaction() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif lock:
                key = sa.literal(zlib.crc32(lock.encode()), sa.BigInteger)
                limits = [sa.func.set_config(*each, True) for each in _BRIEF.items() if brief]
                connection.execute(sa.select(*limits, sa.func.pg_advisory_xact_lock(key)))
            yield connection

    def migrate(self, migrations: Path, version_table: str) -> None:
        """Apply an Alembic history. Any number of replicas may do so at once.

        `migrations` holds the revisions, named `REVISION_what.py` so that the last sorts last.
        """
        newest = max(path.name.partition("_")[0] for path in migrations.glob("[0-9]*.py"))
        with self.reading() as connection:
            if _revision(connection, version_table) == newest:
                return
        # Alembic takes a while to import, and is rarely needed.
        from alembic.migration import MigrationContext
        from alembic.operations import Operations
        from alembic.script import ScriptDirectory

        scripts = ScriptDirectory(migrations, version_locations=[migrations])
        with self.writing(lock=version_table) as connection:
            current = _revision(connection, version_table)
            if current and current > newest:
                raise InvalidInput(
                    f"the database has schema {current}, from a later seqbits than this one"
                )
            context = MigrationContext.configure(connection, opts={"version_table": version_table})
            with _MIGRATING, Operations.context(context):
                for script in reversed(list(scripts.iterate_revisions("head", current))):
                    script.module.upgrade()
            context.stamp(scripts, "head")

    def empty_log(self) -> None:
        """Truncate SQLite's write-ahead log, which each later command would otherwise have to scan.

        It gives up if there is a reader, such as a backup, since waiting would block every writer.
        """
        if self.is_sqlite:
            with suppress(Unavailable), self.reading() as connection:
                connection.exec_driver_sql("PRAGMA busy_timeout = 0")
                try:
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
                finally:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout = {_SQLITE_WAIT_SECONDS}000")

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.begin() as connection:
                yield connection
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            cause = getattr(error, "orig", error)
            if getattr(cause, "sqlstate", None) == _READ_ONLY:
                self.engine.dispose()  # New connections may reach the new primary.
            elif type(error) not in _OUTAGES and not getattr(error, "connection_invalidated", 0):
                raise
            log.warning("database unavailable", cause=str(cause))
            # SQLite's messages are safe to pass on. PostgreSQL's name internal hosts.
            why = f": {cause}" if self.is_sqlite else ""
            raise Unavailable(f"the database is unavailable{why}") from error

    def _configure_sqlite(self, connection: Any, _record: Any) -> None:
        # The switch to WAL ignores the busy timeout, so processes take turns at it.
        with Path(f"{self.url.database}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA foreign_keys = ON")
        # Damaged text then raises a ValueError. By default it looks like an outage, and is retried.
        connection.text_factory = bytes.decode


def database_url(settings: Settings) -> sa.URL:
    if settings.database_url is None:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        return sa.URL.create("sqlite", database=str(settings.sqlite_file))
    try:
        url = sa.make_url(settings.database_url.get_secret_value())
    except (sa.exc.ArgumentError, ValueError):
        raise InvalidInput("SEQBITS_DATABASE_URL is not a database URL") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InvalidInput("SEQBITS_DATABASE_URL must name PostgreSQL or an SQLite file")
    return url


def _revision(connection: sa.Connection, version_table: str) -> str | None:
    if not sa.inspect(connection).has_table(version_table):
        return None
    versions = sa.table(version_table, sa.column("version_num", sa.String))
    revision: str | None = connection.scalar(sa.select(versions.c.version_num))
    return revision
