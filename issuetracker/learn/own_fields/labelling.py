"""What each source says of each sample."""

from collections.abc import Mapping, Sequence
from typing import Any

from issuetracker.domain.record_types import Field
from issuetracker.domain.urls import url_id
from issuetracker.learn.labels.label import Label, Labels, Source
from issuetracker.learn.own_fields.schema_org import schema_org_labels
from issuetracker.learn.own_fields.slots import LINKS, own_fields
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.samples.sample_set import SampleSet
from issuetracker.learn.selectors.by_value.cases import Case

MAX_STORED_ROWS = 3


class Labelling:
    def __init__(
        self, template: SampleSet, samples: Sequence[Sample], by_model: Mapping[Sample, Labels]
    ) -> None:
        self.samples = samples
        record_type, fields = template.record_type, own_fields(template.record_type)
        examples = {s: template.examples.get(url_id(s.url), {}) for s in samples}
        self._labels: dict[Source, Mapping[Sample, Labels]] = {
            Source.PERSON: {s: _labels(Source.PERSON, fields, examples[s]) for s in samples},
            Source.STORED: {s: _labels(Source.STORED, fields, _stored(s.earlier)) for s in samples},
            Source.MODEL: by_model,
            Source.METADATA: {
                s: s.once(schema_org_labels, s, record_type, record_type.user_fields) for s in samples
            },
        }

    def cases(self, field: Field, source: Source) -> list[Case]:
        """One for each sample, the labelled ones first."""
        cases = [
            Case(sample, self._labels[source].get(sample, {}).get(field.name)) for sample in self.samples
        ]
        return sorted(cases, key=lambda case: not case.has_value)

    def sources(self, field: Field) -> list[Source]:
        """Those that give it a value somewhere, by rank."""
        return [
            source for source in self._labels if any(case.has_value for case in self.cases(field, source))
        ]


def _labels(source: Source, fields: Sequence[Field], values: Mapping[str, Any]) -> Labels:
    labels = {}
    for field in (field for field in fields if field.name in values):
        value = values[field.name]
        if field.fields:  # A list's example may name only the built-in fields of its links.
            items = [
                item for item in (value if field.repeated else [value]) or () if isinstance(item, Mapping)
            ]
            if value and not any(inner.name in item for item in items for inner in field.fields):
                continue
        # The schema may have changed since a record was stored.
        if value is None or (
            isinstance(value, list) == field.repeated
            and not (isinstance(value, Mapping) and not field.fields)
        ):
            labels[field.name] = Label.of(source, value)
    return labels


def _stored(record: Mapping[str, Any]) -> Mapping[str, Any]:
    links = [{**link, **(link.get("fields") or {})} for link in record.get(LINKS) or ()]
    values: Mapping[str, Any] = _filled({LINKS: links, **(record.get("fields") or {})})
    return values


def _filled(value: Any) -> Any:
    """A blank in a record may be the very fault that is to be repaired, so it says nothing."""
    if isinstance(value, Mapping):
        return {name: kept for name, inner in value.items() if (kept := _filled(inner)) not in (None, [], {})}
    if isinstance(value, list):
        has_rows = any(isinstance(item, Mapping) for item in value)
        return [_filled(item) for item in (value[:MAX_STORED_ROWS] if has_rows else value)]
    return value
