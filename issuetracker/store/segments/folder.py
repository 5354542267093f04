"""Segments as files."""

import asyncio
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from issuetracker.store.database import RawStoreUnavailable

_PIECES_A_WRITE = 1024  # The most that Linux and macOS take.


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Folder:
    """Not the bucket client's local store, which returns before a file is on the disk."""

    def __init__(self, root: Path, mode: int = 0o777) -> None:
        self._root, self._mode = root, mode

    async def put(self, name: str, *pieces: bytes) -> None:
        with self._outages_named():
            await asyncio.to_thread(self._put, self._root / name, pieces)

    async def read(self, name: str, spans: Sequence[tuple[int, int]]) -> list[bytes] | None:
        with self._outages_named():
            return await asyncio.to_thread(self._read, self._root / name, spans)

    async def delete(self, names: Sequence[str]) -> None:
        with self._outages_named():
            await asyncio.to_thread(self._delete, [self._root / name for name in names])

    @contextmanager
    def _outages_named(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RawStoreUnavailable(f"{self._root}: {error.strerror}") from error

    def _make(self, folder: Path) -> None:
        if not folder.is_dir():
            self._make(folder.parent)
            folder.mkdir(self._mode, exist_ok=True)
            _sync(folder.parent)

    def _put(self, path: Path, pieces: Sequence[bytes]) -> None:
        self._make(path.parent)
        with path.open("xb") as file:
            for start in range(0, len(pieces), _PIECES_A_WRITE):
                group = pieces[start : start + _PIECES_A_WRITE]
                if (written := os.writev(file.fileno(), group)) < sum(map(len, group)):
                    file.write(b"".join(group)[written:])  # If the disk has filled, this says so.
                    file.flush()
            os.fsync(file.fileno())
            # Few pages are read again, and they would fill the system's cache.
            with suppress(OSError, AttributeError):
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        _sync(path.parent)

    @staticmethod
    def _read(path: Path, spans: Sequence[tuple[int, int]]) -> list[bytes] | None:
        try:
            with path.open("rb") as file:
                return [os.pread(file.fileno(), length, offset) for offset, length in spans]
        except FileNotFoundError:
            return None

    def _delete(self, paths: Sequence[Path]) -> None:
        for path in paths:
            path.unlink(missing_ok=True)
        for hour in {path.parent for path in paths} - {self._root}:
            with suppress(OSError):  # It is not empty yet.
                hour.rmdir()
