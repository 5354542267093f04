"""The selectors that take furniture out of a body's container without touching the article."""

from collections.abc import Iterator, Sequence

from lxml.html import HtmlElement

from issuetracker.learn.names import Name, is_plain_tag, names_of
from issuetracker.learn.roles import Labelled
from issuetracker.learn.vocabulary import names_furniture

MAX_EXCLUSIONS = 14
MAX_CANDIDATES = 150
MAX_NAME_COST = 8.5
MAX_LOSS = 0.15  # Of article text, for each unit of furniture removed.

_Scope = tuple[Labelled, Sequence[HtmlElement]]
_Runs = set[tuple[int, int]]  # (Page, run).


def choose_exclusions(scopes: Sequence[_Scope], container_css: str) -> tuple[str, ...]:
    """`scopes` gives each page with the containers that the body's selector finds on it."""
    costs: dict[str, float] = {}
    for page, containers in scopes:
        for container in containers:
            for name in _candidates(page, container, container_css):
                costs[name.css] = name.cost
    reach = {}
    for css in sorted(costs, key=costs.__getitem__)[:MAX_CANDIDATES]:
        if runs := _junk_removed(scopes, css):
            reach[css] = runs
    chosen: list[str] = []
    removed: _Runs = set()

    def worth(css: str) -> float:
        size = sum(scopes[page][0].sample.layout.sizes[run] for page, run in reach[css] - removed)
        return size / (4 + costs[css])

    while reach and len(chosen) < MAX_EXCLUSIONS and worth(best := max(reach, key=worth)) > 0:
        chosen.append(best)
        removed |= reach[best]
    for css in list(chosen):
        if reach[css] <= set().union(*(reach[other] for other in chosen if other != css)):
            chosen.remove(css)
    return tuple(chosen)


def _is_junk(page: Labelled, element: HtmlElement) -> bool:
    junk = page.junk(element)
    return junk > 0 and page.body(element) <= MAX_LOSS * junk


def _candidates(page: Labelled, container: HtmlElement, container_css: str) -> Iterator[Name]:
    waiting = [(container, 0)]
    while waiting:
        element, depth_in_junk = waiting.pop()
        if not page.junk(element) or depth_in_junk > 2:
            continue
        is_junk = _is_junk(page, element)
        waiting += [(child, depth_in_junk + is_junk) for child in element]
        if not is_junk:
            continue
        for name in names_of(element)[:5]:
            if names_furniture(name.css):
                yield Name(name.cost - (2.5 if name.css == element.tag else 1.5), name.css)
            elif name.cost <= MAX_NAME_COST and not is_plain_tag(name.css) and "[align=" not in name.css:
                yield name


def _junk_removed(scopes: Sequence[_Scope], css: str) -> _Runs:
    """The runs that the selector would remove, or none if that would cost article text."""
    runs: _Runs = set()
    lost = junk = 0.0
    for index, (page, containers) in enumerate(scopes):
        inside = set(containers)
        for element in page.sample.document.select(css):
            if element in inside or any(up in inside for up in element.iterancestors()):
                lost += page.body(element)
                junk += page.junk(element)
                if page.junk(element):
                    runs.update((index, run) for run in page.sample.layout.span(element))
    return runs if lost <= MAX_LOSS * junk else set()
