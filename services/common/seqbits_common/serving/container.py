"""The processors and memory that this process may use. `os.cpu_count` ignores cgroups."""

import math
from collections.abc import Iterator
from pathlib import Path

import psutil


def cpu_limit(root: Path = Path("/")) -> int:
    process = psutil.Process()
    cpus = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()
    quotas = (
        _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        for group in _cgroups(root, "cpu")
    )
    return min([cpus or 1, *(math.ceil(q[0] / q[1]) for q in quotas if len(q) == 2)])


def memory_limit(root: Path = Path("/")) -> int:
    limits = [psutil.virtual_memory().total]
    for group in _cgroups(root, "memory"):
        limits += _numbers(group, "memory.max", "memory.limit_in_bytes")
    return min(limits)


def _cgroups(root: Path, controller: str) -> Iterator[Path]:
    """Our cgroup and its ancestors. Containers, Slurm and systemd set limits at various levels."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        # Version 2 has one tree, which names no controller.
        if not controllers or controller in controllers.split(","):
            own = Path(name.lstrip("/"))
            tree = root / "sys/fs/cgroup" / (controllers and controller)
            yield from (tree / group for group in (own, *own.parents))


def _numbers(group: Path, *files: str) -> list[int]:
    """The numbers in a cgroup's files. `max` and `-1`, which mean no limit, are left out."""
    return [int(word) for file in files for word in _text(group / file).split() if word.isdigit()]


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
