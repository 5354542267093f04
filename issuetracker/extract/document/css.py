"""A selector, checked and prepared once.

Whatever a browser accepts runs on lexbor. What only parsel accepts, such as `:contains()` and `:scope`, runs
as XPath on the lxml tree.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

if TYPE_CHECKING:
    from lxml.etree import XPath

MAX_SELECTOR_CHARS = 4000

_TOKEN = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|.""", re.DOTALL)
_NAMED_META = re.compile(r"""meta\[(name|property|itemprop)=(["']?)([\w:.-]+)\2\]""")
_ELEMENT_NAME = re.compile("[a-z][a-z0-9]{0,9}")
_CLOSERS = {"(": ")", "[": "]"}
_PSEUDO_ELEMENT = re.compile(r"""(\s*)::(?:text|attr\(\s*["']?([^\s"'()]+)["']?\s*\))$""")


@dataclass(frozen=True, slots=True)
class PseudoElement:
    """What `::attr(name)` or `::text` takes from the elements that `css` matches."""

    css: str
    attribute: str | None  # None is the element's own text, without its children's.


@dataclass(frozen=True, slots=True)
class Selector:
    css: str  # Without pseudo-elements.
    xpath: "XPath | None"  # Set where lexbor cannot run it.
    parts: tuple[PseudoElement, ...]
    may_repeat: bool  # A node may match several of its alternatives.
    meta: tuple[str, str] | None  # The attribute and value, if it is no more than `meta[name=author]`.
    names: tuple[str, ...]  # Of the elements, if it is no more than `h1` or `p, td`.

    @property
    def is_relative(self) -> bool:
        return ":scope" in self.css


@lru_cache(maxsize=16384)
def compile_css(css: str) -> Selector:
    """Raises ValueError with the reason."""
    if len(css) > MAX_SELECTOR_CHARS:
        raise ValueError(f"it is longer than {MAX_SELECTOR_CHARS} characters")
    alternatives, parts = [], []
    for alternative in _alternatives(css):
        if pseudo := _PSEUDO_ELEMENT.search(alternative):
            alternative = alternative[: pseudo.start()] or ":scope"
            if pseudo[2] and pseudo[1]:
                alternative += f" [{pseudo[2]}]"
        if alternative.startswith((">", "+", "~")):
            alternative = f":scope {alternative}"
        if pseudo and (pseudo[2] or not pseudo[1]):
            parts.append(PseudoElement(alternative, pseudo[2]))
        alternatives.append(alternative)
    plain = ", ".join(alternatives)
    xpath = None if _lexbor_accepts(plain) else to_xpath(plain)
    meta = _NAMED_META.fullmatch(plain)
    are_names = len(set(filter(_ELEMENT_NAME.fullmatch, alternatives))) == len(alternatives)
    may_repeat = len(alternatives) > 1 and not are_names
    names = tuple(alternatives) if are_names else ()
    return Selector(plain, xpath, tuple(parts), may_repeat, meta and (meta[1], meta[3]), names)


def to_xpath(css: str) -> "XPath":
    """The selector as parsel runs it. Raises ValueError with the reason."""
    from cssselect import SelectorError, parse
    from lxml import etree
    from parsel import css2xpath

    try:
        if any(selector.pseudo_element for selector in parse(css)):
            raise ValueError("the only pseudo-elements are ::text and ::attr(name), at the end")
        xpath = etree.XPath(css2xpath(css), regexp=False)
        xpath(etree.Element("html"))  # Some faults show only when it runs.
    except (SelectorError, etree.XPathError, RecursionError) as error:
        raise ValueError(str(error)) from None
    return xpath


def _alternatives(css: str) -> list[str]:
    """The members of a selector list. Both engines would close an open bracket silently, hiding a typo."""
    members: list[str] = [""]
    awaited: list[str] = []
    for token in _TOKEN.findall(css):
        if token in _CLOSERS:
            awaited.append(_CLOSERS[token])
        elif token in ")]" and (not awaited or awaited.pop() != token):
            raise ValueError(f"it has a stray {token!r}")
        elif token in ("'", '"'):
            raise ValueError("a quotation mark is not closed")
        elif token == "|" and not awaited:
            raise ValueError("namespaces are not supported")
        if token == "," and not awaited:
            members.append("")
        else:
            members[-1] += token
    if awaited:
        raise ValueError(f"a closing {awaited[-1]!r} is missing")
    if not all(member.strip() for member in members):
        raise ValueError("it is blank, or has a stray comma")
    return [member.strip() for member in members]


def _lexbor_accepts(css: str) -> bool:
    # Inside :is() and :has(), a browser drops what it does not know instead of refusing it.
    if ":contains(" in css or ":scope" in css:
        return False
    try:
        LexborHTMLParser("").css(css)
    except SelectolaxError:
        return False
    return True
