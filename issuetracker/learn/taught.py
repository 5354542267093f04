"""A built-in type's rule from a person's examples of its own fields.

The first example's values become pointers. Where the rule then gives something else than an example does, the
field is fitted by its values, as a user's field is.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from lxml.html import HtmlElement

from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.record_types import Field, RecordType, ValueType
from issuetracker.domain.rules import Rule
from issuetracker.domain.urls import public_url, url_id
from issuetracker.extract.document.text import key_of
from issuetracker.extract.read import read_page
from issuetracker.learn.labels.label import Label, Source
from issuetracker.learn.labels.vocabulary import is_navigation
from issuetracker.learn.learner import learn_from
from issuetracker.learn.own_fields.slots import LINKS
from issuetracker.learn.samples.sample import Sample, samples_of
from issuetracker.learn.samples.sample_set import Pointers, Proposal, Refusal, SampleSet
from issuetracker.learn.selectors.by_value.cases import Case
from issuetracker.learn.selectors.by_value.fit import fit_field
from issuetracker.learn.selectors.by_value.occurrences import occurrences
from issuetracker.learn.selectors.by_value.wanted import Wanted, wanted_by
from issuetracker.learn.validate.assess import approve
from issuetracker.learn.validate.corroboration import pointers_among
from issuetracker.learn.validate.evidence import Dispute, excerpt
from issuetracker.learn.validate.verdicts import quote

_AS_A_USER_GIVES_IT = {
    ValueType.MONEY: ValueType.NUMBER,
    ValueType.DATE_TIME: ValueType.DATE,
    ValueType.IMAGE: ValueType.URL,
    ValueType.LINK: ValueType.URL,
}
_CODED = (ValueType.AVAILABILITY, ValueType.CURRENCY)  # A record has a code for the page's words.
_Values = Mapping[str, Any]


def propose_from_examples(template: SampleSet) -> Proposal | Refusal | None:
    """None if no example names a field of the type's own."""
    record_type = template.record_type
    given = {
        page.url: _own_values(record_type, template.examples.get(url_id(page.url), {}))
        for page in template.pages
    }
    template = replace(template, pages=tuple(sorted(template.pages, key=lambda page: not given[page.url])))
    samples = list(samples_of(template))
    if not (examples := {sample: given[sample.url] for sample in samples if given[sample.url]}):
        return None
    first, values = next(iter(examples.items()))
    places = {
        name: found for name in values if (found := _places(first, record_type.field(name), values[name]))
    }
    verdict = learn_from(template, Pointers(Source.PERSON, places) if places else None)
    if isinstance(verdict, Refusal):
        return verdict
    for name in dict.fromkeys(each.field for each in _disputes(template, verdict, examples)):
        verdict = _refitted(template, verdict, record_type.field(name), examples)
    disputes = list(_disputes(template, verdict, examples))
    doubts = [
        f"{each.field} gives {quote(each.readings['rule'])} on {each.url},"
        f" where the example gives {quote(each.readings[Source.PERSON])}"
        for each in disputes
    ]
    evidence = verdict.evidence
    evidence = replace(evidence, disputes=(*evidence.disputes, *disputes), doubts=(*evidence.doubts, *doubts))
    return replace(verdict, evidence=evidence)


def _own_values(record_type: RecordType, example: _Values) -> _Values:
    if record_type.has_items:
        urls = [link["url"] for link in example.get(LINKS) or () if link.get("url")]
        return {"item_link": urls} if urls else {}
    hidden = {field.name for field in record_type.user_fields}
    return {name: example[name] for name in record_type.names if example.get(name) and name not in hidden}


def _plain(field: Field) -> Field:
    kind = _AS_A_USER_GIVES_IT.get(field.value_type, ValueType.TEXT)
    return Field(field.name, kind, repeated=field.repeated or field.per_item)


def _wanted(sample: Sample, field: Field, value: Any) -> list[Wanted]:
    if field.value_type is ValueType.BODY:  # Pictures and adverts may stand between its lines.
        value = [line for line in str(value).split("\n") if key_of(line)]
    return wanted_by(_plain(field), Label.of(Source.PERSON, value), sample)


def _places(sample: Sample, field: Field, value: Any) -> list[HtmlElement]:
    case, places = Case(sample), []
    for wanted in _wanted(sample, field, value)[:50]:
        shown = [
            each.element
            for each in occurrences(case.runs, case.top, wanted)
            if each.element in sample.layout.spans and (each.span or wanted.field.value_type is ValueType.URL)
        ]
        # A headline or a name may stand in a menu or a list as well.
        shown.sort(key=lambda each: (any(map(is_navigation, each.iterancestors())), each.tag != "h1"))
        places += shown[:1]
    return list(dict.fromkeys(places))


def _disputes(
    template: SampleSet, proposal: Proposal, examples: Mapping[Sample, _Values]
) -> Iterator[Dispute]:
    name = template.target_type
    rules = {name: Rule(template.host, name, proposal.selectors)}
    for sample, values in examples.items():
        record = read_page(
            replace(sample.page, target_type=name), rules, ReadOptions(template.time_zone)
        ).record
        read = record.to_json() if record else {}
        read["item_link"] = [link["url"] for link in read.get(LINKS, ())]
        for field in map(template.record_type.field, values):
            wanted, got = (_wanted(sample, field, each.get(field.name)) for each in (values, read))
            if not _agree(field, wanted, got):
                both = {"rule": got, Source.PERSON: wanted}
                readings = {
                    str(who): excerpt("\n".join(each.text for each in said)) for who, said in both.items()
                }
                yield Dispute(field.name, public_url(sample.url), readings)


def _agree(field: Field, wanted: Sequence[Wanted], got: Sequence[Wanted]) -> bool:
    if field.value_type is ValueType.BODY:  # An example may give only its opening.
        body = key_of("".join(each.text for each in got))
        return all(key_of(each.text) in body for each in wanted)
    if field.value_type in _CODED:
        return bool(got)
    is_whole = field.per_item or len(wanted) == len(got)
    return is_whole and all(any(each.grade(other.value) for other in got) for each in wanted)


def _refitted(
    template: SampleSet, proposal: Proposal, field: Field, examples: Mapping[Sample, _Values]
) -> Proposal:
    if field.value_type is ValueType.BODY or field.per_item:
        return proposal
    labels = {
        s: Label.of(Source.PERSON, values[field.name])
        for s, values in examples.items()
        if field.name in values
    }
    cases = [Case(sample, labels.get(sample)) for sample in samples_of(template)]
    if (found := fit_field(_plain(field), cases, None, ())) is None:
        return proposal
    evidence = proposal.evidence
    selectors = {
        **proposal.selectors,
        field.name: {**found.spec, **({"multi": True} if field.repeated else {})},
    }
    unseen = [each.sample.url for each in cases if public_url(each.sample.url) in evidence.unseen_urls]
    notes = [note for note in evidence.notes if not note.startswith(f"{field.name} is left")]
    mended = approve(
        template, selectors, unseen, notes, {**pointers_among(evidence.sources), field.name: Source.PERSON}
    )
    return mended if isinstance(mended, Proposal) and field.name in mended.selectors else proposal
