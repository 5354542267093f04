"""What a repair keeps of the rule that it replaces: the keys that only a person writes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from issuetracker.domain.record_types import RecordType
from issuetracker.domain.rules import Selectors
from issuetracker.domain.urls import public_url
from issuetracker.learn.samples.sample_set import Proposal, SampleSet
from issuetracker.learn.validate.assess import assess
from issuetracker.learn.validate.corroboration import pointers_among

_KEPT_IN_RULE = ("fields", "next_page", "list_price", "variants")
_KEPT_IN_FIELD = ("fields", "from_metadata")


def with_operators_keys(sample_set: SampleSet, proposal: Proposal) -> Proposal:
    """The keys stay even where they no longer work. The evidence then says so, and a person must review it."""
    if sample_set.active is None:
        return proposal
    selectors, paths = dict(proposal.selectors), []
    for name, key, value in _operators_keys(sample_set.active.selectors, sample_set.record_type):
        if name is None:
            selectors[key] = value
        else:
            spec = selectors.get(name) or {}
            selectors[name] = {**({"css": spec} if isinstance(spec, str) else spec), key: value}
        paths.append(f"{name}.{key}" if name else key)
    if not paths:
        return proposal
    learned = proposal.evidence
    pages = tuple(page for page in sample_set.pages if public_url(page.url) in learned.sample_urls)
    unseen = [page.url for page in pages if public_url(page.url) in learned.unseen_urls]
    whole = assess(replace(sample_set, pages=pages), selectors, unseen, pointers_among(learned.sources))
    kept = f"kept from version {sample_set.active.version}: {', '.join(paths)}"
    evidence = replace(
        whole,
        faults=(),
        scores={**whole.scores, **learned.scores},
        sources=learned.sources,
        disputes=learned.disputes,
        doubts=tuple(dict.fromkeys([*whole.faults, *whole.doubts, *learned.doubts])),
        notes=tuple(dict.fromkeys([*learned.notes, *whole.notes, kept])),
    )
    return replace(proposal, selectors=selectors, evidence=evidence)


def _operators_keys(selectors: Selectors, record_type: RecordType) -> Iterator[tuple[str | None, str, Any]]:
    """The built-in field that holds each, if any, with its key and value."""
    yield from ((None, key, selectors[key]) for key in _KEPT_IN_RULE if selectors.get(key))
    for name in (name for name in record_type.names if name not in _KEPT_IN_RULE):
        if isinstance(spec := selectors.get(name), Mapping):
            yield from ((name, key, spec[key]) for key in _KEPT_IN_FIELD if spec.get(key) not in (None, {}))
