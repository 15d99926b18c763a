"""Settings of a client, from `SEQBITS_*` variables. Servers add theirs to these."""

from pathlib import Path
from typing import ClassVar

import platformdirs
from pydantic import Field, FilePath, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class ClientSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SEQBITS_", env_ignore_empty=True, frozen=True)
    obeys_proxy_variables: ClassVar[bool] = True
    reruns_after_crash: ClassVar[int] = 3

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("seqbits"))
    """The folder that holds all local state. Unset: `seqbits` in the user's data folder."""
    token: SecretStr | None = None
    """The bearer token. Unset: for a server on this machine, the one that `seqbits serve` made."""
    tls_ca: FilePath | None = None
    """The CA certificate that servers are checked against. Unset: the public CAs."""
    tls_cert: FilePath | None = None
    """This process's TLS certificate chain."""
    tls_key: FilePath | None = None
    """The key of `tls_cert`."""
    mesh_tls: bool = False
    """A service mesh encrypts traffic, so plain connections may go beyond loopback."""
    retry_seconds: float = Field(default=20, ge=0)
    """How long a call waits, in all, for a server that is unavailable."""
    busy_seconds: float = Field(default=600, ge=0)
    """How long a call waits, in all, for a busy server. Time in its queue counts."""

    @property
    def local_token_file(self) -> Path:
        return self.home / "token"
