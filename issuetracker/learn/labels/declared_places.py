"""The elements that show what a page declares: its title, author, date and price."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from lxml.html import HtmlElement

from issuetracker.domain.record_types import LIST, PRODUCT
from issuetracker.extract.document.layout import HEADINGS, Line
from issuetracker.extract.document.text import key_of, text_of
from issuetracker.extract.values.money import find_prices
from issuetracker.learn.labels.headline import MAX_TITLE_CHARS, agreement
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.validate.article_values import SAME_DATE

MAX_PLACES = 3  # For one value.
MAX_AUTHORS = 4
MAX_LINES_TRIED = 60
MAX_LABEL_CHARS = 200


def title_places(sample: Sample, kind: str) -> list[HtmlElement]:
    """The likeliest first."""
    titles = [sample.product_sources.declared.name] if kind == PRODUCT else []
    keys = [key_of(title[:MAX_TITLE_CHARS]) for title in (*titles, *sample.metadata.titles()) if title]
    keys = [key for key in dict.fromkeys(keys) if key and key not in sample.site_names]
    lines = [line for line in sample.layout.lines if line.key and len(line.text) <= MAX_TITLE_CHARS]
    shown = [line for line in lines if agreement(line.key, keys) >= 0.8]
    shown.sort(key=lambda line: (line.block.tag not in HEADINGS, line.is_link, line.key not in keys))
    return [line.holder for line in shown[:MAX_PLACES]]


def detail_places(sample: Sample, kind: str, headline: int) -> list[HtmlElement]:
    """`headline` is the run at which the headline starts. A value that shows often is kept where it is nearest."""
    if kind == LIST:
        return []
    labels = [line for line in sample.layout.lines if len(line.text) <= MAX_LABEL_CHARS]
    labels.sort(key=lambda line: abs(line.runs.start - headline))
    numbered = [line for line in labels if re.search(r"\d", line.text)]
    if kind == PRODUCT:
        price = sample.product_sources.declared.price
        return [] if price is None else _prices(sample, numbered, price)
    return [*_authors(sample, labels), *_dates(sample, numbered)]


def _authors(sample: Sample, lines: list[Line]) -> Iterator[HtmlElement]:
    for name in filter(None, map(key_of, (sample.metadata.author or "").split(",")[:MAX_AUTHORS])):
        for line in [line for line in lines if name in line.key][:MAX_PLACES]:
            yield _innermost(line, (each for each in _parts(sample, line) if name in key_of(text_of(each))))


def _dates(sample: Sample, lines: list[Line]) -> list[HtmlElement]:
    declared, read = sample.metadata.own_date, sample.metadata.read_date

    def shows(element: HtmlElement) -> bool:
        date = read(element.get("datetime") or text_of(element)[:MAX_LABEL_CHARS])
        return bool(declared and date and abs(date.moment - declared.moment) <= SAME_DATE)

    found = (list(filter(shows, _parts(sample, line))) for line in lines[:MAX_LINES_TRIED] if declared)
    return [parts[-1] for parts in found if parts][:MAX_PLACES]


def _prices(sample: Sample, lines: list[Line], price: Decimal) -> list[HtmlElement]:
    currency, whole = sample.product_sources.likely_currency, str(int(price))

    def shows(element: HtmlElement) -> bool:
        text = text_of(element)
        is_bare = key_of(text) in (whole, key_of(f"{price:.2f}"))
        return is_bare or any(each.price.amount == price for each in find_prices(text, currency))

    likely = [line for line in lines if whole in line.key][:MAX_LINES_TRIED]
    found = (list(filter(shows, _parts(sample, line))) for line in likely)
    return [parts[-1] for parts in found if parts][:MAX_PLACES]


def _parts(sample: Sample, line: Line) -> list[HtmlElement]:
    """The elements that hold nothing but some of the line, outer ones first."""
    return [
        each
        for each in line.holder.iter()
        if (span := sample.layout.span(each)) and span.start in line.runs and span.stop <= line.runs.stop
    ]


def _innermost(line: Line, elements: Iterable[HtmlElement]) -> HtmlElement:
    return [line.holder, *elements][-1]
