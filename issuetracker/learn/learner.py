"""One learner for the built-in types, whoever points: a person, a model or the heuristic.

The caller runs `split_templates`; then for each template `propose`, or `prompt_for` and `judge_reply`
around each model call until `is_settled`; and last `combine`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.prompts import Prompt
from issuetracker.domain.record_types import RecordType
from issuetracker.extract.llm_reply import find_json
from issuetracker.learn.labellers import LABELLERS
from issuetracker.learn.labels.label import Source
from issuetracker.learn.labels.outline import outline_of
from issuetracker.learn.labels.prompt import Attempt, build_prompt, needs_review
from issuetracker.learn.labels.reply import pointers_in, selectors_in
from issuetracker.learn.samples.choice import split_templates
from issuetracker.learn.samples.sample import Sample, samples_of
from issuetracker.learn.samples.sample_set import Pointers, Proposal, Refusal, SampleSet
from issuetracker.learn.selectors.combining import combine
from issuetracker.learn.selectors.pointed_exclusions import doubts_about_exclusions
from issuetracker.learn.validate.assess import approve

__all__ = [
    "Attempt",
    "combine",
    "is_settled",
    "judge_reply",
    "learn_from",
    "prompt_for",
    "propose",
    "split_templates",
]

MAX_HOLD_OUT_TRIES = 3


def propose(template: SampleSet) -> Proposal | Refusal:
    """A rule found without a model."""
    return learn_from(template, None)


def prompt_for(template: SampleSet, attempts: Sequence[Attempt] = ()) -> Prompt:
    """The model sees the template's first page, which of its lines recur, and what came of its earlier replies."""
    return build_prompt(list(samples_of(template)), template.record_type, attempts, template.max_prompt_bytes)


def is_settled(template: SampleSet, attempts: Sequence[Attempt]) -> bool:
    """Whether the last reply passed, and the model has reviewed a rule or has nothing to review."""
    if isinstance(attempts[-1].verdict, Refusal):
        return False
    has_reviewed = any(isinstance(attempt.verdict, Proposal) for attempt in attempts[:-1])
    return has_reviewed or not needs_review(
        list(samples_of(template)), template.record_type, attempts[-1], template.max_prompt_bytes
    )


def judge_reply(template: SampleSet, reply: str) -> Proposal | Refusal:
    answer = find_json(reply)
    if answer is None:
        return Refusal(("the reply holds no complete JSON object",))
    record_type = template.record_type
    if selectors := selectors_in(answer, record_type):
        unseen = [page.url for page in template.pages[1:]]
        return approve(template, selectors, unseen, pointed=dict.fromkeys(selectors, Source.MODEL))
    outline = outline_of(next(samples_of(template)), record_type.name, template.max_prompt_bytes)
    pointers = pointers_in(answer, outline, record_type)
    return pointers if isinstance(pointers, Refusal) else learn_from(template, pointers)


def learn_from(template: SampleSet, pointers: Pointers | None) -> Proposal | Refusal:
    """`pointers` are into the template's first sample."""
    record_type, samples = template.record_type, list(samples_of(template))
    labeller = LABELLERS[record_type.name]
    whole = labeller.fit(samples, pointers) if samples else {}
    if missing := record_type.missing_from(whole):
        source = "the elements pointed at" if pointers else "the sample pages"
        return Refusal((f"no selector for {' or '.join(missing)} could be drawn from {source}",))
    selectors, seen = _hold_out(record_type, samples, pointers, whole)
    if labeller.complete:
        selectors = labeller.complete(selectors, seen, pointers)
    unseen = [sample.url for sample in samples if sample not in seen]
    notes = [] if unseen or len(samples) == 1 else ["every sample was needed to learn it, so none was unseen"]
    if pointers and (lost := [name for name in pointers.places if name not in selectors]):
        # What the heuristic finds instead does not go by the source's name.
        why = f"no lasting selector reads it well where the {pointers.source} pointed"
        notes += [f"{name} is left to the heuristic and the metadata: {why}" for name in lost]
        pointers = replace(pointers, places={k: v for k, v in pointers.places.items() if k not in lost})
        selectors = labeller.complete(selectors, seen, pointers) if labeller.complete else selectors
    verdict = approve(template, selectors, unseen, notes, _pointed(record_type, pointers))
    if isinstance(verdict, Refusal) or pointers is None:
        return verdict
    doubts = (*verdict.evidence.doubts, *doubts_about_exclusions(verdict.selectors, samples[0], pointers))
    return replace(verdict, evidence=replace(verdict.evidence, doubts=doubts))


def _pointed(record_type: RecordType, pointers: Pointers | None) -> dict[str, Source]:
    if pointers is None:
        return {}
    # Pointing at an item's link says what an item is.
    rows = record_type.required_names if record_type.has_items and pointers.at("item_link") else ()
    return dict.fromkeys([*filter(pointers.at, pointers.places), *rows], pointers.source)


def _hold_out(
    record_type: RecordType, samples: Sequence[Sample], pointers: Pointers | None, whole: dict[str, Any]
) -> tuple[dict[str, Any], Sequence[Sample]]:
    """A rule and the samples that it was learned from.

    Every page can teach something, yet a rule must be tested on a page that taught it nothing. So a page is
    held out if the rule learned without it reads all the pages just as the `whole` rule does.
    """
    for held_out in samples[:0:-1][:MAX_HOLD_OUT_TRIES]:
        seen = [sample for sample in samples if sample is not held_out]
        rule = LABELLERS[record_type.name].fit(seen, pointers)
        if all(
            _values(record_type, sample, rule) == _values(record_type, sample, whole) for sample in samples
        ):
            return rule, seen
    return whole, samples


def _values(record_type: RecordType, sample: Sample, selectors: dict[str, Any]) -> object:
    if not record_type.has_items:
        return [sample.values(name, selectors.get(name)) for name in record_type.required_names]
    try:
        return [link.url for link in sample.links_by(selectors)]
    except CrawlError:
        return None
