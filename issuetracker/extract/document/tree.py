"""A parsed page. It is parsed once, by lexbor, into the tree that a browser would build."""

import json
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar, cast

from propcache import cached_property
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.pages import RawPage
from issuetracker.domain.urls import resolve_link
from issuetracker.extract.document.css import compile_css
from issuetracker.extract.document.decoding import decode_page
from issuetracker.extract.document.excess import refuse_excess
from issuetracker.extract.document.streaming import place_streamed_parts
from issuetracker.extract.document.text import node_text
from issuetracker.extract.document.xpath import XPathResult, run_xpath

if TYPE_CHECKING:
    from lxml.html import HtmlElement

    from issuetracker.extract.document.mirror import Mirror

MAX_TAGS = 500_000
MAX_VALUE_CHARS = 4096  # Of a value in the page's metadata.

_NAMING_ATTRIBUTES = frozenset({"property", "name", "itemprop", "http-equiv"})
_NEAR_THE_TOP = ("title", "body")
_JSON_START = re.compile(rb"""\s*(?:\{\s*["}]|\[\s*[\[\]{"]|\[[-\d\s.,]+\]\s*\Z)""")
_T = TypeVar("_T")


class Document:
    """Every method that takes CSS raises ValueError if it is invalid."""

    def __init__(self, page: RawPage, markup: bytes, encoding: str) -> None:
        self.page = page
        self.url = page.url
        self._source = markup
        self.is_json = bool(_JSON_START.match(markup))  # Then the tree is empty.
        self.markup = markup = b"" if self.is_json else markup  # In UTF-8.
        self.encoding = encoding
        refuse_excess(markup)
        self._parser = parser = LexborHTMLParser(
            markup, scripting=True, options=LexborDocumentOptions.WO_EVENTS
        )
        place_streamed_parts(parser, markup)
        self._top = cast(LexborNode, parser.root)
        self._body = parser.body
        self._found: dict[str, list[LexborNode]] = {"html": [self._top]}
        self._attributes: dict[str, list[Mapping[str, str]]] = {}
        self._sources: dict[str, list[str]] = {}
        self._results: dict[tuple[object, int], Any] = {}

    def resolve(self, href: str) -> str | None:
        """Where a link on this page leads, or None if not to an http(s) address."""
        is_absolute = href.startswith(("https://", "http://"))  # Saves a search of the page for `<base>`.
        return resolve_link(self.url if is_absolute else self._base, href, self.encoding)

    def attributes(self, css: str) -> list[Mapping[str, str]]:
        if css not in self._attributes:
            self._attributes[css] = [_attributes_of(node) for node in self.nodes(css)]
        return list(self._attributes[css])

    def texts(self, css: str) -> list[str]:
        """The visible text of each match."""
        return [node_text(node) for node in self.nodes(css)]

    def sources(self, css: str) -> list[str]:
        """The raw text of each match, for `<script>`. Do not change the list."""
        if css not in self._sources:
            self._sources[css] = [node.text() for node in self.nodes(css)]
        return self._sources[css]

    def visible_text(self) -> str:
        """The body's text, with the parts that wait hidden for a script to show them."""
        return self._visible_text

    def first_node(self, css: str) -> LexborNode | None:
        """The first match. Faster than `nodes`, as it need not walk the rest of the page."""
        selector = compile_css(css)
        is_quick = selector.meta or (len(selector.names) == 1 and selector.css not in _NEAR_THE_TOP)
        if is_quick or selector.xpath is not None or css in self._found:
            return next(iter(self.nodes(css)), None)
        if (first := self._top.css_first(selector.css)) is None:
            self._found[css] = []
        return first

    def nodes(self, css: str, within: LexborNode | None = None) -> list[LexborNode]:
        """Matches in document order; `within` can match too. Do not change the list or the nodes."""
        if within is not None:
            return self._find(css, within)
        if css not in self._found:
            self._found[css] = self._find(css, self._top)
        return self._found[css]

    def xpath(self, expression: str, within: LexborNode | None = None) -> list[XPathResult]:
        """On the tree as parsel has it. One that a browser's tools wrote may name a `<tbody>` that is implied."""
        found = run_xpath(expression, self._mirror_as_written, within or self._top)
        if not any(value != "" for _, value in found) and "tbody" in expression:
            return run_xpath(expression, self._mirror, within or self._top)
        return found

    def once_for(self, node: LexborNode, work: Callable[[LexborNode], _T]) -> _T:
        """Every field of a rule, in every row, may ask the same of one element."""
        if (work, node.mem_id) not in self._results:
            self._results[work, node.mem_id] = work(node)
        return cast(_T, self._results[work, node.mem_id])

    @cached_property
    def json(self) -> Any:
        """The value of a reply that is JSON. Raises UNSUPPORTED_CONTENT."""
        try:
            return json.loads(self._source.decode(errors="replace"), strict=False)
        except ValueError as error:
            raise CrawlError(
                Code.UNSUPPORTED_CONTENT, f"the content is JSON that is broken: {error}"
            ) from None

    @cached_property
    def named_meta(self) -> Mapping[str, list[str]]:
        """The contents of the `<meta>` tags that are not blank, by lower-case name."""
        declared: dict[str, list[str]] = {}
        for _, attributes in self._meta_tags:
            content = attributes.get("content")
            if content and (content := content[:MAX_VALUE_CHARS].strip()):
                for attribute, name in attributes.items():
                    if name and attribute in _NAMING_ATTRIBUTES:
                        declared.setdefault(name.strip().lower(), []).append(content)
        return declared

    @property
    def root(self) -> "HtmlElement":
        """The same tree for lxml, built on first use. Do not change it."""
        return self._mirror.root

    @property
    def elements(self) -> Mapping[int, "HtmlElement"]:
        """Those of `root`, by the `mem_id` of their nodes."""
        return self._mirror.elements

    def select(self, css: str, within: "HtmlElement | None" = None) -> list["HtmlElement"]:
        """As `nodes`, on the lxml tree."""
        mirror = self._mirror
        found = self.nodes(css, None if within is None else mirror.nodes[within])
        return [mirror.elements[node.mem_id] for node in found]

    def _find(self, css: str, scope: LexborNode) -> list[LexborNode]:
        selector = compile_css(css)
        if selector.xpath is not None:
            mirror = self._mirror
            return [mirror.nodes[element] for element in selector.xpath(mirror.elements[scope.mem_id])]
        if scope is self._top and 0 < len(selector.names) <= 2:  # A search by name takes a third as long.
            present = [found for name in selector.names if (found := self._parser.tags(name))]
            if len(present) < 2:  # Or else only a selector gives their order.
                return present[0] if present else []
        if scope is self._top and selector.meta:  # Every page's `<meta>` tags are found anyway.
            attribute, value = selector.meta
            return [node for node, given in self._meta_tags if given.get(attribute) == value]
        found = scope.css(selector.css)
        # lexbor gives a node once for each alternative that it matches.
        return list({node.mem_id: node for node in found}.values()) if selector.may_repeat else found

    @cached_property
    def _meta_tags(self) -> list[tuple[LexborNode, dict[str, str | None]]]:
        return [(node, node.attributes) for node in self.nodes("meta")]

    @cached_property
    def _base(self) -> str:
        base = next((node for node in self.nodes("base") if "href" in node.attrs), None)
        return (base and resolve_link(self.url, base.attrs.sget("href"), self.encoding)) or self.url

    @cached_property
    def _visible_text(self) -> str:
        return "" if self._body is None else node_text(self._body, with_hidden=True)

    @cached_property
    def _mirror(self) -> "Mirror":
        from issuetracker.extract.document.mirror import build_mirror

        return build_mirror(self._top)

    @cached_property
    def _mirror_as_written(self) -> "Mirror":
        from issuetracker.extract.document.mirror import build_mirror, implied_table_bodies

        return build_mirror(self._top, implied_table_bodies(self.markup, self.nodes("tbody")))


def _attributes_of(node: LexborNode) -> Mapping[str, str]:
    attributes = node.attributes
    if None in attributes.values():
        return {name: value or "" for name, value in attributes.items()}
    return cast("dict[str, str]", attributes)


def parse_document(page: RawPage) -> Document:
    """Raises TOO_LARGE for a page whose tree would fill the memory, or take too long to build."""
    decoded = decode_page(page)
    markup = decoded.utf8.replace(b"\x00", b"") if b"\x00" in decoded.utf8 else decoded.utf8
    # Removing a byte is several times as fast as counting it.
    if len(markup) > MAX_TAGS and len(markup) - len(markup.replace(b"<", b"")) > MAX_TAGS:
        raise CrawlError(Code.TOO_LARGE, f"the page has more than {MAX_TAGS:,} tags")
    return Document(page, markup, decoded.link_encoding)
