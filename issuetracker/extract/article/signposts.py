"""The lines of a body that only lead elsewhere: "Read more:" and its links, tags, and closing teasers."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from selectolax.lexbor import LexborNode

from issuetracker.extract.document.text import one_line, width
from issuetracker.extract.lexicon import boilerplate as stock

MAX_LINKS = 500
MAX_LINE_CHARS = 600
MIN_LINKED_SHARE = 0.7
MIN_HEADLINE_WIDTH = 26
TEASER_MARKS = ("▶", "☞")

_LABEL = stock.phrases(stock.POINTERS, stock.TAG_LABELS)
_ADDRESS = re.compile(r"://|www\.|@")


class _Links:
    def __init__(self, container: LexborNode) -> None:
        self._container = container

    @cached_property
    def _texts(self) -> set[str]:
        texts = (one_line(link.text()) for link in self._container.css("a[href]")[:MAX_LINKS])
        return {text for text in texts if text and not _ADDRESS.search(text)}

    def fill(self, line: str) -> bool:
        """Whether the line is little but links' words. An address that is spelled out is information."""
        if len(line) > MAX_LINE_CHARS:
            return False
        rest = line
        for text in sorted((text for text in self._texts if text in line), key=len, reverse=True):
            rest = rest.replace(text, "", 1)
        return rest != line and _letters(rest) <= (1 - MIN_LINKED_SHARE) * _letters(line)


def signposts(lines: Sequence[str], container: LexborNode) -> Iterator[int]:
    """The words alone are not enough: a heading "Related" over prose is the writer's."""
    links, done = _Links(container), 0
    for index, line in enumerate(lines):
        if index < done or not (label := _LABEL.match(line)):
            continue
        rest = line[label.end() :].strip()
        if rest and not links.fill(rest):
            continue
        run = list(takewhile(lambda at: links.fill(lines[at]), range(index + 1, len(lines))))
        if rest or run:
            done = index + 1 + len(run)
            yield from range(index, done)
    for index in reversed(range(1, len(lines))):
        line = lines[index]
        if line.startswith(TEASER_MARKS) and width(line) >= MIN_HEADLINE_WIDTH and links.fill(line):
            yield index
        elif line:
            break


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))
