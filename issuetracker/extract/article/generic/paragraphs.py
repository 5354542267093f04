"""Which lines are paragraphs of one text, and how much of it each element holds."""

from itertools import islice

from lxml.html import HtmlElement

from issuetracker.extract.document.layout import Line

_FOLD_PARAGRAPHS = 3


def style_of(line: Line) -> tuple[object, ...]:
    """Alike for the paragraphs of one article."""
    block, parent = line.block, line.block.getparent()
    if parent is not None and is_fold(parent):
        parent = parent.getparent()
    around = () if parent is None else (parent.tag, parent.get("class"))
    # A box of bare text is told by its id; paragraphs often have one each.
    return block.tag, block.get("class") or (None if block.tag == "p" else block.get("id")), *around


def is_fold(element: HtmlElement) -> bool:
    """Whether it is the rest of a text, boxed so that it can be hidden until the reader asks for more."""
    if element.tag != "div" or not any(
        before.tag == "p" for before in islice(element.itersiblings(preceding=True), 2)
    ):
        return False
    return len(list(islice(element.iterchildren("p"), _FOLD_PARAGRAPHS))) == _FOLD_PARAGRAPHS


def totals(top: HtmlElement, values: dict[Line, float]) -> dict[HtmlElement, float]:
    """For each element, the sum over the lines within it."""
    sums = dict.fromkeys(top.iter(), 0.0)
    for line, value in values.items():
        sums[line.holder] += value
    for element in reversed(sums):
        if (total := sums[element]) and element is not top and (parent := element.getparent()) is not None:
            sums[parent] += total
    return sums
