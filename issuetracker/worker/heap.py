"""Memory management for a process that makes and drops a page's worth of objects all day."""

import ctypes
import gc
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_KEPT_FREE_BYTES = 32 * 1024 * 1024
_LARGEST_REUSED_BLOCK_BYTES = 4 * 1024 * 1024


def tune_heap() -> None:
    gc.set_threshold(20_000)  # A page makes thousands of objects that die young, and few cycles.
    # glibc would hand each page's memory back to the system, and fault it in again for the next.
    with suppress(OSError, AttributeError):
        mallopt = ctypes.CDLL("libc.so.6").mallopt
        mallopt(_M_TRIM_THRESHOLD, _KEPT_FREE_BYTES)
        mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED_BLOCK_BYTES)
