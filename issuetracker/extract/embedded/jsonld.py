"""The page's JSON-LD, read as leniently as sites write it."""

import html
import re
from functools import lru_cache
from typing import Any

import orjson

from issuetracker.extract.document.tree import Document

MAX_BLOCKS = 200
MAX_REPAIR_CHARS = 100_000  # A longer block is read only if it is valid, since repair is slow.

JSONLD_SCRIPTS = 'script[type*="ld+json" i]'

JsonObject = dict[str, Any]

# With its semicolon, or the "&copy=1" of a URL would become a sign.
_AFTER_AMPERSAND = r"(?:amp;)?(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]\w{1,30});"
_ENTITY = re.compile(rf"(?:&|\\u0026){_AFTER_AMPERSAND}")
_UNESCAPED_ENTITY = re.compile(f"&{_AFTER_AMPERSAND}")  # With a fixed start, it is found much faster.
_WHOLLY_ESCAPED = re.compile(r"[\[{\s]*&(?:quot|#0*34|#x22);")
_OPENING = re.compile(r"\{|\[(?=\s*\{)")


def read_jsonld(document: Document) -> list[JsonObject]:
    """Every top-level object, with lists and `@graph` flattened and HTML entities decoded."""
    sources = document.sources(JSONLD_SCRIPTS)[:MAX_BLOCKS]
    return _flattened([_parse(source) for source in reversed(sources)])


def jsonld_readings(source: str) -> list[Any]:
    """One block as it is written, then its objects as a list, then each by itself."""
    objects = _flattened([_parse(source)])
    return [_parse(source), objects, *objects]


def _flattened(waiting: list[Any]) -> list[JsonObject]:
    objects = []
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += reversed(value)
        elif isinstance(value, dict):
            if "@graph" in value:
                waiting.append(value.pop("@graph"))
            if value.keys() - {"@context"}:
                objects.append(value)
    return objects


def types_of(item: JsonObject) -> set[str]:
    """In lower case and without the vocabulary: `https://schema.org/NewsArticle` gives `newsarticle`."""
    names = (name for name in as_list(item.get("@type")) if isinstance(name, str))
    return {name.rpartition("/")[2].rpartition(":")[2].strip().lower() for name in names}


def as_list(value: Any) -> list[Any]:
    """Any property may hold one value or several."""
    return value if isinstance(value, list) else [] if value is None else [value]


def decode_entities(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text)


def _parse(source: str) -> Any:
    if _WHOLLY_ESCAPED.match(source):
        source = html.unescape(source)
    if (is_escaped := "\\u0026" in source) or "&" in source:
        entities = _ENTITY if is_escaped else _UNESCAPED_ENTITY
        source = entities.sub(lambda entity: _decoded_for_json(entity[0]), source)
    try:
        return orjson.loads(source)
    except orjson.JSONDecodeError:
        return _repair(source)


@lru_cache(maxsize=256)
def _decoded_for_json(entity: str) -> str:
    return orjson.dumps(decode_entities(entity)).decode()[1:-1]


def _repair(source: str) -> Any:
    opening = _OPENING.search(source)
    if opening is None:
        return None
    # Comment and CDATA wrappers, and raw line breaks in strings, are the usual faults and quick to mend.
    source = source[opening.start() :].replace("\t", " ")
    closing = source.rfind("}" if source[0] == "{" else "]")
    try:
        return orjson.loads(source[: closing + 1].replace("\r", " ").replace("\n", " "))
    except orjson.JSONDecodeError:
        if len(source) > MAX_REPAIR_CHARS:
            return None

    import json_repair

    try:
        # Through orjson, so that no lone surrogate or boundless number comes out.
        return orjson.loads(json_repair.repair_json(source).encode())
    except (ValueError, RecursionError):
        return None
