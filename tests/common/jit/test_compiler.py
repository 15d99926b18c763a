import os
import subprocess
import sys

import numpy as np
import pytest
from numba.core.errors import NumbaError

from seqbits_common.jit.compiler import borrowing_kernel, kernel

KERNEL = "from seqbits_common.jit.compiler import kernel\n{}\n@kernel\ndef {}(): return {}\n"
REPORT = "from tool.one.caller import outer; print(outer(), len(outer.stats.cache_hits))"


@pytest.fixture
def run(tmp_path):
    """Runs a kernel that calls one in another folder, which names a constant in a third."""

    def run(value, cache=tmp_path / "cache", offset=0):
        sources = {
            "one/caller.py": KERNEL.format(
                "from tool.two import callee", "outer", "callee.inner()"
            ),
            "two/callee.py": KERNEL.format("from ..three.limits import N", "inner", f"{value} + N"),
            "three/limits.py": f"N = {offset}",
        }
        for name, source in sources.items():
            (path := tmp_path / "tool" / name).parent.mkdir(parents=True, exist_ok=True)
            path.with_name("__init__.py").touch()
            path.write_text(source)
        env = os.environ | {"SEQBITS_KERNEL_CACHE": str(cache)}
        output = subprocess.check_output([sys.executable, "-Bc", REPORT], cwd=tmp_path, env=env)
        result, hits = map(int, output.split())
        return result, bool(hits)

    return run


def test_the_cache_is_used_until_a_callee_or_a_constant_in_another_folder_changes(run):
    runs = [run(1), run(1), run(2), run(2, offset=10)]
    assert runs == [(1, False), (1, True), (2, False), (12, False)]


def test_kernels_run_where_nothing_is_writable(run):
    assert run(1, cache="/dev/null/cache") == (1, False)


def test_a_damaged_or_unwritable_file_is_compiled_again(run, tmp_path):
    run(1)
    inner, outer = sorted(tmp_path.glob("cache/*/*"), key=lambda path: path.name)
    inner.write_bytes(b"")
    flipped = bytearray(outer.read_bytes())
    flipped[len(flipped) // 3] ^= 1
    outer.write_bytes(flipped)
    assert [run(1), run(1)] == [(1, False), (1, True)]
    outer.unlink()
    outer.mkdir()
    assert run(1) == (1, False)
    assert set(tmp_path.glob("cache/*/*")) == {inner, outer}


@kernel
def _allocate():
    return np.ones(3).sum()


def test_what_a_borrowing_kernel_calls_is_compiled_without_references_too():
    with pytest.raises(NumbaError, match="NRT required"):
        borrowing_kernel(lambda: _allocate())()
