"""Which rules may have been written for a page's template, and whether two pages share one."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import accumulate
from typing import Any

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.pages import RawPage
from issuetracker.domain.rules import Selectors
from issuetracker.extract.document.tree import Document, parse_document
from issuetracker.learn.samples.sample import Sample, samples_of
from issuetracker.learn.samples.sample_set import SampleSet

MIN_MARKS_FOUND = 0.5  # Of a rule's. It has alternatives and optional fields that one page lacks.
MIN_LIKENESS = 0.25
MIN_SHARED_NAMES = 3
MAX_PAGES_COMPARED = 3
MAX_NAME_CHARS = 80

_WORD = re.compile(r"[\w-]+")
# Tags, `itemprop` and the names of meta tags are standards, which every system has.
_NAME_IN_CSS = re.compile(
    r"""\[\s*(?:class|id|data-[\w-]+)\s*[~|^$*]?=\s*["']?([^\]"']*)|\[\s*(data-[\w-]+)\s*]|\[[^]]*]|[.#]([\w-]+)"""
)
_NAME_IN_XPATH = re.compile(
    r"""(?:@class|@id|@data-[\w-]+|has-class|text\(\)|\.)[^"'@\]]*["']([^"']*\w[^"']*)["']"""
)
_NAME_IN_MARKUP = re.compile(rb"""\s(?:class|id)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
_KEY_IN_JSON = re.compile(r'"([\w-]+)"\s*:')
_SERIAL = re.compile(r"\d{2,}")


def marks_of(selectors: Selectors) -> frozenset[str]:
    """The names and captions that a rule finds its fields by. A rule of bare tags has none."""
    return frozenset(word.casefold() for name in _names_in(selectors) for word in _WORD.findall(name))


def _names_in(specs: Mapping[str, Any]) -> Iterator[str]:
    for name, given in specs.items():
        spec = {"fields": given} if name == "fields" else {"css": given} if isinstance(given, str) else given
        if not isinstance(spec, Mapping):
            continue
        css, xpath, label, json = (str(spec.get(key) or "") for key in ("css", "xpath", "label", "json"))
        yield from map("".join, _NAME_IN_CSS.findall(css))
        yield from (*_NAME_IN_XPATH.findall(xpath), label, json)
        if isinstance(inner := spec.get("fields"), Mapping):
            yield from _names_in(inner)


def words_in(template: SampleSet) -> frozenset[str]:
    """All that a mark could be on these pages. A name's stems count, as a rule leaves a build hash off."""
    words = {
        word
        for sample in _compared(template)
        for word in _WORD.findall(source_of(sample.document).casefold())
        if len(word) <= MAX_NAME_CHARS
    }
    return frozenset(stem for word in words for stem in accumulate(re.split(r"([-_])", word)))


class MarkIndex:
    """Finds the rules whose marks a page has, at a cost that grows with the page and not with the rules."""

    def __init__(self) -> None:
        self._marks: dict[int, frozenset[str]] = {}
        self._holders: dict[str, set[int]] = defaultdict(set)

    def add(self, rule_id: int, selectors: Selectors) -> None:
        self.discard(rule_id)
        self._marks[rule_id] = marks_of(selectors)
        for mark in self._marks[rule_id]:
            self._holders[mark].add(rule_id)

    def discard(self, rule_id: int) -> None:
        for mark in self._marks.pop(rule_id, ()):
            self._holders[mark].discard(rule_id)

    def candidates(self, words: Collection[str]) -> list[int]:
        """Those with the most marks found come first, and of those the oldest."""
        found = Counter(rule_id for word in self._holders.keys() & words for rule_id in self._holders[word])
        shares = {rule_id: count / len(self._marks[rule_id]) for rule_id, count in found.items()}
        return sorted(
            (rule_id for rule_id, share in shares.items() if share >= MIN_MARKS_FOUND),
            key=lambda rule_id: (-shares[rule_id] * found[rule_id], rule_id),
        )


def likeness(template: SampleSet, page: RawPage) -> float:
    """From 0 to 1: how many of their names these pages and another host's page have in common."""
    try:
        theirs = _template_names(parse_document(page))
    except CrawlError:
        return 0.0
    best = 0.0
    for sample in _compared(template):
        ours = sample.once(_template_names, sample.document)
        if (shared := len(ours & theirs)) >= MIN_SHARED_NAMES:
            best = max(best, shared / math.sqrt(len(ours) * len(theirs)))
    return best


def source_of(document: Document) -> str:
    return (document.page.body if document.is_json else document.markup).decode(errors="replace")


def _compared(template: SampleSet) -> list[Sample]:
    return list(samples_of(template))[:MAX_PAGES_COMPARED]


def _template_names(document: Document) -> frozenset[str]:
    """Its classes, ids and captions, or a JSON reply's keys. The numbers in them are one page's own."""
    if document.is_json:
        return frozenset(_KEY_IN_JSON.findall(source_of(document)))
    names = b" ".join(map(b"".join, _NAME_IN_MARKUP.findall(document.markup))).decode(errors="replace")
    captions = (node.text(strip=True)[:MAX_NAME_CHARS] for node in document.nodes("th, dt"))
    return frozenset(filter(None, (*_SERIAL.sub("0", names).split(), *captions)))
