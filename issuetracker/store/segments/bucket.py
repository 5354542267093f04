"""Segments as objects in an S3-compatible bucket."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, cast

from obstore.exceptions import BaseError
from obstore.store import S3Store

from issuetracker.store.database import RawStoreUnavailable

if TYPE_CHECKING:
    from obstore.store import S3Config

# Whoever calls tries again for as long as it takes, and reports the stall meanwhile.
_RETRIES, _RETRY_TIME = 2, timedelta(seconds=5)


class Bucket:
    def __init__(self, url: str, access: Mapping[str, str]) -> None:
        self._url = url
        with self._outages_named():
            self._store = S3Store.from_url(
                url,
                config=cast("S3Config", dict(access)),
                client_options={"allow_http": True},
                retry_config={"max_retries": _RETRIES, "retry_timeout": _RETRY_TIME},
            )

    async def put(self, name: str, *pieces: bytes) -> None:
        with self._outages_named():
            await self._store.put_async(name, b"".join(pieces), use_multipart=False)

    async def read(self, name: str, spans: Sequence[tuple[int, int]]) -> list[bytes] | None:
        starts, lengths = zip(*spans, strict=True)
        with self._outages_named():
            try:
                found = await self._store.get_ranges_async(name, starts=starts, lengths=lengths)
            except FileNotFoundError:
                return None
        return [part.to_bytes() for part in found]

    async def delete(self, names: Sequence[str]) -> None:
        with self._outages_named():
            await self._store.delete_async(names)

    @contextmanager
    def _outages_named(self) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError) as error:
            # The server's own code says the most, and what follows the first line is a dump.
            code = re.search(r"<Code>(\w+)</Code>", str(error))
            cause = code[1] if code else str(error).partition("\n")[0]
            raise RawStoreUnavailable(f"{self._url}: {cause}") from error
