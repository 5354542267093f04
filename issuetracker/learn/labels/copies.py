"""Text that a page holds twice, as for print or for another screen, and what a style sheet may hide."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from lxml.html import HtmlElement

from issuetracker.extract.article.stock_lines import MIN_COPIED_SHARE, MIN_COPY_SIZE
from issuetracker.extract.document.layout import Line
from issuetracker.extract.document.text import is_hidden
from issuetracker.learn.labels.vocabulary import is_clipped

_HIDING_NAME = re.compile(
    r"(?:is-|u-|visually-?)?(?:hidden|hide|invisible)|d-none|sr-only|blind"
    r"|(?:\w+[-_])*(?:for|only)[-_]?print|print(?:[-_]?(?:only|copy|version|area|view|body|content))?",
    re.IGNORECASE,
)
_SHOWING_NAME = re.compile(r"(?:d-)?(?:sm|md|lg|\d?xl)[:-](?:block|flex|grid|inline\S*)")  # On a wide screen.


def seems_hidden(element: HtmlElement) -> bool:
    """By its markup or its name. The style sheets are not at hand."""
    names = f"{element.get('class', '')} {element.get('id', '')}".split()
    return (
        is_hidden(element)
        or is_clipped(element)
        or element.get("aria-hidden") == "true"
        or (any(map(_HIDING_NAME.fullmatch, names)) and not any(map(_SHOWING_NAME.fullmatch, names)))
    )


def copies_among(lines: Iterable[Line], preferred: Collection[Line] = ()) -> set[Line]:
    """Each line that repeats another. The original is a preferred one, then one that shows, then the first."""
    alike: dict[str, list[Line]] = defaultdict(list)
    for line in lines:
        if line.width >= MIN_COPY_SIZE and not line.is_link and line.block.tag != "h1":
            alike[line.key].append(line)

    def rank(line: Line) -> tuple[bool, bool]:
        return line not in preferred, any(map(seems_hidden, (line.holder, *line.holder.iterancestors())))

    return {line for group in alike.values() if len(group) > 1 for line in sorted(group, key=rank)[1:]}


def is_doubled(text: str) -> bool:
    """Whether much of the text is a second copy of its own paragraphs."""
    lines = [line for line in text.split("\n") if len(line) >= MIN_COPY_SIZE]
    repeated = sum(map(len, lines)) - sum(map(len, set(lines)))
    return repeated > MIN_COPIED_SHARE * len(text)
