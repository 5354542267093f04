"""Where a page's JSON holds a value, and the JMESPath expressions that lead there."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from issuetracker.domain.record_types import Field
from issuetracker.extract.document.text import key_of, plain_text
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.jsonld import as_list, read_jsonld
from issuetracker.extract.embedded.scripts import values_in_script
from issuetracker.learn.selectors.by_value.cases import Candidate, Case
from issuetracker.learn.selectors.by_value.naming import is_named_like
from issuetracker.learn.selectors.by_value.wanted import Wanted
from issuetracker.learn.selectors.names import is_numbered, quoted

JSONLD = 'script[type*="ld+json"]'
MAX_LEAVES = 40_000
MAX_DEPTH = 16
MAX_STATE_CHARS = 2_000_000  # Of all of a page's scripts.
MAX_HITS = 12
STATE_COST = 4.0  # A site's own data may change with each release, as schema.org's may not.

Path = tuple[str | int, ...]

_TELLING_KEYS = ("name", "label", "key", "title", "type", "@type", "propertyID")
_HOLDS_DATA = re.compile(r"""[=(]\s*(?:[\[{]\s*["'{\w]|JSON\.parse)""")


@dataclass(frozen=True, eq=False)
class Block:
    """One value of JSON, with the locator that reaches it."""

    locator: Candidate
    value: Any
    kind: str = ""  # Of a JSON-LD object.

    @property
    def head(self) -> str:
        """Picks the objects of its kind, as a projection. `@type` may be a list."""
        return self.kind and f"""[?contains(["@type"][], '{self.kind}')]"""


@dataclass(frozen=True, slots=True)
class Leaf:
    block: Block
    path: Path
    text: str


def _blocks(document: Document) -> Iterator[Block]:
    if document.is_json:
        yield Block(Candidate(0, {}), document.json)
        return
    for item in read_jsonld(document):
        kinds = [kind for kind in as_list(item.get("@type")) if isinstance(kind, str) and "'" not in kind]
        if kinds:
            yield Block(Candidate(0, {"css": JSONLD}), item, kinds[0])
    room = MAX_STATE_CHARS
    for script in document.nodes("script:not([src])"):
        kind, name, source = script.attrs.sget("type").lower(), script.attrs.sget("id"), script.text()
        if "ld+json" in kind or len(source) > room or not ("json" in kind or _HOLDS_DATA.search(source)):
            continue
        room -= len(source)
        css = f"script[id={quoted(name)}]" if name and not is_numbered(name) else ""
        locator = Candidate(STATE_COST + (not css), {"css": css} if css else {})
        values = values_in_script(source)
        # A value that is assigned comes twice, and its name tells it from those of other scripts.
        named = {id(inner) for value in values if isinstance(value, dict) for inner in value.values()}
        yield from (Block(locator, value) for value in values if id(value) not in named)


def _leaves(block: Block, value: Any, path: Path = ()) -> Iterator[Leaf]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(block, inner, (*path, key)) if len(path) < MAX_DEPTH else ()
    elif value is not None and value != "":
        yield Leaf(block, path, plain_text(value) if isinstance(value, str) else json.dumps(value))


def page_leaves(document: Document) -> list[Leaf]:
    return list(
        islice((leaf for block in _blocks(document) for leaf in _leaves(block, block.value)), MAX_LEAVES)
    )


def leaves_with(case: Case, wanted: Wanted) -> list[tuple[Leaf, str]]:
    """Each with the value as it spells it, the closest fits first."""
    if case.scope is not None and case.scope.data is not None:
        leaves = list(_leaves(Block(Candidate(0, {}), case.scope.data), case.scope.data))
    elif case.is_page and wanted.place is None:
        leaves = case.sample.once(page_leaves, case.sample.document)
    else:
        return []
    longest = 4 * len(wanted.text) + 100
    found = [
        (leaf, spelling)
        for leaf in leaves
        if len(leaf.text) <= longest and (spelling := wanted.spelling_in(leaf.text, for_programs=True))
    ]
    return sorted(found, key=lambda hit: (len(hit[0].text) > len(hit[1]) + 2, hit[0].block.locator.cost))


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else json.dumps(key, ensure_ascii=False)


def _spelled(block: Block, path: Path, picks: dict[int, str]) -> str:
    """Every list is opened, but where `picks` has a step for it. A key that is an id stands for any."""
    text, is_projection = block.head, bool(block.head)
    for n, key in enumerate(path):
        if n in picks:
            is_filter = picks[n].startswith("[?")
            text += ("[] | " if is_projection and is_filter else "") + picks[n]
            is_projection |= is_filter
        elif isinstance(key, int) or re.search(r"\d{3}", key):
            text += "[]" if isinstance(key, int) else ".*" if text else "*"
            is_projection = True
        else:
            # In schema.org, any property may hold one value or several.
            is_open = block.head and n and not isinstance(path[n - 1], int)
            text += ("[]." if is_open else "." if text else "") + _key(key)
    return text or "@"


def _picks(block: Block, path: Path) -> Iterator[tuple[float, dict[int, str]]]:
    """The ways to tell, in each list on the path, which item is meant."""
    yield 0, {}
    value, indexes = block.value, {}
    for n, key in enumerate(path):
        if isinstance(key, int):
            item = value[key]
            indexes[n] = f"[{key}]"
            if key and key == len(value) - 1:
                yield 2, {n: "[-1]"}
            for name in _TELLING_KEYS if isinstance(item, dict) else ():
                word = item.get(name)
                if isinstance(word, str) and re.fullmatch(r"[^'\\]{1,40}", word) and (name,) != path[n + 1 :]:
                    yield 1.5, {n: f"[?{_key(name)}=='{word}']"}
        value = value[key]
    if indexes:
        yield 2.5 + 2 * len(indexes), indexes


def json_locators(field: Field, leaf: Leaf, type_name: str) -> Iterator[Candidate]:
    block, path = leaf.block, leaf.path
    names = [key for key in path if isinstance(key, str)]
    cost = 0.5 * len(names) + 2 * any(re.search(r"\d{3}", name) for name in names)
    cost -= 1.5 * any(is_named_like(field, name) for name in names[-2:])
    cost -= 2 * (key_of(type_name) in key_of(block.kind))
    for extra, picks in _picks(block, path):
        expression = _spelled(block, path, picks)
        yield block.locator.plus(cost + extra, json=expression)
        if field.repeated:
            yield block.locator.plus(cost + extra + 0.1, json=expression + "[]")
    if block.head and names and (field.repeated or names[1:] in (["name"], ["url"])):
        # An item may be a text, an object, or a section that has a name and items of its own.
        own = "url" if names[-1] == "url" else "text, name"
        expression = f"{block.head}.{_key(names[0])}[].not_null({own}, @)"
        if field.repeated and (names[-1] == "text" or "itemListElement" in names):
            expression = f"{block.head}.{_key(names[0])}[].[not_null({own}, @), itemListElement[].text][][]"
        if names[-1] in ("name", "text", "url"):
            yield block.locator.plus(cost - 0.2, json=expression)


def json_mixtures(leaves: Sequence[Leaf]) -> Iterator[Candidate]:
    """For a list whose items stand under several keys of each object, as a heading and its lines do."""
    first = leaves[0]
    shared = [leaf for leaf in leaves if leaf.block is first.block]
    for n in (n for n, key in enumerate(first.path) if isinstance(key, int)):
        inside = [leaf.path[n + 1 :] for leaf in shared if leaf.path[:n] == first.path[:n]]
        bare = Block(first.block.locator, None)
        tails = list(dict.fromkeys(_spelled(bare, tail, {}) for tail in inside if tail))
        if 1 < len(tails) <= 4:
            items = _spelled(first.block, first.path[: n + 1], {})
            yield first.block.locator.plus(2, json=f"{items}.[{', '.join(tails)}][][]")


def json_rows(leaf: Leaf) -> Iterator[Candidate]:
    """The lists of objects that hold the leaf, the innermost first."""
    for n in reversed([n for n, key in enumerate(leaf.path[:-1]) if isinstance(key, int)]):
        yield leaf.block.locator.plus(0.5 * n, json=_spelled(leaf.block, leaf.path[: n + 1], {}))
