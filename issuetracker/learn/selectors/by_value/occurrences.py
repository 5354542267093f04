"""Where a page's markup holds a value: in its text, or in an attribute."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from lxml.html import HtmlElement

from issuetracker.domain.record_types import ValueType
from issuetracker.extract.document.text import key_of, text_of
from issuetracker.learn.selectors.by_value.cuts import script_link, span_in
from issuetracker.learn.selectors.by_value.runs import Runs
from issuetracker.learn.selectors.by_value.wanted import MAX_TYPED_CHARS, Wanted

MAX_OCCURRENCES = 300
MAX_ATTRIBUTE_CHARS = 5000
MAX_ALIKE = 2
MAX_PARSED = 200  # Texts that are read as a number or a date, which is slow.
MAX_SPELLINGS = 12
MAX_RUNS_A_VALUE = 7

_NOT_DATA = frozenset({"id", "style", "width", "height", "colspan", "rowspan", "tabindex", "size", "d"})
_MAY_HOLD_PIECES = frozenset({"content", "title", "alt", "aria-label", "href", "class", "onclick"})


@dataclass(frozen=True, slots=True)
class Occurrence:
    element: HtmlElement
    spelling: str
    surplus: int  # The letters and digits that stand with it, in its runs or its attribute.
    span: range | None = None  # Of the runs, if it is text.
    attribute: str | None = None


def path_of(element: HtmlElement) -> tuple[str, ...]:
    """Equal for like places, on one page or on several."""
    return (str(element.tag), *(str(up.tag) for up in element.iterancestors()))


def occurrences(runs: Runs, top: HtmlElement, wanted: Wanted) -> list[Occurrence]:
    """The closest fits first. Where the label points, only there."""
    if wanted.value is None:
        return []
    found = [
        *islice(_in_text(runs, wanted), MAX_OCCURRENCES),
        *islice(_in_attributes(top, wanted), MAX_OCCURRENCES),
    ]
    if wanted.place is not None:
        found = [each for each in found if is_around(each.element, wanted.place)]
    return sorted(found, key=lambda each: each.surplus)


def unlike(found: list[Occurrence]) -> Iterator[Occurrence]:
    """Without the third and later ones of a kind, which would give the same selectors."""
    seen: Counter[object] = Counter()
    for each in found:
        kind = path_of(each.element), each.element.get("class"), each.attribute, each.element.get("property")
        seen[kind] += 1
        if seen[kind] <= MAX_ALIKE or each.element.tag in ("meta", "td"):
            yield each


def is_around(element: HtmlElement, place: HtmlElement) -> bool:
    """Whether one of the two is, or holds, the other."""
    return element is place or place in element.iterancestors() or element in place.iterancestors()


def _spellings(runs: Runs, wanted: Wanted) -> list[str]:
    if wanted.is_text:
        return [wanted.text]
    texts = [run.text for run in runs.runs if wanted.may_be_in(run.text)]
    if wanted.field.value_type is not ValueType.URL:  # A number or a date may be set in several tags.
        joined = (
            text_of(element)
            for element, span in runs.spans.items()
            if 1 < len(span) <= MAX_RUNS_A_VALUE
            and element.tag != "tr"  # Its cells are values of their own.
            and runs.size(span) < MAX_TYPED_CHARS / 2
            and any(wanted.may_be_in(gap.join(runs.runs[n].text for n in span)) for gap in ("", " "))
        )
        texts = list(dict.fromkeys(texts))
        # Of a long page: the first, which are its own facts, and the shortest, which are values by themselves.
        texts = [*texts[:MAX_PARSED], *sorted(texts, key=len)[:MAX_PARSED], *islice(joined, MAX_PARSED)]
    if wanted.place is not None:
        texts += [runs.runs[n].text for n in runs.spans.get(wanted.place, range(0))[:MAX_PARSED]]
    spellings = filter(None, map(wanted.spelling_in, dict.fromkeys([wanted.text, *texts])))
    return sorted(dict.fromkeys(spellings), key=len)[:MAX_SPELLINGS]


def _in_text(runs: Runs, wanted: Wanted) -> Iterator[Occurrence]:
    seen = set()
    for spelling in _spellings(runs, wanted):
        for span in runs.find(spelling):
            surplus = runs.size(span) - len(key_of(spelling))
            text = " ".join(runs.runs[n].text for n in span)
            if span in seen or (surplus and span_in(text, spelling) is None):
                continue
            seen.add(span)
            if (holder := runs.holder(span)) is not None:
                yield Occurrence(holder, spelling, surplus, span)


def _in_attributes(top: HtmlElement, wanted: Wanted) -> Iterator[Occurrence]:
    is_link = wanted.field.value_type is ValueType.URL
    for element in top.iter():
        for name, text in element.items():
            if name in _NOT_DATA or not 0 < len(text) < MAX_ATTRIBUTE_CHARS:
                continue
            if spelling := wanted.spelling_in(text, for_programs=True):
                surplus = len(key_of(text)) - len(key_of(spelling))
                may_be_piece = is_link or name in _MAY_HOLD_PIECES
                if (may_be_piece and span_in(text, spelling)) if surplus else name != "class":
                    yield Occurrence(element, spelling, surplus + (not is_link), attribute=name)
            elif is_link and script_link(name, text, wanted.value):
                yield Occurrence(element, text, len(text), attribute=name)
