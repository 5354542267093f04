"""Which folder or bucket holds a segment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote, urlsplit

# In place of a URL: the folder under DATA_DIR, wherever that has been moved since.
PRIVATE = "private"


class Store(Protocol):
    """Each call raises RawStoreUnavailable if the store does not serve it."""

    async def put(self, name: str, *pieces: bytes) -> None:
        """Returns once the segment is durable."""

    async def read(self, name: str, spans: Sequence[tuple[int, int]]) -> list[bytes] | None:
        """The bytes at each offset and length. None if there is no such segment."""

    async def delete(self, names: Sequence[str]) -> None: ...


@dataclass(frozen=True)
class Stores:
    current: str | None = None  # Where new pages go. None keeps them in the table.
    private_folder: Path | None = None
    s3_access: Mapping[str, str] = field(default_factory=dict, repr=False)
    _opened: dict[str, Store] = field(default_factory=dict, init=False)

    def open(self, url: str) -> Store:
        if url not in self._opened:
            self._opened[url] = self._new(url)
        return self._opened[url]

    def holding(self, written_to: str) -> list[Store]:
        """Where to look for a segment. Today's store comes first, since the old one may have been copied there."""
        urls = dict.fromkeys([self.current, written_to])
        return [self.open(url) for url in urls if url and (url != PRIVATE or self.private_folder)]

    def _new(self, url: str) -> Store:
        if url.startswith("s3://"):
            from issuetracker.store.segments.bucket import Bucket

            return Bucket(url, self.s3_access)
        from issuetracker.store.segments.folder import Folder

        if url == PRIVATE and self.private_folder:
            return Folder(self.private_folder, 0o700)
        return Folder(Path(unquote(urlsplit(url).path)))
