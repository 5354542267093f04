"""Judging what a product rule reads against what the page itself says of its product."""

from collections.abc import Sequence

from issuetracker.domain.failures import CrawlError
from issuetracker.extract.document.text import key_of
from issuetracker.extract.rules.compiled import CompiledRule
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.product import expected_values, read_ruled, same_value
from issuetracker.learn.validate.verdicts import PageResult, Verdict, quote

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
    if len(value) > MAX_VALUE_CHARS.get(name, len(value)):
        return Verdict(0, f"gives {len(value)} characters, far too many")
    if name == "name" and key_of(value) in sample.site_names:
        return Verdict(0, f"gives the shop's name, {quote(value)}")
    expected = expected_values(sample).get(name)
    if expected is None:
        return Verdict(0.7)
    if same_value(name, value, expected):
        return Verdict(1)
    if name == "image_url":  # A product has many pictures.
        return Verdict(0.6)
    return Verdict(0, f"gives {quote(value)}, but the page says {quote(expected)}")
