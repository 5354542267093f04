"""The links of a list page, read by a list rule's selectors or URL patterns."""

from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import unquote

from issuetracker.domain.built_in_types import LIST_TYPE
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.readings import FieldReading
from issuetracker.domain.records import Link, LinkList
from issuetracker.domain.rules import compile_pattern, path_matches
from issuetracker.domain.urls import host_of, same_site, url_id, url_key
from issuetracker.extract.document.text import node_text, one_line
from issuetracker.extract.listing.titles import without_caption
from issuetracker.extract.rules.apply import Found, as_json, read_field, require_fields
from issuetracker.extract.rules.compiled import CompiledRule
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.rules.observation import column_readings, field_reading
from issuetracker.extract.rules.options import MAX_LINKS, LinkPatterns
from issuetracker.extract.rules.specs import FieldRule
from issuetracker.extract.rules.texts import each_match
from issuetracker.extract.rules.values import Page

_EVERY_LINK = FieldRule(
    LIST_TYPE.field("item_link"), "item_link", "a[href], area[href]", attribute="href", every=True
)


def read_links(page: Page, rule: CompiledRule) -> LinkList:
    """Raises PARSE_FAILURE or NO_LINKS."""
    document, patterns = page.document, rule.link_patterns
    if "item_container" in rule.fields:
        links = _selected_links(page, rule)
    else:
        blank = as_json(rule.record_type.item_fields, ())
        links = [
            Link(match.value, _label(match), fields=blank) for match in each_match(document, _EVERY_LINK)
        ]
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
        key = url_key(link.url)
        if first := by_id.get(key):
            link = replace(first, title=first.title or link.title, snippet=first.snippet or link.snippet)
        by_id[key] = link
        if len(by_id) == MAX_LINKS:
            break
    return tuple(by_id.values())


def list_readings(found: LinkList, rule: CompiledRule) -> dict[str, FieldReading]:
    """For the rule's health: how many of the links have each field."""
    columns: dict[str, list[object]] = {
        "item_link": [link.url for link in found.links],
        "item_title": [link.title for link in found.links],
        "item_snippet": [link.snippet for link in found.links],
    }
    own = {
        name: field_reading(tuple(filter(None, column)))
        for name, column in columns.items()
        if name == "item_link" or name in rule.fields
    }
    added = column_readings("links", rule.record_type.item_fields, [link.fields for link in found.links])
    return own | dict(added)


def _selected_links(page: Page, rule: CompiledRule) -> list[Link]:
    items = read_field(page, rule.fields["item_container"])
    if not items.rows:
        raise CrawlError(Code.PARSE_FAILURE, f"{items.rule} matched nothing")
    links = []
    for item, row in zip(items.matches, items.rows, strict=True):
        if not (found := _item_links(row["item_link"])):
            continue
        added = [each for each in row.values() if not each.rule.field.per_item]
        require_fields(page, added, item)
        fields = as_json(rule.record_type.item_fields, added)
        if len(found) > 1:  # The container is the whole list, so its first title is not every link's.
            links += [Link(match.value, _label(match), fields=fields) for match in found]
        else:
            title, snippet = (
                row[name].value if name in row else None for name in ("item_title", "item_snippet")
            )
            links.append(Link(found[0].value, title or _label(found[0]), snippet, fields=fields))
    if not links:
        where = f"in the {len(items.rows)} matches of {items.rule}"
        raise CrawlError(Code.NO_LINKS, f"{rule.fields['item_link']} found no http(s) link {where}")
    return links


def _item_links(found: Found) -> list[Match]:
    """The item's first link, or with `multi` all of them. Of links to one page, the first with a text."""
    by_url: dict[str, Match] = {}
    for match in found.matches:
        if by_url and not found.rule.multi and match.value not in by_url:
            continue
        if match.value not in by_url or not node_text(by_url[match.value].node):
            by_url[match.value] = match
    return list(by_url.values())


def _label(match: Match) -> str | None:
    if match.data is not None or match.node.tag == "script":
        return None
    return without_caption(one_line(node_text(match.node) or match.node.attrs.sget("title"))) or None


def _is_wanted(url: str, patterns: LinkPatterns, page_url: str) -> bool:
    if any(_fits(pattern, url) for pattern in patterns.exclude):
        return False
    if host_of(url) == host_of(page_url) or (patterns.sibling_hosts and same_site(url, page_url)):
        return not patterns.include or any(_fits(pattern, url) for pattern in patterns.include)
    # Another site is reached only by a pattern that spells out its address.
    return any("://" in pattern and _fits(pattern, url) for pattern in patterns.include)


def _fits(pattern: str, url: str) -> bool:
    return path_matches(pattern, url) or bool(compile_pattern(pattern).search(unquote(url)))
