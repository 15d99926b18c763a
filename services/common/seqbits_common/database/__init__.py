"""The SQL database, SQLite or PostgreSQL, which the panels and the gateway's tables share."""

import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import sqlalchemy as sa

from seqbits.errors import InvalidInput, Unavailable
from seqbits_common.database.postgresql import advice_on, postgresql_engine
from seqbits_common.database.sqlite import WAIT_SECONDS, SqliteFile, Turns
from seqbits_common.serving.settings import Settings
from seqbits_common.serving.telemetry.logs import log

_OUTAGES = (sa.exc.OperationalError, sa.exc.TimeoutError, sa.exc.DatabaseError)
"""Types are matched exactly: a plain DatabaseError is a damaged file, but a subclass is a bug."""
_PAST_A_LIMIT = "54"
"""The class of SQLSTATE for a statement that is too large or complex, and always will be."""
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
        self._file = SqliteFile(self.url) if self.is_sqlite else None
        self.engine = self._file.engine if self._file else postgresql_engine(self.url, settings)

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

    @contextmanager
    def writing_in_turns(self, lock: str) -> Iterator[tuple[sa.Connection, Turns]]:
        """A write that may be long. On SQLite it commits whenever it gives way to others.

        Two such writes never interleave there, as each holds a lock for its whole length.
        """
        alone = self._file.locked("turns") if self._file else nullcontext()
        with alone, self.writing(lock) as connection:
            yield connection, Turns(connection)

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
                    connection.exec_driver_sql(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        in_use = self._file.in_use() if self._file else nullcontext()
        try:
            with in_use, self.engine.begin() as connection:
                yield connection
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            cause = getattr(error, "orig", error)
            if getattr(cause, "sqlstate", None) == _READ_ONLY:
                self.engine.dispose()  # New connections may reach the new primary.
            elif not _is_outage(error):
                raise
            # SQLite's messages are safe to pass on. PostgreSQL's name internal hosts.
            why = f": {cause}" if self.is_sqlite else advice_on(str(cause))
            log.warning("database unavailable", cause=str(cause))
            raise Unavailable(f"the database is unavailable{why}") from error


def _is_outage(error: sa.exc.SQLAlchemyError) -> bool:
    """Both drivers raise OperationalError also for some faults of the statement itself."""
    cause = getattr(error, "orig", None)
    # The low byte is the primary code. This one covers bad syntax and unknown names.
    if getattr(cause, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_ERROR:
        return False
    if (getattr(cause, "sqlstate", None) or "").startswith(_PAST_A_LIMIT):
        return False
    return type(error) in _OUTAGES or getattr(error, "connection_invalidated", False)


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
