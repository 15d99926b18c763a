"""Settings of the gateway and the worker, from `SEQBITS_*` variables."""

from pathlib import Path
from typing import ClassVar

from pydantic import ByteSize, Field, SecretStr

from seqbits_common.serving.settings import DEFAULT_PORTS, Port, Settings

MAX_KEEP_DAYS = 36_500


class JobSettings(Settings):
    storage_url: str | None = None
    """Where uploads and results go: `s3://BUCKET/PREFIX` or a folder. Unset: in the home folder."""


class GatewaySettings(JobSettings):
    profile_server: str = f"127.0.0.1:{DEFAULT_PORTS['profile'][0]}"
    """The profile service. Calls are balanced over all the addresses that its name has."""
    motif_server: str = f"127.0.0.1:{DEFAULT_PORTS['motif'][0]}"
    """The motif service."""
    classify_server: str = f"127.0.0.1:{DEFAULT_PORTS['classify'][0]}"
    """The classify service."""
    probe_port: Port | None = None
    """A further port for /healthz, /readyz and /metrics, without TLS. Unset: none."""
    max_upload: ByteSize = Field(default=ByteSize(50 * 2**30), gt=0, le=75 * 2**30)
    """The largest file that may be uploaded."""
    keep_inputs_days: float | None = Field(default=None, gt=0, le=MAX_KEEP_DAYS)
    """How long uploads are kept; results stay. Unset: until they are deleted."""
    max_waiting_jobs: int = Field(default=10_000, ge=1)
    """The most jobs that one caller may have queued or running."""
    callback_hosts: SecretStr | None = None
    """Each caller's hosts for callbacks, as `https://CALLER@HOST=whsec_KEY` with spaces between."""

    # `seqbits serve` sets this, so that its worker can connect without a port or a certificate.
    worker_socket: Path | None = None

    @property
    def backends(self) -> dict[str, str]:
        return {
            "profile": self.profile_server,
            "motif": self.motif_server,
            "classify": self.classify_server,
        }


class WorkerSettings(JobSettings):
    # The queue counts crashes, and reruns the jobs that were in one.
    reruns_after_crash: ClassVar[int] = 0

    server: str = f"127.0.0.1:{DEFAULT_PORTS['gateway'][0]}"
    """The gateway's gRPC address."""
    job_slots: int = Field(default=4, ge=1, le=64)
    """The most jobs that a worker runs at once."""
    lease_seconds: float = Field(default=20, gt=0)
    """A job is taken from a worker that has sent no heartbeat for this long."""
    job_tries: int = Field(default=12, ge=1)
    """How many times a job is tried, up to a minute apart, while a service or storage is down."""
