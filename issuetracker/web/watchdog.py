"""A thread that answers 503 in the event loop's place while that is stuck, so that a probe does not just hang."""

import asyncio
import select
import socket
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import structlog

MAX_STALL_SECONDS = 10.0

_PULSE_SECONDS = 1.0
_BODY = b'{"code":"STUCK","message":"the event loop is not running; restart the worker"}'
_REPLY = (
    b"HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\nConnection: close\r\n"
    b"Content-Length: %d\r\n\r\n%s" % (len(_BODY), _BODY)
)

log = structlog.get_logger()


@contextmanager
def watching(listener: socket.socket, stall_seconds: float = MAX_STALL_SECONDS) -> Iterator[None]:
    """Watches the running loop for the length of the block."""
    loop, loop_thread = asyncio.get_running_loop(), threading.get_ident()
    done, turned = threading.Event(), threading.Event()

    def watch() -> None:
        while not done.is_set():
            turned.clear()
            loop.call_soon_threadsafe(turned.set)
            if not turned.wait(stall_seconds) and not done.is_set():
                where = traceback.extract_stack(sys._current_frames()[loop_thread], limit=1)[0]
                log.error("the event loop is stuck", at=f"{where.filename}:{where.lineno}")
                while not turned.is_set() and not done.is_set():
                    _turn_away(listener, turned)
            done.wait(_PULSE_SECONDS)

    threading.Thread(target=watch, name="watchdog", daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _turn_away(listener: socket.socket, turned: threading.Event) -> None:
    with suppress(OSError, ValueError):
        if select.select([listener], [], [], _PULSE_SECONDS)[0] and not turned.is_set():
            with listener.accept()[0] as connection:
                connection.settimeout(_PULSE_SECONDS)
                connection.recv(1 << 16)  # Closing with the request unread would reset the connection.
                connection.sendall(_REPLY)
