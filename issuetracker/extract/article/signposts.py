"""The lines of a body that only lead elsewhere: "Read more:" and its links, tags, and other articles' headlines."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from selectolax.lexbor import LexborNode

from issuetracker.extract.document.text import one_line, width
from issuetracker.extract.lexicon import boilerplate as stock

MAX_LINKS = 500
MAX_LINE_CHARS = 600
MIN_HEADLINE_WIDTH = 26
TEASER_MARKS = ("▶", "☞")

_LABEL = stock.phrases(stock.POINTERS, stock.TAG_LABELS)
_NO_PAGE = re.compile(rf"^#|^(?:mailto|tel):|\.(?:{stock.FILE_TYPES})\b", re.IGNORECASE)
_OWN = stock.phrases(rf"://|www\.|@|\.(?:{stock.FILE_TYPES})\b", stock.FORM_LINKS)
_BOLD_LINKS = "p > :is(strong, b) > a[href], p > a[href]:has(> :is(strong, b))"
_TAG = re.compile(r"\[\w+\]")


def _link_texts(container: LexborNode, css: str) -> set[str]:
    """Of links to other pages. A file, a form or an address that is spelled out is the text's own."""
    links = container.css(css)[:MAX_LINKS]
    texts = (one_line(link.text()) for link in links if not _NO_PAGE.search(link.attrs["href"] or "#"))
    return {text for text in texts if text and not _OWN.search(text)}


class _Links:
    def __init__(self, container: LexborNode) -> None:
        self._container = container

    @cached_property
    def _texts(self) -> set[str]:
        return _link_texts(self._container, "a[href]")

    def fill(self, line: str) -> bool:
        """Whether the line is only links' words, marks, and tags such as "[VIDEO]"."""
        if len(line) > MAX_LINE_CHARS:
            return False
        rest = line
        for text in sorted((text for text in self._texts if text in line), key=len, reverse=True):
            rest = rest.replace(text, "", 1)
        return rest != line and not any(map(str.isalnum, _TAG.sub("", rest)))


def signposts(lines: Sequence[str], container: LexborNode) -> Iterator[int]:
    """The words alone are not enough: a heading "Related" over prose is the writer's."""
    links, done = _Links(container), 0
    for index, line in enumerate(lines):
        if index < done or not (label := _LABEL.match(line)):
            continue
        rest = line[label.end() :].strip()
        if rest:
            if links.fill(rest):
                yield index
        elif run := list(takewhile(lambda at: links.fill(lines[at]), range(index + 1, len(lines)))):
            done = index + 1 + len(run)
            yield from range(index, done)
    # No selector can tell these from a bold link in a sentence, since none sees the text beside an element.
    headlines = {text for text in _link_texts(container, _BOLD_LINKS) if width(text) >= MIN_HEADLINE_WIDTH}
    yield from (index for index, line in enumerate(lines) if line in headlines)
    for index in reversed(range(1, len(lines))):
        line = lines[index]
        if line.startswith(TEASER_MARKS) and width(line) >= MIN_HEADLINE_WIDTH and links.fill(line):
            yield index
        elif line:
            break
