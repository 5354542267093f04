"""What an element's names say about the prices in it."""

import re
from collections.abc import Iterator, Mapping

from selectolax.lexbor import LexborNode

from issuetracker.extract.lexicon import names
from issuetracker.extract.lexicon.names import words_of

MAX_ANCESTORS = 60

Attributes = Mapping[str, str | None]

_NAMING_ATTRIBUTES = (
    *("class", "id", "itemprop", "data-testid", "data-test", "data-qa", "data-price-type", "data-automation"),
)
_FORMER = (
    "old|was|before|prev(?:ious)?|former|orig(?:in(?:al)?)?|org|list|retail|consumer|compare(?: at)?|market"
)
_STRUCK = re.compile(
    r"^(?!(?:has|with|no|not)\b)(?:.* )?(?:strike\w*|struck|line ?through|crossed|slashed|msrp|rrp|uvp"
    rf"|(?:{_FORMER}) ?(?:price|prc)$|price ?(?!list)(?:{_FORMER}|del|custom)$|^(?:was|old)$)\b"
)
OTHER_PRODUCTS = names.any_of(names.OTHER_PRODUCTS)


def markup_words(attributes: Attributes) -> str:
    return " ".join([words_of(value) for name in _NAMING_ATTRIBUTES if (value := attributes.get(name))])


def is_struck(tag: str | None, attributes: Attributes) -> bool:
    """Whether an element is drawn crossed out, or is named as a former price."""
    if tag in ("del", "s", "strike") or "line-through" in (attributes.get("style") or ""):
        return True
    labels = (name for attribute in _NAMING_ATTRIBUTES for name in (attributes.get(attribute) or "").split())
    return any(_STRUCK.search(words_of(name)) for name in labels)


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
