"""A body as CommonMark, with GitHub's tables and strikethrough."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from urllib.parse import quote

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

from issuetracker.extract.article.formats.pieces import CELLS, LISTS, Block, Line, Piece
from issuetracker.extract.article.formats.writing import Paragraph, joined, write_html, write_line
from issuetracker.extract.document.layout import HEADINGS

_OPTIONS = ConversionOptions(
    bullets="-",
    autolinks=False,
    keep_inline_images_in=[*HEADINGS, *CELLS, "a", "strong", "em", "del"],
    compact_tables=True,
    extract_metadata=False,
    preprocessing=PreprocessingOptions(enabled=False),
)
# The converter's own escaping lets "!" turn a link into an image, and spoils every "1.5" and "e-mail".
# So what needs a backslash passes through it as one of the code points that Unicode keeps for such use.
_STAND_INS = {mark: chr(0xFDD0 + index) for index, mark in enumerate("\\`*_[]<>~|&#+=-:.)!")}
# Stands where the converter needs text to lay a line out rightly, and is then removed.
_FILLER = "\ufdef"
_FILLERS = re.compile(rf"\n[> ]*{_FILLER}(?=\n)|{_FILLER}")
_ESCAPES = str.maketrans({stand_in: f"\\{mark}" for mark, stand_in in _STAND_INS.items()})
_SYNTAX = re.compile(r"[\\`*\[\]<~|]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_BLOCK_MARK = re.compile(r"^(?:\d{1,9}[.)](?= |$)|[#>+=-]|:(?=-))")
_SYNTAX_IN_ALT = re.compile(r"[\\`*\[\]<>|]")
_SYNTAX_IN_URL = re.compile(r"[\s\\`<>|\"]")
_EMPHASIS = frozenset({"strong", "em", "del"})
_CODE = frozenset({"code"})
_PLAIN: frozenset[str] = frozenset()
_WORDS = re.compile(r"[^\W_](?:.*[^\W_])?")


def as_markdown(paragraphs: list[Paragraph]) -> str:
    paragraphs = list(_kept_apart(map(_with_table_on_top, paragraphs)))
    html = write_html(paragraphs, _text, merges_cells=False)
    # The converter makes a list of a small table of links, unless it has headers. Markdown's first row is one.
    html = html.replace("<td>", "<th>").replace("</td>", "</th>")
    return _FILLERS.sub("", convert(html, _OPTIONS).content or "").strip().translate(_ESCAPES)


def _kept_apart(paragraphs: Iterable[Paragraph]) -> Iterator[Paragraph]:
    """The converter runs a quote into the quote before it, and in a quote, text into the list before it."""
    before: tuple[Block, ...] = ()
    for paragraph in paragraphs:
        blocks = paragraph.blocks
        depth = next(
            (n for n, (old, new) in enumerate(zip(before, blocks, strict=False)) if old is not new), None
        )
        if depth is not None:
            ended, is_quoted = before[depth].tag, any(block.tag == "blockquote" for block in blocks[:depth])
            if ended == blocks[depth].tag == "blockquote" or (is_quoted and ended in LISTS):
                between = (*blocks[:depth], Block("p"))
                yield Paragraph(between, [[Piece(_FILLER, between)]])
        yield paragraph
        before = blocks


def _with_table_on_top(paragraph: Paragraph) -> Paragraph:
    """The converter indents a table in a list so far that it may be read as code."""
    start = next((index for index, block in enumerate(paragraph.blocks) if block.tag == "table"), 0)
    return replace(paragraph, blocks=paragraph.blocks[start:])


def _text(paragraph: Paragraph) -> str:
    is_one_line = any(block.tag in (*CELLS, *HEADINGS) for block in paragraph.blocks)
    # After a `<br>` that a tag follows, the converter no longer indents the rest of a list's item.
    between = " " if is_one_line else f"<br>{_FILLER}"
    return between.join(write_line(_escaped(line)) for line in paragraph.lines)


def _escaped(line: Line) -> Line:
    line = joined([replace(piece, styles=_styles(piece)) for piece in line])
    for mended in (_with_sound_code, _with_sound_emphasis):
        line = joined([piece for piece in mended(line) if piece.text or piece.picture])
    escaped = []
    for index, piece in enumerate(line):
        text, picture = piece.text, piece.picture
        if "code" not in piece.styles:
            text = _SYNTAX.sub(lambda mark: _escape_last(mark[0]), text)
            if index == 0:
                text = _BLOCK_MARK.sub(lambda mark: _escape_last(mark[0]), text)
            if text.endswith("!") and index + 1 < len(line) and line[index + 1].link:
                text = _escape_last(text)
        picture = picture and (_url(picture[0]), " ".join(_SYNTAX_IN_ALT.sub(" ", picture[1]).split()))
        escaped.append(replace(piece, text=text, link=piece.link and _url(piece.link), picture=picture))
    return escaped


def _escape_last(text: str) -> str:
    return text[:-1] + _STAND_INS[text[-1]]


def _styles(piece: Piece) -> frozenset[str]:
    if piece.picture or piece.text.isspace():
        return _PLAIN
    return piece.styles & (_EMPHASIS | _CODE)


def _with_sound_code(line: Line) -> Iterator[Piece]:
    """Code has no emphasis. Readers trim the spaces at its ends, so those move outside the marks."""
    for (is_code, link), run in groupby(line, lambda piece: ("code" in piece.styles, piece.link)):
        pieces = list(run)
        text = "".join(piece.text for piece in pieces)
        if not is_code:
            yield from pieces
        elif re.search(r"[\[\]\\]" if link else r"\\\|", text):
            # In a link or a cell, these would be escaped, and code would show the backslash.
            yield from (replace(piece, styles=piece.styles - _CODE) for piece in pieces)
        else:
            before, code, after = text.partition(text.strip())
            for part, styles in ((before, _PLAIN), (code, _CODE), (after, _PLAIN)):
                yield replace(pieces[0], text=part, styles=styles)


def _with_sound_emphasis(line: Line) -> Iterator[Piece]:
    """`**"word"**s` is not emphasis, so punctuation that touches other text moves outside the marks."""
    for index, piece in enumerate(line):
        if not piece.styles & _EMPHASIS:
            yield piece
            continue
        before, after = line[index - 1] if index else None, line[index + 1] if index + 1 < len(line) else None
        text, words = piece.text, _WORDS.search(piece.text)
        touches_before = before is not None and not (before.text.endswith(" ") or text.startswith(" "))
        touches_after = after is not None and not (after.text.startswith(" ") or text.endswith(" "))
        if words is None or (before and touches_before and before.styles & _EMPHASIS):
            yield replace(piece, styles=_PLAIN)
            continue
        start = words.start() if touches_before else len(text) - len(text.lstrip())
        end = words.end() if touches_after else len(text.rstrip())
        styles = piece.styles
        if (touches_before or touches_after) and len(styles) > 1:  # Marks are punctuation to each other.
            styles = frozenset({min(styles)})
        yield replace(piece, text=text[:start], styles=_PLAIN)
        yield replace(piece, text=text[start:end], styles=styles)
        yield replace(piece, text=text[end:], styles=_PLAIN)


def _url(address: str) -> str:
    return _SYNTAX_IN_URL.sub(lambda odd: quote(odd[0]), address)
