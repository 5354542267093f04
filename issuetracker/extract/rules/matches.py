"""One place where a locator has found a field."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from selectolax.lexbor import LexborNode


@dataclass(slots=True)
class Match:
    node: LexborNode  # The element that it is, or stands in.
    value: str = ""  # Its text, once read and transformed.
    excluded: Collection[int] = ()  # The `mem_id`s of what is left out.
    attribute: str | None = None  # To read in place of the text.
    text: str | None = None  # Set where the locator picked a piece of text, and not a whole element.
    siblings: Sequence[LexborNode] = ()  # Set where it runs over several nodes, or stands beside a caption.
    data: Any = None  # Set where it is a value of JSON's, or what an XPath computed.
    is_attribute: bool = False  # Whether `text` is an attribute's.

    @property
    def elements(self) -> Sequence[LexborNode]:
        return [node for node in self.siblings if node.is_element_node] if self.siblings else (self.node,)

    def find(self, css: str) -> Iterator[LexborNode]:
        """Among its elements and inside them."""
        return (found for node in self.elements for found in node.css(css) if not self.is_cut(found, node))

    def is_cut(self, node: LexborNode | None, top: LexborNode) -> bool:
        """Whether the node is left out, or lies in something below `top` that is."""
        while self.excluded and node is not None and node.mem_id != top.mem_id:
            if node.mem_id in self.excluded:
                return True
            node = node.parent
        return False
