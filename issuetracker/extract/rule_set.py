"""Rules, types and time zones that are all at hand, and what a caller makes of a reading."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from issuetracker.domain.failures import Code, CrawlError, FailureClass, failure_class
from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import Reading, ReadOptions
from issuetracker.domain.record_types import RecordTypes
from issuetracker.domain.records import Record
from issuetracker.domain.rules import ANY_HOST, Rule, choose_rules, host_patterns
from issuetracker.domain.urls import host_of
from issuetracker.extract.read import read_page

# By host pattern. None says that a site has no zone, whatever a wildcard above it has.
TimeZones = Mapping[str, str | None]


class RuleSet:
    """Reads a page as a worker would whose tables held just these."""

    def __init__(self, rules: Iterable[Rule], types: RecordTypes, time_zones: TimeZones) -> None:
        self.types, self._time_zones = types, time_zones
        self._by_host: dict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            if rule.enabled:
                self._by_host[rule.host_pattern].append(rule)

    def choose(self, url: str) -> dict[str, Rule]:
        patterns = (*host_patterns(host_of(url)), ANY_HOST)
        return choose_rules([rule for pattern in patterns for rule in self._by_host.get(pattern, ())], url)

    def read(self, page: RawPage, options: ReadOptions) -> Reading:
        """The zone of `options` serves the sites that have none."""
        covering = (p for p in host_patterns(host_of(page.url)) if p in self._time_zones)
        zone = next((self._time_zones[pattern] for pattern in covering), None) or options.time_zone
        options = replace(options, time_zone=zone, types=self.types, observe=False)
        return read_page(page, self.choose(page.url), options)


def outcome_of(reading: Reading) -> Record | CrawlError:
    """A rule that fails says so. The generic reader stands in only where there is none."""
    if reading.record and (reading.error is None or reading.error.code is Code.NO_RULE):
        return reading.record
    return reading.error or CrawlError(Code.NO_EXTRACTABLE_CONTENT, "the page gave nothing")


def can_be_sample(page: RawPage, error: CrawlError | None) -> bool:
    """A page that the rule in use fails on is just the one to try another rule on."""
    return not error or (failure_class(error) is FailureClass.NEEDS_RULE and bool(page.body.strip()))
