"""How records are compared with labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from decimal import Decimal, InvalidOperation
from statistics import mean
from typing import Any

from benchmarks.accuracy_corpus import Page

CLEAN_F1 = 0.95
SOUND_F1 = 0.5

Record = dict[str, Any]  # Empty for a page that was not answered.
Pairs = Sequence[tuple[Page, Record]]
Figures = dict[str, float]

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana, Han: a character is a word.
_WORD = re.compile(f"[{_UNSPACED}]|[^\\W{_UNSPACED}]+")


def figures_of(pairs: Pairs) -> Figures:
    """A figure for everything that these pages have labels for."""
    figures = _body_figures(pairs)
    for name, check in _FIELD_CHECKS.items():
        if verdicts := [check(page[name], record) for page, record in pairs if page.get(name)]:
            figures[name] = mean(verdicts)
    for name in _PRODUCT_FIELDS:
        if values := [_product_values(name, page, record) for page, record in pairs if name in page]:
            right = sum(given is not None and given in wanted for given, wanted in values)
            answers = sum(given is not None for given, _ in values)
            labels = sum(bool(wanted) for _, wanted in values)
            figures[name] = _harmonic(right / max(1, answers), right / max(1, labels))
    return figures


def misses(page: Page, record: Record) -> Iterator[str]:
    if _words(page.get("body")):
        precision, recall = _overlap(page, record)
        if _harmonic(precision, recall) < CLEAN_F1:
            yield f"body has precision {precision:.2f} and recall {recall:.2f}"
    for name, check in _FIELD_CHECKS.items():
        if page.get(name) and not check(page[name], record):
            yield f"{name} should be {page[name]!r}"
    for name in _PRODUCT_FIELDS:
        if name in page:
            given, wanted = _product_values(name, page, record)
            if given not in wanted and (wanted or given is not None):
                yield f"{name} is {record.get(name)!r} and should be one of {page[name]}"


def spelled(figures: Figures) -> str:
    return "  ".join(f"{name} {value:.3f}" for name, value in figures.items())


def _words(text: str | None) -> str:
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", text or "")))


def _shingles(text: str) -> Counter[tuple[str, ...]]:
    words = text.split()
    return Counter(tuple(words[i : i + 4]) for i in range(max(1, len(words) - 3)) if words)


def _harmonic(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _overlap(page: Page, record: Record) -> tuple[float, float]:
    """Precision and recall over runs of four words. An optional paragraph counts neither way."""
    wanted, given = _words(page["body"]), _words(record.get("main_content"))
    for optional in map(_words, page.get("optional", [])):
        if optional not in wanted:
            given = given.replace(optional, " ", 1)
    want, have = _shingles(wanted), _shingles(given)
    common = (want & have).total()
    return common / max(1, have.total()), common / want.total()


def _body_figures(pairs: Pairs) -> Figures:
    labelled = [(page, record) for page, record in pairs if _words(page.get("body"))]
    if not labelled:
        return {}
    every = [_overlap(page, record) for page, record in labelled]
    answered = [each for each, (_, r) in zip(every, labelled, strict=True) if _words(r.get("main_content"))]
    return {
        "body_f1": _harmonic(mean([p for p, _ in answered] or [0]), mean(r for _, r in every)),
        "clean_pages": mean(_harmonic(*each) >= CLEAN_F1 for each in every),
        "answered": len(answered) / len(every),
        "sound_answers": mean([_harmonic(*each) >= SOUND_F1 for each in answered] or [0]),
    }


def _same_title(label: str, record: Record) -> bool:
    return _words(label).casefold() == _words(record.get("title")).casefold()


def _same_day(label: str, record: Record) -> bool:
    try:
        wanted, given = datetime.fromisoformat(label), datetime.fromisoformat(str(record.get("published_at")))
    except ValueError:
        return False
    moved = given.astimezone(wanted.tzinfo) if given.tzinfo and wanted.tzinfo else given
    return wanted.date() in (given.date(), moved.date())


def _names_first_author(label: list[str], record: Record) -> bool:
    given = record.get("author") or ""
    is_brief = len(given) <= 2 * len(", ".join(label)) + 10
    return is_brief and _words(label[0]).casefold() in _words(given).casefold()


def _amount(value: object) -> Decimal | str:
    try:
        return Decimal(str(value))
    except InvalidOperation:
        return str(value)


def _product_values(name: str, page: Page, record: Record) -> tuple[object, set[object]]:
    """The value given and those accepted. As in the source benchmark, no availability means InStock."""
    read = _PRODUCT_FIELDS[name]
    given = record.get(name) or ("InStock" if name == "availability" else None)
    return None if given is None else read(given), {read(value) for value in page[name]}


_FIELD_CHECKS: dict[str, Callable[[Any, Record], bool]] = {
    "title": _same_title,
    "published_at": _same_day,
    "authors": _names_first_author,
}
_PRODUCT_FIELDS: dict[str, Callable[[object], object]] = {"price": _amount, "sku": str, "availability": str}
