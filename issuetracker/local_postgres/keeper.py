"""The private PostgreSQL's parent: a small process that stops the server once no command uses it.

It outlives the command that started it, because others may have joined, and because a command that is
killed cannot stop anything.
"""

import ctypes
import fcntl
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

from issuetracker.local_postgres.folder import Folder, account_for, opened, unlink_socket

MAX_STOP_SECONDS = 60

_PR_SET_PDEATHSIG = 1
_FAST_SHUTDOWN = signal.SIGINT
_IMMEDIATE_SHUTDOWN = signal.SIGQUIT


def start_keeper(folder: Folder, programs: Path, server_lock: int) -> subprocess.Popen[bytes]:
    if folder.log.exists():
        folder.log.replace(folder.log.with_suffix(".previous.log"))
    inherited = ("PATH", "LD_LIBRARY_PATH", "PYTHONHOME")
    environment = {name: os.environ[name] for name in inherited if name in os.environ}
    with folder.log.open("ab") as log:
        keeper = subprocess.Popen(
            [sys.executable, "-m", __name__, folder.path, programs, str(server_lock)],
            env=environment | {"PYTHONPATH": str(Path(__file__).parents[2])},
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[server_lock],
            # Out of the terminal's reach: after Ctrl-C, commands need the database in order to stop cleanly.
            start_new_session=True,
        )
    threading.Thread(target=keeper.wait, name="postgres-reaper", daemon=True).start()
    return keeper


def _keep(folder: Folder, programs: Path, server_lock: int) -> None:
    # A signal to every process of ours must not take the database from a worker that is still draining.
    signal.signal(signal.SIGTERM, lambda *_: None)
    account = account_for(folder)
    with opened(folder.data, os.O_RDONLY) as handle:
        server = subprocess.Popen(
            [programs / "postgres", "-D", account.name_for(folder.data, handle)],
            pass_fds=[handle, server_lock],
            preexec_fn=_stop_with_parent,
            **account.process_options(),
        )
    threading.Thread(target=_stop_when_unused, args=(folder, server), daemon=True).start()
    server.wait()


def _stop_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, _FAST_SHUTDOWN)


def _stop_when_unused(folder: Folder, server: subprocess.Popen[bytes]) -> None:
    try:
        # Held until this process ends, so that a newcomer waits and then starts a server of its own.
        fcntl.flock(os.open(folder.users_lock, os.O_RDONLY), fcntl.LOCK_EX)
        unlink_socket(folder)
    finally:
        # Repeated, because a server that has only just started may still be ignoring the signal.
        for _ in range(MAX_STOP_SECONDS):
            server.send_signal(_FAST_SHUTDOWN)
            time.sleep(1)
        server.send_signal(_IMMEDIATE_SHUTDOWN)


if __name__ == "__main__":
    _keep(Folder(Path(sys.argv[1])), Path(sys.argv[2]), int(sys.argv[3]))
