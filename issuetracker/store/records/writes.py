"""Storing records: one for each article, and published only when it is new or has changed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import orjson

from issuetracker.domain.duplicates import bodies_alike, duplicate_key
from issuetracker.domain.records import Article, Record, Via
from issuetracker.domain.urls import host_of
from issuetracker.store import outbox
from issuetracker.store.database import Queries, columns
from issuetracker.store.pages import raw_pages

MAX_DUPLICATES_COMPARED = 20
_TITLE_CHARS = 300


@dataclass(frozen=True, slots=True)
class Written:
    id: str
    record: Record | None  # Under the id and URL of any duplicate. None if a better one is stored.
    changed: bool


@dataclass(frozen=True, slots=True)
class _Stored:
    id: str
    url: str
    via: str
    digest: bytes
    fetched_at: datetime
    page_id: str | None
    context: Any
    body: str | None = None  # Loaded for duplicates only.


async def _stored(
    db: Queries, ids: list[str], keys: list[int | None]
) -> tuple[dict[str, _Stored], dict[int, list[str]]]:
    # Two workers that hold the same article, by any address, take turns.
    await db.execute(
        """SELECT count(pg_advisory_xact_lock(key)) FROM (
               SELECT hashtextextended(id, 0) FROM unnest($1::text[]) id
               UNION SELECT key FROM unnest($2::bigint[]) key WHERE key IS NOT NULL ORDER BY 1) keys (key)""",
        ids,
        keys,
    )
    rows = await db.fetch(
        """SELECT r.id, r.url, r.via, r.digest, r.fetched_at, r.page_id, r.data -> 'context' AS context,
                  CASE WHEN r.twin_key = asked.key THEN r.data ->> 'main_content' END AS body, r.twin_key
           FROM unnest($1::text[], $2::bigint[]) asked (id, key), LATERAL (
               SELECT * FROM records WHERE id = asked.id
               UNION ALL (SELECT * FROM records WHERE twin_key = asked.key AND id <> asked.id LIMIT $3)) r
           ORDER BY body NULLS FIRST""",
        ids,
        keys,
        MAX_DUPLICATES_COMPARED,
    )
    duplicates: dict[int, list[str]] = defaultdict(list)
    for row in rows:
        if row["body"] is not None:
            duplicates[row["twin_key"]].append(row["id"])
    return {row["id"]: _Stored(*row[:8]) for row in rows}, duplicates


def _duplicate(record: Record, candidates: list[_Stored]) -> _Stored | None:
    body = record.content.main_content if isinstance(record.content, Article) else ""
    return next((other for other in candidates if other.body and bodies_alike(body, other.body)), None)


def _outranks(stored: _Stored, record: Record) -> bool:
    """A provisional record never replaces a final one, nor an older reading a newer one."""
    if (record.via is Via.GENERIC) != (stored.via == Via.GENERIC):
        return record.via is Via.GENERIC
    return record.fetched_at < stored.fetched_at


async def write(db: Queries, readings: Sequence[tuple[Record, str | None]]) -> list[Written]:
    """Stores each record with the id of its raw page. Call it inside a transaction."""
    if not readings:
        return []
    keys = [duplicate_key(record) for record, _ in readings]
    stored, duplicates = await _stored(db, [record.id for record, _ in readings], keys)
    results, replaced_pages = [], []
    rows: dict[str, tuple[object, ...]] = {}
    to_publish: dict[str, str] = {}
    for (record, page_id), key in zip(readings, keys, strict=True):
        old = stored.get(record.id) or _duplicate(record, [stored[i] for i in duplicates.get(key or 0, ())])
        changed, digest = True, record.digest()
        if old:
            context = old.context if record.context is None else record.context
            record = replace(record, id=old.id, url=old.url, context=context)
            if _outranks(old, record):
                results.append(Written(old.id, None, changed=False))
                continue
            changed = digest != old.digest or context != old.context
            if old.page_id and old.page_id != page_id:
                replaced_pages.append(old.page_id)
        elif key is not None:
            duplicates[key].append(record.id)
        body = record.content.main_content if isinstance(record.content, Article) else None
        stored[record.id] = _Stored(
            record.id, record.url, record.via, digest, record.fetched_at, page_id, record.context, body
        )
        rows[record.id] = _row(record, page_id, digest, key)
        if changed:
            to_publish[record.id] = host_of(record.url)
        results.append(Written(record.id, record, changed))
    if rows:
        await _upsert(db, list(rows.values()))
    await outbox.add_records(db, to_publish)
    await raw_pages.mark(db, replaced_pages, "replaced")
    return results


def _row(record: Record, page_id: str | None, digest: bytes, key: int | None) -> tuple[object, ...]:
    title = record.title
    return (
        record.id,
        record.url,
        host_of(record.url),
        record.target_type,
        record.via,
        record.rule_id,
        record.rule_version,
        title and title[:_TITLE_CHARS],
        record.fetched_at,
        page_id,
        digest,
        key,
        orjson.dumps(record.to_json()),
    )


async def _upsert(db: Queries, rows: list[tuple[object, ...]]) -> None:
    await db.execute(
        """INSERT INTO records AS r (id, url, host, target_type, via, rule_id, rule_version, title, fetched_at,
                                     page_id, digest, twin_key, data)
           SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::bigint[], $7::int[],
                                $8::text[], $9::timestamptz[], $10::text[], $11::bytea[], $12::bigint[], $13::json[])
           ON CONFLICT (id) DO UPDATE SET
               target_type = excluded.target_type, via = excluded.via, rule_id = excluded.rule_id,
               rule_version = excluded.rule_version, title = excluded.title, fetched_at = excluded.fetched_at,
               page_id = excluded.page_id, digest = excluded.digest, twin_key = excluded.twin_key,
               data = excluded.data,
               updated_at = CASE WHEN r.digest = excluded.digest THEN r.updated_at ELSE now() END""",
        *columns(rows),
    )
