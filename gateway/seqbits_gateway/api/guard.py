"""Middleware that checks each HTTP request's token and limits, and logs and counts it."""

import asyncio
import time
from http import HTTPMethod

import structlog
from anyio.to_thread import run_sync
from fastapi import HTTPException, Request
from prometheus_client import Counter, Histogram
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from seqbits.errors import Busy, Cancelled, LimitExceeded, SeqbitsError
from seqbits.hosting.parts import REQUEST_ID_KEY
from seqbits_common.serving.access.callers import Caller
from seqbits_common.serving.telemetry.logs import log, request_id
from seqbits_gateway.api.context import Gateway
from seqbits_gateway.api.problems import problem_response
from seqbits_gateway.api.shares import Shares

MAX_JSON_BYTES = 4 * 2**20

_REQUESTS = Counter("seqbits_http_requests", "Requests that have ended.", ["route", "status"])
_SECONDS = Histogram("seqbits_http_seconds", "Time from a request's start to its end.", ["route"])


class RequestGuard:
    def __init__(self, app: ASGIApp, gateway: Gateway) -> None:
        self._app = app
        self._gateway = gateway
        self._open = Shares(gateway.settings.max_calls)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not scope["path"].startswith("/v1/"):
            scope["state"]["request_id"] = request_id(None)
            return await self._app(scope, receive, send)
        request, started = Request(scope), time.monotonic()
        exchange = _Exchange(request, receive, send, self._gateway)
        with structlog.contextvars.bound_contextvars(request_id=request.state.request_id):
            try:
                async with self._open.place(self._admit(request, exchange).name):
                    await self._app(scope, exchange.receive, exchange.send)
            except Exception as error:
                await exchange.fail(error)
            finally:
                _record(request, exchange.status, time.monotonic() - started)
        return None

    def _admit(self, request: Request, exchange: "_Exchange") -> Caller:
        token = self._gateway.tokens.authenticate(request.headers.get("authorization"))
        caller = token.caller(request.state.request_id)
        request.state.token, request.state.caller = token, caller
        if not self._open.has_room(caller.name):
            raise Busy("the gateway has too many requests open; try again shortly")
        exchange.check_size(int(request.headers.get("content-length", 0)))
        return caller


def _route(request: Request) -> str:
    method = request.method if request.method in HTTPMethod.__members__ else "OTHER"
    return f"{method} {getattr(request.scope.get('route'), 'path', '/v1/*')}"


def _record(request: Request, status: int, seconds: float) -> None:
    route, caller = _route(request), request.state.caller
    _REQUESTS.labels(route, status).inc()
    _SECONDS.labels(route).observe(seconds)
    name = caller and caller.name
    log.info("request ended", route=route, status=status, caller=name, seconds=round(seconds, 4))


class _Exchange:
    """Wraps a request's `receive` and `send`, to enforce the size limit and the timeouts."""

    def __init__(self, request: Request, receive: Receive, send: Send, gateway: Gateway) -> None:
        request.state.request_id = request_id(request.headers.get(REQUEST_ID_KEY))
        request.state.caller = None
        self.status = 0
        self._auditor = gateway.auditor
        self._request = request
        self._receive = receive
        self._send = send
        self._stall_seconds = gateway.settings.stall_seconds
        is_upload = request.scope["path"] == "/v1/files"
        self._limit = gateway.settings.max_upload if is_upload else MAX_JSON_BYTES
        self._received = 0
        self._has_body_left = True
        self._deadline = time.monotonic() + gateway.settings.max_call_seconds

    def check_size(self, size: int) -> None:
        if size > self._limit:
            raise LimitExceeded(f"the body is larger than the limit of {self._limit:,} bytes")

    async def receive(self) -> Message:
        if self._has_body_left and time.monotonic() > self._deadline:
            raise HTTPException(408, "the body took too long to arrive", {"Connection": "close"})
        try:
            async with asyncio.timeout(self._stall_seconds if self._has_body_left else None):
                message = await self._receive()
        except TimeoutError:
            cause = f"the body stalled for {self._stall_seconds:g} s"
            raise HTTPException(408, cause, {"Connection": "close"}) from None
        self._has_body_left = message.get("more_body", False)
        self._received += len(message.get("body", b""))
        self.check_size(self._received)
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            await self._audit_refusal()
            message["headers"] = [
                *message["headers"],
                (REQUEST_ID_KEY.encode(), self._request.state.request_id.encode()),
                (b"x-content-type-options", b"nosniff"),
            ]
        async with asyncio.timeout(self._stall_seconds):
            await self._send(message)

    async def _audit_refusal(self) -> None:
        request, state = self._request, self._request.state
        is_change = request.method in ("POST", "DELETE")
        if self.status == 401:
            self._auditor.refused_token(_route(request))
        elif self.status == 403 or (is_change and 400 <= self.status < 500):
            await run_sync(self._auditor.refused, _route(request), state.caller, state.refusal)

    async def fail(self, error: Exception) -> None:
        if isinstance(error, ClientDisconnect | TimeoutError):
            error = Cancelled("the client has gone")
        elif not isinstance(error, SeqbitsError):
            log.error("request failed", exc_info=error)
            error = SeqbitsError("internal error; the server's log has it under the request id")
        # If the reply has already begun, returning closes the connection before it is complete.
        if not self.status:
            response = await problem_response(self._request, error)
            await response(self._request.scope, self._receive, self.send)
