"""Starts a command's own service before the command loads, so that the two load side by side."""

import atexit
import os
from collections.abc import Sequence
from functools import cache

from seqbits.hosting.processes import OneOffServices

_PART_OF_COMMAND = {
    "profile": "profile",
    "motif": "motif",
    "classify": "classify",
    "kmers": "classify",
    "panel": "classify",
    "batch": "classify",
}
_NEEDS_NONE = {"--server", "--help", "-h", "convert"}


@cache
def own_services() -> OneOffServices:
    services = OneOffServices()
    atexit.register(services.close)
    return services


def give_head_start(arguments: Sequence[str]) -> None:
    """A guess from unparsed arguments. A wrong one costs time, and changes nothing else."""
    words = {argument.partition("=")[0] for argument in arguments}
    if len(arguments) < 2 or words & _NEEDS_NONE or os.environ.get("SEQBITS_SERVER"):
        return
    if part := _PART_OF_COMMAND.get(arguments[0]):
        own_services().prepare(part)
