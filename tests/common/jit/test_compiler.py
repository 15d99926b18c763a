import os
import subprocess
import sys

import numpy as np
import pytest
from numba.core.errors import NumbaError

from seqbits_common.jit.compiler import borrowing_kernel, kernel

KERNEL = "from seqbits_common.jit.compiler import kernel\n{}\n@kernel\ndef {}(): return {}\n"
REPORT = "from caller import outer; print(outer(), len(outer.stats.cache_hits))"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "caller.py").write_text(
        KERNEL.format("from callee import inner", "outer", "inner()")
    )

    def run(value, cache=tmp_path / "cache"):
        (tmp_path / "callee.py").write_text(KERNEL.format("", "inner", value))
        env = os.environ | {"SEQBITS_KERNEL_CACHE": str(cache)}
        output = subprocess.check_output([sys.executable, "-Bc", REPORT], cwd=tmp_path, env=env)
        result, hits = map(int, output.split())
        return result, bool(hits)

    return run


def test_the_cache_is_used_until_a_callee_in_another_file_changes(run):
    assert [run(1), run(1), run(2)] == [(1, False), (1, True), (2, False)]


def test_kernels_run_where_nothing_is_writable(run):
    assert run(1, cache="/dev/null/cache") == (1, False)


def test_a_damaged_or_unwritable_file_is_compiled_again(run, tmp_path):
    run(1)
    inner, outer = sorted(tmp_path.glob("cache/*/*"))
    inner.write_bytes(b"")
    flipped = bytearray(outer.read_bytes())
    flipped[len(flipped) // 3] ^= 1
    outer.write_bytes(flipped)
    assert [run(1), run(1)] == [(1, False), (1, True)]
    outer.unlink()
    outer.mkdir()
    assert run(1) == (1, False)
    assert sorted(tmp_path.glob("cache/*/*")) == [inner, outer]


@kernel
def _allocate():
    return np.ones(3).sum()


def test_what_a_borrowing_kernel_calls_is_compiled_without_references_too():
    with pytest.raises(NumbaError, match="NRT required"):
        borrowing_kernel(lambda: _allocate())()
