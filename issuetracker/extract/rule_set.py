"""Rules, types and time zones that are all at hand."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import Reading, ReadOptions
from issuetracker.domain.record_types import RecordTypes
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
