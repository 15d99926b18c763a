"""The audit trail. Each entry is written in the same transaction as the change it records."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import sqlalchemy as sa

from seqbits_common.columns import UtcDateTime, row_number
from seqbits_common.database import Database
from seqbits_common.serving.access.callers import Caller

Action = Literal[
    "file.upload",
    "file.delete",
    "file.expire",
    "job.submit",
    "job.end",
    "job.cancel",
    "job.delete",
    "panel.change",
    "panel.import",
    "panel.repair",
    "panel.delete",
    "call.refuse",
    "audit.overflow",
]

# Triggers refuse every change but an insert.
table = sa.Table(
    "audit",
    sa.MetaData(),
    row_number(),
    sa.Column("time", UtcDateTime, nullable=False),
    sa.Column("caller", sa.Text),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("subject", sa.Text, index=True),
    sa.Column("request_id", sa.Text),
    sa.Column("detail", sa.JSON, nullable=False),
)


def migrate(database: Database) -> None:
    database.migrate(Path(__file__).with_name("migrations"), "alembic_version_audit")


def entry(
    action: Action, subject: str | None, caller: Caller | None = None, /, **detail: Any
) -> dict[str, Any]:
    return {
        "time": datetime.now(UTC),
        "caller": caller and caller.name,
        "request_id": caller and caller.request_id,
        "action": action,
        "subject": subject,
        "detail": detail,
    }


def append(connection: sa.Connection, *entries: Mapping[str, Any]) -> None:
    """Entries commit in the order of their numbers, so a reader paging by number misses none."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock('audit'::regclass::bigint)")
    connection.execute(table.insert(), entries)
