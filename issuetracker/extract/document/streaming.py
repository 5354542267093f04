"""The parts of a page that React sends late and hidden, put where its script would put them."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

MAX_PARTS = 200

_CALL = re.compile(rb"""\$R[CRS]\(\s*["']([\w:-]+)["']\s*,\s*["']([\w:-]+)["']""")


def place_streamed_parts(parser: LexborHTMLParser, markup: bytes) -> None:
    if not any(":" in slot.attrs.sget("id") for slot in parser.tags("template")):
        return
    for names in _CALL.findall(markup)[:MAX_PARTS]:
        found = [node for name in names if (node := parser.css_first(f'[id="{name.decode()}"]'))]
        slot = next((node for node in found if node.tag == "template"), None)
        part = next((node for node in found if node.tag == "div" and "hidden" in node.attrs), None)
        if slot is not None and part is not None and not part.css_first(f'template[id="{slot.id}"]'):
            _remove_stand_in(slot)
            del part.attrs["hidden"]
            slot.insert_before(part)  # It inserts a copy.
            part.decompose()


def _remove_stand_in(slot: LexborNode) -> None:
    """What shows while the part loads. It runs up to the comment that closes the slot's boundary."""
    if slot.prev is None or slot.prev.comment_content != "$?":
        return
    nodes: list[LexborNode] = []
    depth, node = 1, slot.next
    while node is not None:
        mark = node.comment_content or ""
        if not (depth := depth + mark.startswith("$") - (mark == "/$")):
            for each in nodes:
                each.decompose()
            return
        nodes.append(node)
        node = node.next
