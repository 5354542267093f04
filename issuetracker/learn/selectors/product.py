"""A product rule: where a shop's pages show what the product reader, or a model, found on them."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any

from lxml.html import HtmlElement

from issuetracker.domain.built_in_types import PRODUCT_TYPE
from issuetracker.domain.failures import CrawlError
from issuetracker.domain.records import Product
from issuetracker.domain.rules import Selectors
from issuetracker.extract.document.text import key_of, text_of
from issuetracker.extract.product.merging import FIELDS
from issuetracker.extract.product.offer import with_current_offer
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
LASTING_FIELDS = ("name", "sku", "brand")  # Prices and stock change, but these outlive a redesign.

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
    return {name: value for name, value in spelled(product).items() if name.partition(".")[0] in rule.fields}


def spelled(product: Product) -> dict[str, str]:
    """Its values as a record has them, with a line for each variant."""
    values = product.to_json()
    rows = values["variants"]
    values["variants"] = "\n".join(", ".join(filter(None, row.values())) for row in rows)
    for name in rows[0] if rows else ():
        values[f"variants.{name}"] = "\n".join(row[name] for row in rows if row[name])
    return {name: value for name, value in values.items() if value}


def expected_values(sample: Sample) -> dict[str, str]:
    found = spelled(sample.product) if sample.product else {}
    kept = {name: sample.earlier.get(name) for name in LASTING_FIELDS}
    return {name: value for name, value in (*kept.items(), *found.items()) if value}


def same_value(name: str, value: str, expected: str) -> bool:
    if name in ("price", "list_price"):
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
    for name in FIELDS:  # A few samples cannot show where a list price or variants stand on other pages.
        if name not in PRODUCT_TYPE.required_names and not selectors:
            break
        if pointers and (pointed := pointers.at(name)):
            locations = [
                FieldLocation(samples[0], each, "src" if each.tag == "img" else None) for each in pointed[:1]
            ]
            grade = partial(_grade_pointed, name, selectors, expected, locations[0])
            spec = fit_field(name, locations, samples, grade, 2 * MAX_COST)
        else:
            locations = [
                location
                for sample in samples
                if name in expected[sample]
                for location in _locations(name, sample, expected[sample][name])
            ]
            spec = fit_field(name, locations, samples, partial(_grade, name, selectors, expected), MAX_COST)
        if spec:
            selectors[name] = spec
    checked = {**selectors, "checks": {"current_offer": True}}
    reads_offer = "price" in selectors or "availability" in selectors
    return checked if reads_offer and all(_survives(sample, checked) for sample in samples) else selectors


def _survives(sample: Sample, selectors: Selectors) -> bool:
    """Whether the check leaves this sample's values alone. Whoever pointed at them may know better."""
    try:
        ruled = ruled_product(sample.product_sources, compile_rule(selectors, PRODUCT_TYPE))
    except CrawlError:
        return True
    return with_current_offer(ruled, sample.product_sources) == ruled


def _read(name: str, rule: Selectors, sample: Sample, spec: Spec) -> str | None:
    if not sample.document.nodes(spec["css"]):
        return None
    base = {} if name in PRODUCT_TYPE.required_names else dict(islice(rule.items(), 1))
    try:
        return read_ruled(sample, compile_rule({**base, name: spec}, PRODUCT_TYPE)).get(name)
    except CrawlError:
        return None


def _is_alone(name: str, sample: Sample, spec: Spec) -> bool:
    """Where matches differ, the first may be a list price or another product's on the next page."""
    return len(set(sample.values(name, {**spec, "multi": True}))) == 1


def _grade_pointed(
    name: str,
    rule: Selectors,
    expected: Mapping[Sample, Mapping[str, str]],
    pointed: FieldLocation,
    sample: Sample,
    spec: Spec,
) -> float:
    """The selector must single out the element. What the page says only chooses among those that do."""
    value = _read(name, rule, sample, spec)
    is_alone = _is_alone(name, sample, spec)
    if sample is pointed.sample:
        is_first = value is not None and sample.document.select(spec["css"])[0] is pointed.element
        if not is_first or (name == "price" and not is_alone):
            return -math.inf
        return 1 if is_alone else 0.5
    if value is None:
        return 0
    wanted = expected[sample].get(name)
    return 0.4 + 0.4 * is_alone + 0.2 * (wanted is None or same_value(name, value, wanted))


def _grade(
    name: str, rule: Selectors, expected: Mapping[Sample, Mapping[str, str]], sample: Sample, spec: Spec
) -> float:
    value, wanted = _read(name, rule, sample, spec), expected[sample].get(name)
    if value is None or wanted is None:
        return 0
    if not same_value(name, value, wanted):
        return -3
    is_proved = len(expected) >= MIN_PAGES_FOR_ANY_NAME or name in ("name", "image_url")
    if not is_proved and APT_WORDS[name].isdisjoint(words_of(spec["css"])):
        return 0  # On the next page, the same row of a table holds something else.
    if not _is_alone(name, sample, spec):
        return 0.5 * (name != "price")
    return 1 if key_of(value) == key_of(wanted) or name != "name" else 0.9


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
