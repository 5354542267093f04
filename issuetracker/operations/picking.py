"""Selectors for an element that an operator has clicked. These functions run in a learner process."""

import re
from dataclasses import dataclass, replace
from itertools import islice, takewhile

from lxml.html import HtmlElement

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.record_types import ValueType
from issuetracker.domain.rules import Selectors
from issuetracker.extract.document.text import text_of
from issuetracker.extract.document.tree import Document
from issuetracker.extract.rules.texts import field_texts
from issuetracker.learn.labels.vocabulary import APT_WORDS
from issuetracker.learn.samples.sample import sample_of, samples_of
from issuetracker.learn.samples.sample_set import SampleSet
from issuetracker.learn.selectors.candidates import selectors_for
from issuetracker.learn.selectors.names import Name, is_plain_tag, names_of
from issuetracker.operations.preview import element_numbers
from issuetracker.operations.rule_places import Place

MAX_TRIED = 40
MAX_CHOICES = 4
MAX_ANCESTORS = 4

_PARTS_OF_PROSE = frozenset({"a", "b", "em", "i", "p", "strong", "u"})
_MIN_ITEMS = 3
_WRAPPER_COST = 4.0  # What was clicked comes before an element around it that holds the same text.


@dataclass(frozen=True, slots=True)
class Click:
    page: int  # Its place in the sample set.
    element: int  # Its number in the preview.
    place: Place
    selectors: Selectors  # The draft, which says where the rows around the field are.
    exact: bool = False  # Otherwise a paragraph stands for its body, and a link for its list item.
    piece: str = ""  # The key of the text that was clicked, where the element holds more.


@dataclass(frozen=True, slots=True)
class Choice:
    css: str
    matches: int  # On the page that was clicked.
    pages: int  # The samples on which it finds something.


@dataclass(frozen=True, slots=True)
class Suggestions:
    choices: list[Choice]  # Best first.
    wider: list[tuple[int, str]]  # The number and name of each element around it, nearest first.
    multi: bool


def suggest(sample_set: SampleSet, click: Click) -> Suggestions:
    document = sample_of(sample_set, sample_set.pages[click.page]).document
    elements = document.select("*")
    if click.element >= len(elements):
        return Suggestions([], [], multi=False)
    element = elements[click.element]
    element = element if click.exact else _meant(element, click.place)
    scope = _scope(document, elements, element, click)
    around = [up for up in islice(element.iterancestors(), MAX_ANCESTORS) if up.tag not in ("html", "body")]
    wider = [(elements.index(up), name_of(up)) for up in around]
    documents = [sample.document for sample in samples_of(sample_set)]
    ranked = []
    for target, name in _names(element, scope, click.place):
        found = document.select(name.css, scope)
        if target not in found or not _fits(document, click, name.css, target, found):
            continue
        pages = sum(_reads(other, click.place, name.css) for other in documents)
        odd = (len(found) > 1) != click.place.field.repeated  # A lone match is no list.
        cost = name.cost + 3 * odd + 6 * (1 - pages / len(documents))
        ranked.append((cost, Choice(name.css, len(found), pages)))
    best_named = max((choice.pages for _, choice in ranked if _is_named(choice.css)), default=0)
    ranked.sort(key=lambda r: (not _is_named(r[1].css) and r[1].pages < best_named, r[0], r[1].css))
    choices = {choice.css: choice for _, choice in ranked}
    # A user's array takes every match as it is.
    multi = click.place.is_built_in and click.place.field.repeated and not click.place.is_object
    return Suggestions(list(choices.values())[:MAX_CHOICES], wider, multi)


def _names(element: HtmlElement, scope: HtmlElement | None, place: Place) -> list[tuple[HtmlElement, Name]]:
    if element is scope:
        return [(element, name) for name in names_of(element)]
    apt = _apt_words(place)
    names = [(element, name) for name in selectors_for(element, apt, scope)[:MAX_TRIED]]
    if place.is_text and not place.field.repeated and (text := text_of(element)):
        around = islice(element.iterancestors(), MAX_ANCESTORS)
        for up in takewhile(lambda up: up is not scope and text_of(up) == text, around):
            own = (name for name in names_of(up, apt) if _is_named(name.css))
            names += [(up, replace(name, cost=name.cost + _WRAPPER_COST)) for name in own]
    return names


def _is_named(css: str) -> bool:
    """Otherwise only its place tells the element from others."""
    return ":nth-" not in css and not is_plain_tag(css.rpartition(" ")[2])


def _reads(document: Document, place: Place, css: str) -> bool:
    if not place.is_text:
        return bool(document.nodes(css))
    return bool(field_texts(document, place.field, css))


def _apt_words(place: Place) -> frozenset[str]:
    if place.is_built_in and place.field.name in APT_WORDS:
        return APT_WORDS[place.field.name]
    return frozenset(re.findall("[a-z]+", place.field.name.lower()))


def _meant(element: HtmlElement, place: Place) -> HtmlElement:
    lineage, kind = [element, *element.iterancestors()], place.field.value_type
    if kind is ValueType.BODY:
        return next(each for each in lineage if each.tag not in _PARTS_OF_PROSE)
    if kind in (ValueType.LINK, ValueType.URL):
        return next((each for each in lineage if each.tag == "a"), element)
    if place.is_object and place.field.repeated:
        return next(filter(_is_item if place.path == "item_container" else _is_row, lineage), element)
    return element


def _is_row(element: HtmlElement) -> bool:
    """Unlike a list's item, it may have no link, and may be the only one."""
    if element.tag in ("li", "tr"):
        return True
    if element.tag in ("td", "th") or len(element) == 0:
        return False
    siblings = (*element.itersiblings(), *element.itersiblings(preceding=True))
    return any(each.tag == element.tag and each.get("class") == element.get("class") for each in siblings)


def _is_item(element: HtmlElement) -> bool:
    parent = element.getparent()
    alike = [] if parent is None else [each for each in parent if each.tag == element.tag]
    return sum(next(each.iter("a"), None) is not None for each in alike) >= _MIN_ITEMS


def _scope(
    document: Document, elements: list[HtmlElement], element: HtmlElement, click: Click
) -> HtmlElement | None:
    """The row that the element is in."""
    around, numbers = click.place.parent, element_numbers(document)
    try:
        matches = around.matches(document, click.selectors) if around else []
    except CrawlError:
        return None
    nodes = (node for match in matches for node in match.elements if node.tag != "body")
    containers = {elements[numbers[node.mem_id]] for node in nodes}
    return next((each for each in (element, *element.iterancestors()) if each in containers), None)


def _fits(document: Document, click: Click, css: str, element: HtmlElement, found: list[HtmlElement]) -> bool:
    if click.place.field.repeated or found[0] is element:
        return True
    # A rule passes over matches that are blank.
    own = element.text_content().split()
    field = replace(click.place.field, fields=())
    return not click.place.parent and " ".join(field_texts(document, field, css)).split() == own


def name_of(element: HtmlElement) -> str:
    names = [name.css for name in names_of(element) if name.css[0] in ".#"]
    return f"{element.tag!s}{names[0] if names else ''}"
