"""Prometheus metrics. No label takes its value from a request, so all are bounded."""

import os

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Gauge, Histogram, multiprocess

MULTIPROCESS_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

CALLS = Counter("seqbits_calls", "Calls that have ended.", ["part", "method", "code"])
CALL_SECONDS = Histogram(
    "seqbits_call_seconds",
    "Time from a call's start to its end.",
    ["part", "method"],
    buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300, 1800),
)
BASES = Counter("seqbits_bases", "Bases received.", ["part", "method"])
RECORDS = Counter("seqbits_records", "Reads and other records received.", ["part", "method"])


def _gauge(name: str, description: str) -> Gauge:
    return Gauge(f"seqbits_{name}", description, ["part"], multiprocess_mode="mostrecent")


OPEN_CALLS = _gauge("open_calls", "Calls that are running or waiting.")
SLOTS = _gauge("slots", "The most analyses at once.")
BUSY_SLOTS = _gauge("busy_slots", "Analyses that are running.")
MEMORY_BUDGET = _gauge("memory_budget_bytes", "The memory that analyses may need in all.")
MEMORY_RESERVED = _gauge("memory_reserved_bytes", "The memory predicted for running analyses.")
MEMORY_RESIDENT = _gauge("memory_resident_bytes", "The process's resident memory.")


def registry() -> CollectorRegistry:
    """This process's metrics; under `seqbits serve`, those of every part."""
    if MULTIPROCESS_VARIABLE not in os.environ:
        return REGISTRY
    merged = CollectorRegistry()
    multiprocess.MultiProcessCollector(merged)  # type: ignore[no-untyped-call]
    return merged
