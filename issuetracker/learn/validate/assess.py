"""Any rule on any pages: its values are judged, and the outcome is kept as evidence."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import mean

from issuetracker.domain.built_in_types import PRODUCT_TYPE
from issuetracker.domain.failures import CrawlError
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.record_types import RecordType, ValueType
from issuetracker.domain.rule_keys import key_warnings
from issuetracker.domain.rules import Rule, Selectors
from issuetracker.domain.urls import public_url
from issuetracker.extract.read import read_page
from issuetracker.extract.rules.compiled import CompiledRule, compile_rule, rule_faults
from issuetracker.extract.rules.specs import FieldRule, is_blank, parse_field
from issuetracker.learn.labellers import LABELLERS
from issuetracker.learn.labels.label import Source
from issuetracker.learn.samples.sample import Sample, samples_of
from issuetracker.learn.samples.sample_set import Proposal, Refusal, SampleSet
from issuetracker.learn.validate.corroboration import disputes_of, doubt_about, sources_of
from issuetracker.learn.validate.evidence import Dispute, Evidence, SampleResult, SelectorChange, excerpt
from issuetracker.learn.validate.selectors import static_fault, tied_fault
from issuetracker.learn.validate.user_fields import judge_user_fields, user_rules
from issuetracker.learn.validate.verdicts import MAX_ODD_SHARE, PageResult, quote

UNCONFIRMED_WEIGHT = 0.5
LOW_SCORE = 0.5


def assess(
    sample_set: SampleSet,
    selectors: Selectors,
    unseen: Collection[str] = (),
    pointed: Mapping[str, Source] | None = None,
) -> Evidence:
    """`unseen` has the URLs of the pages that the rule's author never saw.

    `pointed` says which source pointed at each field; the heuristic found the others. Without it, the rule's
    author is unknown, and may well know better than the heuristic.
    """
    record_type, samples = sample_set.record_type, list(samples_of(sample_set))
    own, malformed = _parse(selectors, record_type)
    problems = {name: why for name, spec in own.items() if (why := static_fault(spec))} | malformed
    runnable = {name: spec for name, spec in selectors.items() if name not in problems}
    notes = tuple(key_warnings(selectors, record_type))
    faults = _vital(problems, own, record_type) or rule_faults(runnable, record_type)
    if not samples:
        faults.append("there is no page to test the rule on")
    if faults:
        untried = tuple(SampleResult(public_url(sample.url)) for sample in samples)
        return Evidence(record_type.name, untried, faults=tuple(faults), notes=notes)
    rule = compile_rule(runnable, record_type)
    results = _results(sample_set, samples, runnable)
    faults, doubts = _failures(samples, results)
    sources: dict[str, tuple[str, ...]] = {}
    disputes: list[Dispute] = []
    for name in (name for name in own if name not in problems and not faults):
        pointer = (pointed or {}).get(name)
        is_vouched = pointed is None or pointer is not None
        fault, doubt = _judge_field(own[name], samples, results, is_vouched=is_vouched)
        fault = fault or _overrides_declared_price(own[name], samples, results, pointer)
        problems |= {name: fault} if fault else {}
        doubts += [doubt] if doubt and own[name].field.required else []
        disputed = disputes_of(name, samples, results, pointer) if is_vouched or not fault else []
        disputes += disputed
        doubts += [doubt_about(each) for each in disputed[:1] if not fault]
        sources[name] = sources_of(name, results, pointer) or (
            () if is_vouched else (Source.HEURISTIC.value,)
        )
    vital = _vital(problems, own, record_type)
    added = user_rules(rule)
    for path, spec in added.items():
        # What is looked for in a row, or in every match, may well be `td` or `li`.
        is_on_page = spec in rule.user_fields
        broad = static_fault(spec, may_be_broad=spec.every or bool(spec.fields) or not is_on_page)
        fault, doubt = _judge_values(spec, samples, results)
        if why := broad or fault:
            problems[path] = why
            vital += [why] if is_on_page and spec.field.required and not faults else []
        doubts += filter(None, [doubt, tied_fault(spec, samples) if is_on_page else None])
    evidence = Evidence(
        record_type.name,
        samples=tuple(
            _summary(rule, s, result, s.url in unseen) for s, result in zip(samples, results, strict=True)
        ),
        scores={name: _score(name, results) for name in (*own, *added)},
        faults=(*faults, *vital),
        field_faults={name: why for name, why in problems.items() if why not in vital},
        doubts=tuple(doubts),
        notes=notes,
        sources=sources,
        disputes=tuple(disputes),
    )
    return _beside_active(evidence, sample_set, selectors, samples, results)


def approve(
    sample_set: SampleSet,
    selectors: Selectors,
    unseen: Collection[str],
    notes: Sequence[str] = (),
    pointed: Mapping[str, Source] | None = None,
) -> Proposal | Refusal:
    """A candidate as a proposal, less the optional fields that fail. A check that breaks does not approve."""
    # A user's fields are not learned, so the candidate is not blamed for them.
    sample_set = replace(
        sample_set, record_type=replace(sample_set.record_type, user_fields=(), item_fields=())
    )
    evidence = assess(sample_set, selectors, unseen, pointed or {})
    notes = list(notes)
    if evidence.passed and evidence.field_faults:
        notes += [f"left out: {why}" for why in evidence.field_faults.values()]
        selectors = {name: spec for name, spec in selectors.items() if name not in evidence.field_faults}
        lost = [each for each in evidence.disputes if each.field in evidence.field_faults]
        evidence = _with_lost_disputes(assess(sample_set, selectors, unseen, pointed or {}), lost)
    if not evidence.passed:
        return Refusal(evidence.faults)
    notes += [
        f"{name} scores only {score:.2f}, so look at its values"
        for name, score in evidence.scores.items()
        if score < LOW_SCORE
    ]
    if len(evidence.samples) == 1:
        notes.append("learned from one page, so it was not tested on an unseen page")
    # The heuristic's agreement with its own reading proves little.
    unconfirmed = {
        name: round(evidence.scores[name] * UNCONFIRMED_WEIGHT, 3)
        for name in sample_set.record_type.required_names
        if evidence.sources.get(name) == (Source.HEURISTIC,)
    }
    return Proposal(
        selectors, "", replace(evidence, notes=tuple(notes), scores={**evidence.scores, **unconfirmed})
    )


def _with_lost_disputes(evidence: Evidence, lost: Sequence[Dispute]) -> Evidence:
    """Of fields that were left out. The page fills those in, so the other reading now comes first."""
    turned = [replace(each, readings=dict(reversed(list(each.readings.items())))) for each in lost]
    doubts = {each.field: doubt_about(each) for each in reversed(turned)}
    return replace(
        evidence, disputes=(*evidence.disputes, *turned), doubts=(*evidence.doubts, *doubts.values())
    )


def _vital(problems: Mapping[str, str], own: Collection[str], record_type: RecordType) -> list[str]:
    """The problems that leave the rule without a field that it needs."""
    missing = record_type.missing_from([name for name in own if name not in problems])
    if missing and record_type.any_required and not problems.keys().isdisjoint(missing):
        return list(problems.values())
    return [problems[name] for name in missing if name in problems]


def _parse(selectors: Selectors, record_type: RecordType) -> tuple[dict[str, FieldRule], dict[str, str]]:
    specs, malformed = {}, {}
    for field in record_type.fields:
        if not is_blank(spec := selectors.get(field.name), nested=field.per_item):
            try:
                specs[field.name] = parse_field(field, spec, field.name)
            except CrawlError as error:
                malformed[field.name] = error.message
    return specs, malformed


def _results(sample_set: SampleSet, samples: Sequence[Sample], selectors: Selectors) -> list[PageResult]:
    """A page's error is the one that a worker would give, and otherwise the judge's."""
    name = sample_set.target_type
    try:
        rule = compile_rule(selectors, sample_set.record_type)
    except CrawlError as error:
        return [PageResult(error=error.message)] * len(samples)
    judged = LABELLERS[name].judge(samples, rule) if name in LABELLERS else [PageResult()] * len(samples)
    rules = {name: Rule(sample_set.host, name, selectors)}
    options = ReadOptions(
        sample_set.time_zone, guess_parts=False, observe=False, types={name: sample_set.record_type}
    )
    results = []
    for sample, own in zip(samples, judged, strict=True):
        added = judge_user_fields(sample, rule)
        failure = read_page(replace(sample.page, target_type=name), rules, options).error
        why = failure.message if failure else own.error
        results.append(PageResult({**own.values, **added.values}, {**own.verdicts, **added.verdicts}, why))
    return results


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


def _judge_values(
    spec: FieldRule, samples: Sequence[Sample], results: Sequence[PageResult], *, is_vouched: bool = True
) -> tuple[str | None, str | None]:
    """A fault and a doubt."""
    verdicts = {
        s: r.verdicts[spec.name] for s, r in zip(samples, results, strict=True) if spec.name in r.verdicts
    }
    if not verdicts:
        # The samples may have no pictures but the site's own, which the rule leaves out.
        is_waiting = spec.field.value_type is ValueType.IMAGE and spec.exclude_lines
        is_rare = spec.field in map(PRODUCT_TYPE.field, ("list_price", "variants"))
        return None if is_waiting or is_rare else f"{spec} matched nothing", None
    faults = {s: each.fault or (None if is_vouched else each.objection) for s, each in verdicts.items()}
    if wrong := [sample for sample, fault in faults.items() if fault]:
        message = f"{spec} {faults[wrong[0]]}, {_where(wrong, samples)}"
        return (message, None) if len(wrong) > MAX_ODD_SHARE * len(verdicts) else (None, message)
    return None, next((f"{spec} {each.doubt}" for each in verdicts.values() if each.doubt), None)


def _judge_field(
    spec: FieldRule, samples: Sequence[Sample], results: Sequence[PageResult], *, is_vouched: bool
) -> tuple[str | None, str | None]:
    """A fault and a doubt, of a built-in type's own field."""
    verdicts = [result.verdicts[spec.name] for result in results if spec.name in result.verdicts]
    scores = [verdict.score for verdict in verdicts]
    fault, doubt = _judge_values(spec, samples, results, is_vouched=is_vouched)
    if fault := (scores and tied_fault(spec, samples)) or fault:
        return fault, None
    values = Counter(tuple(result.values[spec.name]) for result in results if spec.name in result.values)
    if spec.field.varies and len(values) == 1 < values.total():
        constant = f"{spec} gives the same text on every page, {quote(next(iter(values))[0])}"
        # A site may really publish one notice under several headlines, and then nothing else is its body.
        is_only_text = spec.field.value_type is ValueType.BODY and min(scores) > 0.8
        return (None, constant) if is_only_text else (constant, None)
    declared = {verdict.rivals.get(Source.METADATA) for verdict in verdicts} - {None}
    if len(values) == 1 < len(declared):  # Such as today's date in the masthead.
        why = next(filter(None, (verdict.objection for verdict in verdicts)), "disagrees with the metadata")
        return f"{spec} {why}, and is the same on every page", None
    return None, doubt


def _overrides_declared_price(
    spec: FieldRule, samples: Sequence[Sample], results: Sequence[PageResult], pointer: Source | None
) -> str | None:
    """A rule's price replaces the one that a shop declares, and a page shows many. Only a person may do that."""
    if spec.field.value_type is ValueType.MONEY and pointer is Source.MODEL:
        for sample, result in zip(samples, results, strict=True):
            if (verdict := result.verdicts.get(spec.name)) and Source.METADATA in verdict.rivals:
                return f"{spec} {verdict.objection}, {_where([sample], samples)}"
    return None


def _score(name: str, results: Sequence[PageResult]) -> float:
    return round(mean(result.verdicts[name].score if name in result.verdicts else 0 for result in results), 3)


def _excerpts(values: Mapping[str, Sequence[str]]) -> dict[str, str]:
    return {name: excerpt("\n".join(found)) for name, found in values.items()}


def _summary(rule: CompiledRule, sample: Sample, result: PageResult, unseen: bool) -> SampleResult:
    record_type = rule.record_type
    fields = {field.name: field for field in record_type.output} | record_type.by_path()
    arrays = tuple(f"{path}." for path, field in fields.items() if field.repeated or field.per_item)
    lengths = {
        path: len(found if f"{path}.".startswith(arrays) else found[0])
        for path, found in result.values.items()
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
    olds = _results(sample_set, samples, active.selectors)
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
