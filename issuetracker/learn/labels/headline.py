"""Which element of an article's page is its headline."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

from lxml.html import HtmlElement

from issuetracker.extract.article.generic.headline import is_large
from issuetracker.extract.document.layout import Line
from issuetracker.extract.document.text import key_of, text_of
from issuetracker.extract.values.headlines import is_excerpt
from issuetracker.learn.labels.roles import Labelled, TextRole
from issuetracker.learn.labels.vocabulary import is_named

MAX_TITLE_CHARS = 300
AGREEMENT = 0.6

_HEADING_WEIGHTS = {"h1": 2.5, "h2": 1.2, "h3": 1.0, "h4": 0.8}


def likeness(key: str, other: str) -> float:
    """From 0 to 1: the share of letter triples that two keys have in common."""
    if min(len(key), len(other)) < 3:
        return float(key == other)
    triples, others = _triples(key), _triples(other)
    return 2 * len(triples & others) / (len(triples) + len(others))


@lru_cache(maxsize=16)
def _triples(key: str) -> frozenset[str]:
    return frozenset(key[i : i + 3] for i in range(len(key) - 2))


def declared_titles(page: Labelled, pages: Sequence[Labelled]) -> list[str]:
    """The keys of the titles that the page declares or once had, but for those that only name the site."""
    sample = page.sample
    shared = {
        key_of(t) for other in pages if other.sample is not sample for t in other.sample.metadata.titles()
    }
    # One sample cannot show that its `<title>` is the site's name, but the generic reader passes it over.
    page_title = sample.metadata.page_title
    if (
        len(page_title.split()) < 3
        and sample.article
        and key_of(sample.article.title) not in key_of(page_title)
    ):
        shared.add(key_of(page_title))
    titles = (sample.earlier.get("title") or "", *sample.metadata.titles())
    keys = dict.fromkeys(key_of(title[:MAX_TITLE_CHARS]) for title in titles)
    return [key for key in keys if key and key not in shared and key not in sample.site_names]


def agreement(key: str, declared: Sequence[str]) -> float:
    """A declared title often adds a section or a site's name, so a headline inside it agrees too."""
    within = any((key in title and len(key) * 3 > len(title)) or title in key for title in declared)
    return max([0.8 * within, *(likeness(key, title) for title in declared)])


def find_headline(page: Labelled, pages: Sequence[Labelled]) -> HtmlElement | None:
    # A headline recurs on other pages too, in their lists of links.
    others = (other.sample.unlinked_keys for other in pages if other.sample is not page.sample)
    stock = page.repeated & frozenset().union(*others)
    return page.sample.once(_headline, page, tuple(declared_titles(page, pages)), stock)


def _headline(page: Labelled, declared: Sequence[str], stock: frozenset[str]) -> HtmlElement | None:
    lines = page.sample.layout.lines
    prose = [line for line in page.paragraphs if line.width > 60] or page.paragraphs
    opening = lines.index(prose[0]) if prose else len(lines)
    merits = {
        line: _merit(page, line, opening - index, declared, stock)
        for index, line in enumerate(lines[: opening + 1])
        if line.key and len(line.text) <= MAX_TITLE_CHARS and line.key not in page.sample.site_names
    }
    best = max(merits, key=merits.__getitem__, default=None)
    return None if best is None or merits[best] < 1 else _element(best, declared)


def _merit(
    page: Labelled, line: Line, distance: int, declared: Sequence[str], stock: frozenset[str]
) -> float:
    around = [line.holder, *islice(line.holder.iterancestors(), 2)]
    agrees = agreement(line.key, declared)
    merit = 3.5 * agrees if agrees >= AGREEMENT else agrees
    if not declared and page.sample.article:  # As on a notice board, whose heading only names the board.
        merit += 2 * (line.key == key_of(page.sample.article.title))
    merit += max(_HEADING_WEIGHTS.get(str(element.tag), 0) for element in around)
    merit += 0.9 * any(is_named(element, "title") for element in around[:2])
    merit += 0.9 * any(element.tag in ("b", "strong", "font", "th", "big") for element in around[:2])
    merit += 0.9 * any(map(is_large, around))
    merit -= 1.5 * (line.key not in declared and _has_trail(line, page.sample.metadata.title))
    merit -= 2 * (agrees < AGREEMENT and _is_caption(line))
    merit += 0.6 * min(line.width, 30) / 30 - 0.01 * min(distance, 100)
    is_stock = line.key in (page.repeated if line.is_link else stock)
    merit -= 1.0 * line.is_link + 3 * (is_stock and agrees < AGREEMENT)
    return merit - 0.7 * (page.roles[line.runs.start] is TextRole.NAVIGATION) - 2 * (line in page.paragraphs)


def _has_trail(line: Line, title: str | None) -> bool:
    """A copy of `<title>` for screen readers: "Headline > News"."""
    return bool(title and line.text.startswith(title) and is_excerpt(title, line.text))


def _is_caption(line: Line) -> bool:
    """In a box among the text that holds a picture and nothing else to read."""
    if line.text.startswith(("▲", "△")):
        return True
    box = next(line.holder.iterancestors("table", "figure", "dl"), None)
    if box is None or not (box.tail or "").strip():
        return False
    return box.find(".//img") is not None and key_of(text_of(box)) == line.key


def _element(line: Line, declared: Sequence[str]) -> HtmlElement:
    """The whole heading, unless a part of it, without a kicker or a badge, is the declared title."""
    around = [line.holder, *islice(line.holder.iterancestors(), 2)]
    heading = next((element for element in around if element.tag in _HEADING_WEIGHTS), None)
    if heading is None:
        heading = next(
            (each for each in around if is_large(each) and key_of(text_of(each)) == line.key), None
        )
    if heading is None:
        heading = line.block if key_of(text_of(line.block)) == line.key else line.holder
    if key_of(text_of(heading)) not in declared:
        for part in heading.iterdescendants():
            if key_of(text_of(part)) in declared:
                return part
    return heading
