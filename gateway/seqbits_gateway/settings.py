"""Settings of the gateway, from `SEQBITS_*` variables."""

from seqbits_common.serving.settings import DEFAULT_PORTS, Settings


class GatewaySettings(Settings):
    profile_server: str = f"127.0.0.1:{DEFAULT_PORTS['profile'][0]}"
    """The profile service. Calls are balanced over all the addresses that its name has."""
    motif_server: str = f"127.0.0.1:{DEFAULT_PORTS['motif'][0]}"
    """The motif service."""
    classify_server: str = f"127.0.0.1:{DEFAULT_PORTS['classify'][0]}"
    """The classify service."""

    @property
    def backends(self) -> dict[str, str]:
        return {
            "profile": self.profile_server,
            "motif": self.motif_server,
            "classify": self.classify_server,
        }
