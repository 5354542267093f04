"""Reading a page with the rules that apply to it now."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.cheap_values import evolve, read_only
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.pages import Hop, RawPage
from issuetracker.domain.readings import Reading, ReadOptions
from issuetracker.domain.record_types import PAGE, FindTypes, RecordType, RecordTypes
from issuetracker.domain.rules import Rule, choose_rules
from issuetracker.domain.settlements import READ_AGAIN
from issuetracker.domain.urls import host_of
from issuetracker.store.rules.resolver import Resolver
from issuetracker.store.rules.rules import HostRules
from issuetracker.worker.crawl.sites import Sites
from issuetracker.worker.parse.page_batches import PageBatches
from issuetracker.worker.runtime.metrics import Metrics
from issuetracker.worker.runtime.pool_functions import judge_hops
from issuetracker.worker.runtime.process_pool import CutOff, ProcessPool


@read_only
class ReadResult:
    """How far we got with one URL."""

    reading: Reading
    page: RawPage | None = None  # It may still be packed.
    rules_fingerprint: int = 0  # Of the host's rules when it was read.
    unchanged: bool = False  # The server answered 304.
    types: RecordTypes = field(default_factory=dict)  # As `ReadOptions.types` when it was read.

    def type_named(self, name: str) -> RecordType:
        return self.types.get(name) or BUILT_IN_TYPES.get(name) or RecordType(name)

    @classmethod
    def failed(cls, error: CrawlError, target_type: str | None = None) -> "ReadResult":
        return cls(Reading(target_type or PAGE, error=error))


@dataclass(frozen=True, slots=True)
class RuleSources:
    """The rules and types of a file, which come first, and those of the table."""

    resolver: Resolver | None = None
    from_file: Sequence[Rule] = ()
    file_types: RecordTypes = field(default_factory=dict)
    find_types: FindTypes | None = None

    async def stored(self, host: str) -> HostRules:
        return await self.resolver.rules_for(host) if self.resolver else HostRules()

    async def types(self, wanted: Collection[str] = ()) -> RecordTypes:
        """Every known type. A wanted one that was stored a moment ago is among them."""
        return {**(await self.find_types(wanted) if self.find_types else BUILT_IN_TYPES), **self.file_types}

    async def type_named(self, name: str) -> RecordType:
        """One that is not known, or has been removed, has no fields."""
        return (await self.types([name])).get(name) or RecordType(name)


def _in_one_form(page: RawPage) -> RawPage:
    if not page.continuations and not (page.body and page.packed):
        return page
    parts = tuple(map(_in_one_form, page.continuations))
    return evolve(page, packed=None if page.body else page.packed, continuations=parts)


class Reader:
    def __init__(
        self, parsers: ProcessPool, rules: RuleSources, sites: Sites, metrics: Metrics, options: ReadOptions
    ) -> None:
        self._parsers, self._rules, self._sites = parsers, rules, sites
        self._batches = PageBatches(parsers)
        self._timer = metrics.stage_seconds.labels("parse")
        self._options_with = cache(partial(replace, options))  # A batch of pages then carries them once.

    async def read(
        self, page: RawPage, *, generic_links: bool = False, survey: bool = False, is_whole: bool = False
    ) -> ReadResult:
        """`is_whole` says that no later part of an article would be fetched, so none is looked for."""
        host = host_of(page.url)
        stored = await self._rules.stored(host)
        rules = choose_rules(stored.rules, page.url) | choose_rules(self._rules.from_file, page.url)
        options = await self._options(host, page, rules.values(), stored.types, generic_links, survey)
        if is_whole and not page.continuations:
            options = evolve(options, guess_parts=False)
        try:
            with self._timer.time():
                reading = await self._batches.read(_in_one_form(page), rules, options)
        except CutOff as error:
            rule = rules.get(page.target_type) if page.target_type else next(iter(rules.values()), None)
            reading = _cut_off(page, rule, error)
        by_file = reading.rule and (reading.rule.id is None or reading.target_type in self._rules.file_types)
        fingerprint = READ_AGAIN if by_file else stored.rules_fingerprint
        return ReadResult(reading, page, fingerprint, types=options.types)

    async def read_hops(
        self, hops: Sequence[Hop], request: RawPage, *, generic_links: bool = False, survey: bool = False
    ) -> ReadResult:
        hosts = [host_of(url) for url in (request.url, *(hop.url for hop in hops))]
        stored = {host: await self._rules.stored(host) for host in hosts}
        rules = [*self._rules.from_file, *(rule for found in stored.values() for rule in found.rules)]
        types = {name: kind for found in stored.values() for name, kind in found.types.items()}
        options = await self._options(hosts[-1], request, rules, types, generic_links, survey)
        with self._timer.time():
            page, reading = await self._parsers.run(judge_hops, hops, request, rules, options)
        fingerprint = stored[host_of(page.url)].rules_fingerprint if page else 0
        return ReadResult(reading, page, fingerprint, types=options.types)

    def is_busy(self) -> bool:
        return self._batches.is_busy()

    def close(self) -> None:
        self._batches.close()

    async def _options(
        self,
        host: str,
        page: RawPage,
        rules: Collection[Rule],
        types: RecordTypes,
        generic_links: bool,
        survey: bool,
    ) -> ReadOptions:
        if self._rules.file_types:
            types = {**types, **self._rules.file_types}
        # A host's rules bring their types along. A file's rule, or the page, may name another.
        named = (page.target_type, *(rule.target_type for rule in rules))
        if missing := [name for name in named if name and name not in BUILT_IN_TYPES and name not in types]:
            known = await self._rules.types(missing)
            types = {**types, **{name: known[name] for name in missing if name in known}}
        zone = (await self._sites.of(host)).time_zone
        observe = any(rule.id is not None for rule in rules)  # A file's rules have no health.
        options = self._options_with(
            time_zone=zone, generic_links=generic_links, observe=observe, survey=survey
        )
        return evolve(options, types=types) if types else options


def _cut_off(page: RawPage, rule: Rule | None, error: CutOff) -> Reading:
    """With a rule, its selectors may be to blame, so the page is kept for a better one."""
    if rule is None:
        failure = CrawlError(Code.TOO_LARGE, f"the page could not be read: {error.message}")
        return Reading(page.target_type or PAGE, error=failure)
    failure = CrawlError(Code.PARSE_FAILURE, f"the rule is too costly for this page: {error.message}")
    return Reading(rule.target_type, error=failure, rule=rule)
