"""Any rule on any pages: its values are judged, and the outcome is kept as evidence."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import mean

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.failures import CrawlError
from issuetracker.domain.record_types import LIST, PAGE, PRODUCT
from issuetracker.domain.rules import Selectors
from issuetracker.domain.urls import public_url
from issuetracker.extract.rules.compiled import rule_faults
from issuetracker.extract.rules.specs import FieldRule, is_blank, parse_field
from issuetracker.learn.samples.sample import Sample, samples_of
from issuetracker.learn.samples.sample_set import Proposal, Refusal, SampleSet
from issuetracker.learn.validate.article import judge_pages
from issuetracker.learn.validate.evidence import Evidence, SampleResult, SelectorChange, excerpt
from issuetracker.learn.validate.listing import judge_lists
from issuetracker.learn.validate.product import judge_products
from issuetracker.learn.validate.selectors import static_fault, tied_fault
from issuetracker.learn.validate.verdicts import PageResult, quote

MAX_ODD_SHARE = 0.25  # Of the samples, those that a rule may get wrong and still go to review.

_JUDGES: dict[str, Callable[[Sequence[Sample], Selectors], list[PageResult]]] = {
    PAGE: judge_pages,
    LIST: judge_lists,
    PRODUCT: judge_products,
}
_VARYING_FIELDS = ("title", "main_content", "name", "summary", "sku")
_LISTED_FIELDS = ("tags", "images", "item_link", "item_title", "item_snippet")


def assess(sample_set: SampleSet, selectors: Selectors, unseen: Collection[str] = ()) -> Evidence:
    """`unseen` has the URLs of the pages that the rule's author never saw."""
    kind, samples = sample_set.target_type, list(samples_of(sample_set))
    specs, malformed = _parse(selectors, kind)
    problems = {name: why for name, spec in specs.items() if (why := static_fault(spec))} | malformed
    runnable = {name: spec for name, spec in selectors.items() if name not in problems}
    vital = _vital_fields(kind)
    faults = [problems[name] for name in vital if name in problems] or rule_faults(
        runnable, BUILT_IN_TYPES[kind]
    )
    if faults and kind == PRODUCT:
        faults = list(problems.values()) or faults
    if not samples:
        faults.append("there is no page to test the rule on")
    if faults:
        return Evidence(kind, tuple(SampleResult(public_url(s.url)) for s in samples), faults=tuple(faults))
    results = _JUDGES[kind](samples, runnable)
    faults, doubts = _failures(samples, results)
    for name in (name for name in specs if name not in problems and not faults):
        fault, doubt = _judge_field(specs[name], samples, results)
        problems |= {name: fault} if fault else {}
        doubts += [doubt] if doubt and name in BUILT_IN_TYPES[kind].required_names else []
    faults += [problems[name] for name in vital if name in problems]
    if kind == PRODUCT and all(
        name in problems for name in BUILT_IN_TYPES[kind].required_names if name in specs
    ):
        faults += problems.values()
    evidence = Evidence(
        kind,
        samples=tuple(
            _summary(s, result, s.url in unseen) for s, result in zip(samples, results, strict=True)
        ),
        scores={name: _score(name, results) for name in specs},
        faults=tuple(faults),
        field_faults={name: why for name, why in problems.items() if name not in vital},
        doubts=tuple(doubts),
    )
    return _beside_active(evidence, sample_set, selectors, samples, results)


def approve(
    sample_set: SampleSet, selectors: Selectors, unseen: Collection[str], notes: Sequence[str] = ()
) -> Proposal | Refusal:
    """A candidate as a proposal, less the optional fields that fail. A check that breaks does not approve."""
    evidence = assess(sample_set, selectors, unseen)
    notes = list(notes)
    if evidence.passed and evidence.field_faults:
        notes += [f"left out: {why}" for why in evidence.field_faults.values()]
        selectors = {name: spec for name, spec in selectors.items() if name not in evidence.field_faults}
        evidence = assess(sample_set, selectors, unseen)
    if not evidence.passed:
        return Refusal(evidence.faults)
    if len(evidence.samples) == 1:
        notes.append("learned from one page, so it was not tested on an unseen page")
    return Proposal(selectors, "", replace(evidence, notes=tuple(notes)))


def _vital_fields(kind: str) -> tuple[str, ...]:
    """A product rule can do without any one of its fields."""
    return () if kind == PRODUCT else BUILT_IN_TYPES[kind].required_names


def _parse(selectors: Selectors, kind: str) -> tuple[dict[str, FieldRule], dict[str, str]]:
    specs, malformed = {}, {}
    for name in BUILT_IN_TYPES[kind].names:
        if not is_blank(selectors.get(name)):
            try:
                specs[name] = parse_field(BUILT_IN_TYPES[kind].field(name), selectors[name], name)
            except CrawlError as error:
                malformed[name] = error.message
    return specs, malformed


def _failures(samples: Sequence[Sample], results: Sequence[PageResult]) -> tuple[list[str], list[str]]:
    """The pages that the rule cannot read: as faults, or as doubts if they are few."""
    errors = [(sample, result.error) for sample, result in zip(samples, results, strict=True) if result.error]
    if not errors:
        return [], []
    message = f"{errors[0][1]}, {_where([sample for sample, _ in errors], samples)}"
    return ([message], []) if len(errors) > MAX_ODD_SHARE * len(samples) else ([], [message])


def _where(some: Sequence[Sample], samples: Sequence[Sample]) -> str:
    url = public_url(some[0].url)[:200]
    return f"on {url}" if len(some) == 1 else f"on {len(some)} of {len(samples)} pages, such as {url}"


def _judge_field(
    spec: FieldRule, samples: Sequence[Sample], results: Sequence[PageResult]
) -> tuple[str | None, str | None]:
    """A fault and a doubt."""
    verdicts = {
        s: r.verdicts[spec.name] for s, r in zip(samples, results, strict=True) if spec.name in r.verdicts
    }
    if not verdicts:
        return f"{spec} matched nothing", None
    if tied := tied_fault(spec, samples):
        return tied, None
    wrong = [sample for sample, verdict in verdicts.items() if verdict.fault]
    message = wrong and f"{spec} {verdicts[wrong[0]].fault}, {_where(wrong, samples)}"
    if message and len(wrong) > MAX_ODD_SHARE * len(verdicts):
        return message, None
    values = Counter(tuple(result.values[spec.name]) for result in results if spec.name in result.values)
    if spec.name in _VARYING_FIELDS and len(values) == 1 < values.total():
        constant = f"{spec} gives the same text on every page, {quote(next(iter(values))[0])}"
        # A site may really publish one notice under several headlines, and then nothing else is its body.
        is_only_text = spec.name == "main_content" and min(v.score for v in verdicts.values()) > 0.8
        return (None, constant) if is_only_text else (constant, None)
    return None, message or next((f"{spec} {each.doubt}" for each in verdicts.values() if each.doubt), None)


def _score(name: str, results: Sequence[PageResult]) -> float:
    return round(mean(result.verdicts[name].score if name in result.verdicts else 0 for result in results), 3)


def _excerpts(values: Mapping[str, Sequence[str]]) -> dict[str, str]:
    return {name: excerpt("\n".join(found)) for name, found in values.items()}


def _summary(sample: Sample, result: PageResult, unseen: bool) -> SampleResult:
    lengths = {
        name: len(found if name in _LISTED_FIELDS else found[0]) for name, found in result.values.items()
    }
    return SampleResult(public_url(sample.url), unseen, _excerpts(result.values), lengths, result.error)


def _beside_active(
    evidence: Evidence,
    sample_set: SampleSet,
    selectors: Selectors,
    samples: Sequence[Sample],
    results: Sequence[PageResult],
) -> Evidence:
    active = sample_set.active
    if active is None or active.selectors == selectors:
        return evidence
    olds = _JUDGES[sample_set.target_type](samples, active.selectors)
    compared = tuple(
        replace(summary, active_error=old.error, active_values=dict(_differences(old, new)))
        for summary, old, new in zip(evidence.samples, olds, results, strict=True)
    )
    changes = tuple(
        SelectorChange(name, active.selectors.get(name), selectors.get(name))
        for name in {**selectors, **active.selectors}
        if active.selectors.get(name) != selectors.get(name)
    )
    return replace(evidence, samples=compared, changes=changes, active_version=active.version)


def _differences(old: PageResult, new: PageResult) -> Iterator[tuple[str, str]]:
    for name in {**new.values, **old.values}:
        if list(old.values.get(name, ())) != list(new.values.get(name, ())):
            yield name, excerpt("\n".join(old.values.get(name, ())))
