"""The stored record types."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import asyncpg
import orjson
import structlog

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.json_schema import read_schema
from issuetracker.domain.record_types import RecordType
from issuetracker.domain.text import storable_json
from issuetracker.store.database import Queries, rows_changed

log = structlog.get_logger()


@lru_cache(maxsize=1024)
def _parse(name: str, schema: str) -> RecordType | None:
    try:
        record_type = read_schema(orjson.loads(schema))[0]
        if record_type.name != name:
            raise ValueError(f"its title makes it {record_type.name!r}")
    except ValueError as error:
        log.error("a stored type is ignored: its schema is broken", name=name, cause=str(error))
        return None
    return record_type


def parse_stored(texts: Mapping[str, str]) -> dict[str, RecordType]:
    """Each name's type, from the text of its schema. Plain SQL can store a broken one, which is left out."""
    return {name: parsed for name, text in texts.items() if (parsed := _parse(name, text))}


async def load_all(db: Queries) -> dict[str, RecordType]:
    """The built-in types, as their schemas extend them, and then the user's own."""
    rows = await db.fetch("SELECT name, schema::text FROM record_types ORDER BY name")
    return {**BUILT_IN_TYPES, **parse_stored({row["name"]: row["schema"] for row in rows})}


async def schemas(db: Queries) -> dict[str, dict[str, Any]]:
    rows = await db.fetch("SELECT name, schema FROM record_types ORDER BY name")
    return {row["name"]: row["schema"] for row in rows}


async def save(db: Queries, name: str, schema: Mapping[str, Any]) -> None:
    """Adds or replaces. Saving the same schema again has no page read again."""
    await db.execute(
        """INSERT INTO record_types AS t (name, schema) VALUES ($1, $2)
           ON CONFLICT (name) DO UPDATE SET schema = excluded.schema WHERE t.schema::text <> excluded.schema::text""",
        name,
        storable_json(dict(schema)),
    )


async def remove(db: Queries, name: str) -> bool:
    """Its records stay. Raises ValueError for a user's type that rules or sources use."""
    try:
        return rows_changed(await db.execute("DELETE FROM record_types WHERE name = $1", name)) > 0
    except asyncpg.ForeignKeyViolationError as error:
        raise ValueError(str(error)) from None


async def usage(db: Queries, name: str) -> dict[str, int]:
    [row] = await db.fetch(
        """SELECT (SELECT count(*) FROM parsing_rules WHERE target_type = $1) AS rules,
                  (SELECT count(*) FROM sources WHERE target_type = $1) AS sources,
                  (SELECT count(*) FROM records WHERE target_type = $1) AS records,
                  (SELECT count(*) FROM parked_pages WHERE target_type = $1) AS parked""",
        name,
    )
    return dict(row.items())
