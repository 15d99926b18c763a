"""Channels to a server: encrypted beyond loopback, and balanced over its replicas."""

import ipaddress
import re
from pathlib import Path
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from seqbits.errors import InvalidInput
from seqbits.settings import ClientSettings

# Left to itself, gRPC buffers over 10 MB for each call whose reader is waiting.
BOUNDED_BUFFERS = (("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 2**20))
_ONLY_READY = ("grpc.service_config", '{"healthCheckConfig": {"serviceName": ""}}')
_OPTIONS = (
    *BOUNDED_BUFFERS,
    # Without this, a new channel would share an old one's connections, even stuck ones.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.dns_min_time_between_resolutions_ms", 5_000),
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1_000),
    # Notice a server that is frozen, or whose machine is gone, and so never closes its connections.
    ("grpc.keepalive_time_ms", 11_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.min_reconnect_backoff_ms", 10_000),  # Despite its name, the timeout for connecting.
    ("grpc.http2.max_pings_without_data", 0),
)
_HEALTH_SECONDS = 5
_SCHEME = re.compile(r"^(dns:(//[^/]*/)?|ipv[46]:)")


def open_channel(
    target: str, settings: ClientSettings, *, only_ready: bool = False
) -> grpc.Channel:
    """A channel to `HOST:PORT`, or to any other gRPC target such as `ipv4:A:PORT,B:PORT`.

    With `only_ready`, it skips replicas that are warming up or draining.
    """
    if target.lower().startswith(("http://", "https://", "grpc://")):
        raise InvalidInput(f"{target}: name the gRPC port as HOST:PORT, such as localhost:50051")
    local = is_local(target)
    may_use_proxy = settings.obeys_proxy_variables and not local
    options: list[tuple[str, object]] = [*_OPTIONS, ("grpc.enable_http_proxy", int(may_use_proxy))]
    # A Unix socket has only one server behind it, so a call should wait for its warm-up instead.
    if only_ready and not target.startswith("unix:"):
        options.append(_ONLY_READY)
    if target.startswith("unix:") or (not settings.tls_ca and (local or settings.mesh_tls)):
        return grpc.insecure_channel(target, options)
    credentials = grpc.ssl_channel_credentials(
        _read(settings.tls_ca), _read(settings.tls_key), _read(settings.tls_cert)
    )
    return grpc.secure_channel(target, credentials, options)


def is_serving(channel: grpc.Channel, service: str = "") -> bool:
    """Whether standard gRPC health says that the server, or one of its services, is ready."""
    stub: Any = health_pb2_grpc.HealthStub(channel)
    try:
        reply = stub.Check(health_pb2.HealthCheckRequest(service=service), timeout=_HEALTH_SECONDS)
    except grpc.RpcError:
        return False
    return bool(reply.status == health_pb2.HealthCheckResponse.SERVING)


def is_local(target: str) -> bool:
    addresses = _SCHEME.sub("", target).split(",")
    return target.startswith("unix:") or all(
        is_loopback(address.rpartition(":")[0].strip("[]")) for address in addresses
    )


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _read(path: Path | None) -> bytes | None:
    return path.read_bytes() if path else None
