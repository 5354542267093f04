"""Each host's settings, reloaded when the table changes."""

import asyncio
import time

import structlog

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.rules import host_patterns, normalize_host_pattern
from issuetracker.domain.sites import SiteSettings, in_effect
from issuetracker.store.crawl import site_settings
from issuetracker.store.database import Database

MAX_AGE_SECONDS = 60.0

log = structlog.get_logger()


class Sites:
    def __init__(self, db: Database | None, default: SiteSettings) -> None:
        self._db = db
        self._default = default
        self._by_pattern: dict[str, SiteSettings] = {}
        self._fresh_until = 0.0
        self._changes = 0
        self._loading = asyncio.Lock()
        if db:
            db.listen(site_settings.SITES_CHANNEL, self._expire)

    async def of(self, host: str) -> SiteSettings:
        if self._db and time.monotonic() > self._fresh_until:
            await self._reload(self._db)
        if not self._by_pattern:
            return self._default
        return next(
            (self._by_pattern[p] for p in host_patterns(host) if p in self._by_pattern), self._default
        )

    def _expire(self, _: str | None) -> None:
        self._fresh_until = 0.0
        self._changes += 1

    async def _reload(self, db: Database) -> None:
        async with self._loading:
            if time.monotonic() <= self._fresh_until:
                return
            changes, loaded = self._changes, {}
            for pattern, stored in (await site_settings.load_all(db)).items():
                try:
                    SiteSettings.from_json(stored)
                    loaded[normalize_host_pattern(pattern)] = stored
                except (ValueError, CrawlError) as error:
                    log.error("a site's settings are ignored", host=pattern, cause=str(error))
            self._by_pattern = {p: SiteSettings.from_json(in_effect(loaded, p)) for p in loaded}
            if changes == self._changes:
                self._fresh_until = time.monotonic() + MAX_AGE_SECONDS
