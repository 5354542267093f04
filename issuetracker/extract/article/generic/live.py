"""A live blog: a run of timed entries, which would each pass for another article or a comment."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from lxml.html import HtmlElement

from issuetracker.extract.document.layout import HEADINGS, Line
from issuetracker.extract.lexicon import names
from issuetracker.extract.lexicon.boilerplate import COMMENTS_TITLES, OTHER_ARTICLES_TITLES, whole_label

MAX_DEPTH = 5
MAX_STAMP_WIDTH = 120
MIN_ENTRIES = 3

_STAMP = re.compile(r"(?<![\d:])[012]?\d[:시] ?[0-5]\d(?!\d)|\d ?\w+ ago\b|\d ?(?:분|시간) ?전")
_LIVE = names.any_of("live *liveblog* *timeline* *ticker update updates")
_ELSEWHERE = names.any_of(names.COMMENTS, names.RELATED, names.RECOMMENDED, names.POPULAR, names.TEASERS)
_BOX_TITLE = whole_label(COMMENTS_TITLES, OTHER_ARTICLES_TITLES)


def live_entries(
    page: Sequence[Line], headline: HtmlElement | None, *, is_declared: bool
) -> list[HtmlElement]:
    """None unless they are most of the prose around the headline, and the page says that it is live."""
    runs: dict[tuple[object, ...], dict[HtmlElement, None]] = defaultdict(dict)
    for line in page:
        if line.width <= MAX_STAMP_WIDTH and not line.is_prose and _is_stamp(line):
            for box in (line.block, *islice(line.block.iterancestors(), MAX_DEPTH)):
                runs[box.getparent(), box.tag][box] = None
    best: list[HtmlElement] = []
    most = 0
    for entries in (list(run) for run in runs.values() if len(run) >= MIN_ENTRIES):
        if _is_live(entries, headline, is_declared) and (size := _own_prose(page, entries)) > most:
            best, most = entries, size
    return best if 2 * most > sum(line.width for line in page if line.is_prose) else []


def _is_stamp(line: Line) -> bool:
    return bool(_STAMP.search(line.text)) or next(line.holder.iter("time"), None) is not None


def _is_live(entries: list[HtmlElement], headline: HtmlElement | None, is_declared: bool) -> bool:
    first = entries[0]
    around = [first, *islice(first.iterancestors(), 3)]
    labels = names.words_of(" ".join(f"{e.get('class', '')} {e.get('id', '')}" for e in (*around, *first)))
    if _ELSEWHERE.search(labels) or any(each.tag in ("aside", "nav", "footer") for each in around):
        return False
    titles = (before for each in around[:2] for before in islice(each.itersiblings(preceding=True), 2))
    if any(_BOX_TITLE.match(title.text_content()[:80].strip()) for title in titles):
        return False
    is_announced = headline is not None and re.search(
        r"\b[Ll]ive\b|LIVE|실시간|라이브|중계", headline.text_content()
    )
    return is_declared or bool(is_announced) or bool(_LIVE.search(labels))


def _own_prose(page: Sequence[Line], entries: list[HtmlElement]) -> int:
    """Nothing, where their headlines lead to other pages."""
    teasers = sum(
        any("#" not in link.get("href", "#") for title in entry.iter(*HEADINGS) for link in title.iter("a"))
        for entry in entries
    )
    inside = {inner for entry in entries for inner in entry.iter()}
    size = sum(line.width for line in page if line.is_prose and line.holder in inside)
    return 0 if 2 * teasers > len(entries) else size
