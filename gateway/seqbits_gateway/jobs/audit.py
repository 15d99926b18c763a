"""The audit trail. An entry commits with the change that it records."""

from collections.abc import Mapping
from typing import Any, Literal

import sqlalchemy as sa

from seqbits_gateway.jobs.ledger import now, page_of
from seqbits_gateway.jobs.records import AuditEntry, Caller, Page
from seqbits_gateway.jobs.tables import audit

Action = Literal[
    "file.upload",
    "file.delete",
    "file.expire",
    "job.submit",
    "job.end",
    "job.cancel",
    "job.delete",
    "panel.change",
    "call.refuse",
    "audit.overflow",
]


def entry(
    action: Action, subject: str | None, caller: Caller | None = None, /, **detail: Any
) -> dict[str, Any]:
    return {
        "time": now(),
        "caller": caller and caller.name,
        "request_id": caller and caller.request_id,
        "action": action,
        "subject": subject,
        "detail": detail,
    }


def append(connection: sa.Connection, *entries: Mapping[str, Any]) -> None:
    if entries:
        connection.execute(audit.insert(), entries)


def list_entries(
    connection: sa.Connection, filters: Mapping[str, str], cursor: int | None, limit: int
) -> Page[AuditEntry]:
    query = sa.select(audit).filter_by(**filters)
    rows, following = page_of(connection, query, cursor, limit, newest_first=False)
    return Page(items=[AuditEntry(**row) for row in rows], next=following)
