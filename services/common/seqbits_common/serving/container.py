"""The processors and memory that this process may use. `os.cpu_count` ignores cgroups."""

import math
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")


def cpu_limit(cgroup: Path = _CGROUP) -> int:
    process = psutil.Process()
    cpus = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()
    quota = _numbers(cgroup / "cpu.max") or [
        *_numbers(cgroup / "cpu/cpu.cfs_quota_us"),
        *_numbers(cgroup / "cpu/cpu.cfs_period_us"),
    ]
    limits = [math.ceil(quota[0] / quota[1])] if len(quota) == 2 else []
    return min([cpus or 1, *limits])


def memory_limit(cgroup: Path = _CGROUP) -> int:
    limits = _numbers(cgroup / "memory.max") + _numbers(cgroup / "memory/memory.limit_in_bytes")
    return min([psutil.virtual_memory().total, *limits])


def _numbers(path: Path) -> list[int]:
    """No limit is written `max` or `-1`, neither of which counts as a number here."""
    words = path.read_text().split() if path.exists() else []
    return [int(word) for word in words if word.isdigit()]
