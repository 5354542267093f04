"""Evidence holds what selectors gave. A reviewer needs the record, which the page's metadata completes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.record_types import RecordType
from issuetracker.domain.records import Content, Product
from issuetracker.domain.rules import Rule
from issuetracker.domain.urls import host_of, public_url
from issuetracker.extract.read import read_page
from issuetracker.learn.selectors.product import spelled
from issuetracker.learn.validate.evidence import Evidence, SampleResult, excerpt
from issuetracker.worker.pipeline import Pipeline

_OF_LINKS = {"item_link": "url", "item_title": "title", "item_snippet": "snippet"}


@dataclass(frozen=True, slots=True)
class RecordSample(SampleResult):
    """Its values are the record's."""

    from_metadata: tuple[str, ...] = ()


async def with_records(
    pipeline: Pipeline, evidence: Evidence, rule: Rule, record_type: RecordType, pages: Sequence[RawPage]
) -> Evidence:
    """Raises CutOff. Nothing completes a user's own fields, so those stay as they are."""
    if not (pages and evidence.scores and record_type.is_built_in):
        return evidence
    zone = (await pipeline.sites.of(host_of(pages[0].url))).time_zone
    options = ReadOptions(zone, observe=False, types={record_type.name: record_type})
    return await pipeline.learners.run(read_records, evidence, rule, pages, options)


def read_records(evidence: Evidence, rule: Rule, pages: Sequence[RawPage], options: ReadOptions) -> Evidence:
    """Runs in a learner process."""
    name, by_url = rule.target_type, {public_url(page.url): page for page in pages}
    samples = []
    for sample in evidence.samples:
        page = by_url.get(sample.url)
        reading = page and read_page(replace(page, target_type=name), {name: rule}, options)
        record = reading.record if reading and not reading.error else None
        samples.append(_as_recorded(sample, _values(record.content)) if record else sample)
    return replace(evidence, samples=tuple(samples))


def _values(content: Content) -> dict[str, Any]:
    if isinstance(content, Product):
        return content.to_json() | {"variants": None} | spelled(content)
    return content.to_json()


def _as_recorded(sample: SampleResult, content: dict[str, Any]) -> RecordSample:
    declared = content.pop("from_metadata", None)
    if (links := content.pop("links", None)) is not None:
        content, declared = (
            {name: [each[key] for each in links if each[key]] for name, key in _OF_LINKS.items()},
            (),
        )
    if declared is None:  # A product's record does not say.
        declared = [name for name, value in content.items() if value and name not in sample.values]
    values, lengths = dict(sample.values), dict(sample.lengths)
    for name, value in content.items():
        items = [f"{key}: {text}" for key, text in value.items()] if isinstance(value, Mapping) else value
        values[name] = excerpt("\n".join(items) if isinstance(items, list) else items or "")
        lengths[name] = len(items or "")
    given = {field.name: getattr(sample, field.name) for field in fields(sample)}
    given |= {"values": {name: text for name, text in values.items() if text}, "lengths": lengths}
    return RecordSample(**given, from_metadata=tuple(declared))
