"""Mirrors the health of the services behind the gateway."""

import threading
from collections.abc import Mapping
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from seqbits.parts import SERVICES
from seqbits_common.serving.server import Server

_WARMING_POLL_SECONDS = 0.1
_POLL_SECONDS = 2.0


def mirror_health(
    server: Server, channels: Mapping[str, grpc.Channel], stopping: threading.Event
) -> None:
    """Until told to stop, report each service by its name, and all together by the empty name."""
    while True:
        serving = {part: _is_serving(channel) for part, channel in channels.items()}
        for part, services in SERVICES.items():
            server.set_serving(services, serving[part])
        server.set_serving([""], all(serving.values()))
        if stopping.wait(_POLL_SECONDS if all(serving.values()) else _WARMING_POLL_SECONDS):
            return


def _is_serving(channel: grpc.Channel) -> bool:
    stub: Any = health_pb2_grpc.HealthStub(channel)
    try:
        reply = stub.Check(health_pb2.HealthCheckRequest(), timeout=_POLL_SECONDS)
    except grpc.RpcError:
        return False
    return bool(reply.status == health_pb2.HealthCheckResponse.SERVING)
