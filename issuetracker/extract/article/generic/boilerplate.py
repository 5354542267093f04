"""What stands in and around an article without being its text: captions, teasers, bylines, notices."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from lxml.html import HtmlElement

from issuetracker.extract.article.generic.paragraphs import is_fold
from issuetracker.extract.document.layout import Line
from issuetracker.extract.document.text import is_hidden, width
from issuetracker.extract.lexicon import boilerplate as stock
from issuetracker.extract.lexicon import names

MAX_CAPTION_WIDTH = 300
MAX_NOTICE_WIDTH = 300

_TAGS = names.NAVIGATION_TAGS | names.CONTROL_TAGS | {"figcaption", "menu"}
_SURE_TAGS = ("aside", "footer", "nav")
_SURE_NAME = names.any_of(names.COMMENTS, names.FOOTERS, names.RELATED)
_WORD_NAME = re.compile("date|time|author|tag|keyword", re.IGNORECASE)
_ROLES = frozenset({"complementary", "navigation", "dialog", "contentinfo", "tooltip", "toolbar", "button"})
_NAMING_ATTRIBUTES = ("class", "id", "data-testid", "data-component", "itemprop")
_NAME = names.any_of(
    *(names.NAVIGATION_BARS, names.MENUS, names.BREADCRUMBS, names.PAGING, names.FOOTERS, names.SIDEBARS),
    *(
        names.OVERLAYS,
        names.PROMPTS,
        names.COMMENTS,
        names.RELATED,
        names.RECOMMENDED,
        names.POPULAR,
        names.ADS,
    ),
    *(names.NEWSLETTERS, names.APPEALS, names.SHARING, names.TEASERS, names.CAPTIONS, names.GALLERIES),
    *(names.BYLINES, names.DETAILS, names.LEGAL, names.TOOLS, names.TOOLTIPS, names.INSETS),
    names.FOR_SCREEN_READERS,
)
# Names that tell a state or a topic, not what the element is: "has-sidebar", "tag-ads", "twitter-embed".
_INCIDENTAL = re.compile(
    r"(?:has|with|no|not|is|tag|category|topic)(?:[-_]|(?-i:[A-Z][a-z]))|.*(?:[:\[]|embed)", re.I
)
_NOTICE = stock.phrases(
    *(stock.COPYRIGHT, stock.TIP_LINES, stock.AD_LABELS, stock.POINTERS, stock.CONTINUATIONS, stock.APPEALS),
    *(stock.CREDITS, stock.TIMESTAMPS),
)
_IMPRINT = re.compile(stock.IMPRINT)


def suspected_boilerplate(top: HtmlElement) -> list[list[HtmlElement]]:
    """The elements that look like boilerplate by their markup, those that are named alike together."""
    alike: dict[tuple[object, ...], list[HtmlElement]] = defaultdict(list)
    for element in filter(_looks_like_boilerplate, top.iterdescendants()):
        alike[element.tag, element.get("class"), element.get("id")].append(element)
    return list(alike.values())


def find_boilerplate(
    top: HtmlElement,
    suspects: list[list[HtmlElement]],
    gains: Mapping[HtmlElement, float],
    headline: HtmlElement | None,
) -> set[HtmlElement]:
    """`gains` is how much of the article's text each element seems to hold."""
    own = None if headline is None else next(headline.iterancestors("article"), None)
    if own is None or gains[own] <= 0.15 * gains[top]:
        own = top
    found = set() if own is top else _other_articles(top, own, gains)
    # What holds the article is a wrapper whatever it is called, even where the text is split over several.
    for elements in suspects:
        first = elements[0]
        labels = map(names.words_of, f"{first.get('class')} {first.get('id')}".split())
        is_sure = first.tag in _SURE_TAGS or is_hidden(first) or any(map(_SURE_NAME.match, labels))
        if sum(gains[element] for element in elements) <= (0.9 if is_sure else 0.5) * gains[own]:
            found.update(elements)
        elif is_sure:
            found.update(element for element in elements if not gains[element])
    if headline is not None:  # These are never the text, however little else there is.
        found |= set(top.iter("footer", "nav")) - set(headline.iterancestors())
    return found - {own, *own.iterancestors()}


def _other_articles(
    top: HtmlElement, own: HtmlElement, gains: Mapping[HtmlElement, float]
) -> set[HtmlElement]:
    """Teasers, comments, and the next story of an endless page."""
    parts = {article for article in own.iter("article") if gains[article] >= 0.3 * gains[own]}
    return set(top.iter("article")) - parts


def _looks_like_boilerplate(element: HtmlElement) -> bool:
    tag, given = element.tag, dict(element.items())
    if tag in _TAGS or given.get("role") in _ROLES:
        return True
    if is_hidden(element):
        return not is_fold(element)
    if tag == "figure":
        return next(element.iter("table", "blockquote", "pre"), None) is None
    if not given:
        return False
    if given.get("class", "").rpartition(" ")[2] == "hidden" or "rect(0" in given.get("style", ""):
        return True
    if not any(map(_names_boilerplate, filter(None, map(given.get, _NAMING_ATTRIBUTES)))):
        return False
    # A link or a date in a sentence is often named for its kind.
    is_word = tag in ("a", "time", "b", "strong") or (
        tag == "span" and _WORD_NAME.search(given.get("class", ""))
    )
    return not (is_word and (element.tail or "").strip())


@lru_cache(maxsize=4096)
def _names_boilerplate(labels: str) -> bool:
    return any(
        _NAME.search(names.words_of(label)) and not _INCIDENTAL.match(label) for label in labels.split()
    )


def captioned_pictures(container: HtmlElement, gains: Mapping[HtmlElement, float]) -> set[HtmlElement]:
    """Boxes that hold a picture and a short text of their own, as older sites build with a table."""
    boxes = set()
    for image in container.iter("img"):
        for holder in image.iterancestors():
            if holder is container or holder.tag in ("p", "li", "blockquote", "h2", "h3"):
                break
            if text := " ".join(holder.text_content().split()):
                is_short = width(text) <= MAX_CAPTION_WIDTH and gains[holder] < 0.4 * gains[container]
                if is_short and (text[0] in "▲△" or not _has_running_text(holder)):
                    boxes.add(holder)
                break
    return boxes


def _has_running_text(holder: HtmlElement) -> bool:
    has_bare_text = (holder.text or "").strip() or any((part.tail or "").strip() for part in holder)
    return len(holder.findall(".//p")) > 1 or (bool(has_bare_text) and holder.tag != "td")


def is_notice(line: Line) -> bool:
    """By its words: a copyright line, a reporter's signature, "Read more: ..."."""
    if len(set(_IMPRINT.findall(line.text))) > 1:
        return True
    return line.width <= MAX_NOTICE_WIDTH and _reads_as_notice(line.text)


@lru_cache(maxsize=512)  # Each line of a page is asked about several times.
def _reads_as_notice(text: str) -> bool:
    return bool(_NOTICE.search(text) or stock.is_signature(text))
