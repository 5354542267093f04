"""A list rule: the repeated items of a page, and the link, title and snippet in each."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from typing import Any

from lxml.html import HtmlElement

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.records import Link
from issuetracker.domain.urls import url_id
from issuetracker.extract.document.links import SCRIPT_ATTRIBUTES
from issuetracker.extract.document.text import key_of, text_of
from issuetracker.extract.listing.link_shapes import rearranges, shape_of
from issuetracker.extract.listing.rule import distinct_links
from issuetracker.learn.labels.vocabulary import APT_WORDS
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.samples.sample_set import Pointers
from issuetracker.learn.selectors.candidates import selectors_for
from issuetracker.learn.selectors.names import Name, is_plain_tag, last_step, names_of

MAX_ITEM_DEPTH = 6
MAX_ITEM_STYLES = 40
MAX_ITEM_CANDIDATES = 250
MAX_INNER_CANDIDATES = 12
MAX_ALTERNATIVES = 4

_Selectors = dict[str, Any]


@dataclass(frozen=True)
class _Item:
    link: Link
    anchor: HtmlElement  # The one that holds the title.
    holders: tuple[HtmlElement, ...]  # From the anchor out to the whole card.


class _ListPage:
    def __init__(self, sample: Sample, links: Iterable[Link]) -> None:
        self.sample = sample
        self.wanted = {url_id(link.url): link for link in links}
        self._shapes = {shape_of(link.url) for link in self.wanted.values()}
        self.within: dict[HtmlElement, set[str]] = defaultdict(set)  # The wanted links in each element.
        anchors: dict[str, list[HtmlElement]] = defaultdict(list)
        for anchor, url in sample.anchors.items():
            if (address := url_id(url)) in self.wanted:
                anchors[address].append(anchor)
                for holder in (anchor, *anchor.iterancestors()):
                    self.within[holder].add(address)
        self.items = [self._item(self.wanted[address], found) for address, found in anchors.items()]

    def _item(self, link: Link, anchors: list[HtmlElement]) -> _Item:
        title = key_of(link.title or "")
        anchor = next((each for each in anchors if title in key_of(text_of(each))), anchors[0])
        around = islice(anchor.iterancestors(), MAX_ITEM_DEPTH)
        holders = [
            each for each in around if len(self.within[each]) == 1 and each.tag not in ("body", "html")
        ]
        return _Item(link, anchor, (anchor, *holders))

    def harm(self, url: str) -> float:
        """Of reading a link that is not wanted. One like the others is only an article from a side box."""
        return 0.4 if shape_of(url) in self._shapes else 2.0


def fit_list_rule(samples: Sequence[Sample], pointers: Pointers | None = None) -> _Selectors:
    """`pointers` are into the first sample. Empty if no items are found."""
    if pointers and pointers.at("item_link"):
        places = _places(samples[0], pointers.at("item_link"))
        pages = [_ListPage(sample, _links_at(sample, places)) for sample in samples]
        container = _fit_container(pages, pages[:1])
    else:
        pages = [_ListPage(sample, sample.links) for sample in samples]
        container = _fit_container(pages, pages)
    if not container:
        return {}
    selectors: _Selectors = {"item_container": {"css": container}}
    items = [
        (item, holder)
        for page in pages
        for matched in [set(page.sample.document.select(container))]
        for item in page.items
        for holder in [each for each in item.holders if each in matched][-1:]
    ]
    link = _fit_inner("item_link", [(item.anchor, holder) for item, holder in items], pages, selectors)
    if link is None:
        return {}
    selectors["item_link"] = link
    read = {url_id(each.url) for page in pages for each in _read(page, selectors)}
    items = [(item, holder) for item, holder in items if url_id(item.link.url) in read]
    for name, text_in in (("item_title", attrgetter("title")), ("item_snippet", attrgetter("snippet"))):
        if spec := _fit_inner(name, list(_holding(items, text_in)), pages, selectors):
            selectors[name] = spec
    return selectors


def _places(sample: Sample, pointed: Sequence[HtmlElement]) -> set[object]:
    """The kinds of place where the links stand that were pointed at, or that are inside what was."""
    examples = []
    for element in pointed:
        around = [each for each in (*element.iter(), *element.iterancestors()) if each in sample.anchors]
        examples += sorted(around, key=lambda each: -len(text_of(each)))[:1]
    return set(map(_place, examples))


def _links_at(sample: Sample, places: set[object]) -> list[Link]:
    known = {url_id(link.url): link for link in sample.links}
    links = distinct_links(
        known.get(url_id(url)) or Link(url, text_of(anchor).partition("\n")[0])
        for anchor, url in sample.anchors.items()
        if _place(anchor) in places
    )
    return [link for link in links if not rearranges(link, sample.url)]


def _place(anchor: HtmlElement) -> tuple[object, ...]:
    chain = [anchor, *islice(anchor.iterancestors(), 4)]
    named = next((name.css for each in chain[1:] for name in names_of(each)[:1] if name.cost <= 3), "")
    return named, *(each.tag for each in chain)


def _style(element: HtmlElement) -> tuple[object, ...]:
    return tuple((each.tag, each.get("class")) for each in (element, *islice(element.iterancestors(), 2)))


def _fit_container(pages: Sequence[_ListPage], sources: Sequence[_ListPage]) -> str:
    styles: dict[object, list[HtmlElement]] = defaultdict(list)
    for holder in (holder for page in sources for item in page.items for holder in item.holders):
        styles[_style(holder)].append(holder)
    costs: dict[str, float] = {}
    for holders in sorted(styles.values(), key=len, reverse=True)[:MAX_ITEM_STYLES]:
        names = selectors_for(holders[0], APT_WORDS["item_container"])
        for name in names:
            # An id, like a position, names one item.
            if ":nth" not in (step := last_step(name.css)) and "#" not in step:
                costs[name.css] = name.cost
    reach = {css: _reach(pages, css) for css in sorted(costs, key=costs.__getitem__)[:MAX_ITEM_CANDIDATES]}
    chosen: list[str] = []
    covered: set[object] = set()
    total = sum(len(page.items) for page in pages)

    def gain(css: str) -> float:
        found, harm = reach[css]
        return (sum(worth for key, worth in found.items() if key not in covered) - harm) * (
            1 - 0.01 * costs[css]
        )

    while reach and len(chosen) < MAX_ALTERNATIVES:
        best = max(reach, key=gain)
        if gain(best) <= (max(0.5, 0.03 * total) if chosen else 0):
            break
        chosen.append(best)
        covered.update(reach[best][0])
    return ", ".join(chosen)


def _reach(pages: Sequence[_ListPage], css: str) -> tuple[dict[object, float], float]:
    """The items that the selector finds, each worth more the more of its card it holds, and the harm done."""
    found: dict[object, float] = {}
    harm = 0.0
    for index, page in enumerate(pages):
        cards = {url_id(item.link.url): item.holders[-1] for item in page.items}
        span = page.sample.layout.span
        for element in page.sample.document.select(css):
            addresses = page.within.get(element, ())
            if len(addresses) == 1:
                (address,) = addresses
                whole = min(1.0, len(span(element)) / max(1, len(span(cards[address]))))
                found[index, address] = 0.8 + 0.2 * whole - 0.05 * (element.tag == "a")
            elif addresses:
                harm += 0.5
            elif url := next(filter(None, map(page.sample.anchors.get, element.iter())), None):
                harm += page.harm(url)
    return found, harm


def _holding(
    items: Sequence[tuple[_Item, HtmlElement]], text_in: Callable[[Link], str | None]
) -> Iterator[tuple[HtmlElement, HtmlElement]]:
    """The elements of each item whose text is the wanted one."""
    for item, holder in items:
        if key := key_of(text_in(item.link) or ""):
            yield from ((each, holder) for each in holder.iter() if _is_text(key_of(text_of(each)), key))


def _is_text(key: str, wanted: str) -> bool:
    return key == wanted or (len(wanted) > 200 and key.startswith(wanted))  # Long ones are cut short.


def _fit_inner(
    name: str, places: Sequence[tuple[HtmlElement, HtmlElement]], pages: Sequence[_ListPage], rule: _Selectors
) -> Mapping[str, str] | None:
    styles: dict[object, list[tuple[HtmlElement, HtmlElement]]] = defaultdict(list)
    for element, holder in places:
        styles[_style(element)[:2]].append((element, holder))
    names: dict[str, Name] = {}
    for group in sorted(styles.values(), key=len, reverse=True)[:MAX_ALTERNATIVES]:
        element, holder = group[0]
        found = [each for each in selectors_for(element, APT_WORDS[name], holder) if "#" not in each.css]
        found = [each for each in found if not (is_plain_tag(each.css) and each.css in ("div", "li"))]
        names |= {
            each.css: each for each in [*found[:4], *(each for each in found if ":nth" in each.css)][:5]
        }
    extra = {"attribute": _link_attribute(places[0][0])} if name == "item_link" and places else {}

    def merit(css: str) -> float:
        return sum(_merit(name, page, {**rule, name: {"css": css, **extra}}) for page in pages)

    merits = {
        each.css: merit(each.css) - 0.01 * each.cost for each in islice(names.values(), MAX_INNER_CANDIDATES)
    }
    ranked = sorted(merits, key=lambda css: -merits[css])
    if not ranked or merits[ranked[0]] <= 0:
        return None
    best, best_merit = ranked[0], merits[ranked[0]]
    for other in ranked[1:] if len(styles) > 1 else ():
        if (
            best.count(",") + 1 < MAX_ALTERNATIVES
            and (joined := merit(f"{best}, {other}")) > best_merit + 0.5
        ):
            best, best_merit = f"{best}, {other}", joined
    return {"css": best, **extra}


def _link_attribute(anchor: HtmlElement) -> str:
    """Naming it keeps a row that is a link from giving the link to its attachment."""
    given = [name for name in SCRIPT_ATTRIBUTES if anchor.tag != "a" and anchor.get(name)]
    return given[0] if len(given) == 1 else "href"  # For a missing `href`, the reader tries them all.


def _read(page: _ListPage, selectors: _Selectors) -> Sequence[Link]:
    try:
        return page.sample.links_by(selectors)
    except CrawlError:
        return ()


def _merit(name: str, page: _ListPage, selectors: _Selectors) -> float:
    merit = 0.0
    for link in _read(page, selectors):
        wanted = page.wanted.get(url_id(link.url))
        if name == "item_link":
            merit += 1 + 0.1 * (link.title == wanted.title) if wanted else -page.harm(link.url)
        elif wanted:
            got, right = (
                (link.title, wanted.title) if name == "item_title" else (link.snippet, wanted.snippet)
            )
            if got:
                merit += 1 if right and _is_text(key_of(got), key_of(right)) else -1 if right else -0.3
                merit += 0.1 * (got == right)  # Without a bullet or a badge.
    return merit
