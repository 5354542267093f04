"""Which rules may have been written for a page's template."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from issuetracker.domain.pages import RawPage
from issuetracker.domain.rules import Rule, Selectors

MIN_MARKS_FOUND = 0.5  # Of a rule's. It has alternatives and optional fields that one page lacks.

WORD = re.compile(r"[\w-]+")
# Tags, `itemprop` and the names of meta tags are standards, which every system has.
_NAME_IN_CSS = re.compile(
    r"""\[\s*(?:class|id|data-[\w-]+)\s*[~|^$*]?=\s*["']?([^\]"']*)|\[\s*(data-[\w-]+)\s*]|\[[^]]*]|[.#]([\w-]+)"""
)
_NAME_IN_XPATH = re.compile(
    r"""(?:@class|@id|@data-[\w-]+|has-class|text\(\)|\.)[^"'@\]]*["']([^"']*\w[^"']*)["']"""
)


@dataclass(frozen=True, slots=True)
class Lender:
    """A proven rule, and a page that it has read."""

    rule: Rule
    page: RawPage


def marks_of(selectors: Selectors) -> frozenset[str]:
    """The names and captions that a rule finds its fields by. A rule of bare tags has none."""
    return frozenset(word.casefold() for name in _names_in(selectors) for word in WORD.findall(name))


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
