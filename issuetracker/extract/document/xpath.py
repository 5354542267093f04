"""XPath 1.0 as parsel runs it. It has no function that reads a file or the network."""

import re
from functools import lru_cache
from math import isfinite
from typing import TYPE_CHECKING, Any

from selectolax.lexbor import LexborNode

if TYPE_CHECKING:
    from lxml.etree import XPath

    from issuetracker.extract.document.mirror import Mirror

# A node, with the text, number or truth that was picked in it. None is the element itself.
XPathResult = tuple[LexborNode, str | float | bool | None]

_EXSLT = {"re": "http://exslt.org/regular-expressions", "set": "http://exslt.org/sets"}


class AttributeValue(str):
    """What `@name` picked."""


@lru_cache(maxsize=4096)
def compile_xpath(expression: str) -> "XPath":
    """Raises ValueError with the reason."""
    import parsel  # noqa: F401  # It gives lxml the function has-class().
    from lxml import etree

    try:
        xpath = etree.XPath(expression, namespaces=_EXSLT)
    except etree.XPathError as error:
        raise ValueError(str(error)) from None
    _run(xpath, etree.Element("html"))  # Some faults show only when it runs.
    return xpath


def run_xpath(expression: str, mirror: "Mirror", scope: LexborNode) -> list[XPathResult]:
    """Raises ValueError with the reason."""
    if (context := mirror.elements.get(scope.mem_id)) is None:
        return []
    found = _run(compile_xpath(expression), context)
    results: list[XPathResult] = []
    for item in found if isinstance(found, list) else [found]:
        if isinstance(item, str):
            holder = getattr(item, "getparent", lambda: None)()
            holder = holder.getparent() if holder is not None and getattr(item, "is_tail", False) else holder
            text = AttributeValue(item) if getattr(item, "is_attribute", False) else str(item)
            results.append((mirror.nodes.get(holder, scope), text))  # type: ignore[arg-type]
        elif isinstance(item, bool | float):
            results += [(scope, item)] * isfinite(item)
        elif item in mirror.nodes:
            results.append((mirror.nodes[item], None))
        elif comment := getattr(item, "text", None):
            results.append((scope, comment))
    return results


def _run(xpath: "XPath", context: Any) -> Any:
    from lxml import etree

    try:
        return xpath(context)
    except (etree.XPathError, re.error, TypeError) as error:
        raise ValueError(str(error)) from None
