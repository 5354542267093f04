"""One learner with two pointers: the page's own evidence, or a model.

The caller runs `split_templates`; then for each template `propose`, or `prompt_for` and `judge_reply`
around a model call; and last `combine`.
"""

from collections.abc import Sequence
from typing import Any

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.prompts import Prompt
from issuetracker.domain.record_types import RecordType
from issuetracker.extract.llm_reply import find_json
from issuetracker.learn.labellers import LABELLERS
from issuetracker.learn.labels.outline import outline_of
from issuetracker.learn.labels.prompt import build_prompt, pointers_in, selectors_in
from issuetracker.learn.samples.choice import split_templates
from issuetracker.learn.samples.sample import Sample, samples_of
from issuetracker.learn.samples.sample_set import Pointers, Proposal, Refusal, SampleSet
from issuetracker.learn.selectors.combining import combine
from issuetracker.learn.validate.assess import approve

__all__ = ["combine", "judge_reply", "learn_from", "prompt_for", "propose", "split_templates"]

MAX_HOLD_OUT_TRIES = 3


def propose(template: SampleSet) -> Proposal | Refusal:
    """A rule found without a model."""
    return learn_from(template, None)


def prompt_for(template: SampleSet, reasons: Sequence[str] = ()) -> Prompt:
    """The model sees the template's first page only. `reasons` are why its last reply was refused."""
    return build_prompt(next(samples_of(template)), template.record_type, reasons)


def judge_reply(template: SampleSet, reply: str) -> Proposal | Refusal:
    answer = find_json(reply)
    if answer is None:
        return Refusal(("the reply holds no complete JSON object",))
    record_type = template.record_type
    if selectors := selectors_in(answer, record_type):
        return approve(template, selectors, [page.url for page in template.pages[1:]])
    pointers = pointers_in(answer, outline_of(next(samples_of(template)), record_type.name), record_type)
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
    return approve(template, selectors, unseen, notes)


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
