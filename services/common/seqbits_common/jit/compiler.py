"""The one place that sets numba's options."""

import hashlib
import inspect
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
import platformdirs
from numba.core.codegen import get_host_cpu_features

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a serial function that releases the GIL, and cache its machine code on disk.

    Floating point stays strict, so that a result is the same on every processor.
    """
    return _compile(function)


def inline_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a small step that LLVM must fold into the kernels that call it."""
    return _compile(function, forceinline=True)


def borrowing_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a kernel that allocates nothing, and those that it calls, with no reference counts.

    numba counts references with atomic instructions. Where it cannot prune them from a loop, each
    one waits for the cache misses that the loop is trying to overlap, which halves its speed.
    """
    return _compile(function, _nrt=False)


def _compile(function: Callable[P, R], **options: Any) -> Callable[P, R]:
    folder = _cache_folder(Path(inspect.getfile(function)).parent)
    # numba reads this once for each function, when it is decorated.
    numba.config.CACHE_DIR = str(folder)
    compiler = numba.njit(nogil=True, error_model="numpy", cache=folder is not None, **options)
    return cast(Callable[P, R], compiler(function))


@cache
def _cache_folder(package: Path) -> Path | None:
    """A cache for this exact source of a `kernels` package, or None where nothing is writable.

    numba only watches a function's own file, and would serve stale code after a callee changed.
    Kernels may therefore import from their own package and from `seqbits_common`'s packages of
    kernels, which are watched too, and from no other.
    """
    # The processor too: machines that share a home folder could otherwise race for a file name.
    target = numba.__version__, numba.config.CPU_NAME, get_host_cpu_features()
    digest = hashlib.sha256(repr((target, numba.config.BOUNDSCHECK)).encode())
    own = _source_of(package)
    digest.update(own)
    for shared in sorted({b"jit", *re.findall(rb"from seqbits_common\.(\w+)", own)}):
        digest.update(_source_of(Path(__file__).parents[1] / shared.decode()))
    root = os.environ.get("SEQBITS_KERNEL_CACHE") or platformdirs.user_cache_path("seqbits")
    folder = Path(root, digest.hexdigest()[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


def _source_of(package: Path) -> bytes:
    return b"".join(module.read_bytes() for module in sorted(package.glob("*.py")))
