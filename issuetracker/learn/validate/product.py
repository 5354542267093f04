"""Judging what a product rule reads against what the page itself says of its product."""

from collections.abc import Iterator, Sequence

from issuetracker.domain.failures import CrawlError
from issuetracker.extract.document.text import key_of
from issuetracker.extract.product.shown.details import shown_brand, shown_image
from issuetracker.extract.rules.compiled import CompiledRule
from issuetracker.learn.labels.label import Source
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.product import LASTING_FIELDS, expected_values, read_ruled, same_value
from issuetracker.learn.validate.verdicts import Opinion, PageResult, Verdict, quote

MAX_VALUE_CHARS = {"name": 300, "sku": 64, "brand": 100}


def judge_products(samples: Sequence[Sample], rule: CompiledRule) -> list[PageResult]:
    return [_judge(sample, rule) for sample in samples]


def _judge(sample: Sample, rule: CompiledRule) -> PageResult:
    try:
        values = read_ruled(sample, rule)
    except CrawlError as error:
        return PageResult(error=error.message)
    wanted = rule.fields.keys() & rule.record_type.required_names
    if wanted and wanted.isdisjoint(values):
        return PageResult(error="the selectors found no name, image_url or price")
    verdicts = {name: _judge_value(sample, name, value) for name, value in values.items()}
    return PageResult({name: [value] for name, value in values.items()}, verdicts)


def _judge_value(sample: Sample, name: str, value: str) -> Verdict:
    if name.startswith("variants"):  # Each source names them in its own way, so none can dispute a rule's.
        return Verdict(0.7)
    if len(value) > MAX_VALUE_CHARS.get(name, len(value)):
        return Verdict(0, f"gives {len(value)} characters, far too many")
    if name == "name" and key_of(value) in sample.site_names:
        return Verdict(0, f"gives the shop's name, {quote(value)}")
    expected = expected_values(sample).get(name)
    if expected is None:
        verdict = Verdict(0.7)
    elif same_value(name, value, expected):
        verdict = Verdict(1)
    elif name == "image_url":  # A product has many pictures.
        verdict = Verdict(0.6)
    else:
        verdict = Verdict(0, objection=f"gives {quote(value)}, but the page says {quote(expected)}")
    return verdict.with_opinions(_opinions(sample, name, value, expected if verdict.objection else None))


def _opinions(sample: Sample, name: str, value: str, rival: str | None) -> Iterator[Opinion]:
    """The product reader has weighed the page's accounts, so only the one that it believes can dispute."""
    readings = sample.once(_readings, sample)
    given = {source: str(values[name]) for source, values in readings.items() if values.get(name)}
    agreeing = [source for source, reading in given.items() if same_value(name, value, reading)]
    yield from (Opinion(source, given[source], True) for source in agreeing)
    if rival is not None:
        believed = (source for source, reading in given.items() if same_value(name, rival, reading))
        yield Opinion(next(believed, Source.HEURISTIC), rival, False)


def _readings(sample: Sample) -> dict[Source, dict[str, object]]:
    page = sample.product_sources
    declared = [each.to_json() for each in (page.scripted, page.declared)]
    return {
        Source.STORED: {name: sample.earlier.get(name) for name in LASTING_FIELDS},
        Source.METADATA: {name: value for each in declared for name, value in each.items() if value},
        Source.HEURISTIC: {
            "name": page.shown_name,
            "image_url": shown_image(page.region, page.shown_name),
            "price": page.shown_price and page.shown_price.price.amount,
            "sku": page.shown_code,
            "brand": shown_brand(page.region),
            "availability": page.shown_availability,
        },
    }
