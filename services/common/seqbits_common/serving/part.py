"""The life of an analysis service: listen, warm up, serve, drain."""

import gc
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import NoReturn

import grpc

from seqbits.hosting.parts import SERVICES
from seqbits_common.serving.admission.capacity import Capacity
from seqbits_common.serving.lifetime import run_process
from seqbits_common.serving.server import Server
from seqbits_common.serving.settings import Settings
from seqbits_common.serving.telemetry.logs import log
from seqbits_common.serving.telemetry.probes import serve_probes


@dataclass(frozen=True)
class Part:
    name: str
    install: Callable[[grpc.Server, Settings, Capacity], None]
    """This function adds the servicers to the server."""
    warm_up: Callable[[], None]
    """This function runs every kernel once, so that no call waits for the compiler."""

    def run(self) -> NoReturn:
        run_process(self.name, Settings, self._serve)

    def _serve(self, settings: Settings, stopping: threading.Event) -> None:
        ready = threading.Event()
        server = Server(self.name, SERVICES[self.name], settings)
        self.install(server.grpc, settings, Capacity(self.name, settings))
        # These objects are permanent, so the garbage collection after each call can skip them.
        gc.freeze()
        server.start()
        if not settings.socket:
            http_port = settings.ports(self.name)[1]
            serve_probes(settings.host, http_port, lambda: ready.is_set() and not stopping.is_set())
        # A service that a local command started loads only the kernels that its one call needs.
        if not settings.one_off and self._warmed_up(stopping):
            gc.collect()
            gc.freeze()
            server.set_serving(["", *SERVICES[self.name]], True)
            ready.set()
            log.info("ready")
        stopping.wait()
        server.drain()

    def _warmed_up(self, stopping: threading.Event) -> bool:
        warming = ThreadPoolExecutor(1).submit(self.warm_up)
        while not wait([warming], timeout=0.1).done:
            if stopping.is_set():
                return False
        warming.result()
        return True
