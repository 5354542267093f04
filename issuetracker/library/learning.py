"""Learning rules from pages and examples, as `issuetracker learn` does with no model."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, cast

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import ReadOptions, can_be_sample
from issuetracker.domain.sites import checked_zone
from issuetracker.domain.urls import public_url, url_id
from issuetracker.extract.rule_set import RuleSet
from issuetracker.learn.samples.grouping import SampleGroups
from issuetracker.learn.samples.sample_set import SampleSet
from issuetracker.library import arguments
from issuetracker.library.arguments import GivenExamples, Pages, Schema
from issuetracker.operations.example_files import Examples
from issuetracker.operations.rule_files import learned_json
from issuetracker.worker.generate.field_generator import Arguments, T
from issuetracker.worker.generate.remarks import left_out
from issuetracker.worker.generate.rule_generator import GenerationResult, RuleGenerator


class LearnedRule(dict[str, Any]):
    """A rule as a rule file holds it. `doubts` says what a person should look at before trusting it."""

    doubts: tuple[str, ...] = ()


def learn_rules(
    pages: Pages,
    examples: GivenExamples | None = None,
    schema: Schema | None = None,
    *,
    target_type: str | None = None,
    time_zone: str | None = None,
) -> list[LearnedRule]:
    """Rules for each host and type among the pages. Nothing is fetched, and no model is asked.

    `pages` is `{url: html}`, or a list of `(url, html)` pairs or of responses. `examples` is `{url: fields}`,
    a list of `{"url": ..., "fields": ...}` or a file of those. Raises CrawlError if no rule can be learned, and
    ValueError for a bad argument. What falls short beside a rule that was learned gets a warning.
    """
    zone = time_zone and checked_zone(time_zone)
    with arguments.as_value_error():
        own = arguments.record_type_of(schema) if schema is not None else None
        types = {**BUILT_IN_TYPES, **({own.name: own} if own else {})}
        asked = arguments.type_named(types, target_type, "schema") if target_type else own
        taught = Examples("", {})
        if examples:
            if (taught_type := own or asked) is None:
                raise ValueError("say which type the examples are of, with `schema` or `target_type`")
            taught = arguments.examples_of(examples, taught_type)
    given = (replace(page, target_type=asked.name if asked else None) for page in arguments.pages_of(pages))
    groups, shortfalls = _grouped(given, taught, RuleSet((), types, {}), zone)
    rules: list[LearnedRule] = []
    for host, name in groups.pages:
        result = _generate(groups.sample_set(host, types[name], zone))
        rules += _learned(result)
        if result.reasons or not result.proposals:
            shortfalls.append(f"{name} pages of {host}: {'; '.join(result.reasons) or 'no rule fits them'}")
    if not rules:
        raise CrawlError(
            Code.NO_RULE, f"no rule could be learned: {'; '.join(shortfalls) or 'give some pages'}"
        )
    for shortfall in shortfalls:
        warnings.warn(shortfall, stacklevel=2)
    return rules


def _grouped(
    pages: Iterable[RawPage], examples: Examples, detector: RuleSet, zone: str | None
) -> tuple[SampleGroups, list[str]]:
    """With what is said of the pages that are left out."""
    groups, left, unmet = SampleGroups(), [], dict(examples.by_id)
    for page in pages:
        unmet.pop(url_id(page.url), None)
        if example := examples.by_id.get(url_id(page.url)):
            page = replace(page, target_type=examples.target_type)
        if page.target_type and page.status < 400:
            groups.add(page, page.target_type, example)
        elif can_be_sample(page, (reading := detector.read(page, ReadOptions(zone))).error):
            groups.add(page, reading.target_type, example)
        else:
            left.append(f"{public_url(page.url)} is left out: {reading.error}")
    for example in unmet.values():
        raise ValueError(f"an example is about {public_url(example.url)}, which is not among the pages")
    return groups, left


class _ThisThread:
    async def run(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        return function(*arguments)


def _generate(sample_set: SampleSet) -> GenerationResult:
    """With no model and no pool the generator never waits, so it needs no event loop and disturbs none."""
    try:
        RuleGenerator(None, _ThisThread()).generate(sample_set, use_model=False).send(None)
    except StopIteration as done:
        return cast(GenerationResult, done.value)
    raise AssertionError("the generator waited for something")


def _learned(result: GenerationResult) -> Iterable[LearnedRule]:
    for proposal in result.proposals:
        rule, evidence = (
            LearnedRule(arguments.as_json(learned_json(result.rule(proposal)))),
            proposal.evidence,
        )
        unread = (f"the rule does not read {name}" for name in left_out(result.sample_set, proposal))
        rule.doubts = (*evidence.field_faults.values(), *evidence.doubts, *unread)
        yield rule
