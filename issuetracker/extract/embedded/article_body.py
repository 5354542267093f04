"""An article's text in the page's JSON, for a script to show: JSON-LD, or a framework's state."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from selectolax.lexbor import LexborNode

from issuetracker.domain.text import storable
from issuetracker.extract.document.prose import prose_width
from issuetracker.extract.document.text import plain_text
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.jsonld import JSONLD_SCRIPTS
from issuetracker.extract.embedded.metadata import Metadata
from issuetracker.extract.embedded.scripts import MAX_SCRIPT_CHARS, values_in_script
from issuetracker.extract.lexicon import names
from issuetracker.extract.values.headlines import letters

MAX_DEPTH = 14
MAX_ITEMS = 2000
MIN_PROSE_WIDTH = 150

_TEXT_KEY = names.any_of("*body* *content* text html paragraph paragraphs story value blocks")
_OTHER_KEY = names.any_of(
    *(names.RELATED, names.RECOMMENDED, names.POPULAR, names.COMMENTS, names.CAPTIONS, names.PROMPTS),
    *(names.OVERLAYS, names.FOOTERS, names.LEGAL, names.ADS, names.NEWSLETTERS, names.BYLINES),
    "summary description excerpt teaser next prev previous messages translations terms privacy",
)
_TITLE_KEY = re.compile("title|headlines?|subject", re.IGNORECASE)
_PLAIN_KEY = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_ID_KEY = re.compile(r"\d{3}|^\d+$|:\d")
_LONG_STRING = re.compile(r"""["'][^"'\n]{50}""")


@dataclass(frozen=True, slots=True)
class EmbeddedBody:
    text: str
    css: str  # With `json`, what a rule reads it by. Blank for any script.
    json: str
    values: tuple[str, ...]  # As the JSON has them, with any markup.


def declared_body(metadata: Metadata) -> EmbeddedBody | None:
    body = metadata.article.get("articleBody")
    parts = [part for part in (body if isinstance(body, list) else [body]) if isinstance(part, str)]
    text = _text(parts)
    path = "articleBody || mainEntity.articleBody"
    return EmbeddedBody(text, JSONLD_SCRIPTS, path, tuple(parts)) if text else None


def body_in_state(document: Document, title: str) -> EmbeddedBody | None:
    """The most prose under one path of keys, in a value that holds the headline too."""
    found: list[EmbeddedBody] = []
    room = MAX_SCRIPT_CHARS
    for script in document.nodes("script:not([src])"):
        source = script.text()
        if "ld+json" in script.attrs.sget("type").lower() or len(source) > room:
            continue
        room -= len(source)
        for value in values_in_script(source) if _LONG_STRING.search(source) else ():
            found += _bodies(value, letters(title), script)
    return max(found, key=lambda body: prose_width(body.text.split("\n")), default=None)


def _bodies(value: Any, title: str, script: LexborNode) -> Iterator[EmbeddedBody]:
    by_path: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for path, text in _strings(value, (), title):
        by_path[path].append(text)
    is_titled = cache(lambda: any(_is_title(text, title) for texts in by_path.values() for text in texts))
    name = script.attrs.sget("id")
    css = (
        f"script#{name}" if _PLAIN_KEY.fullmatch(name.replace("-", "_")) and not _ID_KEY.search(name) else ""
    )
    for path, texts in by_path.items():
        if 3 * sum(map(len, texts)) < MIN_PROSE_WIDTH:  # No character comes out wider than that.
            continue
        keys = names.words_of(" ".join([step for step in path if step[0] != "["][-2:]))
        is_articles = keys.startswith(("article", "story", "post ")) and "[]" not in path[:-1]
        if _TEXT_KEY.search(keys) and (is_articles or is_titled()):
            text = _text(texts)
            if prose_width(text.split("\n")) >= MIN_PROSE_WIDTH:
                yield EmbeddedBody(text, css, "".join(path).lstrip("."), tuple(texts))


def _strings(value: Any, path: tuple[str, ...], title: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each with its steps in JMESPath, but for those of other articles and of the site."""
    if isinstance(value, str):
        yield path, value
    elif len(path) >= MAX_DEPTH:
        return
    elif isinstance(value, list):
        for index, item in enumerate(value[:MAX_ITEMS]):
            if (is_own := _is_own(item, title)) is not False:
                yield from _strings(item, (*path, f"[{index}]" if is_own else "[]"), title)
    elif isinstance(value, dict):
        for key, item in value.items():
            if not isinstance(item, (str, list, dict)):
                continue
            step = _step_to(key)
            if step and (step != ".*" or _is_own(item, title) is not False):
                yield from _strings(item, (*path, step), title)


@lru_cache(maxsize=4096)
def _step_to(key: str) -> str | None:
    """None for a key that names something other than the article."""
    if _ID_KEY.search(key):
        return ".*"
    if _OTHER_KEY.search(names.words_of(key)):
        return None
    return f".{key if _PLAIN_KEY.fullmatch(key) else json.dumps(key)}"


def _is_own(item: Any, title: str) -> bool | None:
    """Whether an object's title is the page's. None if it has none."""
    if not isinstance(item, dict):
        return None
    given = (value for key, value in item.items() if _TITLE_KEY.fullmatch(key))
    texts = [text for value in given for text in (value.values() if isinstance(value, dict) else [value])]
    titles = [text for text in texts if text and isinstance(text, str)]
    return any(_is_title(text, title) for text in titles) if titles else None


def _is_title(text: str, title: str) -> bool:
    return bool(title) and len(text) < 3 * len(title) + 40 and title in letters(text)


def _text(parts: list[str]) -> str:
    return "\n".join(filter(None, (plain_text(storable(part)) for part in parts)))
