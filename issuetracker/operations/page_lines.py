"""The lines of a match, each with the pieces of the page that it is made of, so that one can be marked or clicked."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from issuetracker.extract.document.text import BREAK, EDGES, is_hidden_node, one_line
from issuetracker.extract.rules.matches import Match


@dataclass(frozen=True, slots=True)
class Piece:
    key: str  # Its element's number if it is all of that element. Otherwise its place in it too, as in `12.3.0`.
    text: str

    @property
    def is_whole_element(self) -> bool:
        return "." not in self.key


@dataclass(slots=True)
class Line:
    pieces: list[Piece] = field(default_factory=list)

    @property
    def text(self) -> str:
        return one_line("".join(piece.text for piece in self.pieces))

    @property
    def keys(self) -> list[str]:
        return [piece.key for piece in self.pieces if piece.text.strip()]


def children_of(node: LexborNode, numbers: Mapping[int, int], *, in_pre: bool) -> list[LexborNode | Piece]:
    """Its elements and its text. In a `<pre>`, each line is a piece."""
    number, nodes = numbers[node.mem_id], list(node.iter(include_text=True))
    children: list[LexborNode | Piece] = []
    for place, child in enumerate(nodes):
        if child.is_element_node:
            children.append(child)
        elif child.is_text_node:
            text = child.text_content or ""
            parts = text.splitlines(keepends=True) if in_pre else [text]
            is_all = len(nodes) == len(parts) == 1
            children += (
                Piece(str(number) if is_all else f"{number}.{place}.{n}", part)
                for n, part in enumerate(parts)
            )
    return children


def lines_of(match: Match, numbers: Mapping[int, int]) -> list[Line]:
    """As a rule lays them out, before it drops any."""
    lines = [Line()]
    for piece in _pieces(match, numbers):
        if piece.text == BREAK:
            lines.append(Line())
        else:
            lines[-1].pieces.append(piece)
    return [line for line in lines if line.text]


def _pieces(match: Match, numbers: Mapping[int, int]) -> Iterator[Piece]:
    top = (match.siblings[0].parent if match.siblings else None) or match.node
    children = children_of(top, numbers, in_pre=top.tag == "pre")
    if match.siblings:
        places = [node.mem_id for node in top.iter(include_text=True)]
        own = {node.mem_id for node in match.siblings}
        children = [
            child
            for child in children
            if (
                child.mem_id in own
                if isinstance(child, LexborNode)
                else child.is_whole_element or places[int(child.key.split(".")[1])] in own
            )
        ]
    waiting = [(child, top.tag == "pre") for child in reversed(children)]
    while waiting:
        node, in_pre = waiting.pop()
        if isinstance(node, Piece):
            yield node
            if in_pre and node.text.endswith("\n"):
                yield Piece("", BREAK)
        elif not is_hidden_node(node):
            yield (edge := Piece("", EDGES.get(node.tag or "", "")))
            if node.mem_id not in match.excluded:
                in_pre = in_pre or node.tag == "pre"
                inside = children_of(node, numbers, in_pre=in_pre)
                waiting += ((each, in_pre) for each in (edge, *reversed(inside)))


def dropped_lines(match: Match, numbers: Mapping[int, int]) -> Iterator[Line]:
    """Those that are not in the match's value. One that has only lost a credit or a signature is still there."""
    lines, kept = lines_of(match, numbers), Counter(match.value.split("\n"))
    trimmed = kept.keys() - {line.text for line in lines}
    for line in lines:
        if kept[line.text]:
            kept[line.text] -= 1
        elif not any(is_remnant(rest, line.text) for rest in trimmed):
            yield line


def is_remnant(rest: str, line: str) -> bool:
    """Whether cutting parts out of the line can leave this."""
    characters = iter(line)
    return all(character in characters for character in rest)
