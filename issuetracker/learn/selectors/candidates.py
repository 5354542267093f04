"""Selectors that reach an element: by its own name, under a named ancestor, and last by position."""

from itertools import islice, takewhile

from lxml.html import HtmlElement

from issuetracker.extract.document.layout import Layout
from issuetracker.learn.selectors.names import POSITION_COST, Name, is_plain_tag, names_of

MAX_OWN_NAMES = 7
MAX_ANCHORS = 5
MAX_ANCESTORS = 10
MAX_PATH_STEPS = 8

_SELF_SUFFICIENT_TAGS = frozenset({"h2", "h3", "h4"})


def selectors_for(
    element: HtmlElement, apt: frozenset[str] = frozenset(), within: HtmlElement | None = None
) -> list[Name]:
    """Candidates, cheapest first. Each matches the element, and perhaps others: the caller tries them.

    With `within`, they are meant to be run inside that element and name nothing above it.
    """
    own = names_of(element, apt)
    own = own[:MAX_OWN_NAMES] + [name for name in own[MAX_OWN_NAMES:] if name.css == element.tag]
    found = [
        name
        for name in own
        if within is not None or not is_plain_tag(name.css) or name.css in _SELF_SUFFICIENT_TAGS
    ]
    if element.tag == "meta":
        return found
    ancestors = list(islice(takewhile(lambda up: up is not within, element.iterancestors()), MAX_ANCESTORS))
    steps = own[:2] + [name for name in own[2:] if name.css == element.tag]
    anchors = [(up, name) for up in ancestors for name in _anchor_names(up, apt, within is not None)]
    nearest = list(dict.fromkeys(up for up, _ in anchors))[:MAX_ANCHORS]
    for ancestor, anchor in anchors:
        if ancestor not in nearest:
            continue
        for step in steps:
            cost = anchor.cost + min(step.cost, 1.5 if step.css == element.tag else step.cost) + 0.5
            cost += 0.1 * nearest.index(ancestor)
            if step.css != "div":
                found.append(Name(cost, f"{anchor.css} {step.css}"))
            if ancestor is ancestors[0]:
                found.append(Name(cost + (1.5 if step.css == "div" else 0.2), f"{anchor.css} > {step.css}"))
    return sorted({*found, *_paths(element, ancestors, apt)})


def same_text_as(layout: Layout, element: HtmlElement) -> list[HtmlElement]:
    """The element, then those around and inside it that hold the very same text. An outline shows them as one."""
    span = layout.span(element)
    around = takewhile(lambda up: up.tag != "body" and layout.span(up) == span, element.iterancestors())
    inside = (each for each in element.iterdescendants() if layout.span(each) == span)
    return [element, *around, *inside] if span else [element]


def _anchor_names(element: HtmlElement, apt: frozenset[str], plain_too: bool) -> list[Name]:
    if element.tag in ("html", "body"):
        return []
    names = [
        name
        for name in names_of(element, apt)
        if name.css[0] in ".#[" or name.css == element.tag or "[" in name.css
    ]
    is_heading = element.tag in ("h1", "h2", "h3", "h4", "dt")
    named = [name for name in names if not is_plain_tag(name.css)][:2]
    return named + [name for name in names if name.css == element.tag and (plain_too or is_heading)]


def _paths(element: HtmlElement, ancestors: list[HtmlElement], apt: frozenset[str]) -> list[Name]:
    """Child by child from the nearest named ancestor, without positions and with them."""
    plain: list[str] = []
    placed: list[str] = []
    paths = []
    for child, parent in islice(zip([element, *ancestors], ancestors, strict=False), MAX_PATH_STEPS):
        tag = str(child.tag)
        if not tag.replace("-", "").isalnum():
            break
        duplicates = parent.findall(tag)
        plain.insert(0, tag)
        placed.insert(0, f"{tag}:nth-of-type({duplicates.index(child) + 1})" if len(duplicates) > 1 else tag)
        anchors = [Name(3.0, "body")] if parent.tag == "body" else _anchor_names(parent, apt, False)[:1]
        for anchor in anchors:
            cost = anchor.cost + 1.5 * len(plain) + 2
            paths.append(Name(cost, " > ".join([anchor.css, *plain])))
            if placed != plain:
                paths.append(Name(cost + POSITION_COST, " > ".join([anchor.css, *placed])))
        if len(paths) >= 4:
            break
    return paths
