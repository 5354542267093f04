"""The links of a list page, read by a list rule's selectors or URL patterns."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from issuetracker.domain.built_in_types import LIST_TYPE
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.records import Link, LinkList
from issuetracker.domain.rules import Selectors, compile_pattern, path_matches
from issuetracker.domain.urls import host_of, same_site, url_id
from issuetracker.extract.document.text import node_text, one_line
from issuetracker.extract.document.tree import Document
from issuetracker.extract.rules.matches import Match, each_match, kept_nodes, read_matches
from issuetracker.extract.rules.options import MAX_LINKS, LinkPatterns, parse_link_patterns
from issuetracker.extract.rules.specs import FieldSpec, is_blank, optional_spec, parse_spec

_EVERY_LINK = FieldSpec("item_link", "a[href], area[href]", "href", multi=True)


def read_links(document: Document, selectors: Selectors) -> LinkList:
    """Raises EMPTY_SELECTOR, PARSE_FAILURE or NO_LINKS."""
    patterns = parse_link_patterns(selectors)
    if patterns and all(is_blank(selectors.get(name)) for name in LIST_TYPE.required_names):
        links = [Link(match.value, _label(match)) for match in each_match(document, _EVERY_LINK)]
    else:
        links = _selected_links(document, selectors)
    if patterns is None:
        return LinkList(distinct_links(links))
    own_id = url_id(document.url)
    wanted = [
        link for link in links if _is_wanted(link.url, patterns, document.url) and url_id(link.url) != own_id
    ]
    if not wanted:
        why = f"none of the page's {len(links)} links passes {', '.join(patterns.include + patterns.exclude)}"
        raise CrawlError(Code.NO_LINKS, f"link_patterns: {why}")
    return LinkList(distinct_links(wanted)[: patterns.limit])


def distinct_links(links: Iterable[Link]) -> tuple[Link, ...]:
    """One link for each page, in first order. A picture's link takes its title from the headline's."""
    by_id: dict[str, Link] = {}
    for link in links:
        key = url_id(link.url)
        if first := by_id.get(key):
            link = replace(first, title=first.title or link.title, snippet=first.snippet or link.snippet)
        by_id[key] = link
        if len(by_id) == MAX_LINKS:
            break
    return tuple(by_id.values())


def _selected_links(document: Document, selectors: Selectors) -> list[Link]:
    container, link = (parse_spec(name, selectors.get(name)) for name in LIST_TYPE.required_names)
    title = optional_spec("item_title", selectors.get("item_title"))
    snippet = optional_spec("item_snippet", selectors.get("item_snippet"))
    items, excluded = kept_nodes(document, container)
    if not items:
        raise CrawlError(Code.PARSE_FAILURE, f"{container} matched nothing")
    links = []
    for item in items:
        found = list(_item_links(document, link, item, excluded))
        if len(found) > 1:  # The container is the whole list, so its first title is not every link's.
            links += [Link(match.value, _label(match)) for match in found]
        elif found:
            label = _text(document, title, item) or _label(found[0])
            links.append(Link(found[0].value, label, _text(document, snippet, item)))
    if not links:
        raise CrawlError(
            Code.NO_LINKS, f"{link} found no http(s) link in the {len(items)} matches of {container}"
        )
    return links


def _item_links(document: Document, spec: FieldSpec, item: LexborNode, excluded: set[int]) -> Iterator[Match]:
    """The item's first link, or with `multi` all of them. Of links to one page, the first with a text."""
    by_url: dict[str, Match] = {}
    for match in each_match(document, spec, item):
        if (by_url and not spec.multi and match.value not in by_url) or _is_cut(match.node, item, excluded):
            continue
        if match.value not in by_url or not node_text(by_url[match.value].node):
            by_url[match.value] = match
    return iter(by_url.values())


def _is_cut(node: LexborNode | None, item: LexborNode, excluded: set[int]) -> bool:
    while excluded and node is not None and node.mem_id != item.mem_id:
        if node.mem_id in excluded:
            return True
        node = node.parent
    return False


def _text(document: Document, spec: FieldSpec | None, item: LexborNode) -> str | None:
    matches = read_matches(document, spec, item) if spec else []
    return "\n".join(one_line(match.value) for match in matches) or None


def _label(match: Match) -> str | None:
    return one_line(node_text(match.node) or match.node.attrs.sget("title")) or None


def _is_wanted(url: str, patterns: LinkPatterns, page_url: str) -> bool:
    if any(_fits(pattern, url) for pattern in patterns.exclude):
        return False
    if host_of(url) == host_of(page_url) or (patterns.sibling_hosts and same_site(url, page_url)):
        return not patterns.include or any(_fits(pattern, url) for pattern in patterns.include)
    # Another site is reached only by a pattern that spells out its address.
    return any("://" in pattern and _fits(pattern, url) for pattern in patterns.include)


def _fits(pattern: str, url: str) -> bool:
    return path_matches(pattern, url) or bool(compile_pattern(pattern).search(unquote(url)))
