"""The database of files and jobs."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from seqbits.errors import InvalidInput, Unavailable
from seqbits_common import audit
from seqbits_common.database import Database
from seqbits_common.serving.access.callers import Caller
from seqbits_common.serving.settings import Settings

_MIGRATIONS = Path(__file__).with_name("migrations")
_MIGRATION_WAIT_SECONDS = 60


class JobDatabase:
    """Connects and migrates on first use, so that a gateway can start before its database."""

    def __init__(self, settings: Settings) -> None:
        self.sql = Database(settings)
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
        with self.sql.writing(lock="jobs", brief=True) as connection:
            yield connection

    def migrate(self) -> None:
        audit.migrate(self.sql)
        self.sql.migrate(_MIGRATIONS, "alembic_version_jobs")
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
