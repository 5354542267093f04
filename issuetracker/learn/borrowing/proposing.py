"""Another host's rule as a proposal, if it reads these pages at least as well as they read themselves."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from issuetracker.domain.rule_keys import nested_specs, with_rule_fields
from issuetracker.domain.rules import Selectors
from issuetracker.domain.urls import host_of
from issuetracker.extract.rules.compiled import rule_faults
from issuetracker.learn import learner
from issuetracker.learn.borrowing.adapting import adapted
from issuetracker.learn.borrowing.kinship import MIN_LIKENESS, likeness
from issuetracker.learn.borrowing.marks import Lender
from issuetracker.learn.labels.label import Source
from issuetracker.learn.own_fields.comparing import differences
from issuetracker.learn.own_fields.fitting import readings
from issuetracker.learn.own_fields.labelling import Labelling
from issuetracker.learn.own_fields.steps import path_pattern_for
from issuetracker.learn.samples.sample import samples_of
from issuetracker.learn.samples.sample_set import Proposal, Refusal, SampleSet
from issuetracker.learn.validate.assess import approve, assess
from issuetracker.learn.validate.evidence import Evidence, Origin

MAX_TRIED = 3
MAX_SCORE_LOSS = 0.02
# A score measures agreement with the heuristic, which keeps some of what a proven rule rightly leaves out.
MAX_LOSS_BY_EXCLUSIONS = 0.08

_BODY = "main_content"


def borrow(template: SampleSet, lenders: Sequence[Lender]) -> Proposal | None:
    """From the first lender that shares the template and whose rule passes."""
    kin = [lender for lender in lenders if likeness(template, lender.page) >= MIN_LIKENESS]
    own = learner.propose(template) if kin and template.record_type.is_built_in else None
    for lender in kin[:MAX_TRIED]:
        if rule_faults(lender.rule.selectors, template.record_type):
            continue
        host, samples = host_of(lender.page.url), list(samples_of(template))
        selectors = adapted(lender.rule.selectors, template.target_type, host, samples)
        if proposal := _validated(template, selectors, own if isinstance(own, Proposal) else None):
            origin = Origin(lender.rule.id or 0, host)
            return replace(proposal, evidence=replace(proposal.evidence, borrowed_from=origin))
    return None


def _validated(template: SampleSet, selectors: dict[str, Any], own: Proposal | None) -> Proposal | None:
    """The first host's approval is no source here, so where the page disagrees, the page wins."""
    record_type, unseen = template.record_type, [page.url for page in template.pages]
    if not record_type.is_built_in:
        proposal = _with_user_fields(template, selectors, Evidence(record_type.name))
        return proposal and replace(proposal, path_pattern=path_pattern_for(template, proposal))
    user_fields = nested_specs(selectors)
    if own and _BODY in selectors:  # Each site sets boxes of its own into the system's body.
        options = (selectors, _with_exclusions_of(own.selectors, selectors))
        selectors = max(options, key=partial(_body_score, template))
    verdict = approve(template, {key: spec for key, spec in selectors.items() if key != "fields"}, unseen)
    if own and isinstance(verdict, Proposal):
        verdict = _no_worse_than(own, verdict, template)
    if isinstance(verdict, Refusal):
        return None
    # It has seen none of these pages, however few they are.
    notes = tuple(note for note in verdict.evidence.notes if "learned from one page" not in note)
    verdict = replace(verdict, evidence=replace(verdict.evidence, notes=notes))
    if user_fields or record_type.user_fields or record_type.item_fields:
        whole = {**verdict.selectors, **({"fields": user_fields} if user_fields else {})}
        return _with_user_fields(template, whole, verdict.evidence)
    return verdict


def _no_worse_than(own: Proposal, borrowed: Proposal, template: SampleSet) -> Proposal | Refusal:
    """An optional field that the model-free proposer reads better is taken from it."""
    # A proposal's own scores are weighed by its sources, so they do not compare.
    ours, theirs = (assess(template, each.selectors).scores for each in (own, borrowed))
    worse = [name for name in own.selectors if ours.get(name, 0) - theirs.get(name, 0) > MAX_SCORE_LOSS]
    if _BODY in worse and ours[_BODY] - theirs[_BODY] <= MAX_LOSS_BY_EXCLUSIONS:
        alike = _body_score(template, _with_exclusions_of(borrowed.selectors, own.selectors))
        if alike - theirs[_BODY] <= MAX_SCORE_LOSS:
            worse.remove(_BODY)
    record_type = template.record_type
    failures = [sum(bool(sample.error) for sample in each.evidence.samples) for each in (own, borrowed)]
    if failures[1] > failures[0] or any(
        name in theirs if record_type.any_required else name in record_type.required_names for name in worse
    ):
        return Refusal(("the model-free proposer reads these pages better",))
    if not worse:
        return borrowed
    selectors = {**borrowed.selectors, **{name: own.selectors[name] for name in worse}}
    note = f"learned from this host's own pages: {', '.join(worse)}"
    return approve(template, selectors, [page.url for page in template.pages], [note])


def _with_exclusions_of(other: Selectors, selectors: Selectors) -> dict[str, Any]:
    body = dict(selectors[_BODY])
    for key in ("exclude", "exclude_lines"):
        given = (spec.get(key) or () for spec in (body, other[_BODY]))
        if both := [item for each in given for item in ([each] if isinstance(each, str) else each)]:
            body[key] = list(dict.fromkeys(both))
    return {**selectors, _BODY: body}


def _body_score(template: SampleSet, selectors: Selectors) -> float:
    return assess(template, selectors).scores.get(_BODY, 0)


def _with_user_fields(template: SampleSet, selectors: dict[str, Any], base: Evidence) -> Proposal | None:
    """`base` is the evidence for a built-in type's own fields."""
    template = replace(template, record_type=with_rule_fields(template.record_type, selectors))
    evidence = assess(template, selectors, [page.url for page in template.pages], {})
    record_type, specs = template.record_type, nested_specs(selectors)
    fields = [field for field in record_type.user_fields if field.name in specs]
    read = {path for sample in evidence.samples for path in sample.values}
    blank = [field for field in fields if record_type.path_of(field) not in read]
    is_misread = any(path in read for path in evidence.field_faults)
    if not evidence.passed or is_misread or 2 * len(blank) > len(fields):
        return None
    if (record_type.user_fields and not fields) or (
        record_type.item_fields and not nested_specs(selectors.get("item_container"))
    ):
        return None  # The rule is older than the schema.
    labelling, sources = Labelling(template, list(samples_of(template)), {}), dict(base.sources)
    for field in record_type.user_fields:
        cases = [case for case in labelling.cases(field, Source.METADATA) if case.has_value]
        found = readings(field, specs[field.name], cases) if field.name in specs else []
        if len(found) < len(cases) or any(
            any(differences(field, each, case.label, case.sample, field.name))
            for case, each in zip(cases, found, strict=True)
            if case.label
        ):
            return None
        if field.name in specs:
            sources[record_type.path_of(field)] = (Source.METADATA.value,) if cases else ()
    scores = {**evidence.scores, **base.scores}
    notes = tuple(dict.fromkeys([*base.notes, *evidence.notes]))
    return Proposal(selectors, "", replace(evidence, scores=scores, sources=sources, notes=notes))
