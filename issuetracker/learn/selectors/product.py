"""A product rule: where a shop's pages show what the product reader, or a model, found on them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any

from lxml.html import HtmlElement

from issuetracker.domain.built_in_types import PRODUCT_TYPE
from issuetracker.domain.failures import CrawlError
from issuetracker.domain.rules import Selectors
from issuetracker.extract.document.text import key_of, text_of
from issuetracker.extract.product.rule import ruled_product
from issuetracker.extract.rules.compiled import CompiledRule, compile_rule
from issuetracker.learn.labels.headline import AGREEMENT, agreement
from issuetracker.learn.labels.vocabulary import APT_WORDS, is_named
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.samples.sample_set import Pointers
from issuetracker.learn.selectors.field import FieldLocation, Spec, fit_field
from issuetracker.learn.selectors.names import words_of

MAX_LOCATIONS = 6
# A rule's value overrides the page's structured data, so a brittle selector does more harm than none.
MAX_COST = 10.0
MIN_PAGES_FOR_ANY_NAME = 3  # With fewer, a selector must be named for its field.

_DECLARATIONS = {
    "name": '[itemprop="name"][content], meta[property="og:title"]',
    "image_url": 'meta[property="og:image"], meta[itemprop="image"]',
    "price": '[itemprop="price"][content], meta[property$="price:amount"]',
    "currency": '[itemprop="priceCurrency"], meta[property$="price:currency"]',
    "sku": '[itemprop="sku"][content]',
    "brand": '[itemprop="brand"][content], meta[property$=":brand"]',
    "availability": '[itemprop="availability"], meta[property$=":availability"]',
}


def read_ruled(sample: Sample, rule: CompiledRule) -> dict[str, str]:
    """What the rule's own selectors give, spelled as in a record. Raises CrawlError."""
    product = ruled_product(sample.product_sources, rule)
    return {name: value for name, value in product.to_json().items() if value and name in rule.fields}


def expected_values(sample: Sample) -> dict[str, str]:
    found = sample.product.to_json() if sample.product else {}
    # Prices and stock change, but a product keeps the name that it had before a redesign.
    kept = {name: sample.earlier.get(name) for name in ("name", "sku", "brand")}
    return {name: value for name, value in (*kept.items(), *found.items()) if value}


def same_value(name: str, value: str, expected: str) -> bool:
    if name == "price":
        return Decimal(value) == Decimal(expected)
    if name == "name":
        return agreement(key_of(value), [key_of(expected)]) >= AGREEMENT
    if name == "image_url":  # Shops serve one picture in many sizes.
        return _file_name(value) == _file_name(expected)
    return key_of(value) == key_of(expected)


def _file_name(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[2]


def fit_product_rule(samples: Sequence[Sample], pointers: Pointers | None = None) -> dict[str, Any]:
    """`pointers` are into the first sample."""
    selectors: dict[str, Any] = {}
    expected = {sample: expected_values(sample) for sample in samples}
    for name in PRODUCT_TYPE.names:
        if name not in PRODUCT_TYPE.required_names and not selectors:
            break
        pointed = [
            FieldLocation(samples[0], element, "src" if element.tag == "img" else None)
            for element in (pointers.at(name) if pointers else ())
        ]
        if pointed:
            locations = pointed
        elif pointers and name in ("name", "price"):
            continue
        else:
            locations = [
                location
                for sample in samples
                if name in expected[sample]
                for location in _locations(name, sample, expected[sample][name])
            ]
        grade = partial(_grade, name, selectors, expected, {location.element for location in pointed})
        if spec := fit_field(name, locations, samples, grade, 2 * MAX_COST if pointed else MAX_COST):
            selectors[name] = spec
    return selectors


def _grade(
    name: str,
    rule: Selectors,
    expected: Mapping[Sample, Mapping[str, str]],
    pointed: set[HtmlElement],
    sample: Sample,
    spec: Spec,
) -> float:
    if not sample.document.nodes(spec["css"]):
        return 0
    base = {} if name in PRODUCT_TYPE.required_names else dict(islice(rule.items(), 1))
    try:
        value = read_ruled(sample, compile_rule({**base, name: spec}, PRODUCT_TYPE)).get(name)
    except CrawlError:
        return 0
    if value is None:
        return 0
    if pointed.intersection(sample.document.select(spec["css"])[:1]):
        return 1
    wanted = expected[sample].get(name)
    if wanted is None:
        return 0.1 if pointed else 0
    if not same_value(name, value, wanted):
        return -3
    is_proved = len(expected) >= MIN_PAGES_FOR_ANY_NAME or name in ("name", "image_url")
    if not is_proved and APT_WORDS[name].isdisjoint(words_of(spec["css"])):
        return 0  # On the next page, the same row of a table holds something else.
    # Where matches differ, the first may be a list price or another product's on the next page.
    is_alone = len(set(sample.values(name, {**spec, "multi": True}))) == 1
    return (
        (1 if key_of(value) == key_of(wanted) or name != "name" else 0.9)
        if is_alone
        else 0.5 * (name != "price")
    )


def _locations(name: str, sample: Sample, value: str) -> Iterator[FieldLocation]:
    for element in sample.document.select(_DECLARATIONS[name])[:MAX_LOCATIONS]:
        yield FieldLocation(
            sample, element, next((each for each in ("content", "href") if element.get(each)), None)
        )
    if name == "image_url":
        wanted = _file_name(value)
        images = (e for e in sample.document.select("img") if any(wanted in each for each in e.values()))
        yield from (FieldLocation(sample, image, "src") for image in islice(images, MAX_LOCATIONS))
    elif name != "currency":
        yield from (
            FieldLocation(sample, element) for element in islice(_showing(name, sample, value), MAX_LOCATIONS)
        )


def _showing(name: str, sample: Sample, value: str) -> Iterator[HtmlElement]:
    """The elements whose text may be the value. Grading settles it."""
    key = key_of(value.partition(".")[0] if name == "price" else value)
    holders = [
        line.holder for line in sample.layout.lines if name == "name" and agreement(line.key, [key]) >= 0.8
    ]
    yield from (each for holder in holders for each in (*holder.iterancestors("h1"), holder))
    if name == "name":
        return
    for element, span in sample.layout.spans.items():
        if not 0 < len(span) <= 4:
            continue
        if name == "availability":
            if is_named(element, name):
                yield element
        elif key in (text := key_of(text_of(element))) and len(text) <= len(key) + 20:
            is_part_of_number = name == "price" and not re.search(rf"(?<!\d){key}", text)
            if not is_part_of_number:
                yield element
