"""The routes that jobs and batches share: list, poll, cancel, fetch and delete."""

import asyncio
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated

import sqlalchemy as sa
from anyio.to_thread import run_sync
from fastapi import APIRouter, Header, Query, Response
from pydantic import AwareDatetime, Field

from seqbits_common.serving.access.callers import Caller
from seqbits_gateway.api import downloads
from seqbits_gateway.api.context import Gateway, Owner, TheGateway
from seqbits_gateway.api.fields import IdInPath, Labels, OutputName, Paging, Text
from seqbits_gateway.jobs import leftovers, lifecycle, lookup
from seqbits_gateway.jobs.records import UNFINISHED, Job, JobBrief, Page, State

_POLL_SECONDS = 0.2
_FAR_FUTURE = datetime(9999, 1, 1, tzinfo=UTC)
# Proxies commonly close a request that is idle for 60 s.
_LONGEST_WAIT_SECONDS = 50

Wait = Annotated[
    float, Query(ge=0, le=_LONGEST_WAIT_SECONDS, description="Seconds to wait for it to end.")
]


class JobFilters(Paging):
    sample_id: Text | None = None
    state: State | None = None
    label: Labels = Field(default_factory=list)
    """May be repeated; all must match."""
    analysis: Text | None = None
    owner: Text | None = None
    finished_after: Annotated[AwareDatetime, Field(lt=_FAR_FUTURE)] | None = None
    """Only those that ended after this time, in the order in which they ended."""


def add_tracking_routes(
    router: APIRouter,
    kind: lookup.JobKind,
    model: type[Job],
    read: Callable[[sa.Connection, str], Job],
) -> None:
    def state_of(gateway: Gateway, caller: Caller, job_id: str) -> State:
        with gateway.database.reading() as connection:
            return lookup.state_of(connection, caller, kind, job_id)

    def shown(gateway: Gateway, job_id: str) -> Job:
        with gateway.database.reading() as connection:
            job = read(connection, job_id)
        return lookup.with_decision(gateway.database, gateway.storage, job)

    @router.get("", name=f"list_{router.tags[0]}")
    def list_all(
        query: Annotated[JobFilters, Query()], caller: Owner, gateway: TheGateway
    ) -> Page[JobBrief]:
        """Newest first, unless `finished_after` is given."""
        wanted = query.filters(), query.label, query.finished_after
        with gateway.database.reading() as connection:
            return lookup.list_jobs(connection, caller, kind, *wanted, query.cursor, query.limit)

    @router.get("/{id}", name=f"get_{kind}", response_model=model)
    async def get(id: IdInPath, caller: Owner, gateway: TheGateway, wait: Wait = 0) -> Job:
        deadline = time.monotonic() + wait
        while (
            await run_sync(state_of, gateway, caller, id) in UNFINISHED
            and time.monotonic() < deadline
            and not gateway.stopping.is_set()
        ):
            await asyncio.sleep(_POLL_SECONDS)
        return await run_sync(shown, gateway, id)

    @router.post("/{id}/cancel", name=f"cancel_{kind}", response_model=model)
    def cancel(id: IdInPath, caller: Owner, gateway: TheGateway) -> Job:
        """Has no effect once it has ended. A panel change that has started cannot be cancelled."""
        lifecycle.cancel(gateway.database, caller, kind, id)
        return shown(gateway, id)

    @router.delete("/{id}", name=f"delete_{kind}", status_code=204)
    def delete(id: IdInPath, caller: Owner, gateway: TheGateway) -> None:
        """Delete one that has ended, with its results. Its uploads and audit entries stay."""
        prefixes = lifecycle.delete(gateway.database, caller, kind, id)
        leftovers.discard(gateway.database, gateway.storage, prefixes)

    @router.get("/{id}/outputs/{name:path}", name=f"get_{kind}_output", **downloads.DESCRIPTION)
    def output(
        id: IdInPath,
        name: OutputName,
        caller: Owner,
        gateway: TheGateway,
        range: Annotated[str, Header()] = "",
    ) -> Response:
        """One result file, or one range of its bytes."""
        with gateway.database.reading() as connection:
            [stored] = lookup.result_of(connection, caller, kind, id, name)
        return downloads.file_response(gateway.storage, stored, range)

    @router.get("/{id}/archive", name=f"get_{kind}_archive", **downloads.DESCRIPTION)
    def archive(id: IdInPath, caller: Owner, gateway: TheGateway) -> Response:
        """The whole result folder, as a ZIP file."""
        with gateway.database.reading() as connection:
            outputs = lookup.result_of(connection, caller, kind, id)
        return downloads.archive_response(gateway.storage, outputs, id)
