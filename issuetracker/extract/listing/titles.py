"""The title of a link on a list."""

import re
from functools import lru_cache
from itertools import islice

from lxml.html import HtmlElement

from issuetracker.extract.document.layout import HEADINGS
from issuetracker.extract.document.text import one_line, text_of, width
from issuetracker.extract.lexicon import names
from issuetracker.extract.lexicon.boilerplate import COMMENTS_TITLES, MORE_LINKS, PAGING_LINKS, whole_label

HEADLINE_WIDTH = 20  # A menu's labels are shorter.
PHRASE_WIDTH = 10  # The least for a short title, as on a notice board.
NO_TITLE = whole_label(MORE_LINKS, PAGING_LINKS, COMMENTS_TITLES, "")

_NEARBY_ROWS = 3
_TITLE_NAME = re.compile(r"tit|headline|subject|sbj|(?:item|prd|product|goods)[_-]*n(?:ame|m)", re.IGNORECASE)
_UNSEEN_NAME = names.any_of(names.FOR_SCREEN_READERS, "display-none sound-only")
_CAPTION = re.compile(r"(?:상품 ?명|제품 ?명|제목|product name|商品名) ?[:：] ?", re.IGNORECASE)


def without_caption(title: str) -> str:
    """Shop templates print "상품명 :" before each name, and hide it by a style sheet."""
    caption = _CAPTION.match(title)
    return title[caption.end() :] if caption else title


def shown_text(element: HtmlElement) -> str:
    """Without the parts that a class keeps from sight, such as a board's "new" for screen readers."""
    unseen = [
        inner
        for inner in element.iterdescendants()
        if _is_unseen(inner.get("class", "")) and _letters(inner.text_content())
    ]
    return without_caption((text_of(element, unseen) if unseen else "") or text_of(element))


@lru_cache(maxsize=4096)
def _is_unseen(classes: str) -> bool:
    return _UNSEEN_NAME.search(names.words_of(classes)) is not None


def marked_title(holder: HtmlElement) -> str:
    """The text of the first thing inside that is a heading, or is named as a title."""
    for inner in holder.iterdescendants():
        is_marked = inner.tag in HEADINGS or _TITLE_NAME.search(inner.get("class", ""))
        if is_marked and (text := one_line(shown_text(inner))) and not text.endswith(":"):
            return text
    return ""


def title_of(anchor: HtmlElement) -> tuple[str, bool, bool]:
    """A link's title, whether it is marked as one, and whether it is visible text."""
    if text := marked_title(anchor):
        return text, True, True
    lines = shown_text(_title_cell(anchor) if anchor.tag == "tr" and len(anchor) else anchor).split("\n")
    text = next((line for line in lines if width(line) >= HEADLINE_WIDTH), max(lines, key=_letters))
    if not NO_TITLE.match(text):
        holders = (anchor, *islice(anchor.iterancestors(), 2))
        return text, any(map(_is_title_holder, holders)), True
    labels = (
        anchor.get("title"),
        anchor.get("aria-label"),
        *(image.get("alt") for image in anchor.iter("img")),
    )
    return one_line(next(filter(None, labels), "") or _heading_beside(anchor)), False, False


def _title_cell(row: HtmlElement) -> HtmlElement:
    """That of the column with the most to say. One title may be shorter than its writer's name."""
    around = (
        *islice(row.itersiblings(preceding=True), _NEARBY_ROWS),
        *islice(row.itersiblings(), _NEARBY_ROWS),
    )
    rows = [row, *(other for other in around if len(other) == len(row))]
    columns = [{cell.text_content().strip() for cell in column} for column in zip(*rows, strict=True)]
    sizes = [sum(map(_letters, texts)) for texts in columns]
    return row[sizes.index(max(sizes))]


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text[:200]))


def _is_title_holder(element: HtmlElement) -> bool:
    classes = element.get("class", "")
    return element.tag in HEADINGS or bool(_TITLE_NAME.search(classes)) or "name" in classes.split()


def _heading_beside(anchor: HtmlElement) -> str:
    """The title of a card whose only link is a picture or says "Read more"."""
    for holder in islice(anchor.iterancestors(), 3):
        if any(other.get("href") != anchor.get("href") for other in holder.iter("a")):
            break
        for heading in holder.iter(*HEADINGS[1:]):
            return text_of(heading)
    return ""
