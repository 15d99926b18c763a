"""The errors that seqbits raises, each with its gRPC status, HTTP status and exit code."""

from typing import ClassVar


class SeqbitsError(Exception):
    """A failure with a message for the user. Server and client raise the same class."""

    code: ClassVar[str] = "INTERNAL"
    """The name of the gRPC status."""
    reason: ClassVar[str] = "INTERNAL"
    """`ErrorInfo.reason`."""
    http_status: ClassVar[int] = 500
    exit_code: ClassVar[int] = 1
    retryable: ClassVar[bool] = False

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.field = field

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class InvalidInput(SeqbitsError):
    """A file, record or parameter is wrong."""

    code, reason, http_status, exit_code = "INVALID_ARGUMENT", "INVALID_INPUT", 422, 2


class LimitExceeded(InvalidInput):
    """A size or count is past a stated limit."""

    reason, http_status = "LIMIT_EXCEEDED", 413


class NotFound(SeqbitsError):
    """There is no such file, panel, version or job."""

    code, reason, http_status, exit_code = "NOT_FOUND", "NOT_FOUND", 404, 2


class Conflict(SeqbitsError):
    """The request contradicts what already exists."""

    code, reason, http_status, exit_code = "FAILED_PRECONDITION", "CONFLICT", 409, 2


class Unauthenticated(SeqbitsError):
    """The token is missing or unknown."""

    code, reason, http_status = "UNAUTHENTICATED", "BAD_TOKEN", 401


class PermissionDenied(SeqbitsError):
    """The token does not allow this method."""

    code, reason, http_status = "PERMISSION_DENIED", "MISSING_SCOPE", 403


class OverBudget(SeqbitsError):
    """The work needs more memory than this server may ever use."""

    code, reason, http_status = "RESOURCE_EXHAUSTED", "OVER_MEMORY_BUDGET", 413


class Busy(SeqbitsError):
    """The server is at its limit of concurrent calls, or of memory. Try again later."""

    code, reason, http_status, retryable = "RESOURCE_EXHAUSTED", "BUSY", 429, True


class Unavailable(SeqbitsError):
    """A server or its database cannot be reached."""

    code, reason, http_status, retryable = "UNAVAILABLE", "UNAVAILABLE", 503, True


class Interrupted(Unavailable):
    """A service died or stopped responding during the call."""

    reason = "INTERRUPTED"


class Stalled(Unavailable):
    """The client sent nothing for too long."""

    code, reason = "CANCELLED", "STALLED"


class Damaged(SeqbitsError):
    """Stored data no longer has the digest that it was stored with."""

    code, reason = "DATA_LOSS", "DAMAGED"


class Cancelled(SeqbitsError):
    """The caller gave up, or its deadline passed."""

    code, reason, http_status = "CANCELLED", "CANCELLED", 499


KINDS: tuple[type[SeqbitsError], ...] = tuple(
    kind for kind in list(globals().values()) if isinstance(kind, type) and hasattr(kind, "reason")
)
