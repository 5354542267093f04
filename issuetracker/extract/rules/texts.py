"""The text of each of a field's matches: located, read, and then transformed by `regex` and `template`."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import islice

from selectolax.lexbor import LexborNode

from issuetracker.domain.record_types import Field, ValueType
from issuetracker.domain.rules import compile_pattern
from issuetracker.domain.text import storable
from issuetracker.extract.article.stock_lines import without_stock_lines
from issuetracker.extract.document.links import SCRIPTED, address_in, script_link
from issuetracker.extract.document.text import (
    composed,
    node_text,
    one_line,
    plain_text,
    siblings_text,
    single_spaced,
)
from issuetracker.extract.document.tree import Document
from issuetracker.extract.rules.locators.elements import element_matches
from issuetracker.extract.rules.locators.json import json_matches
from issuetracker.extract.rules.locators.label import label_matches
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.rules.specs import PLACEHOLDER, FieldRule, is_blank, parse_field
from issuetracker.extract.values.images import image_address

_ADDRESSES = (ValueType.LINK, ValueType.URL, ValueType.IMAGE)
_HANDLERS = ("onclick", "ondblclick", "onmousedown", "onmouseup", "onkeypress", "onkeydown")
# An XPath does not say which attribute it read, so a handler is told by its text.
_CODE = re.compile(r"""[\w$. ]+(?:=\s*['"]|\(['"]|\(\d+\);?$)""")
_PROSE = (ValueType.TEXT, ValueType.BODY, ValueType.LINE)


def locate(document: Document, rule: FieldRule, scope: Match | None = None) -> Iterable[Match]:
    """Each locator that the rule has narrows what the one before it found."""
    matches = element_matches(document, rule, scope)
    if rule.label:
        matches = label_matches(document, rule, matches)
    if rule.json:
        matches = json_matches(document, rule, matches)
    if rule.regex and rule.field.value_type is ValueType.OBJECT:
        matches = (match for match in matches if _transformed(rule, _text(rule, match)))
    return matches


def each_match(document: Document, rule: FieldRule, scope: Match | None = None) -> Iterator[Match]:
    """Every match that has a value, read only when asked for. An address is absolute."""
    if rule.field.value_type is ValueType.LINK and not (rule.regex or rule.template):
        return _each_link(document, rule, scope)
    return _each_value(document, rule, scope, _address)


def _each_link(document: Document, rule: FieldRule, scope: Match | None) -> Iterator[Match]:
    is_found = False
    for match in _each_value(document, rule, scope, _address):
        is_found = True
        yield match
    if not is_found:
        yield from _each_value(document, rule, scope, partial(_script_address, document))


def _each_value(
    document: Document, rule: FieldRule, scope: Match | None, address_of: Callable[[FieldRule, Match], str]
) -> Iterator[Match]:
    is_address = rule.field.value_type in _ADDRESSES
    for match in locate(document, rule, scope):
        value = address_of(rule, match) if is_address else _text(rule, match)
        if not is_address and (match.text is not None or match.data is not None):
            value = composed(value)  # An element's text is so already.
        if value and rule.exclude_boilerplate and not is_address:
            value = without_stock_lines(value, match.node)
        if value and rule.exclude_lines and not is_address:
            value = _without_lines(value, rule.exclude_lines)
        if value and (rule.regex or rule.template):
            value = _transformed(rule, value)
        for item in _items(rule, value) if rule.split else (value,):
            if item and is_address:
                leads_away = not item.startswith("#") or item.startswith(("#!/", "#/"))
                item = _without_lines((leads_away and document.resolve(item)) or "", rule.exclude_lines)
            if item:
                match = replace(match, text=item, siblings=()) if rule.split else match
                match.value = item
                yield match


def _items(rule: FieldRule, text: str) -> Iterator[str]:
    start = 0
    for separator in compile_pattern(rule.split).finditer(text):
        if separator[0]:
            yield text[start : separator.start()].strip()
            start = separator.end()
    yield text[start:].strip()


def field_texts(document: Document, field: Field, spec: object) -> list[str]:
    """What one field's rule matches on the whole page: one text at most, unless `multi`. Raises CrawlError."""
    if is_blank(spec):
        return []
    rule = parse_field(field, spec, field.name)
    return [match.value for match in islice(each_match(document, rule), None if rule.multi else 1)]


def _text(rule: FieldRule, match: Match) -> str:
    if match.data is not None:
        return _spelled(match.data, as_prose=rule.field.value_type in _PROSE)
    if match.attribute:
        return one_line(_attribute(match, match.attribute))
    if match.text is not None:
        return match.text
    if match.siblings:
        return siblings_text(match.siblings, match.excluded)
    node = match.node
    return one_line(node.attrs.sget("content")) if node.tag == "meta" else node_text(node, match.excluded)


def _spelled(data: object, *, as_prose: bool) -> str:
    """An object or a list has no text."""
    if isinstance(data, str):
        return plain_text(storable(data)) if as_prose else single_spaced(storable(data))
    if isinstance(data, bool):
        return str(data).lower()
    if isinstance(data, float):
        return format(Decimal(repr(data)), "f").removesuffix(".0")
    return str(data) if isinstance(data, int) else ""


def _attribute(match: Match, name: str) -> str:
    """A value beside a caption has it on whichever of its elements."""
    if not match.siblings:
        return match.node.attrs.sget(name)
    return next(filter(None, (node.attrs.sget(name) for node in match.find("*"))), "")


def _address(rule: FieldRule, match: Match) -> str:
    """As the page writes it."""
    kind, node = rule.field.value_type, match.node
    if match.data is not None or (match.text is not None and not match.siblings):
        text = _text(rule, match)
        is_script = match.is_attribute and not (rule.regex or rule.template) and _CODE.match(text)
        return "" if is_script else text
    if match.attribute and (rule.regex or rule.template):
        return _attribute(match, match.attribute).strip()
    if kind is ValueType.IMAGE or (kind is ValueType.URL and node.tag == "img"):
        return _picture(node, match.attribute)
    if match.attribute:
        return "" if match.attribute in _HANDLERS else _attribute(match, match.attribute).strip()
    if "href" in node.attrs and not match.siblings:
        return node.attrs.sget("href").strip()
    if (link := next(match.find("a[href]"), None)) is not None:
        return link.attrs.sget("href").strip()
    text = _text(rule, match) if kind is ValueType.URL or rule.regex or rule.template else ""
    if rule.regex or rule.template or text.startswith(("http://", "https://")):
        return text
    return _picture(node, None) if kind is ValueType.URL else ""


def _script_address(document: Document, rule: FieldRule, match: Match) -> str:
    """For a link that has no address of its own."""
    if match.data is not None:
        return ""
    if match.text is not None and not match.siblings:
        return address_in(document, match.text) or ""
    if match.attribute in _HANDLERS:
        return address_in(document, _attribute(match, match.attribute)) or ""
    if match.attribute not in (None, "href"):
        return ""
    found = (script_link(document, node.attributes) for node in match.find(f"a, {SCRIPTED}"))
    return next(filter(None, found), "")


def _picture(node: LexborNode, attribute: str | None) -> str:
    """The element's own image, else that of the `<img>` inside it or of the `<picture>` around it."""
    if address := image_address(node.attributes, attribute):
        return address
    holder = node.parent if node.parent and node.parent.tag == "picture" else node
    return next(filter(None, (image_address(inner.attributes) for inner in holder.css("img, source"))), "")


def _without_lines(text: str, patterns: tuple[str, ...]) -> str:
    if not patterns:
        return text
    searches = [compile_pattern(pattern).search for pattern in patterns]
    # As bytes, which spares RE2's wrapper from encoding each line for each pattern.
    lines = text.encode().split(b"\n")
    return b"\n".join(line for line in lines if not any(search(line) for search in searches)).decode()


def _transformed(rule: FieldRule, text: str) -> str:
    groups = [text]
    if rule.regex:
        if (found := compile_pattern(rule.regex).search(text)) is None:
            return ""
        groups = [found[0], *(group or "" for group in found.groups())]
    if not rule.template:
        return groups[min(1, len(groups) - 1)].strip()
    return PLACEHOLDER.sub(lambda number: groups[min(int(number[1]), len(groups) - 1)], rule.template).strip()
