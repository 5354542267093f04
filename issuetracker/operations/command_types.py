"""The types that one command can name: the built-in ones, its `--schema`, and the stored ones."""

import asyncio
from collections.abc import Collection
from pathlib import Path

import structlog

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.record_types import RecordType, RecordTypes
from issuetracker.operations.connection import has_database, open_database
from issuetracker.operations.type_files import known_type, read_schema_file
from issuetracker.settings import Settings
from issuetracker.store.database import Database
from issuetracker.store.rules import record_types

log = structlog.get_logger()


class CommandTypes:
    """With no `db`, the database is opened only for a name that is not known without it."""

    def __init__(self, settings: Settings, db: Database | None = None, schema: Path | None = None) -> None:
        self._settings, self._db = settings, db
        self._stored: RecordTypes | None = None
        self._loading = asyncio.Lock()
        self.draft = read_schema_file(schema) if schema else None
        self.from_file: dict[str, RecordType] = {}
        if self.draft:
            self.from_file[self.draft.record_type.name] = self.draft.record_type
            for warning in self.draft.warnings:
                log.warning(warning, file=str(schema))

    async def including(self, names: Collection[str] = ()) -> RecordTypes:
        """Every type at hand, and these too if they exist."""
        async with self._loading:
            is_missing = any(name not in BUILT_IN_TYPES and name not in self.from_file for name in names)
            if self._stored is None and self._db:
                self._stored = await record_types.load_all(self._db)
            elif self._stored is None and is_missing and has_database(self._settings):
                async with open_database(self._settings) as db:
                    self._stored = await record_types.load_all(db)
        return {**(self._stored or BUILT_IN_TYPES), **self.from_file}

    async def asked(self, name: str | None) -> str | None:
        """The type that `--type` names, or else the schema's. Raises UnknownType."""
        return (
            known_type(await self.including([name]), name).name if name else next(iter(self.from_file), None)
        )
