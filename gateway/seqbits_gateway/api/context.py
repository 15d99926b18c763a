"""What every route works with: the gateway's parts, and who is calling."""

import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

import grpc
from fastapi import Depends, Request, Security
from fastapi.security import HTTPBearer

from seqbits import Client
from seqbits.client.connection import Connection
from seqbits_common.serving.access.callers import Caller
from seqbits_common.serving.access.tokens import Scope, TokenFile
from seqbits_gateway.api.shares import Shares
from seqbits_gateway.auditor import Auditor
from seqbits_gateway.backends import Backend
from seqbits_gateway.jobs.callbacks import Receiver
from seqbits_gateway.jobs.database import JobDatabase
from seqbits_gateway.jobs.readiness import Readiness
from seqbits_gateway.jobs.storage import Storage
from seqbits_gateway.settings import GatewaySettings

# Each upload holds a few S3 parts in memory, so further uploads wait before they are read.
_UPLOADS_AT_ONCE = 16
_SERVICE_TIMEOUT_SECONDS = 3


@dataclass(frozen=True)
class Gateway:
    settings: GatewaySettings
    tokens: TokenFile
    database: JobDatabase
    storage: Storage
    auditor: Auditor
    backends: Mapping[str, Backend]
    receivers: Collection[Receiver]
    readiness: Readiness
    stopping: threading.Event
    uploads: Shares = field(default_factory=lambda: Shares(_UPLOADS_AT_ONCE))


@dataclass
class _Endpoint:
    """The gateway's own channels, as a client's endpoint."""

    token: str | None
    backends: Mapping[str, Backend]

    def channel(self, part: str) -> grpc.Channel:
        return self.backends[part].channel

    def close(self) -> None:
        """The channels outlive the request."""


async def _gateway(request: Request) -> Gateway:
    gateway: Gateway = request.app.state.gateway
    return gateway


TheGateway = Annotated[Gateway, Depends(_gateway)]

# Describes the scheme in OpenAPI. `RequestGuard` has checked the token before any body is read.
_BEARER = HTTPBearer(auto_error=False)


def _caller_with(scope: Scope | None) -> Any:
    async def caller(request: Request, _: Annotated[object, Security(_BEARER)]) -> Caller:
        if scope:
            request.state.token.require(scope)
        known: Caller = request.state.caller
        return known

    return Depends(caller)


Owner = Annotated[Caller, _caller_with(None)]
"""Any token may upload, and manage its own files and jobs."""
Analyst = Annotated[Caller, _caller_with("analyse")]
Curator = Annotated[Caller, _caller_with("panels")]
Administrator = Annotated[Caller, _caller_with("admin")]


async def _services(request: Request, gateway: TheGateway) -> Client:
    timeouts = dict.fromkeys(("retry_seconds", "busy_seconds"), _SERVICE_TIMEOUT_SECONDS)
    secret = request.headers["authorization"].partition(" ")[2].strip()
    return Client(
        Connection(
            _Endpoint(secret, gateway.backends),
            gateway.settings.model_copy(update=timeouts),
            request_id=request.state.caller.request_id,
        )
    )


Services = Annotated[Client, Depends(_services)]
"""A client that calls the services with the caller's own token."""
