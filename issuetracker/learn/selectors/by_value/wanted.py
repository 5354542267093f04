"""The value that a label asks for: how a page may spell it, and how near a reading comes to it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any
from urllib.parse import unquote

from issuetracker.domain.record_types import Field, ValueType
from issuetracker.extract.document.text import key_of, node_of, visible
from issuetracker.extract.rules.apply import Found
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.rules.specs import FieldRule
from issuetracker.extract.rules.values import Page, read_item
from issuetracker.extract.values.dates.parse import ParsedDate
from issuetracker.learn.labels.label import Label
from issuetracker.learn.samples.sample import Sample

NEARLY = 0.8  # The grade of a value that differs only in case or punctuation.
MAX_TYPED_CHARS = 120

_DATES = (ValueType.DATE, ValueType.DATE_TIME)
_NUMBERS = (ValueType.INTEGER, ValueType.NUMBER)
_BETWEEN_VALUES = re.compile(r"\s*[~∼|·•;()\[\]]\s*|\s+(?:[-–—/]|to)\s+|\n")
_NUMBER = re.compile(r"\d(?:[\d.,]*\d)?")


def folded(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", visible(text)).split())


def comparable(field: Field, value: Any) -> Any:
    if isinstance(value, ParsedDate):
        return value.moment.date() if field.value_type is ValueType.DATE else value.moment
    return unquote(value) if field.value_type is ValueType.URL and isinstance(value, str) else value


def values_of(found: Found) -> list[Any]:
    given = [] if found.value is None else found.value if found.rule.every else [found.value]
    return [comparable(found.rule.field, value) for value in given]


class Wanted:
    """One value, which may be an array's item. `value` is None if the label is not of the field's type."""

    def __init__(self, field: Field, label: Label, sample: Sample) -> None:
        self.field, self.place, self._sample = field, label.place, sample
        self.text = str(label.value).lower() if isinstance(label.value, bool) else str(label.value).strip()
        self.is_text = field.value_type is ValueType.TEXT and not field.choices
        self._rule = FieldRule(replace(field, repeated=False), field.name)
        if field.value_type is ValueType.URL:
            self.value = self._parsed(self.text)
        else:
            self.value = self._parsed(self.text, for_programs=not isinstance(label.value, str))
        self._key, self._folded = key_of(self.text), folded(self.text)
        self._hint = self._telling_part()

    def _parsed(self, text: str, *, for_programs: bool = False) -> Any:
        document = self._sample.document
        if self.field.value_type is ValueType.URL:
            return comparable(self.field, document.resolve(text))
        match = Match(node_of(document.root), text, text=text, data=text if for_programs else None)
        if self.field.value_type in _NUMBERS:  # Nothing in a bare text is crossed out.
            match.node = node_of(document.root[0])
        return comparable(self.field, read_item(Page(document, self._sample.metadata), self._rule, match))

    def _telling_part(self) -> re.Pattern[str]:
        """What every spelling holds. It spares parsing most of a page's texts."""
        if self.value is None or self.is_text:
            return re.compile("")
        if self.field.value_type in _DATES:
            return re.compile(rf"(?<!\d)0?{self.value.day}(?!\d)|\d{{8}}|\d\dT\d\d")
        if self.field.value_type in _NUMBERS:
            # Zeros may be spelled as units, as in `1억 2,000만`. The other digits stay, in their order.
            digits = re.findall("[1-9]", str(self.value).partition("e")[0]) or ["0"]
            return re.compile(rf"(?<![1-9]){'[^1-9]*'.join(digits)}(?![1-9])")
        if self.field.value_type is ValueType.URL:
            return re.compile("".join(re.findall(r"[A-Za-z0-9]+", self.value, re.ASCII)[-1:]))
        return re.compile("")

    def may_be_in(self, text: str) -> bool:
        return self._hint.search(text) is not None

    def spelling_in(self, text: str, *, for_programs: bool = False) -> str | None:
        """The value as this text writes it, if it holds it."""
        if self.is_text:
            return self.text if self._key and self._key in key_of(text) else None
        if self.value is None or not self.may_be_in(text):
            return None
        if self.field.value_type is ValueType.URL:
            pieces = [text.strip(), *re.findall(r"""[^\s'"(),]*/[^\s'"(),]+""", text)]
        elif len(text) > MAX_TYPED_CHARS:
            return None
        else:
            numbers = _NUMBER.findall(text) if self.field.value_type in _NUMBERS else []
            pieces = [text, *filter(None, _BETWEEN_VALUES.split(text)), *numbers]
        for piece in dict.fromkeys(pieces):
            if self.may_be_in(piece) and self.grade(self._parsed(piece, for_programs=for_programs)):
                return piece
        return None

    def grade(self, value: Any) -> float:
        if value is None or self.value is None:
            return 0
        if self.is_text:
            if folded(value) == self._folded:
                return 1
            return NEARLY if self._key and key_of(value) == self._key else 0
        if self.field.value_type is ValueType.URL and value != self.value:
            return NEARLY if value.partition(":")[2] == self.value.partition(":")[2] else 0
        return float(value == self.value)


def wanted_by(field: Field, label: Label | None, sample: Sample) -> list[Wanted]:
    """Each item of an array, the one value of any other field, or nothing."""
    if label is None or label.value is None:
        return []
    items = label.value if isinstance(label.value, list) else [label]
    return [Wanted(field, item, sample) for item in items if not isinstance(item.value, dict | list)]


def grade_values(wanted: Sequence[Wanted], values: Sequence[Any], *, is_partial: bool = False) -> float:
    """From 0 to 1. A partial list names its first items, and perhaps its last."""
    if not wanted or not values:
        return float(not wanted and not values)
    if len(wanted) == len(values) == 1:
        return wanted[0].grade(values[0])
    if is_partial:
        leading = sum(each.grade(value) for each, value in zip(wanted[:-1], values, strict=False))
        last = max(wanted[-1].grade(values[-1]), 0.9 * max(map(wanted[-1].grade, values[:200])))
        return (leading + last) / len(wanted)
    if len(values) > 3 * len(wanted) + 5:
        return 0
    keys = [[key_of(str(value)) for value in side] for side in ([each.value for each in wanted], values)]
    blocks = SequenceMatcher(None, keys[0], keys[1], autojunk=False).get_matching_blocks()
    right = sum(wanted[i + n].grade(values[j + n]) for i, j, size in blocks for n in range(size))
    return 2 * right / (len(wanted) + len(values))
