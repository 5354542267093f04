"""The objects that a page's scripts hold. Nothing is run."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from json.encoder import encode_basestring
from typing import Any

from issuetracker.extract.document.tree import Document

MAX_SCRIPT_CHARS = 4 * 1024 * 1024  # For the whole page.
MAX_LITERAL_CHARS = 200_000  # Of JavaScript that is not JSON, which is slower to read.
MAX_BROKEN_OBJECTS = 50
MAX_LITERAL_DEPTH = 50

# Some frameworks hand their state over in an attribute.
_STATE_ATTRIBUTES = ("data-page", "data-props", "data-react-props", "data-state", "data-initial-state")
_MENTIONS_PRICE = re.compile("[Pp]r(?:ice|c)|PRICE")
_JSON_OPENING = re.compile(r'\{\s*"')
_STRING = r'"(?:[^"\\\n]++|\\.)*+"' + r"|'(?:[^'\\\n]++|\\.)*+'"
# Skipping an unclosed string whole keeps the scan linear.
_OPEN_STRING = r'"(?:[^"\\\n]++|\\.)*+"?' + r"|'(?:[^'\\\n]++|\\.)*+'?"
_QUOTED_JSON = re.compile(rf"(?:JSON\.parse\(|__next_f\.push\(\[1,)\s*({_STRING})")
_ASSIGNED_NAME = re.compile(r"\b(\w++)[\"'\]]*+\s*+[=:]\s*$")
_TOKEN = re.compile(
    rf"(?P<key>{_STRING}|(?<![\w$])[A-Za-z_$][\w$]*+)\s*+[:=]\s*+"
    rf"(?:(?P<opening>[{{\[])|(?P<value>{_STRING}|\d+(?:\.\d+)?|true|false|![01])(?=\s*[,;}}\n]|\s*$))"
    rf"|{_OPEN_STRING}|//[^\n]*|(?P<bracket>[{{}}\[\]])"
)
_COMMENT = r"//[^\n]*|/\*(?s:.*?)\*/"
_NEXT_BRACKET = re.compile(rf"(?:[^\"'/{{}}\[\]]++|{_OPEN_STRING}|{_COMMENT}|/)*+([{{}}\[\]])")
_JAVASCRIPT_ONLY = re.compile(rf"{_STRING}|{_COMMENT}|![01]\b|\b(?:undefined|void 0)\b")
# After "=", "(", "," or "||". A pattern that starts with a set of characters is found five times as fast.
_VALUE_OPENING = re.compile(
    rf"[=(,|](?=[\s|J{{\[])(?:(?<!\|)|\|)\s*+(?:JSON\.parse\(\s*(?P<quoted>{_STRING})"
    rf"|(?=\{{\s*+(?:(?:{_COMMENT})\s*+)*+(?:{_STRING}|[\w$]++)\s*+:|\[\s*+[\[{{\"'\d]))"
)
# chompjs reads past the end of an input that leaves a comment or a bracket open. This makes it fail first.
_STOP = " */\n)"
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))")
_UNDEFINED = re.compile(r'(?<=":)undefined(?=[,}])')
_CONSTANTS = {"true": True, "!0": True, "false": False, "!1": False}
_DECODER = json.JSONDecoder(strict=False)


def script_objects(document: Document) -> Iterator[dict[str, Any]]:
    """The data of each script that mentions a price, under the name that it is assigned to."""
    room, literal_room = MAX_SCRIPT_CHARS, MAX_LITERAL_CHARS
    for node in document.nodes("script:not([src])"):
        kind = node.attrs.sget("type").lower()
        if "ld+json" in kind or "template" in kind or "html" in kind:
            continue
        source = node.text()
        if len(source) > room or not _MENTIONS_PRICE.search(source):
            continue
        room -= len(source)
        quoted = "".join(_unquote(match[1]) for match in _QUOTED_JSON.finditer(source))
        decoded = 0
        for text in (quoted, source):
            for name, value, length in _json_objects(_UNDEFINED.sub("null", text)):
                decoded += length
                yield {name or node.attrs.sget("id"): value}
        if decoded < len(source) / 2 and len(source) <= literal_room:
            literal_room -= len(source)
            yield _literals(source)
    for attributes in document.attributes(", ".join(f"[{name}*=rice]" for name in _STATE_ATTRIBUTES)):
        for name in _STATE_ATTRIBUTES:
            source = attributes.get(name, "")
            room -= len(source)
            if room >= 0:
                yield from ({name.removeprefix("data-"): value} for _, value, _ in _json_objects(source))


def values_in_script(source: str) -> list[Any]:
    """The script as JSON, or else each object or list that it assigns or passes: by itself, then by its name."""
    with suppress(ValueError, RecursionError):
        return [_DECODER.decode(source.strip())]
    values: list[Any] = []
    source = f"({source}"  # A value may also open the script.
    position = broken = 0
    while broken < MAX_BROKEN_OBJECTS and (opening := _VALUE_OPENING.search(source, position)):
        try:
            value, position = _value_at(source, opening)
        except (ValueError, RecursionError):
            position, broken = opening.end(), broken + 1
            continue
        name = _ASSIGNED_NAME.search(source[max(opening.start() - 60, 0) : opening.start() + 1])
        values += [value, {name[1]: value}] if name else [value]
    return values


def assigned_string(source: str, name: str) -> str | None:
    """The string that a script gives to this variable."""
    found = re.search(rf"\b{name}\s*=\s*({_STRING})", source) if name in source else None
    return _unquote(found[1]) if found else None


def _value_at(source: str, opening: re.Match[str]) -> tuple[Any, int]:
    """With where it ends."""
    if opening["quoted"]:
        return _DECODER.decode(_unquote(opening["quoted"])), opening.end()
    with suppress(ValueError):
        return _DECODER.raw_decode(source, opening.end())
    import chompjs

    depth, end = 0, opening.end()
    while bracket := _NEXT_BRACKET.match(source, end, opening.end() + MAX_SCRIPT_CHARS):
        depth, end = depth + (1 if bracket[1] in "{[" else -1), bracket.end()
        if depth == 0:
            literal = _JAVASCRIPT_ONLY.sub(_as_json, source[opening.end() : end])
            return chompjs.parse_js_object(literal + _STOP, loader_kwargs={"strict": False}), end
    raise ValueError("it is not closed")


def _as_json(token: re.Match[str]) -> str:
    """chompjs would keep these as text, and refuses the escapes that JSON lacks."""
    text = token[0]
    if text[0] in "\"'":
        return encode_basestring(_unquote(text))
    return {"!0": "true", "!1": "false"}.get(text, " " if text[0] == "/" else "null")


def _json_objects(source: str) -> Iterator[tuple[str, Any, int]]:
    position = broken = 0
    while broken < MAX_BROKEN_OBJECTS and (opening := _JSON_OPENING.search(source, position)):
        start = opening.start()
        try:
            value, position = _DECODER.raw_decode(source, start)
        except (ValueError, RecursionError):
            position, broken = opening.end(), broken + 1
            continue
        before = source[max(start - 60, 0) : start]
        name = _ASSIGNED_NAME.search(before)
        yield (
            name[1] if name else "",
            [value] if before.rstrip().endswith(("[", ",")) else value,
            position - start,
        )


def _unquote(literal: str) -> str:
    if "\\" not in literal:
        return literal[1:-1]

    def character(escape: re.Match[str]) -> str:
        digits = escape[1] or escape[2]
        return chr(int(digits, 16)) if digits else {"n": "\n", "t": " ", "r": ""}.get(escape[3], escape[3])

    text = _ESCAPE.sub(character, literal[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _literals(source: str) -> dict[str, Any]:
    """Variables and object literals with constant values. Code around them is skipped."""
    top: dict[str, Any] = {}
    containers: list[dict[str, Any] | list[Any]] = [top]
    for token in _TOKEN.finditer(source):
        key, bracket, container = token["key"] or "", token["opening"] or token["bracket"], containers[-1]
        key = key.strip("\"'")
        if bracket in ("}", "]"):
            del containers[max(len(containers) - 1, 1) :]
        elif bracket:
            if len(containers) > MAX_LITERAL_DEPTH:
                break
            containers.append({} if bracket == "{" else [])
            if isinstance(container, list):
                container.append(containers[-1])
            else:
                container[key if key and key not in container else f"{key}#{token.start()}"] = containers[-1]
        elif (value := token["value"]) and isinstance(container, dict):
            container.setdefault(key, _unquote(value) if value[0] in "\"'" else _CONSTANTS.get(value, value))
    return top
