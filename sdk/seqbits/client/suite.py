"""The client of the whole suite."""

from collections.abc import Callable
from dataclasses import replace
from typing import Self

from seqbits.client.classify import ClassifyCalls
from seqbits.client.connection import Connection
from seqbits.client.discovery import DiscoveryCalls
from seqbits.client.endpoints import Local, Remote
from seqbits.client.motif import MotifCalls
from seqbits.client.panel import PanelCalls
from seqbits.client.panel_files import PanelFileCalls
from seqbits.client.profile import ProfileCalls
from seqbits.client.repeats import RepeatCalls
from seqbits.client.scanning import ScanCalls
from seqbits.hosting.processes import OneOffServices
from seqbits.settings import ClientSettings
from seqbits.v1.common_pb2 import Progress


class Client(
    ProfileCalls,
    RepeatCalls,
    MotifCalls,
    ScanCalls,
    DiscoveryCalls,
    ClassifyCalls,
    PanelCalls,
    PanelFileCalls,
):
    """Typed calls to every service. Threads may share one."""

    def with_options(
        self,
        *,
        threads: int | None = None,
        on_progress: Callable[[Progress], None] | None = None,
        request_id: str | None = None,
    ) -> "Client":
        """A client that shares this connection, but has its own options and its own `cancel`."""
        old = self._connection
        return Client(
            replace(
                old,
                threads=old.threads if threads is None else threads,
                on_progress=on_progress or old.on_progress,
                request_id=request_id or old.request_id,
            )
        )

    @property
    def versions(self) -> dict[str, str]:
        """The version of each service that has answered this client."""
        return dict(self._connection.versions)

    @property
    def caller(self) -> str | None:
        """The name that the services know this client by, once one has answered."""
        return self._connection.caller

    def cancel(self) -> None:
        """Make this client's running and later calls raise `Cancelled`. Any thread may call it."""
        self._connection.cancel()

    def close(self) -> None:
        self.cancel()
        self._connection.endpoint.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def connect(
    server: str, *, token: str | None = None, settings: ClientSettings | None = None
) -> Client:
    """A client of the gateway, or of one service, at `HOST:PORT`."""
    settings = settings or ClientSettings()
    return Client(Connection(Remote(server, token, settings), settings))


def local(*parts: str, settings: ClientSettings | None = None) -> Client:
    """A client that runs services as child processes: those named at once, others when needed."""
    settings = settings or ClientSettings()
    services = OneOffServices(settings.home)
    for part in parts:
        services.prepare(part)
    return client_of(services, settings)


def client_of(services: OneOffServices, settings: ClientSettings) -> Client:
    return Client(Connection(Local(services, settings), settings))
