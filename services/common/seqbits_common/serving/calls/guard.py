"""The interceptor that checks each gRPC call's token and limits, and logs and counts it."""

import getpass
import os
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import grpc
import structlog
from google.protobuf import descriptor_pool
from google.protobuf.message import DecodeError, Message

from seqbits.errors import InvalidInput, SeqbitsError, Unavailable
from seqbits.hosting.parts import CALLER_KEY, REQUEST_ID_KEY, VERSION, VERSION_KEY
from seqbits.io.disks import disk_failure
from seqbits.v1 import common_pb2
from seqbits.wire.messages import count_into
from seqbits.wire.status import to_status
from seqbits_common.serving.access.callers import CALLER, Caller
from seqbits_common.serving.access.tokens import Scope, TokenFile
from seqbits_common.serving.calls.watchdog import ANALYSES, OpenCall, Watchdog
from seqbits_common.serving.telemetry import metrics
from seqbits_common.serving.telemetry.logs import log, request_id

_SCOPES: dict[int, Scope] = {common_pb2.SCOPE_ANALYSE: "analyse", common_pb2.SCOPE_PANELS: "panels"}


@dataclass
class CallRecord:
    method: str
    scope: Scope | None
    """The scope that the method needs, or None for health and reflection."""
    request_id: str
    caller: Caller | None = None
    code: grpc.StatusCode = grpc.StatusCode.CANCELLED


@dataclass(frozen=True)
class Guard(grpc.ServerInterceptor):
    part: str
    tokens: TokenFile | None
    """The accepted tokens, or None on the private socket of a service that a command started."""
    watchdog: Watchdog
    home: Path
    on_end: Callable[[CallRecord], None] | None = None

    @property
    def _is_proxy(self) -> bool:
        return self.part == "gateway"

    def intercept_service(self, continuation: Any, details: Any) -> Any:
        handler = continuation(details)
        if handler is None:
            return None
        # Every kind of method is a stream on the wire. Serving all as streams lets us check the
        # token before reading anything, and time out a unary request that never arrives.
        return grpc.stream_stream_rpc_method_handler(partial(self._serve, details.method, handler))

    def _serve(
        self, path: str, handler: Any, requests: Iterator[bytes], context: Any
    ) -> Iterator[bytes]:
        metadata = dict(context.invocation_metadata())
        record = CallRecord(
            path.rpartition("/")[2], _scope_of(path), request_id(metadata.get(REQUEST_ID_KEY))
        )
        structlog.contextvars.bind_contextvars(request_id=record.request_id)
        call = OpenCall(context, group=ANALYSES if record.scope else record.method)
        try:
            self._authorise(record, metadata.get("authorization"), context)
            call.caller = record.caller.name if record.caller else None
            received = self._receive(call, record.method, handler, requests)
            with (
                self.watchdog.watch(call),
                closing(_replies(handler, received, context)) as replies,
            ):
                for reply in replies:
                    self.watchdog.check_age(call)
                    with call.sending():
                        yield reply
            record.code = context.code() or grpc.StatusCode.OK
        except Exception as error:
            if context.is_active():
                record.code = _fail(context, self._explained(error), record.request_id)
        finally:
            if not path.startswith("/grpc.health."):
                self._record(record, call)

    def _explained(self, error: Exception) -> Exception:
        if not isinstance(error, OSError):
            return error
        # A server's disk may be mended, or another replica tried. A local command should not wait.
        kind = Unavailable if self.tokens else SeqbitsError
        cause = disk_failure(error, self.home)
        log.warning("disk failed", cause=cause)
        return kind(cause)

    def _authorise(self, record: CallRecord, authorization: str | None, context: Any) -> None:
        if record.scope is None:
            return
        if self.tokens is None:
            record.caller = Caller(_user_name(), True, record.request_id)
        else:
            token = self.tokens.authenticate(authorization)
            record.caller = token.caller(record.request_id)
            token.require(record.scope)
        CALLER.set(record.caller)
        # The gateway forwards the service's metadata instead of sending its own.
        if not self._is_proxy:
            answer = (VERSION_KEY, VERSION), (CALLER_KEY, record.caller.name)
            context.send_initial_metadata(answer)

    def _receive(
        self, call: OpenCall, method: str, handler: Any, requests: Iterator[bytes]
    ) -> Iterator[Any]:
        if handler.request_deserializer is None:
            # The gateway forwards these. Only the service can tell that a client has stalled.
            yield from requests
            return
        for raw in self.watchdog.receive(call, requests):
            try:
                request = handler.request_deserializer(raw)
            except DecodeError:
                raise InvalidInput(f"a message is not a request of {method}") from None
            self._count_sequence(method, request)
            yield request

    def _count_sequence(self, method: str, request: Message) -> None:
        for field, value in request.ListFields():
            if isinstance(value, common_pb2.SequenceChunk):
                count_into(counts := common_pb2.End(), value)
                records, bases = counts.records, counts.bases
            elif field.message_type is common_pb2.Sequence.DESCRIPTOR:
                sequences: Any = [value] if isinstance(value, Message) else value
                records, bases = len(sequences), sum(len(s.bases) for s in sequences)
            else:
                continue
            metrics.RECORDS.labels(self.part, method).inc(records)
            metrics.BASES.labels(self.part, method).inc(bases)

    def _record(self, record: CallRecord, call: OpenCall) -> None:
        seconds = time.monotonic() - call.started
        metrics.CALLS.labels(self.part, record.method, record.code.name).inc()
        metrics.CALL_SECONDS.labels(self.part, record.method).observe(seconds)
        log.info(
            "call stalled" if call.stalled else "call ended",
            method=record.method,
            code=record.code.name,
            caller=record.caller and record.caller.name,
            request_id=record.request_id,
            seconds=round(seconds, 4),
        )
        if self.on_end:
            self.on_end(record)


def _user_name() -> str:
    """The user's name, or its number where it has none, as in many containers."""
    try:
        return getpass.getuser().encode("ascii", "backslashreplace").decode()
    except (KeyError, OSError):
        return str(os.getuid())


@cache
def _scope_of(path: str) -> Scope | None:
    if path.startswith(("/grpc.health.", "/grpc.reflection.")):
        return None
    method = descriptor_pool.Default().FindMethodByName(path[1:].replace("/", "."))
    return _SCOPES.get(method.GetOptions().Extensions[common_pb2.scope], "admin")


def _replies(handler: Any, requests: Iterator[Any], context: Any) -> Generator[bytes, None, None]:
    behaviour = (
        handler.stream_stream or handler.stream_unary or handler.unary_stream or handler.unary_unary
    )
    argument = requests if handler.request_streaming else next(requests, None)
    if argument is None:
        raise InvalidInput("the call ended without a request")
    serialize = handler.response_serializer or bytes
    if handler.response_streaming:
        yield from map(serialize, behaviour(argument, context))
    else:
        yield serialize(behaviour(argument, context))


def _fail(context: Any, error: Exception, request_id: str) -> grpc.StatusCode:
    if not isinstance(error, SeqbitsError):
        log.exception("call failed")
        error = SeqbitsError(f"internal error; the server's log has it under {request_id}")
    status = to_status(error)
    context.set_code(status.code)
    context.set_details(status.details)
    context.set_trailing_metadata(status.trailing_metadata)
    return status.code
