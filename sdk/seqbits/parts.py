"""The parts of the suite, and the gRPC services that each one serves."""

from importlib.metadata import version

VERSION = version("seqbits")

SERVICES = {
    "profile": ("seqbits.v1.ProfileService",),
    "motif": ("seqbits.v1.MotifService", "seqbits.v1.DiscoveryService"),
    "classify": ("seqbits.v1.ClassifyService", "seqbits.v1.PanelService"),
}
PART_OF_SERVICE = {service: part for part, services in SERVICES.items() for service in services}

# Metadata that a caller may send.
THREADS_KEY = "seqbits-threads"
REQUEST_ID_KEY = "x-request-id"
# Metadata that a service answers with, for provenance.
VERSION_KEY = "seqbits-version"
CALLER_KEY = "seqbits-caller"
