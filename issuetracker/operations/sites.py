"""Changing a site's settings, and adding sources."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from issuetracker.domain.durations import format_duration
from issuetracker.domain.failures import CrawlError
from issuetracker.domain.record_types import LIST
from issuetracker.domain.rules import normalize_host_pattern
from issuetracker.domain.scope import Scope, in_words
from issuetracker.domain.sites import PAIRED_SETTINGS, SiteSettings, in_effect, laid_over
from issuetracker.domain.urls import checked_url, host_of, without_credentials
from issuetracker.operations.errors import OperationError
from issuetracker.operations.type_files import known_type
from issuetracker.settings import Settings
from issuetracker.store.crawl import leftovers, site_settings, sources
from issuetracker.store.database import Database
from issuetracker.store.rules import record_types

MAX_SOURCE_ID_DIGITS = 18
SETTING_NAMES = ("delay", "headers", "cookies", "proxy", "time_zone", "legacy_tls", "render", "inherit")
HIDDEN = "***"


def host_pattern_of(text: str) -> str:
    """From a host, a wildcard or a URL."""
    try:
        return host_of(text) if "://" in text else normalize_host_pattern(text)
    except CrawlError as error:
        raise OperationError(error.message) from None


def _without_login(proxy: object) -> str:
    shown = re.sub(r"(?s)^(\w+://)?.*@", rf"\1{HIDDEN}@", str(proxy))
    # Vendors also write host:port:user:password.
    return re.sub(r"(?s)^((?:\w+://)?[\w.-]+:\d+):.*", rf"\1:{HIDDEN}", shown)


def without_secrets(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Headers and cookies often hold a login, so only their names are shown."""
    shown = dict(stored)
    for name in PAIRED_SETTINGS:
        if name in shown:
            shown[name] = dict.fromkeys(shown[name], HIDDEN) if isinstance(shown[name], dict) else {}
    if shown.get("proxy") is not None:
        shown["proxy"] = _without_login(shown["proxy"])
    return shown


def _without_masks(changes: Mapping[str, Any], stored: Mapping[str, Any]) -> dict[str, Any]:
    """Settings that are sent back as they were shown keep their secrets."""
    real = dict(changes)
    for name in PAIRED_SETTINGS:
        if isinstance(real.get(name), dict):
            real[name] = {key: value for key, value in real[name].items() if value != HIDDEN}
    if f"//{HIDDEN}@" in str(real.get("proxy")) and real.pop("proxy") != _without_login(stored.get("proxy")):
        raise OperationError("a changed proxy needs its login again")
    return real


async def change_site(
    db: Database, host: str, changes: Mapping[str, Any], unset: Sequence[str] = (), *, inherit: bool = False
) -> dict[str, Any]:
    """Lays the changes over the site's settings, and returns those as stored. `inherit` is for a new row."""
    pattern = host_pattern_of(host)
    if unknown := [name for name in (*changes, *unset) if name not in SETTING_NAMES]:
        raise OperationError(
            f"{unknown[0][:50]!r} is not a site setting; they are {', '.join(SETTING_NAMES)}"
        )
    covering = await site_settings.load_covering(db, pattern)
    own = laid_over(covering.get(pattern, {"inherit": True} if inherit else {}), dict.fromkeys(unset))
    stored = laid_over(own, _without_masks(changes, own))
    try:
        SiteSettings.from_json(stored)
    except ValueError as error:
        raise OperationError(str(error)) from None
    if stored in ({}, {"inherit": True}):
        await site_settings.remove(db, pattern)
        return {}
    await site_settings.save(db, pattern, stored)
    return stored


@dataclass(frozen=True, slots=True)
class Site:
    """With no secrets."""

    host_pattern: str
    settings: dict[str, Any]  # Its own.
    in_effect: dict[str, Any]
    wildcards: list[str]  # Those above it that have settings.
    inherits: bool


async def describe_site(db: Database, pattern: str) -> Site:
    covering = await site_settings.load_covering(db, pattern)
    own, effective = covering.get(pattern), in_effect(covering, pattern)
    effective.pop("inherit", None)
    wildcards = [other for other in covering if other != pattern]
    inherits = own is None or bool(own.get("inherit"))
    return Site(pattern, without_secrets(own or {}), without_secrets(effective), wildcards, inherits)


def source_row(row: Mapping[str, Any]) -> dict[str, Any]:
    return {**row, "url": without_credentials(row["url"]), "notes": _notes(row)}


def _notes(source: Mapping[str, Any]) -> list[str]:
    """What a person should know of it beside its last error, in words."""
    notes = [f"Gone since {source['gone_at']:%Y-%m-%d %H:%M} UTC"] if source["gone_at"] else []
    if items := source["rechecked"]:
        note = f"Rechecks {items['items']:,} item{'s' * (items['items'] != 1)}"
        note += f" every {format_duration(source['recheck'])}" if source["recheck"] else ""
        note += f", {items['gone']:,} gone" if items["gone"] else ""
        notes.append(
            note + (f", {items['failing']:,} failing ({items['error']})" if items["failing"] else "")
        )
    return [*notes, *in_words(source["left_out"], source["depth"])]


async def add_sources(
    db: Database,
    settings: Settings,
    urls: Sequence[str],
    every: float | None,
    target_type: str | None = None,
    scope: Scope | None = None,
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
    if scope and target_type not in (None, LIST):
        raise OperationError(
            f"a source of the type {target_type} is read for itself, and none of its links is followed; "
            "give no type with a depth, patterns, a date or rechecks"
        )
    shortest = every or settings.source_min_interval
    longest = every or max(shortest, settings.source_max_interval)
    async with db.transaction() as tx:
        rows = [await sources.add(tx, url, shortest, longest, target_type, scope) for url in addresses]
        return [source_row(source) for source in await sources.described(tx, rows)]


async def remove_source(db: Database, name: str) -> None:
    """By URL or by id."""
    is_id = name.isascii() and name.isdigit() and len(name) <= MAX_SOURCE_ID_DIGITS
    try:
        removed = await leftovers.remove_source(db, int(name) if is_id else checked_url(name))
    except CrawlError as error:
        raise OperationError(error.message) from None
    if not removed:
        raise OperationError(f"{name} is not a source; `issuetracker sources list` shows them")
