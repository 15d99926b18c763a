"""The gateway process."""

import gc
import threading
from typing import NoReturn

from seqbits.client.channels import open_channel
from seqbits.parts import PART_OF_SERVICE
from seqbits_common.serving.lifetime import run_process
from seqbits_common.serving.probes import serve_probes
from seqbits_common.serving.server import Server
from seqbits_gateway.health import mirror_health
from seqbits_gateway.proxy import install_proxy
from seqbits_gateway.settings import GatewaySettings


def main() -> NoReturn:
    run_process("gateway", GatewaySettings, _serve)


def _serve(settings: GatewaySettings, stopping: threading.Event) -> None:
    server = Server("gateway", PART_OF_SERVICE, settings)
    channels = {part: open_channel(target, settings) for part, target in settings.backends.items()}
    for part, channel in channels.items():
        install_proxy(server.grpc, part, channel)
    gc.freeze()
    server.start()
    # Ready whatever the services' state: one of them being down must not take the others out.
    serve_probes(settings.host, settings.ports("gateway")[1], lambda: not stopping.is_set())
    mirror_health(server, channels, stopping)
    server.drain()


if __name__ == "__main__":
    main()
