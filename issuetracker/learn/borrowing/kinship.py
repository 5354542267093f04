"""What a page's template is known by, and whether two pages share one."""

import math
import re
from itertools import accumulate

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.pages import RawPage
from issuetracker.extract.document.tree import Document, parse_document
from issuetracker.learn.borrowing.marks import WORD
from issuetracker.learn.samples.sample import Sample, samples_of
from issuetracker.learn.samples.sample_set import SampleSet

MIN_LIKENESS = 0.25
MIN_SHARED_NAMES = 3
MAX_PAGES_COMPARED = 3
MAX_NAME_CHARS = 80

_NAME_IN_MARKUP = re.compile(rb"""\s(?:class|id)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
_KEY_IN_JSON = re.compile(r'"([\w-]+)"\s*:')
_SERIAL = re.compile(r"\d{2,}")


def words_in(template: SampleSet) -> frozenset[str]:
    """All that a mark could be on these pages. A name's stems count, as a rule leaves a build hash off."""
    words = {
        word
        for sample in _compared(template)
        for word in WORD.findall(source_of(sample.document).casefold())
        if len(word) <= MAX_NAME_CHARS
    }
    return frozenset(stem for word in words for stem in accumulate(re.split(r"([-_])", word)))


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
