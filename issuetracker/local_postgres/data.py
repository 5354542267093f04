"""Gets the private PostgreSQL's data folder ready for a start."""

import os
import re
import shutil
from pathlib import Path

from issuetracker.local_postgres.folder import (
    PORT,
    ROLE,
    SOCKET_NAME,
    WAY_OUT,
    ClusterError,
    Folder,
    SystemUser,
    opened,
)
from issuetracker.local_postgres.programs import OLDEST_MAJOR, find_programs

MAX_CONNECTIONS = 200

SETTINGS = f"""\
# Rewritten at every start. Use ALTER SYSTEM for settings of your own.

# No TCP port. The socket is in the data folder, which other accounts cannot enter.
listen_addresses = ''
port = {PORT}
unix_socket_directories = '.'
unix_socket_permissions = 0700
max_connections = {MAX_CONNECTIONS}

fsync = on
synchronous_commit = on

# Pages are written in batches and seldom read back, so the system's cache serves them well enough.
shared_buffers = 32MB
wal_buffers = 4MB
max_wal_size = 2GB
wal_init_zero = off
checkpoint_timeout = 15min
random_page_cost = 1.1
jit = off

# The queue's tables turn over in seconds.
autovacuum_naptime = 15s

# /dev/shm is small in containers, and systemd empties it at logout.
dynamic_shared_memory_type = mmap

timezone = 'UTC'
log_checkpoints = off
log_min_error_statement = panic
"""
_UNREAD_LOG = """
# With nobody to read the log, PostgreSQL drops each finished part of it from the system's cache.
# Left out once ALTER SYSTEM sets one of these two, archive_mode or summarize_wal.
wal_level = minimal
max_wal_senders = 0
"""
_LOG_READERS = re.compile(rb"^\s*(?:wal_level|max_wal_senders|archive_mode|summarize_wal)\b", re.I | re.M)


def prepare_data(folder: Folder, account: SystemUser, server_lock: int) -> Path:
    """Creates or mends the data folder, and returns the folder of the programs that can serve it."""
    exists = folder.data.exists()
    programs = find_programs(account, _major_version(folder) if exists else None)
    if exists:
        _restore_ownership(folder, account)
        _clear_stale_locks(folder)
    else:
        _initialise(folder, account, programs, server_lock)
    _write_settings(folder, account, programs)
    return programs


def _major_version(folder: Folder) -> int:
    try:
        major = int((folder.data / "PG_VERSION").read_bytes().partition(b".")[0])
    except (FileNotFoundError, ValueError):
        raise ClusterError(
            f"{folder.data} is not a PostgreSQL data folder. Restore it from a backup, or move it away to "
            "start with an empty database."
        ) from None
    if major < OLDEST_MAJOR:
        raise ClusterError(
            f"{folder.data} was written by PostgreSQL {major}, and {OLDEST_MAJOR} or later is needed. "
            "Upgrade it with pg_upgrade, or move it away to start with an empty database."
        )
    return major


def _initialise(folder: Folder, account: SystemUser, programs: Path, server_lock: int) -> None:
    # Built under another name, so that a data folder that exists is a finished one.
    draft = folder.path / "data.unfinished"
    if draft.exists():
        shutil.rmtree(draft)
    draft.mkdir(mode=0o700)
    account.take(draft)
    with opened(draft, os.O_RDONLY) as handle:
        options = [f"--username={ROLE}", "--encoding=UTF8", "--locale=C", "--auth-local=trust"]
        command = [str(programs / "initdb"), "-D", account.name_for(draft, handle), "--auth-host=reject"]
        # Should we be killed, the lock keeps the next command away until initdb has ended.
        result = account.run([*command, *options], inherit=[handle, server_lock])
    if result.returncode:
        raise ClusterError(
            f"Could not create a database in {folder.path}: {result.stderr.strip()}\n"
            f"Choose a DATA_DIR on a local disk with free space, {WAY_OUT}."
        )
    draft.rename(folder.data)
    with opened(folder.path, os.O_RDONLY) as handle:
        os.fsync(handle)


def _restore_ownership(folder: Folder, account: SystemUser) -> None:
    """A folder that was copied back from a backup often has the wrong owner or mode."""
    if folder.data.stat().st_uid != account.uid:
        for path in (*folder.data.rglob("*"), folder.data):
            account.take(path)
    if folder.data.stat().st_mode & 0o077:
        folder.data.chmod(0o700)


def _clear_stale_locks(folder: Folder) -> None:
    """After a crash, PostgreSQL takes a zombie, or a stranger with the old process id, for a live server."""
    pid_file = folder.data / "postmaster.pid"
    if not pid_file.exists() or not Path("/proc/self/cwd").exists():
        return
    pid = pid_file.read_text(errors="replace").partition("\n")[0].lstrip("-")
    try:
        started_by_hand = pid.isdecimal() and Path(f"/proc/{pid}/cwd").samefile(folder.data)
    except OSError:
        started_by_hand = False
    if not started_by_hand:
        pid_file.unlink()
        (folder.data / f"{SOCKET_NAME}.lock").unlink(missing_ok=True)


def _write_settings(folder: Folder, account: SystemUser, programs: Path) -> None:
    path = folder.data / "postgresql.conf"
    path.unlink(missing_ok=True)
    with path.open("x") as file, opened(folder.data, os.O_RDONLY) as handle:
        account.take(path)
        # lz4 is several times as fast as the default, but not every build has it.
        setting = "default_toast_compression"
        probe = ["-C", setting, "-c", f"{setting}=lz4", "-D", account.name_for(folder.data, handle)]
        has_lz4 = account.run([programs / "postgres", *probe], inherit=[handle]).returncode == 0
        file.write(SETTINGS + (f"{setting} = lz4\n" if has_lz4 else ""))
        file.write("" if _log_has_readers(folder) else _UNREAD_LOG)


def _log_has_readers(folder: Folder) -> bool:
    """If so, PostgreSQL would refuse to start with a minimal log."""
    own = folder.data / "postgresql.auto.conf"
    is_asked_for = own.exists() and _LOG_READERS.search(own.read_bytes()) is not None
    return is_asked_for or any(folder.data.glob("pg_replslot/*"))
