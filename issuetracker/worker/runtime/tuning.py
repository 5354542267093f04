"""What we ask of the allocator and the scheduler. Where the system has no such knob, nothing changes."""

import ctypes
import gc
import os
import struct
import sys
from contextlib import suppress

# A page's tree is walked several times, and in a virtual machine that is faster on huge pages.
PARSER_ENVIRONMENT = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_KEPT_FREE_BYTES = 32 * 1024 * 1024
_LARGEST_REUSED_BLOCK_BYTES = 8 * 1024 * 1024  # More than a fetch from Kafka, or a usual segment.
_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}  # Python has no function for this system call.
_SCHED_ATTR = struct.Struct("IIQiIQQQ")
_NICENESS = 5  # A third of another's share, so that a busy machine still learns.


def tune_heap() -> None:
    gc.freeze()  # What the imports have made lives to the end.
    gc.set_threshold(20_000)  # A page makes thousands of objects that die young, and few cycles.
    # glibc would hand each page's memory back to the system, and fault it in again for the next.
    with suppress(OSError, AttributeError):
        mallopt = ctypes.CDLL("libc.so.6").mallopt
        mallopt(_M_TRIM_THRESHOLD, _KEPT_FREE_BYTES)
        mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED_BLOCK_BYTES)
        mallopt(_M_ARENA_MAX, 1)  # Or each thread would keep free memory of its own.


def prefer_throughput(time_slice: float) -> None:
    """For us and our children: one that wakes no longer drives the others off the CPU, and out of its caches.

    Each may keep the CPU for `time_slice` seconds. The default is less than one page takes.
    """
    with suppress(OSError, AttributeError):
        if os.sched_getscheduler(0) == os.SCHED_OTHER:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
            _set_time_slice(time_slice)


def _set_time_slice(seconds: float) -> None:
    """Linux heeds it from 6.12 on. Our share of the CPU stays the same."""
    if call := _SCHED_SETATTR.get(os.uname().machine):
        wanted = _SCHED_ATTR.size, os.SCHED_BATCH, 0, os.nice(0), 0, round(seconds * 1e9), 0, 0
        ctypes.CDLL(None).syscall(call, 0, _SCHED_ATTR.pack(*wanted), 0)


def lower_thread_priority() -> None:
    if sys.platform == "linux":  # Elsewhere niceness is the whole process's.
        with suppress(OSError):
            os.nice(_NICENESS)
