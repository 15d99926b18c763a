"""The database of files and jobs, which also holds DBOS's queue."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from seqbits.errors import InvalidInput, Unavailable
from seqbits_common import audit
from seqbits_common.database import Database
from seqbits_common.serving.access.callers import Caller
from seqbits_common.serving.settings import Settings

if TYPE_CHECKING:
    from dbos import DBOSClient

# Queued jobs carry these four through upgrades. A workflow whose steps change needs a new name.
APPLICATION = "seqbits"
APPLICATION_VERSION = "1"
WORKFLOW = "run_job_v1"
QUEUE = "jobs"

_MIGRATIONS = Path(__file__).with_name("migrations")
_MIGRATION_WAIT_SECONDS = 60
_SQLITE_WITH_RETURNING = (3, 35)


class JobDatabase:
    """Connects and migrates on first use, so that a gateway can start before its database."""

    def __init__(self, settings: Settings) -> None:
        self.sql = Database(settings)
        self.url = self.sql.url.render_as_string(hide_password=False)
        self._migrating = threading.Lock()
        self._is_migrated = False

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        self._ensure_migrated()
        with self.sql.reading() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """Writers run one at a time, so what a transaction has read stays true until it commits."""
        self._ensure_migrated()
        with self.sql.writing(lock="jobs") as connection:
            yield connection

    def enqueue(self, connection: sa.Connection, job_id: str, *, urgent: bool) -> None:
        """Queue a job in the transaction that records it, so neither exists without the other."""
        from dbos import WorkflowSerializationFormat

        self._queue.enqueue_in_transaction(
            connection,
            {
                "workflow_name": WORKFLOW,
                "queue_name": QUEUE,
                "workflow_id": job_id,
                "app_version": APPLICATION_VERSION,
                "priority": 1 if urgent else 2,
                "serialization_type": WorkflowSerializationFormat.PORTABLE,
            },
            job_id,
        )

    def migrate(self) -> None:
        from dbos import DBOS
        from dbos import error as dbos_errors

        if self.sql.is_sqlite and sqlite3.sqlite_version_info < _SQLITE_WITH_RETURNING:
            raise Unavailable(
                f"jobs need SQLite 3.35, and this Python has {sqlite3.sqlite_version}; use a "
                "Python from conda or uv, or PostgreSQL"
            )
        audit.migrate(self.sql)
        self.sql.migrate(_MIGRATIONS, "alembic_version_jobs")
        try:
            DBOS.migrate(self.url)
        except (sa.exc.OperationalError, dbos_errors.DBOSInitializationError) as error:
            raise Unavailable("the database is unavailable") from error
        self._is_migrated = True

    def _ensure_migrated(self) -> None:
        if self._is_migrated:
            return
        if not self._migrating.acquire(timeout=_MIGRATION_WAIT_SECONDS):
            raise Unavailable("the database is not ready yet")
        try:
            if not self._is_migrated:
                self.migrate()
        except InvalidInput as error:
            # The schema is from a later release. That is an outage, not the caller's mistake.
            raise Unavailable(str(error)) from None
        finally:
            self._migrating.release()

    @cached_property
    def _queue(self) -> "DBOSClient":
        from dbos import DBOSClient, DBOSPortableJSONSerializer

        return DBOSClient(
            system_database_url=self.url,
            application_name=APPLICATION,
            serializer=DBOSPortableJSONSerializer(),
            lazy=True,
        )


def now() -> datetime:
    return datetime.now(UTC)


def visible(table: sa.Table, caller: Caller) -> sa.ColumnElement[bool]:
    return sa.true() if caller.may_administer else table.c.owner == caller.name


def page_of(
    connection: sa.Connection,
    query: sa.Select[*tuple[Any, ...]],
    cursor: int | None,
    limit: int,
    *,
    newest_first: bool = True,
) -> tuple[Sequence[sa.RowMapping], int | None]:
    """The rows past a cursor, and the next cursor. New rows never shift the pages."""
    number = query.selected_columns.number
    if cursor is not None:
        query = query.where(number < cursor if newest_first else number > cursor)
    query = query.order_by(number.desc() if newest_first else number).limit(limit + 1)
    rows = connection.execute(query).mappings().all()
    return rows[:limit], rows[limit - 1].number if len(rows) > limit else None
