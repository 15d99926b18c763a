"""Where a client's calls go: to a server, or to services that it starts itself."""

import signal
import threading
import time
from typing import Protocol

import grpc

from seqbits.client.channels import is_local, open_channel
from seqbits.errors import SeqbitsError, Unauthenticated
from seqbits.hosting.processes import OneOffServices
from seqbits.settings import ClientSettings


class Endpoint(Protocol):
    token: str | None

    def channel(self, part: str) -> grpc.Channel: ...

    def close(self) -> None: ...


class Remote:
    def __init__(self, target: str, token: str | None, settings: ClientSettings) -> None:
        self.token = token or _default_token(target, settings)
        if self.token and not (self.token.isascii() and self.token.isprintable()):
            raise Unauthenticated("the token has characters other than printable ASCII")
        self._channel = open_channel(target, settings)

    def channel(self, part: str) -> grpc.Channel:
        return self._channel

    def close(self) -> None:
        self._channel.close()


class Local:
    """Starts each service when it is first needed."""

    token: str | None = None

    def __init__(self, services: OneOffServices, settings: ClientSettings) -> None:
        self._settings = settings
        self._services = services
        self._channels: dict[str, grpc.Channel] = {}
        self._lock = threading.Lock()

    def channel(self, part: str) -> grpc.Channel:
        with self._lock:
            self._services.prepare(part)
            socket = self._services.socket(part)
            process = self._services.processes[part]
            while (status := process.poll()) is None:
                if socket.exists():
                    if part not in self._channels:
                        self._channels[part] = open_channel(f"unix:{socket}", self._settings)
                    return self._channels[part]
                time.sleep(0.005)
            if status == -signal.SIGKILL:
                raise SeqbitsError(f"the {part} service was killed, perhaps because memory ran out")
            raise SeqbitsError(f"the {part} service stopped with status {status}")

    def close(self) -> None:
        for channel in self._channels.values():
            channel.close()
        self._services.close()


def _default_token(target: str, settings: ClientSettings) -> str | None:
    if settings.token:
        return settings.token.get_secret_value().strip()
    if is_local(target) and settings.local_token_file.exists():
        return settings.local_token_file.read_text().strip()
    return None
