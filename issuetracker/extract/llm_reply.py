"""Finding the JSON object in a model's reply."""

import json
import re
from typing import Any

MAX_REPLY_CHARS = 256 * 1024

_REASONING = re.compile(r"\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL)
# Prose has braces too. JSON is an object that opens with a key, or a list of objects.
_OPENING = re.compile(r'\{\s*(?:["}]|\Z)|\[\s*\{\s*(?:["}]|\Z)')
_BRACKET_OR_STRING = re.compile(r'[{}\[\]]|"(?:[^"\\]|\\.)*+"?', re.DOTALL)
_FENCE = re.compile(r"```\w*\s*\Z")


def find_json(reply: str) -> dict[str, Any] | None:
    """The object that a reply gives as its answer: a fenced one before a bare one, then the longest.

    A reply that stops inside an object gives None, never a complete part of it.
    """
    if len(reply) > MAX_REPLY_CHARS:
        return None
    reasoning = _REASONING.match(reply)
    position = reasoning.end() if reasoning else 0
    spans = []
    while opening := _OPENING.search(reply, position):
        start, end = opening.start(), _end_of_value(reply, opening.start())
        if end is None:
            return None
        fenced = _FENCE.search(reply[max(position, start - 40) : start]) is not None
        spans.append((fenced, end - start, start))
        position = end
    if not spans:
        return None
    # If the answer itself is broken, a lesser object from the prose must not stand in for it.
    _, length, start = max(spans)
    return _decode(reply[start : start + length])


def _end_of_value(reply: str, start: int) -> int | None:
    depth = 0
    for token in _BRACKET_OR_STRING.finditer(reply, start):
        depth += (token[0] in "{[") - (token[0] in "}]")
        if depth == 0:
            return token.end()
    return None


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def _decode(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text, strict=False, parse_constant=_refuse_constant)
    except (ValueError, RecursionError):
        return None
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value if isinstance(value, dict) else None
