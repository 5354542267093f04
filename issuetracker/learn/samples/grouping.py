"""Sorting the pages that a user gave into a sample set for each host and type."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import chain, islice, zip_longest
from typing import Any

from issuetracker.domain.examples import MAX_PEERS, Example
from issuetracker.domain.pages import RawPage
from issuetracker.domain.record_types import RecordType
from issuetracker.domain.urls import host_of, url_id
from issuetracker.learn.samples.sample_set import MAX_SAMPLES, SampleSet

MAX_COUNTER_URLS = 50

Group = tuple[str, str]  # A host and a type.


class SampleGroups:
    def __init__(self) -> None:
        self.pages: dict[Group, list[RawPage]] = defaultdict(list)
        self._fields: dict[Group, dict[str, Mapping[str, Any]]] = defaultdict(dict)

    def add(self, page: RawPage, target_type: str, example: Example | None) -> None:
        page_id, group = url_id(page.url), (host_of(page.url), target_type)
        pages, fields = self.pages[group], self._fields[group]
        if example:
            if page_id not in fields:
                pages.insert(len(fields), page)
                fields[page_id] = example.fields
        elif len(pages) - len(fields) < 2 * MAX_SAMPLES:
            pages.append(page)

    def sample_set(self, host: str, record_type: RecordType, time_zone: str | None) -> SampleSet:
        group = host, record_type.name
        others = [other for other in self.pages if other != group]
        counter_urls = (page.url for other in others if other[0] == host for page in self.pages[other])
        by_site = [self._fields[other].values() for other in others if other[1] == record_type.name]
        return SampleSet(
            host,
            record_type,
            tuple(self.pages[group]),
            counter_urls=tuple(islice(counter_urls, MAX_COUNTER_URLS)),
            time_zone=time_zone,
            examples=self._fields[group],
            peers=tuple(islice(filter(None, chain.from_iterable(zip_longest(*by_site))), MAX_PEERS)),
        )
