"""One learner with two pointers: the page's own evidence, or a model.

The caller runs `split_templates`; then for each template `propose`, or `prompt_for` and `judge_reply` around a
model call; and last `combine`.
"""

from collections.abc import Callable, Sequence
from typing import Any

from issuetracker.extract.reply_json import find_json
from issuetracker.learn.combining import combine
from issuetracker.learn.lesson import Lesson, Pointers, Proposal, Refusal
from issuetracker.learn.list_rule import fit_list_rule
from issuetracker.learn.outline import outline_of
from issuetracker.learn.page_rule import fit_page_rule
from issuetracker.learn.product_rule import fit_product_rule
from issuetracker.learn.prompt import build_prompt, pointers_in, selectors_in
from issuetracker.learn.samples import Sample, samples_of
from issuetracker.learn.templates import split_templates
from issuetracker.learn.validation import approve
from issuetracker.model.prompts import Prompt
from issuetracker.model.rules import REQUIRED_FIELDS, TargetType

__all__ = ["combine", "judge_reply", "prompt_for", "propose", "split_templates"]

MAX_HOLD_OUT_TRIES = 3

_Selectors = dict[str, Any]
_FITTERS: dict[TargetType, Callable[[Sequence[Sample], Pointers | None], _Selectors]] = {
    TargetType.PAGE: fit_page_rule,
    TargetType.LIST: fit_list_rule,
    TargetType.PRODUCT: fit_product_rule,
}


def propose(template: Lesson) -> Proposal | Refusal:
    """A rule found without a model."""
    return _learn(template, None)


def prompt_for(template: Lesson, reasons: Sequence[str] = ()) -> Prompt:
    """The model sees the template's first page only. `reasons` are why its last reply was refused."""
    return build_prompt(next(samples_of(template)), template.target_type, reasons)


def judge_reply(template: Lesson, reply: str) -> Proposal | Refusal:
    answer = find_json(reply)
    if answer is None:
        return Refusal(("the reply holds no complete JSON object",))
    kind = template.target_type
    if selectors := selectors_in(answer, kind):
        return approve(template, selectors, [page.url for page in template.pages[1:]])
    pointers = pointers_in(answer, outline_of(next(samples_of(template)), kind), kind)
    return pointers if isinstance(pointers, Refusal) else _learn(template, pointers)


def _learn(template: Lesson, pointers: Pointers | None) -> Proposal | Refusal:
    """Every page can teach something, and a rule must be tested on a page that taught it nothing.

    So a page is held out if the rule learned without it reads all the pages as the rule learned with it does.
    """
    kind, samples = template.target_type, list(samples_of(template))
    fit, required = _FITTERS[kind], REQUIRED_FIELDS[kind]
    whole = fit(samples, pointers) if samples else {}
    missing = [name for name in required if name not in whole]
    if missing and (kind is not TargetType.PRODUCT or len(missing) == len(required)):
        source = "the elements pointed at" if pointers else "the sample pages"
        return Refusal((f"no selector for {' or '.join(missing)} could be drawn from {source}",))
    for held_out in samples[:0:-1][:MAX_HOLD_OUT_TRIES]:
        rule = fit([sample for sample in samples if sample is not held_out], pointers)
        if all(_values(samples, name, rule) == _values(samples, name, whole) for name in required):
            return approve(template, rule, [held_out.url])
    notes = ["every sample was needed to learn the rule, so none was unseen"] if len(samples) > 1 else []
    return approve(template, whole, (), notes)


def _values(samples: Sequence[Sample], name: str, selectors: _Selectors) -> list[list[str]]:
    spec = selectors.get(name)
    if spec and name.startswith("item_"):
        if name == "item_link":
            return []
        spec = {**spec, "multi": True}
    return [sample.values(name, spec) for sample in samples]
