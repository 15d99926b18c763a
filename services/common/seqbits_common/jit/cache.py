"""Compiled kernels on disk. A file that is missing, damaged or unwritable is compiled again.

numba's own cache fails on such a file, and runs damaged machine code unchecked. It also watches
only a function's own source file, so it would serve stale code after a callee changed.
"""

import hashlib
import inspect
import os
import pickle
import re
import sys
import uuid
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import NullCache
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

_CHECKSUM_BYTES = 32


class KernelCache(NullCache):  # type: ignore[misc]
    """One file for each signature of a function: a SHA-256, and then the code that it covers."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._folder = _folder_for(Path(inspect.getfile(function)).parent)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            stored = self._path(signature).read_bytes()
        except OSError:
            return None
        checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() != checksum:
            return None
        return CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:
            name = self._function.__name__
            warnings.warn(f"{name} cannot be cached: it uses a large global array.", stacklevel=1)
            return
        code, path = dumps(compiled._reduce()), self._path(signature)
        draft = path.with_name(uuid.uuid4().hex)
        with suppress(OSError):
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(hashlib.sha256(code).digest() + code)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def _path(self, signature: Any) -> Path:
        function = self._function
        captured = [dumps(cell.cell_contents) for cell in function.__closure__ or ()]
        key = repr((function.__module__, function.__code__.co_firstlineno, captured, signature))
        return self._folder / f"{function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:24]}"


@cache
def _folder_for(package: Path) -> Path:
    """The cache folder for this exact source of a `kernels` package, on this kind of machine.

    Its name covers the package and whatever it imports from `seqbits_common`. Kernels must
    therefore import from nowhere else.
    """
    compiler = sys.implementation.cache_tag, numba.__version__, numba.config.BOUNDSCHECK
    # The processor too, since different machines may share a home folder.
    processor = numba.config.CPU_NAME, numba.config.CPU_FEATURES, get_host_cpu_features()
    own = _source_of(package)
    digest = hashlib.sha256(repr((compiler, processor)).encode() + own)
    for shared in sorted({b"jit", *re.findall(rb"from seqbits_common\.(\w+)", own)}):
        digest.update(_source_of(Path(__file__).parents[1] / shared.decode()))
    root = os.environ.get("SEQBITS_KERNEL_CACHE") or platformdirs.user_cache_path("seqbits")
    return Path(root, digest.hexdigest()[:16])


def _source_of(package: Path) -> bytes:
    return b"".join(module.read_bytes() for module in sorted(package.glob("*.py")))
