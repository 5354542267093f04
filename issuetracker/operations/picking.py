"""Selectors for an element that an operator has clicked. These functions run in a learner process."""

from dataclasses import dataclass
from itertools import islice

from lxml.html import HtmlElement

from issuetracker.domain.built_in_types import BUILT_IN_FIELDS
from issuetracker.extract.document.tree import Document
from issuetracker.extract.rules.texts import field_texts
from issuetracker.learn.labels.vocabulary import APT_WORDS
from issuetracker.learn.samples.sample import sample_of, samples_of
from issuetracker.learn.samples.sample_set import SampleSet
from issuetracker.learn.selectors.candidates import selectors_for
from issuetracker.learn.selectors.names import is_plain_tag, names_of

MAX_TRIED = 40
MAX_CHOICES = 4
MAX_ANCESTORS = 4

_MANY = ("item_container", "tags", "images")
_PARTS_OF_PROSE = frozenset({"a", "b", "em", "i", "p", "strong", "u"})
_MIN_ITEMS = 3


@dataclass(frozen=True, slots=True)
class Click:
    page: int  # Its place in the sample set.
    element: int  # Its number in the preview.
    field: str
    excludes: bool = False  # It is to be left out of the field.
    exact: bool = False  # Otherwise a paragraph stands for its body, and a link for its list item.
    scope: str = ""  # The selector of the list's items, or of the field that is excluded from.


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
    element = element if click.exact or click.excludes else _meant(element, click.field)
    scope = _scope(document, element, click.scope)
    around = [up for up in islice(element.iterancestors(), MAX_ANCESTORS) if up.tag not in ("html", "body")]
    wider = [(elements.index(up), _name(up)) for up in around]
    documents = [sample.document for sample in samples_of(sample_set)]
    ranked = []
    names = names_of(element) if element is scope else selectors_for(element, APT_WORDS[click.field], scope)
    for name in names[:MAX_TRIED]:
        found = document.select(name.css, scope)
        if element not in found or not _fits(document, click, name.css, element, found):
            continue
        pages = sum(bool(other.nodes(name.css)) for other in documents)
        takes_many = click.field in _MANY and not click.excludes
        # A bare tag would exclude every paragraph, and a lone match is no list.
        odd = is_plain_tag(name.css) if click.excludes else (len(found) > 1) != takes_many
        cost = name.cost + 3 * odd + 6 * (not click.excludes) * (1 - pages / len(documents))
        ranked.append((cost, name.css, Choice(name.css, len(found), pages)))
    choices = {css: choice for _, css, choice in sorted(ranked, key=lambda entry: entry[:2])}
    return Suggestions(list(choices.values())[:MAX_CHOICES], wider, click.field in ("tags", "images"))


def _meant(element: HtmlElement, field: str) -> HtmlElement:
    lineage = [element, *element.iterancestors()]
    if field == "main_content":
        return next(each for each in lineage if each.tag not in _PARTS_OF_PROSE)
    if field == "item_link":
        return next((each for each in lineage if each.tag == "a"), element)
    if field == "item_container":
        return next((each for each in lineage if _is_item(each)), element)
    return element


def _is_item(element: HtmlElement) -> bool:
    parent = element.getparent()
    alike = [] if parent is None else [each for each in parent if each.tag == element.tag]
    return sum(next(each.iter("a"), None) is not None for each in alike) >= _MIN_ITEMS


def _scope(document: Document, element: HtmlElement, css: str) -> HtmlElement | None:
    try:
        containers = set(document.select(css))
    except ValueError:
        return None
    return next((each for each in (element, *element.iterancestors()) if each in containers), None)


def _fits(document: Document, click: Click, css: str, element: HtmlElement, found: list[HtmlElement]) -> bool:
    if click.excludes:
        return set(found).isdisjoint(element.iterancestors())
    if click.field in _MANY or found[0] is element:
        return True
    # A rule passes over matches that are blank.
    own = element.text_content().split()
    return (
        not click.scope and " ".join(field_texts(document, BUILT_IN_FIELDS[click.field], css)).split() == own
    )


def _name(element: HtmlElement) -> str:
    names = [name.css for name in names_of(element) if name.css[0] in ".#"]
    return f"{element.tag!s}{names[0] if names else ''}"
