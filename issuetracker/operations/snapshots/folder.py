"""A snapshot's folder, and the rules, types and time zones in it."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.failures import CrawlError
from issuetracker.domain.record_types import RecordTypes
from issuetracker.domain.rules import Rule, normalize_host_pattern
from issuetracker.domain.sites import checked_zone
from issuetracker.operations.errors import OperationError
from issuetracker.operations.files import read_json
from issuetracker.operations.rule_files import MAX_FILE_BYTES, checked_drafts, file_entries, line_of
from issuetracker.operations.type_files import TypeDraft, read_schema_file

if TYPE_CHECKING:
    from issuetracker.extract.rule_set import RuleSet, TimeZones

MANIFEST, RULES, TYPES, PAGES = "snapshot.json", "rules.json", "types", "pages"
FORMAT = 1
MAX_NAME_CHARS = 60

_PLAIN_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))[a-z0-9](?:[a-z0-9._-]*[a-z0-9])?")


@dataclass(frozen=True, slots=True)
class Snapshot:
    rules: Sequence[Rule] = ()
    types: Mapping[str, TypeDraft] = field(default_factory=dict)
    time_zones: "TimeZones" = field(default_factory=dict)

    @property
    def known_types(self) -> RecordTypes:
        return {**BUILT_IN_TYPES, **{name: draft.record_type for name, draft in self.types.items()}}

    def rule_set(self) -> "RuleSet":
        # It loads all the parsers, which importing rules does without.
        from issuetracker.extract.rule_set import RuleSet

        return RuleSet(self.rules, self.known_types, self.time_zones)


def safe_name(text: str, key: str | None = None) -> str:
    """The same on every file system. A hash of `key`, or of text that had to change, keeps names apart."""
    if key is None and len(text) <= MAX_NAME_CHARS and _PLAIN_NAME.fullmatch(text):
        return text
    words = re.findall(r"[a-z0-9]+", unicodedata.normalize("NFKC", text).lower())
    digest = hashlib.sha256((key or text).encode()).hexdigest()[:10]
    return f"{'-'.join(words)[-MAX_NAME_CHARS:]}-{digest}".lstrip("-")


def read_object(path: Path, kind: str) -> dict[str, Any]:
    if not isinstance(value := read_json(path, kind, MAX_FILE_BYTES), dict):
        raise OperationError(f"{path} is not {kind}: it holds no JSON object")
    return value


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OperationError(f"cannot write {path}: {error.strerror}") from None


def write_bytes(path: Path, data: bytes) -> None:
    """Whole or not at all, and never through a link that stands in the file's place."""
    with writing(path):
        if not path.is_file() or path.read_bytes() != data:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f".{path.name}.partial")
            draft.unlink(missing_ok=True)
            draft.write_bytes(data)
            draft.replace(path)


def write_json(path: Path, value: object) -> None:
    """A file that says the same is left as git or an editor has saved it."""
    with suppress(OperationError):
        if json.dumps(read_json(path, "JSON", MAX_FILE_BYTES), sort_keys=True) == json.dumps(
            value, sort_keys=True
        ):
            return
    write_bytes(path, json.dumps(value, ensure_ascii=False, indent=2).encode() + b"\n")


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        why = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise OperationError(f"{folder} is not a snapshot: {why}. `issuetracker rules snapshot` makes one")
    manifest = read_object(path, "a snapshot's manifest")
    if manifest.get("format") != FORMAT:
        raise OperationError(f"{path} is not of format {FORMAT}; a newer release may have written it")
    return manifest


def read_snapshot(folder: Path) -> Snapshot:
    try:
        zones = {
            normalize_host_pattern(pattern): zone and checked_zone(zone)
            for pattern, zone in dict(_read_manifest(folder).get("time_zones", {})).items()
        }
    except (ValueError, TypeError, CrawlError) as error:
        raise OperationError(f"{folder / MANIFEST}: time_zones: {error}") from None
    drafts = map(read_schema_file, sorted((folder / TYPES).glob("[!.]*.json")))
    types = {draft.record_type.name: draft for draft in drafts}
    rules = checked_drafts(file_entries(folder / RULES), Snapshot(types=types).known_types)
    return Snapshot([draft.rule for draft in rules], types, zones)


def read_for_saving(folder: Path) -> Snapshot:
    """An empty one for a folder that is no snapshot yet, unless files of someone else's are in the way."""
    if (folder / MANIFEST).exists():
        return read_snapshot(folder)
    if folder.exists() and not folder.is_dir():
        raise OperationError(f"{folder} is a file; name a folder")
    for path in (folder / RULES, *(folder / TYPES).glob("*.json")):
        if path.exists():
            raise OperationError(
                f"{path} is not a snapshot's, and is in the way; move it, or name another folder"
            )
    return Snapshot()


def write_rules(folder: Path, rules: Sequence[Rule]) -> None:
    in_order = sorted(rules, key=lambda rule: (line_of(rule), rule.version))
    write_json(folder / RULES, [rule.to_file_json() for rule in in_order])


def write_snapshot(folder: Path, snapshot: Snapshot) -> None:
    # The manifest names the types that we wrote, since no other file may be deleted.
    written = _read_manifest(folder).get("types", []) if (folder / MANIFEST).exists() else []
    files = {f"{safe_name(name)}.json": draft for name, draft in snapshot.types.items()}
    for name, draft in files.items():
        write_json(folder / TYPES / name, draft.schema)
    write_rules(folder, snapshot.rules)
    for path in (folder / TYPES).glob("*.json"):
        if path.name in written and path.name not in files:
            with writing(path):
                path.unlink()
    zones = dict(sorted(snapshot.time_zones.items()))
    write_json(folder / MANIFEST, {"format": FORMAT, "types": sorted(files), "time_zones": zones})
