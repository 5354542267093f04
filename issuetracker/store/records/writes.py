"""Storing records: one for each article, and published only when it is new or has changed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import orjson

from issuetracker.domain.changes import changes
from issuetracker.domain.cheap_values import read_only
from issuetracker.domain.duplicates import bodies_alike, duplicate_key
from issuetracker.domain.records import Article, Record, RelativeDate, Via
from issuetracker.domain.urls import host_of
from issuetracker.store import outbox
from issuetracker.store.database import Queries, columns
from issuetracker.store.pages import raw_pages
from issuetracker.store.records import versions
from issuetracker.store.records.gone import GONE

MAX_DUPLICATES_COMPARED = 20
_TITLE_CHARS = 300
_MAY_HOLD_RELATIVE_DATES = ("published_at", "fields", "links")


@read_only
class Written:
    id: str
    record: Record | None  # Under the id and URL of any duplicate. None if a better one is stored.
    changed: bool
    data: dict[str, Any] | None = None  # `record` as JSON.


@dataclass(frozen=True)
class _Reread(Record):
    """A reading of a page that already had a record, with the keys that come of that."""

    from_history: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return {**super().to_json(), **self.from_history}


@read_only
class _Stored:
    id: str
    url: str
    via: str
    digest: bytes
    fetched_at: datetime
    page_id: str | None
    data: dict[str, Any]
    gone_at: datetime | None = None
    first_fetched_at: datetime | None = None  # None until the version's page is read again unchanged.


@dataclass(slots=True)
class _Pending:
    """What is yet to be written, at most once for each record."""

    rows: dict[str, tuple[object, ...]] = field(default_factory=dict)
    replaced: list[str] = field(default_factory=list)
    hosts_to_publish: dict[str, str] = field(default_factory=dict)
    messages: dict[str, bytes] = field(default_factory=dict)  # Where that is not the record as stored.

    async def flush(self, db: Queries) -> None:
        await versions.keep(db, self.replaced)
        if self.rows:
            await _upsert(db, list(self.rows.values()))
        await outbox.add_records(db, self.hosts_to_publish, self.messages)


async def _stored(
    db: Queries, ids: list[str], keys: list[int | None]
) -> tuple[dict[str, _Stored], dict[int, list[str]]]:
    await versions.take_turn(db, ids, keys)
    rows = await db.fetch(
        """SELECT r.id, r.url, r.via, r.digest, r.fetched_at, r.page_id, r.data, r.gone_at, r.first_fetched_at,
                  CASE WHEN r.twin_key = asked.key THEN r.twin_key END AS twin_key
           FROM unnest($1::text[], $2::bigint[]) asked (id, key), LATERAL (
               SELECT * FROM records WHERE id = asked.id
               UNION ALL (SELECT * FROM records WHERE twin_key = asked.key AND id <> asked.id LIMIT $3)) r""",
        ids,
        keys,
        MAX_DUPLICATES_COMPARED,
    )
    duplicates: dict[int, list[str]] = defaultdict(list)
    for row in rows:
        if row["twin_key"] is not None:
            duplicates[row["twin_key"]].append(row["id"])
    return {row["id"]: _Stored(*row[:9]) for row in rows}, duplicates


def _duplicate(record: Record, candidates: list[_Stored]) -> _Stored | None:
    body = record.content.main_content if isinstance(record.content, Article) else ""
    alike = (c for c in candidates if (theirs := c.data.get("main_content")) and bodies_alike(body, theirs))
    return next(alike, None)


def _outranks(stored: _Stored, record: Record) -> bool:
    """A provisional record never replaces a final one, nor an older reading a newer one."""
    if (record.via is Via.GENERIC) != (stored.via == Via.GENERIC):
        return record.via is Via.GENERIC
    return record.fetched_at < stored.fetched_at


def _changes(old: _Stored, record: Record, digest: bytes, gone_at: str | None) -> dict[str, Any]:
    if digest == old.digest.removesuffix(GONE):
        return {} if gone_at == old.data.get("gone_at") else {"gone_at": old.data.get("gone_at")}
    # The digests may also differ because an earlier release made one of them.
    new = record.to_json() | {"gone_at": gone_at, "context": old.data.get("context")}
    if isinstance(record.content, Article) and record.content.date_is_relative and new["published_at"]:
        new["published_at"] = RelativeDate(new["published_at"])
    return changes(old.data, new)


def _reread(old: _Stored, record: Record, page_id: str | None) -> tuple[Record, _Stored]:
    """The record that follows `old`: its next version, or the same one if nothing has changed."""
    digest, gone_at, first_fetched_at = record.digest(), None, None
    # Only a page that was fetched since brings a gone record back.
    if old.gone_at and (record.fetched_at <= old.gone_at or (page_id and page_id == old.page_id)):
        gone_at = old.gone_at
    from_history: dict[str, Any] = {"gone_at": old.data.get("gone_at") if gone_at else None}
    if changed := _changes(old, record, digest, from_history["gone_at"]):
        from_history["changes"] = changed
    else:
        # "3 hours ago" gave a better date than "2 days ago" does.
        is_later = digest == old.digest and record.fetched_at > old.fetched_at
        kept = (*(_MAY_HOLD_RELATIVE_DATES if is_later else ()), "gone_at", "changes")
        from_history = {name: old.data[name] for name in kept if name in old.data}
        first_fetched_at = old.first_fetched_at or old.fetched_at
    record = _Reread(**vars(record), from_history=from_history)
    digest += GONE if gone_at else b""
    return record, _to_store(record, page_id, digest, gone_at, first_fetched_at)


def _to_store(record: Record, page_id: str | None, digest: bytes, *times: datetime | None) -> _Stored:
    return _Stored(
        record.id, record.url, record.via, digest, record.fetched_at, page_id, record.to_json(), *times
    )


async def write(db: Queries, readings: Sequence[tuple[Record, str | None]]) -> list[Written]:
    """Stores each record with the id of its raw page. Call it inside a transaction."""
    if not readings:
        return []
    keys = [duplicate_key(record) for record, _ in readings]
    stored, duplicates = await _stored(db, [record.id for record, _ in readings], keys)
    results, replaced_pages, pending = [], [], _Pending()
    for (record, page_id), key in zip(readings, keys, strict=True):
        old = stored.get(record.id) or _duplicate(record, [stored[i] for i in duplicates.get(key or 0, ())])
        if old is None:
            new, changed = _to_store(record, page_id, record.digest()), True
            if key is not None:
                duplicates[key].append(record.id)
        elif _outranks(old, record):
            results.append(Written(old.id, None, changed=False))
            continue
        else:
            if old.id in pending.rows:  # Each of its versions is kept and published.
                await pending.flush(db)
                pending = _Pending()
            context = old.data.get("context")
            record = replace(
                record, id=old.id, url=old.url, context=context if record.context is None else record.context
            )
            record, new = _reread(old, record, page_id)
            if changed := new.first_fetched_at is None:
                pending.replaced.append(old.id)
            elif changed := record.context != context:
                # The job's producer gets its answer, but the page has no new version.
                pending.messages[old.id] = orjson.dumps(new.data | {"changes": {}})
            if old.page_id and old.page_id != page_id:
                replaced_pages.append(old.page_id)
        stored[new.id], pending.rows[new.id] = new, _row(record, new, key)
        if changed:
            pending.hosts_to_publish[new.id] = host_of(new.url)
        results.append(Written(new.id, record, changed, new.data))
    await pending.flush(db)
    await raw_pages.mark(db, replaced_pages, "replaced")
    return results


def _row(record: Record, new: _Stored, key: int | None) -> tuple[object, ...]:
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
        new.page_id,
        new.digest,
        key,
        orjson.dumps(new.data),
        new.gone_at,
        new.first_fetched_at,
    )


async def _upsert(db: Queries, rows: list[tuple[object, ...]]) -> None:
    await db.execute(
        """INSERT INTO records AS r (id, url, host, target_type, via, rule_id, rule_version, title, fetched_at,
                                     page_id, digest, twin_key, data, gone_at, first_fetched_at)
           SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::bigint[], $7::int[],
                                $8::text[], $9::timestamptz[], $10::text[], $11::bytea[], $12::bigint[], $13::json[],
                                $14::timestamptz[], $15::timestamptz[])
           ON CONFLICT (id) DO UPDATE SET
               target_type = excluded.target_type, via = excluded.via, rule_id = excluded.rule_id,
               rule_version = excluded.rule_version, title = excluded.title, fetched_at = excluded.fetched_at,
               page_id = excluded.page_id, digest = excluded.digest, twin_key = excluded.twin_key,
               data = excluded.data, gone_at = excluded.gone_at, first_fetched_at = excluded.first_fetched_at,
               updated_at = CASE WHEN excluded.first_fetched_at IS NULL THEN now() ELSE r.updated_at END""",
        *columns(rows),
    )
