"""Where the private PostgreSQL keeps its files, and the account that it runs as."""

import fcntl
import hashlib
import os
import pwd
import stat
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

# macOS allows 103 bytes and Linux 107.
MAX_SOCKET_PATH_BYTES = 103
POLL_SECONDS = 0.01

ROLE = "issuetracker"
PORT = 5432
SOCKET_NAME = f".s.PGSQL.{PORT}"
WAY_OUT = "or set DATABASE_URL to a PostgreSQL server of your own"


class ClusterError(Exception):
    """The private PostgreSQL cannot run. The message says what to do."""


@dataclass(frozen=True, slots=True)
class Folder:
    """The cluster's own folder under DATA_DIR. Only its owner can enter it, and so reach the socket."""

    path: Path

    @property
    def data(self) -> Path:
        return self.path / "data"

    @property
    def log(self) -> Path:
        return self.path / "server.log"

    @property
    def gate_lock(self) -> Path:
        """Held by a command while it joins or leaves."""
        return self.path / "gate.lock"

    @property
    def users_lock(self) -> Path:
        """Shared by the commands that use the server. The kernel lets go of it however they end."""
        return self.path / "users.lock"

    @property
    def server_lock(self) -> Path:
        """Inherited by every process of the server, so it is free only when all of them are gone."""
        return self.path / "server.lock"

    @property
    def socket_folder(self) -> Path:
        """The data folder, or a short link to it where a client could not use its path."""
        text = str(self.data)
        fits = len(os.fsencode(self.data / SOCKET_NAME)) <= MAX_SOCKET_PATH_BYTES
        # Clients read a comma as a list of hosts.
        if fits and text.isprintable() and "," not in text:
            return self.data
        # Not TMPDIR, which can be long too and differs between shells.
        return Path(f"/tmp/issuetracker-{os.geteuid()}") / hashlib.sha256(os.fsencode(text)).hexdigest()[:24]

    @property
    def url(self) -> str:
        return f"postgresql://{ROLE}@/postgres?host={quote(str(self.socket_folder))}&port={PORT}"


def folder_under(data_dir: Path) -> Folder:
    return Folder(data_dir.expanduser().resolve() / "postgres")


def make_folder(data_dir: Path) -> Folder:
    path = folder_under(data_dir).path
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.stat().st_mode & 0o077:
        path.chmod(0o700)
    return Folder(path)


def link_socket(folder: Folder) -> None:
    link = folder.socket_folder
    if link == folder.data:
        return
    link.parent.mkdir(mode=0o700, exist_ok=True)
    status = link.parent.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise ClusterError(
            f"{link.parent} is not private to this account. Remove it, choose a shorter DATA_DIR, {WAY_OUT}."
        )
    with suppress(FileExistsError):
        link.symlink_to(folder.data)


def unlink_socket(folder: Folder) -> None:
    if folder.socket_folder != folder.data:
        folder.socket_folder.unlink(missing_ok=True)


@contextmanager
def opened(path: Path, flags: int = os.O_RDONLY | os.O_CREAT) -> Iterator[int]:
    descriptor = os.open(path, flags, 0o644)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def try_lock(descriptor: int, mode: int = fcntl.LOCK_EX, seconds: float = 0) -> bool:
    deadline = time.monotonic() + seconds
    while True:
        try:
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(POLL_SECONDS)
        else:
            return True


def is_free(lock: Path, mode: int = fcntl.LOCK_EX, seconds: float = 0) -> bool:
    with opened(lock) as descriptor:
        return try_lock(descriptor, mode, seconds)


@dataclass(frozen=True, slots=True)
class SystemUser:
    """Who runs PostgreSQL's programs. They refuse to run as root, so root borrows another account."""

    uid: int
    gid: int

    @property
    def borrowed(self) -> bool:
        return self.uid != os.geteuid()

    def take(self, path: Path) -> None:
        if self.borrowed:
            os.chown(path, self.uid, self.gid, follow_symlinks=False)

    def name_for(self, path: Path, descriptor: int) -> str:
        """A name by which a child that inherits `descriptor` can reach `path`.

        A borrowed account may be unable to pass the folders above, such as /root, and they must stay closed.
        """
        return f"/proc/self/fd/{descriptor}" if self.borrowed else str(path)

    def process_options(self) -> dict[str, Any]:
        # None of our secrets, nor PG* variables that were meant for another server.
        environment = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
        # glibc would hand each batch's memory back to the system, and fault it in again for the next.
        environment |= {"MALLOC_TRIM_THRESHOLD_": str(16 << 20), "MALLOC_MMAP_THRESHOLD_": str(4 << 20)}
        options = {"env": environment | {"LC_ALL": "C", "TZ": "UTC"}, "cwd": "/", "stdin": subprocess.DEVNULL}
        identity = {"user": self.uid, "group": self.gid, "extra_groups": []} if self.borrowed else {}
        return {**options, **identity}

    def run(
        self, command: Sequence[str | Path], inherit: Sequence[int] = ()
    ) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            pass_fds=inherit,
            **self.process_options(),
        )


def account_for(folder: Folder) -> SystemUser:
    if os.geteuid() != 0:
        return SystemUser(os.geteuid(), os.getegid())
    if not Path("/proc/self/fd").is_dir():
        raise ClusterError(f"PostgreSQL does not run as root. Run as an ordinary user, {WAY_OUT}.")
    for path in (folder.data, folder.path):
        if path.exists() and (status := path.stat()).st_uid != 0:
            return SystemUser(status.st_uid, status.st_gid)
    for name in ("postgres", "nobody"):
        with suppress(KeyError):
            entry = pwd.getpwnam(name)
            return SystemUser(entry.pw_uid, entry.pw_gid)
    raise ClusterError(
        "PostgreSQL does not run as root, and there is no `postgres` or `nobody` account to run it. "
        f"Run as an ordinary user, {WAY_OUT}."
    )
