"""Who is calling."""

from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class Caller:
    name: str
    may_administer: bool
    request_id: str


CALLER: ContextVar[Caller] = ContextVar("caller")
"""Set on a gRPC call's own thread, once its token is accepted."""
