"""A body's markup as lines of pieces. They are the lines of its text, each piece with the tags that it is in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from selectolax.lexbor import LexborNode

from issuetracker.domain.text import storable
from issuetracker.extract.article.origin import Origin
from issuetracker.extract.document.layout import HEADINGS
from issuetracker.extract.document.text import (
    BLOCK_TAGS,
    UNSEEN_TAGS,
    is_hidden_node,
    markup_in,
    one_line,
)
from issuetracker.extract.lexicon import names
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.values.images import PICTURE_TAGS, image_address, is_icon_sized, is_site_picture

MAX_NESTING = 12  # Markdown readers give up on deeper lists and quotes.
MAX_SPAN = 30

LISTS, CELLS = ("ul", "ol"), ("td", "th")
_TABLE_PARTS = ("table", "thead", "tbody", "tfoot", "tr")
_STYLES = {"b": "strong", "i": "em", "s": "del", "strike": "del", "kbd": "code", "samp": "code", "tt": "code"}
_STYLES |= {name: name for name in ("strong", "em", "del", "sub", "sup", "code")}
_LANGUAGE = re.compile(r"\blang(?:uage)?-([A-Za-z0-9+#-]{1,30})")
_CONTACT = re.compile(r"(?:mailto|tel):[\w.+@%-]+", re.ASCII)
_PICTURE_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif)\b", re.IGNORECASE)
_PICTURE_BOX = names.any_of(names.CAPTIONS, "*photo* *image* img figure picture")
_OTHERS = names.any_of(names.RELATED, names.RECOMMENDED, names.TEASERS, names.ADS, names.BYLINES)


@dataclass(eq=False, slots=True)
class Block:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    items: list["Block"] = field(default_factory=list)  # Of a list or a row.


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    blocks: tuple[Block, ...]  # From the outermost to its paragraph, heading or `pre`.
    styles: frozenset[str] = frozenset()
    link: str | None = None
    picture: tuple[str, str] | None = None  # Its address and its `alt`.


Line = list[Piece]


@dataclass(frozen=True, slots=True)
class _Context:
    blocks: tuple[Block, ...] = ()
    leaf: Block | None = None  # The heading or `pre` that it is in.
    styles: frozenset[str] = frozenset()
    link: str | None = None
    shows_text: bool = True
    shows_pictures: bool = True


def lines_of(origin: Origin) -> list[Line]:
    walk = _Walk(origin)
    for match in origin.matches:
        walk.read(match)
    return walk.lines


class _Walk:
    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self._around: dict[int, _Context] = {}
        self._paragraph = Block("p")
        self.lines: list[Line] = [[]]

    def read(self, match: Match) -> None:
        """A match that is only text, such as an attribute, has no markup to give."""
        if isinstance(match.data, str):
            if body := markup_in(storable(match.data)):
                self._walk(body.iter(include_text=True), _Context(), match)
        elif match.siblings:
            self._walk(iter(match.siblings), _Context(), match)
        elif match.text is None and match.data is None and not match.attribute:
            top, context = match.node, _Context()
            if len(self._origin.matches) > 1:
                context = self._entered(top, self._context_around(top))
            elif top.tag not in ("li", *HEADINGS, *_STYLES):  # Such a box says nothing about a whole body.
                context = self._entered(top, context)
            self._walk(top.iter(include_text=True), context, match)
        self._end_block()

    def _context_around(self, node: LexborNode) -> _Context:
        """A rule that picks each paragraph and item leaves their list or quote out of its matches."""
        boxes: list[LexborNode] = []
        while (parent := node.parent) and parent.tag in (*LISTS, "li", "blockquote"):
            boxes.append(node := parent)
        context = _Context()
        for box in reversed(boxes):
            if box.mem_id not in self._around:
                self._around[box.mem_id] = self._entered(box, context)
            context = self._around[box.mem_id]
        return context

    def _walk(self, nodes: Iterator[LexborNode], context: _Context, match: Match) -> None:
        opened = [(nodes, context, "")]
        while opened:
            nodes, context, tag = opened[-1]
            if (node := next(nodes, None)) is None:
                opened.pop()
                self._edge(tag, context)
            elif (text := node.text_content) is not None:
                self._write(text, context)
            elif node.is_element_node and (tag := node.tag or "") not in UNSEEN_TAGS:
                if is_hidden_node(node):
                    if (
                        not self._origin.is_guessed
                    ):  # The generic reader takes text that waits to be unfolded.
                        continue
                    context = replace(context, shows_pictures=False)
                if tag == "br":
                    self._break(context)
                    continue
                self._edge(tag, context)
                context = self._entered(node, context)
                if node.mem_id in match.excluded:
                    if not (self._origin.is_guessed and _is_picture_box(node)):
                        continue
                    context = replace(context, shows_text=False)
                if tag in PICTURE_TAGS:
                    self._picture(node, context)
                else:
                    opened.append((node.iter(include_text=True), context, tag))

    def _entered(self, node: LexborNode, context: _Context) -> _Context:
        tag, blocks = node.tag or "", context.blocks
        if tag in _STYLES:
            return replace(context, styles=context.styles | {_STYLES[tag]})
        if tag == "a":
            return replace(context, link=self._address(node.attrs.sget("href").strip()))
        inner = blocks[-1].tag if blocks else ""
        if tag == "pre" and not (context.leaf and context.leaf.tag == "pre"):
            classes = " ".join(each.attrs.sget("class") for each in (node, *islice(node.iter(), 1)))
            language = _LANGUAGE.search(classes)
            return replace(context, leaf=Block(tag, {"class": f"language-{language[1]}"} if language else {}))
        if context.leaf or inner in CELLS:
            return context
        if tag in HEADINGS:
            return replace(context, leaf=Block(tag))
        if (
            (tag == "li" and inner in LISTS)
            or (tag in CELLS and inner == "tr")
            or (tag in _TABLE_PARTS[1:] and inner in _TABLE_PARTS)
        ):
            blocks[-1].items.append(block := Block(tag, _numbers(node, "colspan", "rowspan")))
            return replace(context, blocks=(*blocks, block))
        if len(blocks) < MAX_NESTING and (
            tag in (*LISTS, "blockquote") or (tag == "table" and _is_data(node))
        ):
            return replace(context, blocks=(*_holders(blocks), Block(tag, _numbers(node, "start"))))
        return context

    def _address(self, href: str) -> str | None:
        if _CONTACT.fullmatch(href):
            return href
        return self._origin.document.resolve(href) if href not in ("", "#") else None

    def _edge(self, tag: str, context: _Context) -> None:
        if tag in CELLS:
            self._add(" ", context)
            if context.blocks and context.blocks[-1].tag in (*CELLS, "tr"):
                self._paragraph = Block("p")
        elif tag in BLOCK_TAGS:
            self._end_block()

    def _end_block(self) -> None:
        self._paragraph = Block("p")
        if self.lines[-1]:
            self.lines.append([])

    def _break(self, context: _Context) -> None:
        """Two `<br>` in a row part paragraphs."""
        if context.leaf and context.leaf.tag == "pre":
            self._write("\n", context)
        elif any(one_line(piece.text) for piece in self.lines[-1]):
            self.lines.append([])
        else:
            self._end_block()

    def _write(self, text: str, context: _Context) -> None:
        if context.shows_text:
            first, *others = text.split("\n") if context.leaf and context.leaf.tag == "pre" else [text]
            self._add(first, context)
            for line in others:
                self.lines.append([])
                self._add(line, context)

    def _add(self, text: str, context: _Context, picture: tuple[str, str] | None = None) -> None:
        holders = _holders(context.blocks) if picture or text.strip() or context.leaf else context.blocks
        blocks = (*holders, context.leaf or self._paragraph)
        self.lines[-1].append(Piece(text, blocks, context.styles, context.link, picture))

    def _picture(self, node: LexborNode, context: _Context) -> None:
        if not context.shows_pictures or is_icon_sized(node.attributes):
            return
        sources = node.parent.css("source") if node.parent and node.parent.tag == "picture" else []
        given = next(filter(None, (image_address(each.attributes) for each in (node, *sources))), None)
        if not (address := given and self._origin.document.resolve(given)):
            return
        is_teaser = context.link is not None and not _PICTURE_FILE.search(context.link)
        if not (self._origin.is_guessed and (is_teaser or is_site_picture(address, tuple))):
            self._add("", context, (address, one_line(node.attrs.sget("alt"))))


def _holders(blocks: tuple[Block, ...]) -> tuple[Block, ...]:
    """What stands loose in a list goes with its last item, and a table's caption goes before the table."""
    while blocks and blocks[-1].tag in _TABLE_PARTS:
        blocks = blocks[:-1]
    if blocks and blocks[-1].tag in LISTS:
        return (*blocks, blocks[-1].items[-1]) if blocks[-1].items else blocks[:-1]
    return blocks


def _numbers(node: LexborNode, *attributes: str) -> dict[str, str]:
    given = {name: node.attrs.sget(name).strip() for name in attributes}
    numbers = {name: int(text) for name, text in given.items() if re.fullmatch("[0-9]{1,6}", text)}
    return {name: str(n if name == "start" else min(n, MAX_SPAN)) for name, n in numbers.items() if n > 1}


def _is_data(table: LexborNode) -> bool:
    """A table that only lays out a picture, a box or the page is read as its paragraphs."""
    if table.css_first("td table, th table, pre, blockquote, td h1, td h2, td h3") is not None:
        return False
    has_columns = table.css_first("td + td") is not None and table.css_first("td br + br") is None
    return has_columns or table.css_first("th") is not None


def _is_picture_box(node: LexborNode) -> bool:
    """The generic reader leaves it out for its caption's sake."""
    words = names.words_of(f"{node.attrs.sget('class')} {node.attrs.sget('id')}")
    return (node.tag == "figure" or bool(_PICTURE_BOX.search(words))) and not _OTHERS.search(words)
