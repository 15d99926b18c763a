"""Runs a part's module, without the costs of starting that it can do without."""

import gc
import os
import runpy
import sys

# A quarter of the start would go on collecting garbage among imports.
gc.set_threshold(200_000)
if os.environ.get("SEQBITS_ONE_OFF"):
    # numba and structlog load these wherever they are installed, for features that we do not use.
    sys.modules.update(dict.fromkeys(["cffi", "rich", "scipy", "yaml"]))  # type: ignore[arg-type]
runpy.run_module(sys.argv.pop(), run_name="__main__")
