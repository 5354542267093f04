"""The proposals for a host's templates as final rules: alternatives in one rule, or a path pattern each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from issuetracker.domain.rules import Selectors
from issuetracker.domain.urls import public_url
from issuetracker.learn.labellers import LABELLERS
from issuetracker.learn.samples.sample_set import Proposal, SampleSet
from issuetracker.learn.selectors.url_patterns import pattern_apart, pattern_for_template
from issuetracker.learn.validate.assess import approve, assess
from issuetracker.learn.validate.corroboration import pointers_among

MAX_COUNTER_URLS = 200
MAX_SCORE_LOSS = 0.03


def combine(sample_set: SampleSet, proposals: Sequence[Proposal]) -> list[Proposal]:
    """`proposals` are the largest template's first. No two results share a path pattern."""
    if not proposals:
        return []
    main, apart = proposals[0], []
    for other in proposals[1:]:
        counters = [url for each in proposals if each is not other for url in each.evidence.sample_urls]
        pattern = pattern_for_template(other.evidence.sample_urls, [*counters, *_counter_urls(sample_set)])
        # Alternatives hold wherever a template turns up, so they are safer than a pattern from few URLs.
        if merged := _merged(sample_set, main, other):
            main = merged
        elif pattern and sample_set.active is None:
            apart.append(replace(other, path_pattern=pattern))
        else:
            note = f"pages like {other.evidence.sample_urls[0]} have another template, which this rule may misread"
            main = replace(main, evidence=replace(main.evidence, doubts=(*main.evidence.doubts, note)))
    return [replace(main, path_pattern=_main_pattern(sample_set, main, apart)), *apart]


def _counter_urls(sample_set: SampleSet) -> Sequence[str]:
    return sample_set.counter_urls[:MAX_COUNTER_URLS]


def _main_pattern(sample_set: SampleSet, main: Proposal, apart: Sequence[Proposal]) -> str:
    if sample_set.active:
        return sample_set.active.path_pattern
    if not sample_set.counter_urls or not LABELLERS[sample_set.target_type].templates:
        return ""
    pattern = pattern_apart(main.evidence.sample_urls, _counter_urls(sample_set)) or ""
    # The longest pattern wins, so the general rule's must be shorter than any template's.
    return pattern if all(len(pattern) < len(other.path_pattern) for other in apart) else ""


def _merged(sample_set: SampleSet, first: Proposal, second: Proposal) -> Proposal | None:
    """One rule for both templates, if it reads each as well as its own rule does."""
    both = _pages_of(sample_set, first, second)
    unseen = {*first.evidence.unseen_urls, *second.evidence.unseen_urls}
    notes = [note for note in first.evidence.notes if "one page" not in note]
    pointed = [pointers_among(each.evidence.sources) for each in (first, second)]
    merged = approve(
        both,
        _either(first.selectors, second.selectors),
        [page.url for page in both.pages if public_url(page.url) in unseen],
        [*notes, "the site has several templates, which the selectors give as alternatives"],
        {name: source for name, source in pointed[0].items() if pointed[1].get(name) is source},
    )
    # A field that was disputed before has its one doubt still. Any other comes of the merging.
    disputed = {dispute.field for each in (first, second) for dispute in each.evidence.disputes}
    if not isinstance(merged, Proposal) or len(merged.evidence.doubts) > len(disputed):
        return None
    # A proposal's own scores are weighed by its sources, so they do not compare.
    together = assess(both, merged.selectors).scores
    alone = [assess(_pages_of(sample_set, each), each.selectors) for each in (first, second)]
    count = sum(len(each.samples) for each in alone)
    for name in sample_set.record_type.required_names:
        apart = sum(len(each.samples) * each.scores.get(name, 0) for each in alone) / count
        if together.get(name, 0) < apart - MAX_SCORE_LOSS:
            return None
    return merged


def _pages_of(sample_set: SampleSet, *proposals: Proposal) -> SampleSet:
    urls = {url for proposal in proposals for url in proposal.evidence.sample_urls}
    return replace(sample_set, pages=tuple(page for page in sample_set.pages if public_url(page.url) in urls))


def _either(first: Selectors, second: Selectors) -> dict[str, Any]:
    merged = {**second, **first}
    for name in first.keys() & second.keys():
        mine, theirs = first[name], second[name]
        if name == "checks":
            merged[name] = min(mine, theirs, key=lambda checks: checks.get("min_chars", 0))
        elif not _can_join(mine, theirs):
            merged[name] = mine if "css" in mine or "json" in mine else {**theirs, **mine}
        elif mine.get("attribute") == theirs.get("attribute") or name == "title":
            merged[name] = _joined(mine, theirs)
    return merged


def _can_join(mine: Mapping[str, Any], theirs: Mapping[str, Any]) -> bool:
    return "css" in mine and "css" in theirs and mine.get("json") == theirs.get("json")


def _joined(mine: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    if mine.get("attribute") != theirs.get("attribute"):
        return dict(mine if mine.get("attribute") else theirs)  # The declared title is on both templates.
    spec = {**theirs, **mine, "css": ", ".join(dict.fromkeys([mine["css"], theirs["css"]]))}
    for key in ("exclude", "exclude_lines"):
        if both := list(dict.fromkeys([*mine.get(key, ()), *theirs.get(key, ())])):
            spec[key] = both
    return spec
