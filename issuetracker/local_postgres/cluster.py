"""A private PostgreSQL under DATA_DIR, which runs for as long as some command uses it."""

import fcntl
import logging
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from issuetracker.local_postgres.data import prepare_data
from issuetracker.local_postgres.folder import (
    POLL_SECONDS,
    SOCKET_NAME,
    WAY_OUT,
    ClusterError,
    Folder,
    account_for,
    folder_under,
    is_free,
    link_socket,
    make_folder,
    opened,
    try_lock,
)
from issuetracker.local_postgres.keeper import MAX_STOP_SECONDS, start_keeper

__all__ = ["ClusterError", "has_cluster", "private_cluster"]

# Recovery after a crash replays up to max_wal_size of log.
MAX_START_SECONDS = 300
MAX_LOG_LINES_SHOWN = 8
WATCH_SECONDS = 0.5
RESTART_PAUSE_SECONDS = 5

log = logging.getLogger(__name__)


def has_cluster(data_dir: Path) -> bool:
    with suppress(PermissionError):  # Opening another account's folder says what to do about it.
        return folder_under(data_dir).data.exists()
    return True


@contextmanager
def private_cluster(data_dir: Path) -> Iterator[str]:
    """Starts or joins the server, and yields its URL, which is the same at every start.

    A server that dies meanwhile is started again. The last user to leave waits until it has stopped.
    """
    with ExitStack() as stack:
        try:
            folder = make_folder(data_dir)
            membership = _Membership(folder, stack.enter_context(opened(folder.users_lock)))
            stack.callback(membership.leave)
            membership.join()
        except OSError as error:
            raise ClusterError(
                f"Cannot keep a database in {data_dir}: {error}. "
                f"Set DATA_DIR to a folder that this account can write to, {WAY_OUT}."
            ) from error
        yield folder.url


class _Membership:
    """One command's use of the server."""

    def __init__(self, folder: Folder, users_lock: int) -> None:
        self._folder = folder
        self._users_lock = users_lock
        self._keeper: subprocess.Popen[bytes] | None = None
        self._leaving = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="postgres-watcher", daemon=True)

    def join(self) -> None:
        with opened(self._folder.gate_lock) as gate:
            fcntl.flock(gate, fcntl.LOCK_EX)
            fcntl.flock(self._users_lock, fcntl.LOCK_SH)
            link_socket(self._folder)
            self._ensure_running()
        self._watcher.start()

    def leave(self) -> None:
        self._leaving.set()
        if self._watcher.is_alive():
            self._watcher.join()
        # With the folder deleted there is nothing to wait on; the server stops all the same.
        with suppress(FileNotFoundError), opened(self._folder.gate_lock) as gate:
            # Whoever keeps the gate for long is starting the server, and so is using it.
            has_gate = try_lock(gate, seconds=1)
            fcntl.flock(self._users_lock, fcntl.LOCK_UN)
            if has_gate and not self._has_other_users():
                stopped = is_free(self._folder.server_lock, seconds=MAX_STOP_SECONDS + 5)
                if stopped and self._keeper:
                    self._keeper.wait()

    def _has_other_users(self) -> bool:
        # Users share the lock, whereas a keeper that is stopping the server holds it alone.
        return not is_free(self._folder.users_lock) and is_free(self._folder.users_lock, fcntl.LOCK_SH)

    def _ensure_running(self) -> None:
        deadline = time.monotonic() + MAX_START_SECONDS
        started = False
        while not _is_ready(self._folder) and not self._leaving.is_set():
            with opened(self._folder.server_lock) as server_lock:
                if try_lock(server_lock):
                    if started:
                        raise _start_failure(self._folder, "stopped as it started")
                    programs = prepare_data(self._folder, account_for(self._folder), server_lock)
                    self._keeper = start_keeper(self._folder, programs, server_lock)
                    started = True
                    deadline = time.monotonic() + MAX_START_SECONDS
            if time.monotonic() > deadline:
                raise _start_failure(self._folder, f"was not ready after {MAX_START_SECONDS} seconds")
            time.sleep(POLL_SECONDS)

    def _watch(self) -> None:
        while not self._leaving.wait(WATCH_SECONDS):
            try:
                # Cleaners of /tmp remove old links.
                link_socket(self._folder)
                if is_free(self._folder.server_lock):
                    self._restart()
            except (ClusterError, OSError) as error:
                log.error("the private PostgreSQL could not be restarted: %s", error)
                self._leaving.wait(RESTART_PAUSE_SECONDS)

    def _restart(self) -> None:
        with opened(self._folder.gate_lock) as gate:
            if try_lock(gate):
                log.warning("the private PostgreSQL has stopped; starting it again")
                self._ensure_running()


def _is_ready(folder: Folder) -> bool:
    # The file alone may be a dead server's, and the socket alone also answers during recovery.
    try:
        if (folder.data / "postmaster.pid").read_bytes().split()[-1:] != [b"ready"]:
            return False
        with socket.socket(socket.AF_UNIX) as client:
            client.settimeout(1)
            client.connect(str(folder.socket_folder / SOCKET_NAME))
    except OSError:
        return False
    return True


def _start_failure(folder: Folder, what: str) -> ClusterError:
    lines = folder.log.read_text(errors="replace").splitlines() if folder.log.exists() else []
    tail = "\n".join(lines[-MAX_LOG_LINES_SHOWN:])
    return ClusterError(
        f"The private PostgreSQL {what}. The end of {folder.log}:\n{tail}\n"
        f"Fix the cause, choose another DATA_DIR, {WAY_OUT}."
    )
