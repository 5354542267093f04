"""The one reader that applies a rule's fields, of any type and at any depth."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from issuetracker.domain.failures import Code, CrawlError, LackingFields
from issuetracker.domain.record_types import Field, ValueType
from issuetracker.domain.records import RelativeDate
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.rules.specs import FieldRule
from issuetracker.extract.rules.texts import each_match, locate
from issuetracker.extract.rules.values import Page, read_item, read_single
from issuetracker.extract.values.dates.parse import ParsedDate

MAX_ITEMS = 50_000  # Of one array.
MAX_ROW_CHARS = 20_000_000  # Of all the values in one array.
MAX_FAULTS_NAMED = 5

_KINDS = {
    ValueType.INTEGER: "a whole number",
    ValueType.BOOLEAN: "a yes or no",
    ValueType.DATE_TIME: "a date",
}


@dataclass(slots=True)
class Found:
    """What one field's rule gave in one place."""

    rule: FieldRule
    value: Any  # None for a miss. An object's values are in its `rows`.
    matches: list[Match]  # Those that gave the value, or that were not of the field's type.
    rows: Sequence[Mapping[str, "Found"]] = ()  # Of an object: for each match, its fields by path.
    refused: str | None = None  # The first text that was not of the field's type.

    @property
    def is_filled(self) -> bool:
        return self.value is not None or any(map(_has_values, self.rows))

    @property
    def size(self) -> int:
        nested = sum(inner.size for row in self.rows for inner in row.values())
        return nested + sum(len(match.value) for match in self.matches)

    def with_nested(self) -> Iterator["Found"]:
        yield self
        for row in self.rows:
            for inner in row.values():
                yield from inner.with_nested()


def _has_values(row: Mapping[str, Found]) -> bool:
    return any(found.is_filled for found in row.values())


def read_fields(page: Page, rules: Iterable[FieldRule], scope: Match | None = None) -> dict[str, Found]:
    """By path. Raises PARSE_FAILURE only for a fault in the rule, or a limit."""
    return {rule.name: read_field(page, rule, scope) for rule in rules}


def read_field(page: Page, rule: FieldRule, scope: Match | None = None) -> Found:
    if rule.field.value_type is ValueType.OBJECT:
        return _read_object(page, rule, scope)
    matches = each_match(page.document, rule, scope)
    if not rule.every:
        value, used = read_single(page, rule, matches)
        return Found(rule, value, used, refused=used[0].value if value is None and used else None)
    used, size = [], 0
    for match in matches:
        used.append(match)
        _check_size(rule, len(used), size := size + len(match.value))
    items = [read_item(page, rule, match) for match in used]
    refused = next((match.value for match, item in zip(used, items, strict=True) if item is None), None)
    return Found(rule, [item for item in items if item is not None] or None, used, refused=refused)


def _read_object(page: Page, rule: FieldRule, scope: Match | None) -> Found:
    matches, rows, size = [], [], 0
    located = locate(page.document, rule, scope)
    # A list keeps its first links, as a sitemap does.
    for match in islice(located, MAX_ITEMS) if rule.name == "item_container" else located:
        row = read_fields(page, rule.fields, match)
        if not rule.every and _has_values(row):
            return Found(rule, None, [match], [row])
        matches.append(match)
        rows.append(row)
        _check_size(rule, len(rows), size := size + sum(found.size for found in row.values()))
    return Found(rule, None, matches, rows) if rule.every else Found(rule, None, matches[:1], rows[:1])


def _check_size(rule: FieldRule, items: int, size: int) -> None:
    if items > MAX_ITEMS or size > MAX_ROW_CHARS:
        limit = f"{MAX_ITEMS:,} items" if items > MAX_ITEMS else f"{MAX_ROW_CHARS:,} characters"
        raise CrawlError(Code.PARSE_FAILURE, f"{rule} gives over {limit}")


def require_fields(page: Page, found: Iterable[Found], scope: Match | None = None) -> None:
    """Raises PARSE_FAILURE, naming each required field that is missing or of the wrong type."""
    if faults := list(islice(_faults(page, found, scope, ""), MAX_FAULTS_NAMED)):
        raise LackingFields.of((rule.name for rule, _ in faults), "; ".join(why for _, why in faults))


def _faults(
    page: Page, found: Iterable[Found], scope: Match | None, where: str
) -> Iterator[tuple[FieldRule, str]]:
    for each in found:
        rule, field = each.rule, each.rule.field
        if field.required and each.refused is not None:
            yield rule, f'{rule} gave "{each.refused[:100]}"{where}, which is not {expected_kind(field)}'
        elif field.required and not each.is_filled:
            is_located = next(iter(locate(page.document, rule, scope)), None) is not None
            what = "no link" if field.value_type is ValueType.URL else "no text"
            yield rule, f"{rule} matched {what if is_located else 'nothing'}{where}"
        # A row with no value at all, such as a table's header, is no row.
        rows = [(match, row) for match, row in zip(each.matches, each.rows, strict=False) if _has_values(row)]
        for number, (match, row) in enumerate(rows, 1):
            yield from _faults(page, row.values(), match, f" in row {number}" if rule.every else where)


def expected_kind(field: Field) -> str:
    if field.choices:
        return f"one of {', '.join(map(str, field.choices))}"
    return _KINDS.get(field.value_type, f"a {field.value_type}")


def as_json(fields: Sequence[Field], found: Iterable[Found]) -> dict[str, Any]:
    """A user's fields as a record holds them. One that has no rule or no value is null, or empty."""
    values: dict[str, Any] = {field.name: [] if field.repeated else None for field in fields}
    for each in found:
        field = each.rule.field
        if field.fields:
            items: list[Any] = [as_json(field.fields, row.values()) for row in each.rows if _has_values(row)]
        else:
            given = [] if each.value is None else each.value if field.repeated else [each.value]
            items = [_date_json(item, field) if isinstance(item, ParsedDate) else item for item in given]
        values[field.name] = items if field.repeated else next(iter(items), None)
    return values


def _date_json(date: ParsedDate, field: Field) -> str:
    text = (date.moment.date() if field.value_type is ValueType.DATE else date.moment).isoformat()
    return RelativeDate(text) if date.relative else text
