"""Kernels that only borrow their arrays, and so need no reference counting.

numba counts references with atomic instructions. Where it cannot prune them from a loop, each one
waits for the cache misses that the loop is trying to overlap, and counting runs at half the speed.
"""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

from seqbits_common.jit import compiler

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """As `compiler.kernel`, for a function that allocates nothing."""
    return _uncounted(compiler.kernel(function))


def inline_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """As `compiler.inline_kernel`, for a function that allocates nothing."""
    return _uncounted(compiler.inline_kernel(function))


def _uncounted(dispatcher: Callable[P, R]) -> Callable[P, R]:
    cast(Any, dispatcher).targetoptions["_nrt"] = False
    return dispatcher
