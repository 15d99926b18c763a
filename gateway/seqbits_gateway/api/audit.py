"""/v1/audit."""

from typing import Annotated

from fastapi import APIRouter, Query

from seqbits_common import audit
from seqbits_gateway.api.context import Administrator, TheGateway
from seqbits_gateway.api.fields import Paging, Text
from seqbits_gateway.jobs.database import page_of
from seqbits_gateway.jobs.records import AuditEntry, Page

router = APIRouter(prefix="/v1/audit", tags=["audit"])


class AuditFilters(Paging):
    action: audit.Action | None = None
    caller: Text | None = None
    subject: Text | None = None


@router.get("")
def list_audit_entries(
    query: Annotated[AuditFilters, Query()], _: Administrator, gateway: TheGateway
) -> Page[AuditEntry]:
    """Oldest first. To follow the trail, give the last `number` that you have as `cursor`."""
    wanted = audit.table.select().filter_by(**query.filters())
    with gateway.database.reading() as connection:
        rows, following = page_of(connection, wanted, query.cursor, query.limit, newest_first=False)
    return Page(items=[AuditEntry(**row) for row in rows], next=following)
