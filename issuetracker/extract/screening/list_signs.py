"""Cheap signs that a rule has been run on the wrong kind of page."""

from issuetracker.domain.record_types import LIST
from issuetracker.domain.records import LinkList
from issuetracker.domain.urls import path_and_query
from issuetracker.extract.document.prose import declares_publication, prose_width
from issuetracker.extract.document.text import node_text, siblings_text, width
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.metadata import Metadata
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.rules.specs import FieldRule
from issuetracker.extract.rules.texts import locate
from issuetracker.extract.screening.detection import detect_type

_FEW = 3
_LONGEST_TEASER = 500


def link_share(body: list[Match]) -> float:
    """How much of the text is the text of links."""
    size = sum(len(match.value) for match in body)
    return min(1.0, sum(map(len, _link_texts(body))) / size) if size else 0.0


def is_only_links(body: list[Match]) -> bool:
    return len(_link_texts(body)) >= _FEW and link_share(body) >= 0.8


def is_list(document: Document, metadata: Metadata) -> bool:
    """The full test, which is too slow to run on every page."""
    return detect_type(document, metadata) == LIST


def may_be_teasers(document: Document, text: str) -> bool:
    return not declares_publication(document) and max(map(len, text.split("\n"))) <= _LONGEST_TEASER


def may_be_list(document: Document, spec: FieldRule, body: list[Match], text: str) -> bool:
    """Whether what a page rule took for a body could be a list's headlines or teasers."""
    if spec.json or not may_be_teasers(document, text):
        return False
    lines = text.split("\n")
    size = sum(map(len, lines))
    is_first_card = not spec.multi and size < _LONGEST_TEASER and len(list(locate(document, spec))) >= _FEW
    if is_first_card or path_and_query(document.url) == "/" or _are_teasers(body):
        return True
    links = _link_texts(body)
    headlines = set(lines).intersection(links)
    share = sum(map(len, links)) / size
    return len(links) >= 2 and (share >= 0.5 or (len(headlines) >= _FEW and share >= 0.1))


def is_beside_article(document: Document, container: FieldRule | None, found: LinkList) -> bool:
    """Whether the list that a list rule found is only a box on an article's page."""
    if declares_publication(document):
        return True
    items = [link.title or "" for link in found.links]
    if container and not container.json:
        items = [siblings_text(item.elements) for item in locate(document, container)]
    listed = {line for item in items for line in item.split("\n")}
    other = prose_width(line for line in document.visible_text().split("\n") if line not in listed)
    return other > min(sum(map(width, listed)), 2 * _LONGEST_TEASER)


def _link_texts(body: list[Match]) -> list[str]:
    texts = []
    for match in body:
        for anchor in match.node.css("a[href]"):
            # Being in the value shows that it is neither hidden nor excluded.
            text = node_text(anchor, match.excluded)
            if text and anchor.mem_id not in match.excluded and text in match.value:
                texts.append(text)
    return texts


def _are_teasers(body: list[Match]) -> bool:
    """Whether each paragraph sits in a card of its own, beside a link."""
    cards = {parent.mem_id: parent for match in body if (parent := match.node.parent)}
    if len(cards) < max(_FEW, len(body) / 2):
        return False
    return sum(card.css_first("a[href]") is not None for card in cards.values()) >= 0.8 * len(cards)
