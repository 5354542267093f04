"""Whether an element belongs to the readers' comments."""

import re

from selectolax.lexbor import LexborNode

from issuetracker.extract.lexicon.boilerplate import COMMENTS_TITLES, whole_label
from issuetracker.extract.lexicon.names import COMMENTS, words_of

MAX_DEPTH = 8

_NAME = re.compile(f"(?:{COMMENTS.replace(' ', '|')}) ?(?:list|area|box|item|wrap)?")
_HEADING = whole_label(COMMENTS_TITLES)


def is_in_comment(node: LexborNode) -> bool:
    """By the name of a box around it, or by the heading that opens one."""
    box = node.parent
    for _ in range(MAX_DEPTH):
        if box is None or box.tag in ("body", "main"):
            break
        first = next(box.iter(), None)
        if first is not None and first.tag in ("h2", "h3", "h4") and _HEADING.match(first.text()):
            return True
        names = f"{box.attrs.sget('id')} {box.attrs.sget('class')}".split()
        if any(_NAME.fullmatch(words_of(name)) for name in names):
            return True
        box = box.parent
    return False
