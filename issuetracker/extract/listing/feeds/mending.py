"""Making XML of what a site's templates print."""

import html
import re
from collections import Counter
from html.entities import html5

_AMPERSAND = re.compile(
    rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!#\w+;|(?:amp|lt|gt|quot|apos);)(\w{1,32};)?", re.DOTALL
)
_BARE_AMPERSAND = re.compile(rb"&(?!amp;)")  # Much faster to search for.
_MARKUP = re.compile(
    rb"<(?:!\[CDATA\[.*?(?:\]\]>|\Z)|!--.*?(?:-->|\Z)|/(?P<end>[^\s<>]++)\s*+>"
    rb"""|(?P<start>[A-Za-z_][\w:.-]*+)(?:\s++[\w:.-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'))*+\s*+(?P<empty>/)?>"""
    rb"|(?P<stray>))",
    re.DOTALL,
)


def with_ampersands_mended(xml: bytes) -> bytes:
    """Templates know HTML's entities, and leave the `&` in a URL bare. No other entity is left to expand."""
    return _AMPERSAND.sub(_mend_ampersand, xml) if _BARE_AMPERSAND.search(xml) else xml


def _mend_ampersand(match: re.Match[bytes]) -> bytes:
    if match[0].startswith(b"<"):
        return match[0]
    name = match[1] or b""
    characters = html5.get(name.decode()) if name else None
    return html.escape(characters).encode() if characters else b"&amp;" + name


def with_tags_balanced(xml: bytes, entry_tag: bytes) -> bytes:
    """A tag that lacks its other half is text: `<Interview>` in a title, or `<br>` in a summary."""
    opened: list[tuple[bytes, int]] = []
    depths: Counter[bytes] = Counter()
    edits: dict[int, bytes] = {}  # What replaces the `<` at each offset.

    def close(name: bytes) -> None:
        while True:
            inner, at = opened.pop()
            depths[inner] -= 1
            if inner == name:
                return
            if inner != entry_tag:
                edits[at] = b"&lt;"

    for tag in _MARKUP.finditer(xml):
        start, end = tag.group("start", "end")
        is_in_title = start in (b"title", entry_tag) and depths[b"title"]
        if tag["stray"] is not None or is_in_title or (end and not depths[end]):
            edits[tag.start()] = b"&lt;"
        elif end:
            close(end)
        elif start and not tag["empty"]:
            if start == entry_tag and depths[start]:
                close(start)
                edits[tag.start()] = b"</%b><" % start
            opened.append((start, tag.start()))
            depths[start] += 1
    pieces: list[bytes] = []
    done = 0
    for at in sorted(edits):
        pieces += (xml[done:at], edits[at])
        done = at + 1
    return b"".join([*pieces, xml[done:]])
