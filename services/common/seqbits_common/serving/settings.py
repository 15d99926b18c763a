"""Settings of a server, from `SEQBITS_*` variables."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import ByteSize, Field, FilePath, SecretStr

from seqbits.settings import ClientSettings
from seqbits_common.serving.container import cpu_limit, memory_limit

Port = Annotated[int, Field(ge=1, le=65535)]

# The gRPC and HTTP ports differ by part, so that all can run on one machine as they are.
DEFAULT_PORTS = {
    "gateway": (50051, 8080),
    "profile": (50052, 8081),
    "motif": (50053, 8082),
    "classify": (50054, 8083),
    "worker": (50055, 8084),
}
_BUDGET_SHARE = 0.8


class Settings(ClientSettings):
    # A proxy that is set for reaching S3 must not come between the parts.
    obeys_proxy_variables: ClassVar[bool] = False

    host: str = "127.0.0.1"
    """The address to listen on."""
    port: Port | None = None
    """The gRPC port. Unset: the part's own default."""
    http_port: Port | None = None
    """The HTTP port. Unset: the part's own default."""
    tls_client_ca: FilePath | None = None
    """Accept only clients whose certificates this CA signed."""
    extra_ca: Path | None = None
    """A PEM file, or a folder of them, of CAs to trust also for S3, PostgreSQL and callbacks."""
    tokens_file: Path | None = None
    """The hashed tokens to accept. Unset: `tokens.json` in the home folder."""
    database_url: SecretStr | None = None
    """An SQLAlchemy URL. Unset: an SQLite file in the home folder."""
    database_connections: int = Field(default=15, ge=2)
    """The most connections that one process opens to PostgreSQL."""

    cpus: int = Field(default_factory=cpu_limit, ge=1)
    """The most threads that one call computes on. Unset: the container's CPU limit."""
    slots: int = Field(default=8, ge=1)
    """The most analyses at once. The last free slot is kept for a caller who holds none."""
    memory_budget: ByteSize = Field(
        default_factory=lambda: ByteSize(memory_limit() * _BUDGET_SHARE), gt=0
    )
    """The memory that running analyses may need in all. Unset: 80% of the container's limit."""
    queue_seconds: float = Field(default=5, ge=0)
    """How long a call waits for a slot and memory before it is refused as busy."""
    max_calls: int = Field(default=256, ge=1)
    """The most calls open at once, running or waiting. One caller can have half."""
    stall_seconds: float = Field(default=120, gt=0)
    """A call is cancelled when its client neither sends nor reads for this long."""
    max_call_seconds: float = Field(default=6 * 3600, gt=0)
    """The longest that a call may last."""
    connection_age_seconds: float = Field(default=30, gt=0)
    """Clients reconnect this often, and so find new replicas. Running calls are not affected."""
    unready_seconds: float = Field(default=0, ge=0)
    """How long after SIGTERM to go on taking calls, while balancers learn that we are leaving."""
    drain_seconds: float = Field(default=60, ge=0)
    """How long running calls then get to finish."""
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    """The least severe entries to log."""

    # Set by a parent process for its children.
    parent_folder: Path | None = None
    socket: Path | None = None
    one_off: bool = False

    def ports(self, part: str) -> tuple[int, int]:
        """The gRPC port and the HTTP port."""
        port, http_port = DEFAULT_PORTS[part]
        return self.port or port, self.http_port or http_port

    @property
    def sqlite_file(self) -> Path:
        return self.home / "seqbits.sqlite"

    @property
    def tokens_path(self) -> Path:
        return self.tokens_file or self.home / "tokens.json"
