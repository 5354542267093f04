"""Judging a user's fields. Nothing labels them, so they are judged by their types alone."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.record_types import Field
from issuetracker.extract.listing.rule import read_links
from issuetracker.extract.rules.apply import Found, as_json, expected_kind, read_field
from issuetracker.extract.rules.compiled import CompiledRule
from issuetracker.extract.rules.specs import FieldRule
from issuetracker.extract.rules.values import Page
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.validate.verdicts import MAX_ODD_SHARE, PageResult, Verdict, quote


def user_rules(rule: CompiledRule) -> dict[str, FieldRule]:
    """By path, with the nested ones and those of a list's items."""
    return {each.name: each for each in _with_nested([*rule.user_fields, *_item_rules(rule)])}


def _item_rules(rule: CompiledRule) -> list[FieldRule]:
    items = rule.fields.get("item_container")
    return [inner for inner in (items.fields if items else ()) if not inner.field.per_item]


def _with_nested(rules: Iterable[FieldRule]) -> Iterator[FieldRule]:
    for rule in rules:
        yield rule
        yield from _with_nested(rule.fields)


def judge_user_fields(sample: Sample, rule: CompiledRule) -> PageResult:
    """It has no error: what stops one field is the page's error, and the other fields still show."""
    page = Page(sample.document, sample.metadata)
    values: dict[str, list[str]] = defaultdict(list)
    cells: list[Found] = []
    for each in rule.user_fields:
        with suppress(CrawlError):
            cells.append(found := read_field(page, each))
            _spell(values, each.name, each.field, as_json([each.field], [found])[each.field.name])
    if in_items := _item_rules(rule):
        with suppress(CrawlError):
            rows = read_field(page, rule.fields["item_container"]).rows
            cells += [row[each.name] for row in rows if row["item_link"].is_filled for each in in_items]
            for link in read_links(page, rule).links:
                for each in in_items:
                    _spell(values, each.name, each.field, link.fields[each.field.name])
    return PageResult(dict(values), dict(_verdicts(cells)))


def _spell(values: Mapping[str, list[str]], path: str, field: Field, value: Any) -> None:
    for item in value if field.repeated else [] if value is None else [value]:
        values[path].append(str(item) if isinstance(item, str) else json.dumps(item, ensure_ascii=False))
        for inner in field.fields:
            _spell(values, f"{path}.{inner.name}", inner, item[inner.name])


def _verdicts(cells: Iterable[Found]) -> Iterator[tuple[str, Verdict]]:
    columns: dict[str, list[Found]] = defaultdict(list)
    for cell in cells:
        columns[cell.rule.name].append(cell)
    for path, column in columns.items():
        refused = [cell.refused for cell in column if cell.refused is not None]
        score = sum(cell.is_filled and cell.refused is None for cell in column) / len(column)
        if refused:
            why = f"gives {quote(refused[0])}, which is not {expected_kind(column[0].rule.field)}"
            is_common = len(refused) > MAX_ODD_SHARE * (len(refused) + score * len(column))
            yield path, Verdict(score, why) if is_common else Verdict(score, doubt=why)
        elif score:
            yield path, Verdict(score)
        rows = [row for cell in column for row in cell.rows]
        # A row with no value at all, such as a table's header, is no row, unless they are all so.
        rows = [row for row in rows if any(cell.is_filled for cell in row.values())] or rows
        yield from _verdicts(cell for row in rows for cell in row.values())
