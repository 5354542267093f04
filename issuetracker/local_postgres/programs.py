"""Finds PostgreSQL's programs on the machine, or else installs conda-forge's build into a cache."""

import asyncio
import fcntl
import os
import re
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs

from issuetracker.local_postgres.folder import WAY_OUT, ClusterError, SystemUser, opened

OLDEST_MAJOR = 14
INSTALLED_MAJOR = 17
MAX_INSTALL_SECONDS = 600

# Packagers keep the server's programs off PATH.
USUAL_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "usr/libexec/postgresql*",
    "usr/local/pgsql/bin",
    "usr/local/opt/postgresql*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "Applications/Postgres.app/Contents/Versions/*/bin",
)


def find_programs(account: SystemUser, major: int | None) -> Path:
    """A folder with `postgres` and `initdb`, of version `major` where existing data asks for one."""
    for folder in _machine_folders():
        found = _major_version(folder, account)
        if found is not None and found >= OLDEST_MAJOR and major in (None, found):
            return folder
    try:
        return _cached_programs(account, major or INSTALLED_MAJOR)
    except Exception as error:
        # py-rattler's errors have no common base.
        wanted = f"{major}, which wrote the data in DATA_DIR," if major else f"{OLDEST_MAJOR} or later"
        raise ClusterError(
            f"PostgreSQL {wanted} is not on this machine, and installing it from conda-forge failed: "
            f"{str(error).strip() or type(error).__name__}\nInstall it with your package manager, {WAY_OUT}."
        ) from error


def _machine_folders() -> Iterator[Path]:
    if on_path := shutil.which("postgres"):
        yield Path(on_path).resolve().parent
    for pattern in USUAL_FOLDERS:
        yield from sorted(Path("/").glob(pattern), reverse=True)


def _major_version(folder: Path, account: SystemUser) -> int | None:
    """None unless the server's account can really run what is in `folder`."""
    try:
        if not (folder / "initdb").exists():
            return None
        version = re.search(r"\(PostgreSQL\) (\d+)", account.run([folder / "postgres", "--version"]).stdout)
    except OSError:
        return None
    return int(version[1]) if version else None


def _cached_programs(account: SystemUser, major: int) -> Path:
    # The account that root borrows could not run programs under root's home.
    locate = platformdirs.site_cache_path if account.borrowed else platformdirs.user_cache_path
    cache = locate("issuetracker")
    prefix = cache / f"postgresql-{major}"
    finished = prefix / "installed"
    if not finished.exists():
        _install_once(prefix, major, finished)
    if _major_version(prefix / "bin", account) != major:
        raise ClusterError(
            f"the copy in {prefix} does not run; remove that folder to have it installed again"
        )
    return prefix / "bin"


def _install_once(prefix: Path, major: int, finished: Path) -> None:
    # Under a stricter mask, a borrowed account could not read what root installs.
    mask = os.umask(0o022)
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with opened(prefix.parent / "install.lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if finished.exists():
                return
            print(f"Installing PostgreSQL {major} from conda-forge into {prefix} (once)", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            # In a thread, as the caller may have an event loop running.
            with ThreadPoolExecutor(1) as pool:
                pool.submit(asyncio.run, _install(prefix, major)).result()
            finished.touch()
    finally:
        os.umask(mask)


async def _install(prefix: Path, major: int) -> None:
    import rattler

    downloads = prefix.parent / "downloads"
    async with asyncio.timeout(MAX_INSTALL_SECONDS):
        records = await rattler.solve(
            ["conda-forge"],
            [f"postgresql {major}.*"],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)
    shutil.rmtree(downloads, ignore_errors=True)
