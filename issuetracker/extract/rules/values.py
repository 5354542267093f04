"""How each value type reads its matches."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import time, timedelta
from itertools import islice
from typing import Any

from issuetracker.domain.built_in_types import PAGE_TYPE
from issuetracker.domain.record_types import ValueType
from issuetracker.domain.rules import compile_pattern
from issuetracker.extract.document.text import node_text, siblings_text
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.metadata import Metadata
from issuetracker.extract.lexicon.captions import without_label
from issuetracker.extract.product.identity import clean_value
from issuetracker.extract.product.shown.markup import is_struck, lineage, struck_within
from issuetracker.extract.product.shown.text import lay_out
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.rules.specs import FieldRule
from issuetracker.extract.values.availability import read_availability
from issuetracker.extract.values.choices import read_boolean, read_choice
from issuetracker.extract.values.currencies import currency_code
from issuetracker.extract.values.dates.calendar import MAX_YEARS_AHEAD
from issuetracker.extract.values.dates.parse import ParsedDate
from issuetracker.extract.values.money import Price, find_prices, machine_price, parse_price, plain_text
from issuetracker.extract.values.numbers import read_number

MAX_DATE_TRIES = 5
MAX_PRODUCT_TRIES = 20

_MIDNIGHT = re.compile(r"(?<![\d:])(24|00?)(?::00| ?[시時时])")
_TAG_SEPARATOR = re.compile(r"\s*[,，、]\s*|\s+(?=#)|(?<=[가-힣])(?=#)")


@dataclass(slots=True)
class Page:
    """What a value's meaning depends on."""

    document: Document
    metadata: Metadata
    home_currency: str | None = None  # What a sign such as "$" means here.
    currency: str | None = None  # What the rule has read.


@dataclass(frozen=True, slots=True)
class _Reader:
    read: Callable[[Page, FieldRule, Match], Any]  # None for text that is not of the type.
    tries: int = 1  # Matches that a single field may pass over.


def read_item(page: Page, rule: FieldRule, match: Match) -> Any:
    """None if the match is not of the field's type."""
    value = _READERS[rule.field.value_type].read(page, rule, match)
    return read_choice(value, rule.field.choices) if rule.field.choices and value is not None else value


def read_single(page: Page, rule: FieldRule, matches: Iterator[Match]) -> tuple[Any, list[Match]]:
    """The value of a field that is no array, and the matches that gave it or were refused."""
    kind = rule.field.value_type
    if kind in (ValueType.BODY, ValueType.LINE, ValueType.TEXT) and not rule.field.choices:
        used = list(matches if rule.multi else islice(matches, 1))
        texts = [match.value for match in used]
        lines = dict.fromkeys(text.replace("\n", " ") for text in texts) if kind is ValueType.LINE else texts
        return "\n".join(lines) or None, used
    if rule.field.repeated:  # A built-in list, which takes one match unless it has `multi`.
        used = list(matches if rule.multi else islice(matches, 1))
        texts = [match.value for match in used]
        return tuple(dict.fromkeys(_tags(rule, texts) if kind is ValueType.TAG else texts)) or None, used
    tried: list[Match] = []
    for match, parts in _candidates(rule, matches):
        if (value := read_item(page, rule, match)) is not None:
            return value, parts
        tried = tried or parts
    return None, tried


def _candidates(rule: FieldRule, matches: Iterator[Match]) -> Iterator[tuple[Match, list[Match]]]:
    kind = rule.field.value_type
    tries = _READERS[kind].tries
    if kind is ValueType.MONEY:  # A selector that also reaches a crossed-out price means the selling price.
        matches = iter(sorted(islice(matches, tries), key=_is_crossed_out, reverse=rule.name == "list_price"))
    elif (
        rule.multi
        and _READERS[kind].read is not _as_it_is
        and not (rule.attribute and _READERS[kind].read is _date)
    ):
        # The day and the time, or the code and its caption, may be separate elements.
        if parts := list(islice(matches, max(tries, MAX_DATE_TRIES))):
            yield replace(parts[0], value=" ".join(part.value for part in parts), data=None), parts
        matches = iter(parts)
    yield from ((match, [match]) for match in islice(matches, tries))


def _tags(rule: FieldRule, texts: list[str]) -> Iterator[str]:
    if len(texts) == 1:  # One element that holds them all.
        texts = texts[0].split("\n") if "\n" in texts[0] else _TAG_SEPARATOR.split(texts[0])
    tags = (text.replace("\n", " ").strip(" ,").lstrip("#＃ ") for text in texts)
    unwanted = [compile_pattern(pattern).search for pattern in rule.exclude_lines]
    return (tag for tag in tags if tag and not any(search(tag) for search in unwanted))


def _as_it_is(page: Page, rule: FieldRule, match: Match) -> str:
    return match.value


def _is_whole_element(rule: FieldRule, match: Match) -> bool:
    return not (rule.attribute or rule.regex or rule.template or rule.json) and (
        match.text is None or bool(match.siblings)
    )


def _date(page: Page, rule: FieldRule, match: Match) -> ParsedDate | None:
    stamp = ""
    if _is_whole_element(rule, match):
        holder = next(match.find("time[datetime]"), None) if match.siblings else match.node
        stamp = "" if holder is None else holder.attrs.sget("datetime")
    # A deadline may be years away, as a date of publication is not.
    years_ahead = 1 if rule.field in PAGE_TYPE.fields else MAX_YEARS_AHEAD
    for text in filter(None, (stamp, match.value)):
        if (date := page.metadata.read_date(text, years_ahead)) is None:
            continue
        # A deadline at 24:00 is a moment of the next day, but its date is the one written.
        hour = _MIDNIGHT.search(text) if date.has_time and date.moment.time() == time() else None
        if rule.field.value_type is ValueType.DATE and hour and hour[1] == "24":
            return replace(date, moment=date.moment - timedelta(days=1))
        return date
    return None


def _is_for_programs(match: Match) -> bool:
    return match.data is not None or bool(match.attribute) or match.is_attribute or match.node.tag == "meta"


def _not_crossed_out(match: Match) -> str:
    text = match.value
    if _is_for_programs(match) or not (struck := list(match.find("del, s, strike"))):
        return text
    nodes = match.siblings or (match.node,)
    whole = siblings_text(nodes, match.excluded)
    kept = siblings_text(nodes, {*match.excluded, *(node.mem_id for node in struck)})
    if whole.endswith(text) and kept.startswith(caption := whole.removesuffix(text)):
        return kept.removeprefix(caption).strip() or text
    for node in struck:  # The value is a piece of the text. "100" must not be cut out of "1000".
        text = re.sub(rf"(?<!\d)(?<!\d[.,]){re.escape(node_text(node))}(?![.,]?\d)", " ", text, count=1)
    return text.strip() or match.value


def _number(page: Page, rule: FieldRule, match: Match) -> int | float | None:
    number = read_number(
        _not_crossed_out(match), None if _is_for_programs(match) else page.metadata.locale or ""
    )
    return None if rule.field.value_type is ValueType.INTEGER and isinstance(number, float) else number


def _currency(page: Page, rule: FieldRule, match: Match) -> str | None:
    in_price = next(find_prices(plain_text(match.value), page.home_currency), None)
    return currency_code(match.value, page.home_currency) or (in_price.price.currency if in_price else None)


def _is_crossed_out(match: Match) -> bool:
    return any(is_struck(node.tag, node.attributes) for node in islice(lineage(match.node), 2))


def _money(page: Page, rule: FieldRule, match: Match) -> Price | None:
    home = page.currency or page.home_currency
    if rule.name == "list_price" and _is_whole_element(rule, match):
        struck_parts = (node for node in match.find("*") if is_struck(node.tag, node.attributes))
        if former := next(
            filter(None, (parse_price(lay_out(node).text, home) for node in struck_parts)), None
        ):
            return former
    if match.data is None and match.value == node_text(match.node, match.excluded):
        texts = (
            lay_out(match.node, {*match.excluded, *struck}).text for struck in (struck_within(match.node), ())
        )
        return next(filter(None, (parse_price(text, home) for text in texts)), None)
    return machine_price(_not_crossed_out(match), page.currency, home)


_READERS = {
    **dict.fromkeys((ValueType.TEXT, ValueType.URL, ValueType.LINK, ValueType.IMAGE), _Reader(_as_it_is)),
    **dict.fromkeys((ValueType.DATE, ValueType.DATE_TIME), _Reader(_date, MAX_DATE_TRIES)),
    **dict.fromkeys((ValueType.INTEGER, ValueType.NUMBER), _Reader(_number)),
    ValueType.BOOLEAN: _Reader(lambda _, __, match: read_boolean(match.value)),
    ValueType.NAME: _Reader(
        lambda _, rule, match: without_label(rule.field.name, clean_value(match.value)) or None,
        MAX_PRODUCT_TRIES,
    ),
    ValueType.MONEY: _Reader(_money, MAX_PRODUCT_TRIES),
    ValueType.CURRENCY: _Reader(_currency, MAX_PRODUCT_TRIES),
    ValueType.AVAILABILITY: _Reader(lambda _, __, match: read_availability(match.value), MAX_PRODUCT_TRIES),
}
