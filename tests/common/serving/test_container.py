import psutil
import pytest

from seqbits_common.serving.container import cpu_limit, memory_limit

LIMITED = {
    "v2": {"cpu.max": "50000 100000", "memory.max": "1000000"},
    "v1": {
        "cpu/cpu.cfs_quota_us": "50000",
        "cpu/cpu.cfs_period_us": "100000",
        "memory/memory.limit_in_bytes": "1000000",
    },
}


def cgroup(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text + "\n")
    return folder


@pytest.mark.parametrize("version", LIMITED)
def test_a_containers_limits_are_obeyed(tmp_path, version):
    folder = cgroup(tmp_path, LIMITED[version])
    assert (cpu_limit(folder), memory_limit(folder)) == (1, 1_000_000)


def test_without_limits_the_machine_is_ours(tmp_path):
    folder = cgroup(tmp_path, {"cpu.max": "max 100000", "memory.max": "max"})
    assert cpu_limit(folder) == cpu_limit(tmp_path / "absent")
    assert memory_limit(folder) == psutil.virtual_memory().total
