"""The far end of the parser pool: runs the calls that standard input announces, one after another."""

import os
import pickle
import resource
import signal
import struct
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO

from issuetracker.domain.failures import CrawlError
from issuetracker.worker.runtime.tuning import lower_thread_priority, tune_heap

if TYPE_CHECKING:
    from concurrent.futures import Executor

FRAME = struct.Struct("!I")
IN_THE_FILE, FOLLOWS = b"F", b"S"  # Where the next request is.
MAX_ADDRESS_SPACE_BYTES = 4 * 1024**3
# Freed memory seldom goes back to the system, so a process that a huge page has swollen retires.
MAX_RESIDENT_BYTES = 250 * 1024**2
# After this long the calls that are done are answered, and the rest are left for the worker to send again.
_BATCH_SECONDS = 0.5
_STACK_BYTES = 16 * 1024**2  # Some systems give a thread too little for a deep page.


def _swollen() -> bool:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > MAX_RESIDENT_BYTES
    with open("/proc/self/statm", "rb", buffering=0) as statm:  # noqa: PTH123
        return int(statm.read().split()[1]) * resource.getpagesize() > MAX_RESIDENT_BYTES


def _attempt(
    function: Callable[..., object], arguments: tuple[object, ...]
) -> tuple[object, Exception | None]:
    try:
        return function(*arguments), None
    except CrawlError as failure:
        return None, failure
    except Exception as failure:
        return None, RuntimeError(f"{function.__name__} raised {type(failure).__name__}: {failure}")


def _run(
    calls: Sequence[tuple[Callable[..., object], tuple[object, ...]]], seconds: float
) -> list[tuple[object, Exception | None]]:
    outcomes, started = [], time.process_time()
    for function, arguments in calls:
        # The signal's default action ends the process, even inside C code that Python cannot interrupt.
        # It counts CPU time, so a busy machine costs no page its deadline.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        outcomes.append(_attempt(function, arguments))
        if time.process_time() - started > _BATCH_SECONDS:
            break
    signal.setitimer(signal.ITIMER_PROF, 0)
    return outcomes


@cache
def _background() -> "Executor":
    """A priority cannot be raised again, so background work has a thread of its own."""
    import threading
    from concurrent.futures import ThreadPoolExecutor

    threading.stack_size(_STACK_BYTES)
    return ThreadPoolExecutor(1, initializer=lower_thread_priority)


def _serve(requests: BinaryIO, shared: BinaryIO, replies: BinaryIO) -> None:
    while where := requests.read(1):
        shared.seek(0)
        *work, is_background = pickle.load(shared if where == IN_THE_FILE else requests)
        outcomes = _background().submit(_run, *work).result() if is_background else _run(*work)
        retiring = _swollen()
        reply = pickle.dumps((outcomes, retiring, time.process_time()), pickle.HIGHEST_PROTOCOL)
        replies.write(FRAME.pack(len(reply)) + reply)
        replies.flush()
        if retiring:
            return


def main() -> None:
    # The worker decides when we stop, by closing our input.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (MAX_ADDRESS_SPACE_BYTES, MAX_ADDRESS_SPACE_BYTES))
    tune_heap()
    descriptor, *modules = sys.argv[1:]
    for name in modules:  # What the first calls will need.
        import_module(name)
    shared = os.fdopen(int(descriptor), "rb", buffering=0)
    with suppress(ConnectionError, EOFError, pickle.UnpicklingError):
        _serve(os.fdopen(0, "rb", closefd=False), shared, os.fdopen(0, "wb", closefd=False))
    os._exit(0)


if __name__ == "__main__":
    main()
