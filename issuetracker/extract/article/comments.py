"""Whether an element belongs to the readers' comments."""

import re

from selectolax.lexbor import LexborNode

MAX_DEPTH = 8

_NAME = re.compile(r"(?:^| )(?:comments?|reply|replies|cmt)(?:[-_]?(?:list|area|box|item|wrap|\d+))?(?: |$)")
_HEADING = re.compile(r"[\W\d]*(?:댓글 ?(?:목록)?|comments?|コメント|评论)[\W\d개]*", re.IGNORECASE)


def is_in_comment(node: LexborNode) -> bool:
    """By the name of a box around it, or by the heading that opens one."""
    box = node.parent
    for _ in range(MAX_DEPTH):
        if box is None or box.tag in ("body", "main"):
            break
        first = next(box.iter(), None)
        if first is not None and first.tag in ("h2", "h3", "h4") and _HEADING.fullmatch(first.text()):
            return True
        if _NAME.search(f"{box.attrs.sget('id')} {box.attrs.sget('class')}".lower()):
            return True
        box = box.parent
    return False
