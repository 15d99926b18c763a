"""Forwards calls to the services as raw bytes, with their deadlines, cancellation and errors."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import grpc
import structlog
from google.protobuf import descriptor_pool

import seqbits.v1
from seqbits.errors import Interrupted, Unavailable
from seqbits.hosting.parts import REQUEST_ID_KEY, SERVICES, VERSION_KEY
from seqbits_common.serving.telemetry.logs import log
from seqbits_gateway.backends import Backend

# With no deadline, grpcio reports centuries remaining, which overflow when passed on.
_NO_DEADLINE_SECONDS = 1e8
_STATUS_DETAILS_KEY = "grpc-status-details-bin"


def install_proxy(server: grpc.Server, part: str, backend: Backend) -> None:
    """Forward every method of a part's services."""
    for module in iter_modules(seqbits.v1.__path__, "seqbits.v1."):
        if module.name.endswith("_pb2"):
            import_module(module.name)
    for service in SERVICES[part]:
        handlers: dict[str, Any] = {
            method.name: grpc.stream_stream_rpc_method_handler(
                partial(_forward, part, backend, f"/{service}/{method.name}")
            )
            for method in descriptor_pool.Default().FindServiceByName(service).methods
        }
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, handlers)])


def _forward(
    part: str, backend: Backend, path: str, requests: Iterator[bytes], context: Any
) -> Iterator[bytes]:
    remaining = context.time_remaining()
    invoke: Any = backend.channel.stream_stream(path)
    call = invoke(
        _until_cancelled(requests),
        timeout=remaining if remaining < _NO_DEADLINE_SECONDS else None,
        metadata=_forwarded_metadata(context),
    )
    if not context.add_callback(call.cancel):
        call.cancel()
    try:
        if answered := call.initial_metadata():
            context.send_initial_metadata(answered)
        yield from call
    except grpc.RpcError:
        trailers = call.trailing_metadata() or ()
        lost = call.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
        if lost and _STATUS_DETAILS_KEY not in dict(trailers) and context.is_active():
            # gRPC's own message names addresses inside the cluster.
            log.warning("service unavailable", service=part, cause=call.details())
            if VERSION_KEY in dict(answered or ()) and call.code() == grpc.StatusCode.UNAVAILABLE:
                raise Interrupted(f"the {part} service stopped during the call") from None
            raise Unavailable(f"the {part} service is unavailable") from None
        context.set_code(call.code())
        context.set_details(call.details())
        context.set_trailing_metadata(trailers)


def _until_cancelled(requests: Iterator[bytes]) -> Iterator[bytes]:
    try:
        yield from requests
    except grpc.RpcError:
        return


def _forwarded_metadata(context: Any) -> list[tuple[str, Any]]:
    received = context.invocation_metadata()
    metadata = [(key, value) for key, value in received if _can_be_forwarded(key, value)]
    return [*metadata, (REQUEST_ID_KEY, structlog.contextvars.get_contextvars()["request_id"])]


def _can_be_forwarded(key: str, value: str | bytes) -> bool:
    """gRPC receives text that it will not send, such as a user's name that an ingress adds."""
    sendable = isinstance(value, bytes) or (value.isascii() and value.isprintable())
    return sendable and key not in ("user-agent", REQUEST_ID_KEY)
