"""Changing a site's settings, and adding sources."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.rules import normalize_host_pattern
from issuetracker.domain.sites import SiteSettings
from issuetracker.domain.urls import checked_url, host_of, without_credentials
from issuetracker.operations.errors import OperationError
from issuetracker.operations.record_types import known_type
from issuetracker.settings import Settings
from issuetracker.store.crawl import site_settings, sources
from issuetracker.store.database import Database, Row
from issuetracker.store.rules import record_types

MAX_SOURCE_ID_DIGITS = 18
SETTING_NAMES = ("delay", "headers", "cookies", "proxy", "time_zone", "legacy_tls", "render")


def host_pattern_of(text: str) -> str:
    """From a host, a wildcard or a URL."""
    try:
        return host_of(text) if "://" in text else normalize_host_pattern(text)
    except CrawlError as error:
        raise OperationError(error.message) from None


def without_secrets(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Headers and cookies often hold a login, so only their names are shown."""
    shown = dict(stored)
    for name in ("headers", "cookies"):
        if isinstance(shown.get(name), dict):
            shown[name] = dict.fromkeys(shown[name], "***")
    if "proxy" in shown:
        shown["proxy"] = re.sub(r"(?<=://).*@", "***@", str(shown["proxy"]))
    return shown


async def change_site(
    db: Database, host: str, changes: Mapping[str, Any], unset: Sequence[str] = ()
) -> dict[str, Any]:
    """Headers and cookies are added to those that are there. Returns the site's settings as stored."""
    pattern = host_pattern_of(host)
    if unknown := [name for name in (*changes, *unset) if name not in SETTING_NAMES]:
        raise OperationError(f"{unknown[0]!r} is not a site setting; they are {', '.join(SETTING_NAMES)}")
    stored = {
        name: value for name, value in (await site_settings.load(db, pattern)).items() if name not in unset
    }
    for name, value in changes.items():
        merges = isinstance(value, dict) and isinstance(stored.get(name), dict)
        stored[name] = stored[name] | value if merges else value
    try:
        SiteSettings.from_json(stored)
    except ValueError as error:
        raise OperationError(str(error)) from None
    await (site_settings.save(db, pattern, stored) if stored else site_settings.remove(db, pattern))
    return stored


def source_row(row: Row) -> dict[str, Any]:
    return dict(row.items()) | {"url": without_credentials(row["url"])}


async def add_sources(
    db: Database, settings: Settings, urls: Sequence[str], every: float | None, target_type: str | None = None
) -> list[dict[str, Any]]:
    """All or none. `every` fixes the interval; without it, the interval follows the site."""
    if every is not None and every <= 0:
        raise OperationError("a source's interval must be over 0")
    try:
        addresses = [checked_url(url) for url in urls]
    except CrawlError as error:
        raise OperationError(error.message) from None
    if target_type:
        target_type = known_type(await record_types.load_all(db), target_type).name
    shortest = every or settings.source_min_interval
    longest = every or max(shortest, settings.source_max_interval)
    async with db.transaction() as connection:
        return [
            source_row(await sources.add(connection, url, shortest, longest, target_type))
            for url in addresses
        ]


async def remove_source(db: Database, name: str) -> None:
    """By URL or by id."""
    is_id = name.isascii() and name.isdigit() and len(name) <= MAX_SOURCE_ID_DIGITS
    try:
        removed = await sources.remove(db, int(name) if is_id else checked_url(name))
    except CrawlError as error:
        raise OperationError(error.message) from None
    if not removed:
        raise OperationError(f"{name} is not a source; `issuetracker sources list` shows them")
