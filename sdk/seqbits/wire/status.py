"""Errors as gRPC statuses with standard details, and back."""

import grpc
from google.protobuf.duration_pb2 import Duration
from google.rpc import error_details_pb2 as details
from google.rpc import status_pb2
from grpc_status import rpc_status

from seqbits.errors import KINDS, SeqbitsError, Unavailable

_DOMAIN = "seqbits"
# A status holds its text three times, once percent-encoded, and clients reject one over 8 KiB.
_MAX_TEXT_BYTES = 600
_MAX_FIELD_BYTES = 100
_RETRY_DELAY = Duration(seconds=1)


def to_status(error: SeqbitsError) -> grpc.Status:
    status = status_pb2.Status(
        code=grpc.StatusCode[error.code].value[0], message=_clip(str(error), _MAX_TEXT_BYTES)
    )
    status.details.add().Pack(details.ErrorInfo(reason=error.reason, domain=_DOMAIN))
    if error.field:
        violation = details.BadRequest.FieldViolation(
            field=_clip(error.field, _MAX_FIELD_BYTES),
            description=_clip(error.message, _MAX_TEXT_BYTES),
        )
        status.details.add().Pack(details.BadRequest(field_violations=[violation]))
    if error.retryable:
        status.details.add().Pack(details.RetryInfo(retry_delay=_RETRY_DELAY))
    return rpc_status.to_status(status)


def from_status(call: grpc.Call) -> SeqbitsError:
    """The error that the server raised, or the nearest one for a failure of gRPC itself."""
    info, bad_request = details.ErrorInfo(), details.BadRequest()
    if status := rpc_status.from_call(call):
        for detail in status.details:
            detail.Unpack(info)
            detail.Unpack(bad_request)
    message = call.details() or call.code().name
    for kind in KINDS:
        if kind.reason == info.reason:
            for violation in bad_request.field_violations:
                return kind(violation.description, violation.field)
            return kind(message)
    # A server cancels a stream that stalls, and those still running when it has to stop.
    if call.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
        return Unavailable(f"the server is unavailable; is it running at that address? ({message})")
    return SeqbitsError(f"{call.code().name}: {message}")


def _clip(text: str, size: int) -> str:
    return text.encode(errors="replace")[:size].decode(errors="ignore")
