"""Runs a part's module. A quarter of its start would go on collecting garbage among imports."""

import gc
import runpy
import sys

gc.set_threshold(200_000)
runpy.run_module(sys.argv.pop(), run_name="__main__")
