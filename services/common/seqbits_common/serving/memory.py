"""Hands a long-running process's freed memory back to the system."""

import ctypes
import gc


def release_memory() -> None:
    # A failure's traceback holds its arrays in a cycle, and glibc keeps what threads free.
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
