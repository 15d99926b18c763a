"""Starts a command's private service early, so that both processes load at the same time."""

import atexit
import os
from collections.abc import Sequence
from functools import cache

from seqbits.analyses.registry import ANALYSES
from seqbits.hosting.processes import OneOffServices

_NEEDS_NO_SERVICE = {"--server", "--help", "-h"}


@cache
def own_services() -> OneOffServices:
    services = OneOffServices()
    atexit.register(services.close)
    return services


def give_head_start(arguments: Sequence[str]) -> None:
    """Guess the service from the unparsed arguments. A wrong guess only costs time."""
    words = {argument.partition("=")[0] for argument in arguments}
    if len(arguments) < 2 or words & _NEEDS_NO_SERVICE or os.environ.get("SEQBITS_SERVER"):
        return
    name = "classify" if arguments[0] in ("panel", "batch") else arguments[0]
    entry = ANALYSES.get(name) or ANALYSES.get("-".join(arguments[:2]))
    if entry and entry.service:
        own_services().prepare(entry.service)
