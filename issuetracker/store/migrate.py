"""Moves the schema up or down through the numbered SQL files."""

import re
from dataclasses import dataclass
from pathlib import Path

from issuetracker.store.database import Database, Queries

_LOCK = 0x69745F6D696772


class MigrationError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Migration:
    version: int
    name: str
    up: Path

    @property
    def down(self) -> Path:
        return self.up.with_name(f"{self.name}.down.sql")


def known_migrations() -> list[Migration]:
    in_wheel = Path(__file__).with_name("migrations")
    folder = in_wheel if in_wheel.is_dir() else Path(__file__).parents[2] / "migrations"
    return [
        Migration(int(path.name.partition("_")[0]), path.name.removesuffix(".up.sql"), path)
        for path in sorted(folder.glob("*.up.sql"))
    ]


async def applied_versions(db: Queries) -> set[int]:
    # Not to_regclass(): its cache can be stale after we have waited for another migrator.
    if not await db.fetchval(
        "SELECT 1 FROM pg_tables WHERE tablename = 'schema_migrations' AND schemaname = current_schema()"
    ):
        return set()
    return {row["version"] for row in await db.fetch("SELECT version FROM schema_migrations")}


async def _refuse_loss(db: Queries, migration: Migration) -> None:
    """A step loses the rows that its `-- Loses:` lines select, or without those, the tables that it drops."""
    sql = migration.down.read_text(encoding="utf-8")
    dropped = [table for tables in re.findall(r"DROP TABLE ([\w, ]+);", sql) for table in tables.split(", ")]
    for rows in re.findall(r"-- Loses: (.+)", sql) or dropped:
        if await db.fetchval(f"SELECT true FROM {rows} LIMIT 1"):
            table = rows.split()[0]
            raise MigrationError(f"undoing {migration.name} drops rows of {table}; back up, then add --yes")


async def migrate(db: Database, target: int | None = None, *, keep_data: bool = False) -> list[str]:
    """Brings the schema to `target`, or to the newest version, in one transaction. Returns the steps taken."""
    known = known_migrations()
    versions = {migration.version for migration in known}
    if target is not None and target not in {0, *versions}:
        raise MigrationError(f"there is no schema version {target}; give 0 to {max(versions)}")
    # A newer schema is fine: old workers keep running during an upgrade.
    if target is None and versions <= await applied_versions(db):
        return []
    goal = max(versions) if target is None else target
    steps = []
    async with db.transaction() as connection:
        await connection.execute("SELECT pg_advisory_xact_lock($1)", _LOCK)
        await connection.execute(
            """CREATE TABLE IF NOT EXISTS schema_migrations (
                   version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"""
        )
        applied = await applied_versions(connection)
        if target is not None and applied - versions:
            raise MigrationError("a newer release wrote this schema; migrate down with that release")
        for migration in reversed(known):
            if migration.version > goal and migration.version in applied:
                if keep_data:
                    await _refuse_loss(connection, migration)
                await connection.execute(migration.down.read_text(encoding="utf-8"))
                await connection.execute(
                    "DELETE FROM schema_migrations WHERE version = $1", migration.version
                )
                steps.append(f"down {migration.name}")
        for migration in known:
            if migration.version <= goal and migration.version not in applied:
                await connection.execute(migration.up.read_text(encoding="utf-8"))
                await connection.execute("INSERT INTO schema_migrations VALUES ($1)", migration.version)
                steps.append(f"up {migration.name}")
    return steps
