"""The parts of the suite, and the gRPC services that each one serves."""

from importlib.metadata import version

VERSION = version("seqbits")

SERVICES = {
    "profile": ("seqbits.v1.ProfileService",),
    "motif": ("seqbits.v1.MotifService", "seqbits.v1.DiscoveryService"),
    "classify": ("seqbits.v1.ClassifyService", "seqbits.v1.PanelService"),
}
PART_OF_SERVICE = {service: part for part, services in SERVICES.items() for service in services}

_LARGEST_REUSED = 16 * 2**20

LIBRARY_DEFAULTS = {
    # We call no BLAS routine that is worth a pool of spinning threads.
    "OPENBLAS_NUM_THREADS": "1",
    # gRPC's core writes plain lines among our JSON. What matters of them reaches us as errors.
    "GRPC_VERBOSITY": "NONE",
    # glibc: reuse a batch's buffers, not fault them in again, and keep few heaps to hold them.
    "MALLOC_MMAP_THRESHOLD_": str(_LARGEST_REUSED),
    "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
    "MALLOC_ARENA_MAX": "2",
}
"""The environment of our own processes, unless the user sets these."""

# Metadata that a caller may send.
THREADS_KEY = "seqbits-threads"
REQUEST_ID_KEY = "x-request-id"
# Metadata that a service answers with, for provenance.
VERSION_KEY = "seqbits-version"
CALLER_KEY = "seqbits-caller"


def reuse_freed_memory() -> None:
    """As `LIBRARY_DEFAULTS`, for a running process: glibc keeps blocks up to the largest freed."""
    bytes(_LARGEST_REUSED)
