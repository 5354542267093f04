"""What stands in and around an article without being its text: captions, teasers, bylines, notices."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import chain

from lxml.html import HtmlElement

from issuetracker.extract.article.generic.inserts import is_step
from issuetracker.extract.article.generic.paragraphs import is_fold
from issuetracker.extract.document.layout import HEADINGS, Line
from issuetracker.extract.document.text import is_hidden, width
from issuetracker.extract.lexicon import boilerplate as stock
from issuetracker.extract.lexicon import names
from issuetracker.extract.values.headlines import letters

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
    *(stock.CREDITS, stock.TIMESTAMPS, stock.ATTACHMENTS),
)
_BOX_TITLE = stock.whole_label(
    stock.COMMENTS_TITLES, stock.OTHER_ARTICLES_TITLES, "about the author|share this(?: \\w+)?"
)
_IMPRINT = re.compile(stock.IMPRINT)


def suspected_boilerplate(top: HtmlElement) -> list[list[HtmlElement]]:
    """The elements that look like boilerplate by their markup, those that are named alike together."""
    alike: dict[tuple[object, ...], list[HtmlElement]] = defaultdict(list)
    for element in filter(_looks_like_boilerplate, top.iterdescendants()):
        if is_misnamed(element, _names_boilerplate):
            continue
        alike[element.tag, element.get("class"), element.get("id")].append(element)
    return list(alike.values())


def is_misnamed(element: HtmlElement, is_telling: Callable[[str], object]) -> bool:
    """Whether its name says nothing of its role: a highlighter's `comment`, or an id made of its heading's words."""
    if (
        element.tag in ("span", "div", "code")
        and next(element.iterancestors("pre", "code"), None) is not None
    ):
        return not is_hidden(element) and element.get("aria-hidden") != "true"
    slug = letters(element.get("id", ""))
    if not slug or element.tag in _TAGS or is_hidden(element) or is_telling(element.get("class", "")):
        return False
    heading = next(chain(element.iter(*HEADINGS), element.iterancestors(*HEADINGS)), None)
    if heading is None or _BOX_TITLE.match(text := heading.text_content().strip()[:200]):
        return False
    # "Newsletter" names its box, and "Sharing the cost" does not.
    has_own_words = len(text.split()) > 1 or element.find("p") is not None
    is_slug = slug.strip("0123456789").removeprefix("h") == letters(text).strip("0123456789").removeprefix(
        "h"
    )
    return is_slug and has_own_words and next(element.iter("form", "input", "button"), None) is None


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
                if is_short and (text[0] in "▲△" or not (_has_running_text(holder) or is_step(holder))):
                    boxes.add(holder)
                break
    return boxes


def _has_running_text(holder: HtmlElement) -> bool:
    has_bare_text = (holder.text or "").strip() or any((part.tail or "").strip() for part in holder)
    return len(holder.findall(".//p")) > 1 or (bool(has_bare_text) and holder.tag != "td")


def is_notice(line: Line) -> bool:
    """By its words: a copyright line, a reporter's signature, "Read more: ..."."""
    if line.block.tag == "pre":
        return False
    if len(set(_IMPRINT.findall(line.text))) > 1:
        return True
    return line.width <= MAX_NOTICE_WIDTH and _reads_as_notice(line.text)


@lru_cache(maxsize=512)  # Each line of a page is asked about several times.
def _reads_as_notice(text: str) -> bool:
    return bool(_NOTICE.search(text) or stock.is_signature(text))
