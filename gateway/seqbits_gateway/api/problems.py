"""Every error as `application/problem+json` (RFC 9457)."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from seqbits.analyses.registry import ANALYSES
from seqbits.errors import InvalidInput, SeqbitsError
from seqbits.parameters import field_name
from seqbits_gateway.jobs.records import Failure

MEDIA_TYPE = "application/problem+json"

_LONGEST_TEXT = 1000
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "5"},
}


class Problem(Failure):
    type: str = "about:blank"
    title: str
    status: int
    request_id: str
    """Also in the server's log."""


async def problem_response(request: Request, error: Exception) -> Response:
    headers: Mapping[str, str] | None
    if isinstance(error, HTTPException) and isinstance(error.__cause__, SeqbitsError):
        # FastAPI wraps what is raised while it reads a body.
        error = error.__cause__
    if isinstance(error, RequestValidationError):
        error = _invalid_request(error)
    if isinstance(error, HTTPException):
        status, headers = error.status_code, error.headers
        reason, detail, field = HTTPStatus(status).name, error.detail, None
    else:
        assert isinstance(error, SeqbitsError)
        # 499 is nginx's code for a cancelled request, and not a standard HTTP status.
        status = error.http_status if error.http_status != 499 else 503
        reason, detail, field, headers = error.reason, str(error), error.field, _HEADERS.get(status)
    request.state.refusal = reason
    problem = Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        reason=reason,
        detail=_shown(detail),
        field=field and _shown(field),
        request_id=request.state.request_id,
    )
    return Response(problem.model_dump_json(), status, headers, MEDIA_TYPE)


def _invalid_request(error: RequestValidationError) -> InvalidInput:
    fault = error.errors()[0]
    if isinstance(fault.get("input"), bytes):
        return InvalidInput("send JSON, with the header 'Content-Type: application/json'")
    if fault["type"] == "json_invalid":
        return InvalidInput(f"the body is not JSON: {fault['ctx']['error']} at {fault['loc'][-1]}")
    if fault["type"].startswith("union_tag"):
        return InvalidInput(f"must be one of {', '.join(ANALYSES)}", "analysis")
    source, *place = fault["loc"]
    if source == "body" and place and place[0] in ANALYSES:
        place.pop(0)
    message = fault["msg"].removeprefix("Value error, ")
    return InvalidInput(message, field_name(place) or source)


def _shown(text: str) -> str:
    return text[:_LONGEST_TEXT].encode(errors="backslashreplace").decode()
