"""What an element's names say about the prices in it."""

import re
from collections.abc import Iterator, Mapping

from selectolax.lexbor import LexborNode

from issuetracker.extract.lexicon import names
from issuetracker.extract.lexicon.names import MAX_NAME_CHARS, words_of

MAX_ANCESTORS = 60

Attributes = Mapping[str, str | None]

_NAMING_ATTRIBUTES = ("class", "id", "itemprop")
# Where classes are generated, the names are in the hooks for tests. Any `data-` attribute may name a price.
_NAMING_DATA = re.compile(r"data-(?:.*-)?(?:test\w*|qa)(?:-?id)?")
_NAME_OF_A_PRICE = re.compile(r"[a-z_-]*price[a-z_-]*", re.IGNORECASE)
_FORMER = (
    "old|was|before|prev(?:ious)?|former|orig(?:in(?:al)?)?|org|list|retail|consumer|compare(?: at)?|market"
)
_STRUCK = re.compile(
    r"^(?!(?:has|with|no|not)\b)(?:.* )?(?:strike\w*|struck|line ?through|crossed|slashed|msrp|rrp|uvp"
    rf"|(?:{_FORMER}) ?(?:price|prc)$|price ?(?!list)(?:{_FORMER}|del|custom)$|^(?:was|old)$)\b"
)
OTHER_PRODUCTS = names.any_of(names.OTHER_PRODUCTS)


def _names(attributes: Attributes) -> list[str]:
    given = [value for name in _NAMING_ATTRIBUTES if (value := attributes.get(name))]
    return given + [
        value
        for name, value in attributes.items()
        if value
        and name.startswith("data-")
        and (_NAMING_DATA.fullmatch(name) or _NAME_OF_A_PRICE.fullmatch(value[:MAX_NAME_CHARS]))
    ]


def markup_words(attributes: Attributes) -> str:
    return " ".join(map(words_of, _names(attributes)))


def is_struck(tag: str | None, attributes: Attributes) -> bool:
    """Whether an element is drawn crossed out, or is named as a former price."""
    if tag in ("del", "s", "strike") or "line-through" in (attributes.get("style") or ""):
        return True
    return any(_STRUCK.search(words_of(name)) for value in _names(attributes) for name in value.split())


def struck_within(node: LexborNode) -> set[int]:
    """The `mem_id`s of the crossed-out parts of an element."""
    return {part.mem_id for part in node.css("*") if is_struck(part.tag, part.attributes)} - {node.mem_id}


def lineage(node: LexborNode) -> Iterator[LexborNode]:
    """An element, then its ancestors."""
    current: LexborNode | None = node
    for _ in range(MAX_ANCESTORS):
        if current is None or not current.is_element_node:
            return
        yield current
        current = current.parent
