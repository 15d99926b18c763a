import psutil
import pytest

from seqbits_common.serving.container import cpu_limit, memory_limit

LIMITED = {
    "a container": ("0::/", {"cpu.max": "50000 100000", "memory.max": "1000000"}),
    "a container on version 1": (
        "4:memory:/docker/f00\n2:cpu,cpuacct:/docker/f00\n1:name=systemd:/",
        {
            "cpu/cpu.cfs_quota_us": "50000",
            "cpu/cpu.cfs_period_us": "100000",
            "memory/memory.limit_in_bytes": "1000000",
        },
    ),
    "a job of Slurm": (
        "0::/job_7/step_0",
        {
            "job_7/cpu.max": "50000 100000",
            "job_7/memory.max": "1000000",
            "job_7/step_0/memory.max": "max",
            "job_8/memory.max": "5",
        },
    ),
}


def machine(root, membership, limits):
    files = {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    for name, text in {"proc/self/cgroup": membership, **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    return root


@pytest.mark.parametrize("place", LIMITED)
def test_the_limits_of_our_cgroup_are_obeyed(tmp_path, place):
    root = machine(tmp_path, *LIMITED[place])
    assert (cpu_limit(root), memory_limit(root)) == (1, 1_000_000)


def test_without_limits_the_machine_is_ours(tmp_path):
    root = machine(tmp_path, "0::/", {"cpu.max": "max 100000", "memory.max": "max"})
    assert cpu_limit(root) == cpu_limit(tmp_path / "absent")
    assert memory_limit(root) == psutil.virtual_memory().total
