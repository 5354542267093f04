"""The title of a post on a notice board, whose headings and `<title>` only name the board."""

from itertools import islice

from lxml.html import HtmlElement

from issuetracker.extract.document.layout import CELL_EDGES, HEADINGS, Layout, Line
from issuetracker.extract.document.tree import Document
from issuetracker.extract.lexicon import names
from issuetracker.extract.lexicon.boilerplate import BOARD_DETAILS, BOARD_TITLE, phrases

MAX_HEADER_LINES = 12
MAX_TITLE_WIDTH = 250

_CAPTION = phrases(rf"\W*(?:{BOARD_TITLE})(?:\W*$| ?[:：|] ?(?=\S))")
_BARE_CAPTION = phrases(rf"\W*(?:{BOARD_TITLE})\W*")
_DETAIL = phrases(rf"\W*(?:{BOARD_DETAILS})(?![a-z가-힣])")
_TITLE_NAME = names.any_of("*title* tit *subject* subj sbj ttl")


def post_title(document: Document) -> tuple[str, HtmlElement] | None:
    """The value captioned as the title beside the post's details, or else the titled line just above them."""
    lines = Layout(document, document.root, edges=CELL_EDGES).lines
    details = [at for at, line in enumerate(lines) if not line.is_prose and _is_detail(line)]
    for at, line in enumerate(lines[:-1]):
        if any(abs(at - other) <= MAX_HEADER_LINES for other in details) and (
            found := _value(line, lines[at + 1])
        ):
            return found
    above = lines[max(0, details[0] - 3) : details[0]] if details else []
    return next(((line.text, line.holder) for line in reversed(above) if _is_titled(line)), None)


def _is_detail(line: Line) -> bool:
    return not line.is_link and _DETAIL.match(line.text) is not None


def _value(line: Line, following: Line) -> tuple[str, HtmlElement] | None:
    if line.is_link or line.width > MAX_TITLE_WIDTH:
        return None
    if _BARE_CAPTION.fullmatch(line.text):
        # In a list's header, the next cell is another caption.
        is_value = following.block.tag != "th" and not (following.is_link or _is_detail(following))
        return (following.text, following.holder) if is_value and following.width <= MAX_TITLE_WIDTH else None
    if caption := _CAPTION.match(line.text):
        return line.text[caption.end() :], line.holder
    if len(line.holder) and _BARE_CAPTION.fullmatch(label := line.holder[0].text_content().strip()):
        return (line.text.removeprefix(label).strip(), line.holder) if line.text.startswith(label) else None
    return None


def _is_titled(line: Line) -> bool:
    if line.is_link or line.width > MAX_TITLE_WIDTH or line.block.tag == "caption":
        return False
    is_whole_row = line.block.tag in ("th", "td", "dt") and line.block.get("colspan") is not None
    return is_whole_row or any(
        each.tag in HEADINGS or _TITLE_NAME.search(names.words_of(each.get("class", "")))
        for each in (line.holder, *islice(line.holder.iterancestors(), 1))
    )
