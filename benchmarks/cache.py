"""Inputs that are slow to make, and that no change to seqbits affects."""

import os
import tempfile
from pathlib import Path

VARIABLE = "SEQBITS_BENCHMARK_CACHE"
_FOR_THIS_RUN = tempfile.TemporaryDirectory()


def cached(name, fill):
    """The folder of this name, which `fill(folder)` writes unless an earlier run has.

    The name must say everything that the content depends on.
    """
    folder = Path(os.environ.get(VARIABLE) or _FOR_THIS_RUN.name, name).resolve()
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
            fill(Path(draft))
            Path(draft).rename(folder)
    return folder
