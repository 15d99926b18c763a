"""Mirrors the health of the services behind the gateway."""

import threading
from collections.abc import Mapping

import grpc

from seqbits.client.channels import is_serving
from seqbits.hosting.parts import SERVICES
from seqbits_common.serving.server import Server

_WARMING_POLL_SECONDS = 0.1
_POLL_SECONDS = 2.0


def mirror_health(
    server: Server, channels: Mapping[str, grpc.Channel], stopping: threading.Event
) -> None:
    """Poll until `stopping` is set. The empty service name stands for all services together."""
    while True:
        serving = {part: is_serving(channel) for part, channel in channels.items()}
        for part, services in SERVICES.items():
            server.set_serving(services, serving[part])
        server.set_serving([""], all(serving.values()))
        if stopping.wait(_POLL_SECONDS if all(serving.values()) else _WARMING_POLL_SECONDS):
            return
