"""What an article sets among its paragraphs and is no prose: tables, lists, code, steps, a list of links."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, takewhile

from lxml.html import HtmlElement

from issuetracker.domain.urls import host_of, site_of
from issuetracker.extract.document.layout import HEADINGS, Line
from issuetracker.extract.lexicon import names
from issuetracker.extract.lexicon.boilerplate import LEADS_ELSEWHERE, phrases

MAX_DEPTH = 8
MAX_LINKED_LINES = 30

_BLOCKS = ("table", "ul", "ol", "dl", "pre")
_STEP_NAME = names.any_of("step steps instruction instructions direction directions how-to method")
_MEDIA_NAME = names.any_of(names.CAPTIONS, names.GALLERIES, names.MEDIA, "slide slides")
_NUMBERED = re.compile(r"(?:step ?\d|\d\d?(?:[.)] |단계)|[①-⑳])", re.IGNORECASE)
_ELSEWHERE = phrases(LEADS_ELSEWHERE)
_OUTSIDE = re.compile(r"https?://[\w.-]+(?=[/?#]|$)", re.ASCII)


def inserted_lines(lines: Sequence[Line], paragraphs: Collection[Line], url: str) -> set[Line]:
    """`paragraphs` are lines that are surely the article's."""
    homes = {line.block.getparent() if line.block.tag == "p" else line.block for line in paragraphs}
    parts: dict[HtmlElement, list[Line]] = {}
    for line in lines:
        if line not in paragraphs and (part := _part_around(line, homes)) is not None:
            parts.setdefault(part, []).append(line)
    found = {
        line for part, held in parts.items() if _is_text(part, held) for line in held if line.linked <= 0.8
    }
    return found | set(_cited_links(lines, paragraphs, homes, url))


def is_step(box: HtmlElement) -> bool:
    """Whether the words beside a picture are the article's own, and no caption."""
    labels = names.words_of(
        " ".join(each.get("class", "") for each in (box, *islice(box.iterancestors(), 1)))
    )
    if box.tag == "figure" or any(link.text_content().strip() for link in box.iter("a")):
        return False
    if _STEP_NAME.search(labels):
        return True
    beside = (*islice(box.itersiblings(), 2), *islice(box.itersiblings(preceding=True), 2))
    alike = sum((each.tag, each.get("class")) == (box.tag, box.get("class")) for each in beside)
    if not alike or _MEDIA_NAME.search(labels):
        return False
    text = box.text_content().strip()
    if _NUMBERED.match(text) or next(box.iter(*HEADINGS), None) is not None:
        return True
    is_named = any(_MEDIA_NAME.search(names.words_of(each.get("class", ""))) for each in box.iter("p"))
    return alike > 1 and box.find(".//p") is not None and text[:1].isalnum() and not is_named


def _part_around(line: Line, homes: Collection[HtmlElement | None]) -> HtmlElement | None:
    """The paragraphs' sibling that holds the line."""
    around = (line.block, *islice(line.block.iterancestors(), MAX_DEPTH))
    return None if line.block in homes else next((each for each in around if each.getparent() in homes), None)


def _is_text(part: HtmlElement, held: Sequence[Line]) -> bool:
    if 2 * sum(line.width * line.linked for line in held) > sum(line.width for line in held):
        return False
    if (image := next(part.iter("img"), None)) is not None:
        boxes = takewhile(lambda each: each is not part.getparent(), image.iterancestors())
        return any(is_step(box) for box in boxes if box.text_content().strip())
    block = next(part.iter(*_BLOCKS), None)
    if block is None or block.tag in ("ul", "ol", "dl"):
        # A list with a name, or in a box, is as often the site's.
        return block is part and not part.get("class") and not _opens_box(part)
    inside = set(block.iter())
    is_all = sum(line.holder not in inside for line in held) <= 2  # But for a title and a source.
    return is_all and (block.tag == "pre" or len(block.findall(".//tr")) > 1)


def _opens_box(part: HtmlElement) -> bool:
    """Before the first paragraph stand the byline and the date."""
    parent = part.getparent()
    has_text = parent is not None and (parent.text or "").strip()
    return not has_text and not any(
        each.tag in ("p", "br") for each in islice(part.itersiblings(preceding=True), 6)
    )


def _cited_links(
    lines: Sequence[Line], paragraphs: Collection[Line], homes: Collection[HtmlElement | None], url: str
) -> Iterator[Line]:
    """Lines that are only links, where a sentence announces them, or they list other sites amid the text."""
    site = site_of(host_of(url))
    last = max((index for index, line in enumerate(lines) if line in paragraphs), default=0)
    for index, line in enumerate(lines[:-1]):
        if lines[index + 1].linked <= 0.8 or line.linked > 0.8 or _ELSEWHERE.search(line.text[-80:]):
            continue
        if index > last + 2 or not (line.block in homes or line.block.getparent() in homes):
            continue
        following = islice(lines, index + 1, index + 1 + MAX_LINKED_LINES)
        run = list(takewhile(lambda each: each.linked > 0.8 and _is_plain(each, homes), following))
        is_announced = line.text.endswith((":", "：", "다음과 같다.", "아래와 같다.", "같습니다."))
        is_list = len(run) > 1 and index < last and all(_leaves(each, site) for each in run)
        if is_list or (is_announced and len(line.text.split()) > 2):
            yield from (line, *run)


def _is_plain(line: Line, homes: Collection[HtmlElement | None]) -> bool:
    part = _part_around(line, homes)
    return line.block in homes or (part is not None and part.tag in ("p", *_BLOCKS))


def _leaves(line: Line, site: str) -> bool:
    links = (*line.holder.iter("a"), *line.holder.iterancestors("a"))
    origins = [_OUTSIDE.match(link.get("href", "")) for link in links]
    return all(origin and not origin[0].endswith(site) for origin in origins)
