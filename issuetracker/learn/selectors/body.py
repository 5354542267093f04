"""The selector of an article's body: a container less its boilerplate, or else its paragraphs."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from lxml.html import HtmlElement

from issuetracker.learn.labels.roles import FLOW_TAGS, Labelled
from issuetracker.learn.labels.vocabulary import APT_WORDS
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.candidates import selectors_for
from issuetracker.learn.selectors.exclusions import choose_exclusions
from issuetracker.learn.selectors.names import Name, is_plain_tag, names_of

MAX_FINALISTS = 5
MAX_CANDIDATES = 120
MAX_ALTERNATIVES = 3
MAX_WRAPPERS = 3

MIN_FALLBACK_F1 = 0.7
COST_WEIGHT = 0.003  # What one unit of a selector's cost is worth in F1.
FLOW_COST = 4.0
_APT = APT_WORDS["main_content"]
_USUAL_BOILERPLATE = ("figure", "aside", '[class*="caption"]', '[class*="related"]')
_PHOTO_BOXES = ("figure", "table:has(img)", '[class*="photo"]')
_FLOW = ("p", "h2", "h3", "h4", "ul", "ol", "blockquote", "pre", "table")


@dataclass(frozen=True, slots=True)
class BodyRule:
    css: str
    cost: float
    multi: bool = False
    exclude: tuple[str, ...] = ()

    @property
    def container_css(self) -> str:
        return self.css.partition(" > :is(")[0]

    def to_spec(self) -> dict[str, Any]:
        spec: dict[str, Any] = {"css": self.css}
        if self.multi:
            spec["multi"] = True
        if self.exclude:
            spec["exclude"] = list(self.exclude)
        return spec


@dataclass(frozen=True, slots=True)
class Coverage:
    """How much text of each role a selector reads from a page."""

    body: float
    boilerplate: float
    navigation: float
    wanted: float

    @property
    def recall(self) -> float:
        return self.body / self.wanted if self.wanted else 0.0

    @property
    def f1(self) -> float:
        return (
            2 * self.body / (self.body + self.boilerplate + self.navigation + self.wanted)
            if self.body
            else 0.0
        )


def outermost(elements: Iterable[HtmlElement]) -> list[HtmlElement]:
    unique = dict.fromkeys(elements)
    return [element for element in unique if not any(up in unique for up in element.iterancestors())]


def containers_of(page: Labelled, rule: BodyRule) -> list[HtmlElement]:
    return page.sample.once(_containers, page.sample, rule.css, rule.multi)


def _containers(sample: Sample, css: str, multi: bool) -> list[HtmlElement]:
    found = [element for element in sample.document.select(css) if sample.layout.span(element)]
    return outermost(found) if multi else found[:1]


def coverage(page: Labelled, rule: BodyRule) -> Coverage:
    kept = containers_of(page, rule)
    inside = set(kept)
    dropped = outermost(
        element
        for css in rule.exclude
        for element in page.sample.document.select(css)
        if element in inside or any(up in inside for up in element.iterancestors())
    )
    body, boilerplate, navigation = (
        sum(map(tally, kept)) - sum(map(tally, dropped))
        for tally in (page.body, page.boilerplate, page.navigation)
    )
    return Coverage(body, boilerplate, navigation, page.body.total)


def fit_body(pages: Sequence[Labelled]) -> BodyRule | None:
    """The one selector that reads these pages best."""
    usable = tuple(page for page in pages if page.core is not None)
    return usable[0].sample.once(_fit_body, usable) if usable else None


def _fit_body(pages: Sequence[Labelled]) -> BodyRule | None:
    candidates: dict[tuple[str, bool], BodyRule] = {}
    for page in pages:
        for rule in _candidates(page):
            known = candidates.setdefault((rule.css, rule.multi), rule)
            candidates[rule.css, rule.multi] = min(known, rule, key=lambda each: each.cost)
    best_of_kind: dict[object, tuple[float, BodyRule]] = {}
    for rule in sorted(candidates.values(), key=lambda each: each.cost)[:MAX_CANDIDATES]:
        rule = replace(rule, cost=rule.cost + ambiguity(pages, rule))
        found = tuple(tuple(containers_of(page, rule)) for page in pages)
        worth = fmean(map(promise, pages, found)) - _penalty(rule)
        if worth > best_of_kind.get(found, (0.0,))[0]:
            best_of_kind[found] = (worth, rule)
    finalists = sorted(best_of_kind.values(), key=lambda entry: -entry[0])[:MAX_FINALISTS]
    best, best_merit = None, -math.inf
    for _, bare in finalists:
        if _best_possible_merit(pages, bare) > best_merit:
            rule = _with_exclusions(pages, bare)
            if (worth := merit(pages, rule)) > best_merit:
                best, best_merit = rule, worth
    return best


def with_alternatives(pages: Sequence[Labelled], rule: BodyRule) -> BodyRule:
    """Where pages name their containers differently, a list of the names beats a loose wrapper."""
    names = {
        name.css: name for page in pages if page.core is not None for name in container_names(page.core)[:1]
    }
    if not 1 < len(names) <= MAX_ALTERNATIVES:
        return rule
    pages = [page for page in pages if page.core is not None]
    listed = _with_exclusions(
        pages, BodyRule(", ".join(names), sum(name.cost + 2 for name in names.values()))
    )
    return max(rule, listed, key=lambda each: merit(pages, each))


def with_usual_exclusions(pages: Sequence[Labelled], rule: BodyRule) -> BodyRule:
    """What is boilerplate on any site, and is used on this one, will turn up in a body sooner or later."""
    if rule.css != rule.container_css:
        return rule
    # Among paragraphs, a box with a class is a widget, unless it wraps paragraphs too.
    has_paragraphs = all(page.paragraphs[0].block.tag == "p" for page in pages if page.paragraphs)
    boxes = [f"{rule.css} > div[class]:not(:has(p))"] if has_paragraphs and "," not in rule.css else []
    # Bare text has no paragraphs to tell a caption from, so a photo is guarded against before one is seen.
    photos = _PHOTO_BOXES if _is_broken_by_br(pages) else ()
    for css in (*boxes, *photos, *_USUAL_BOILERPLATE):
        wider = replace(rule, exclude=(*rule.exclude, css))
        is_used = css in photos or any(page.sample.document.nodes(css) for page in pages)
        if is_used and css not in rule.exclude and keeps_body(pages, wider, rule):
            rule = wider
    return rule


def _is_broken_by_br(pages: Sequence[Labelled]) -> bool:
    blocks = [line.block for page in pages for line in page.paragraphs]
    return 2 * len(set(blocks)) <= len(blocks)


def keeps_body(pages: Sequence[Labelled], rule: BodyRule, before: BodyRule) -> bool:
    return all(coverage(page, rule).body >= coverage(page, before).body for page in pages)


def with_fallback(pages: Sequence[Labelled], rule: BodyRule) -> BodyRule:
    """A page or two cannot show a site's other templates.

    So where its container is absent, the rule takes the paragraphs of the `<article>` that holds the
    headline, provided that these would have served on the samples.
    """
    container = rule.container_css
    is_single = all(len(page.sample.document.nodes(container)) == 1 for page in pages)
    if is_single and all(len(page.paragraphs) == 1 for page in pages):
        rule = replace(rule, multi=True)  # What holds a news flash may be one paragraph of a longer text.
    if re.search(r"[\s,]|^article$", container) or not (is_single or rule.multi):
        return rule
    paragraphs = replace(rule, css="article:has(h1) p", multi=True)
    if any(coverage(page, paragraphs).f1 < MIN_FALLBACK_F1 for page in pages):
        return rule
    is_article = any(e.tag == "article" for page in pages for e in page.sample.document.select(container))
    absent = f":not({container})" if is_article else f":not(:has({container}))"
    both = replace(paragraphs, css=f"{rule.css}, article:has(h1){absent} p")
    return both if all(coverage(page, both) == coverage(page, rule) for page in pages) else rule


def ambiguity(pages: Sequence[Labelled], rule: BodyRule) -> float:
    """A selector that is right only because its first match is may be wrong on the next page."""
    return 0 if rule.multi else 3 * fmean(len(page.sample.document.nodes(rule.css)) > 1 for page in pages)


def promise(page: Labelled, containers: Sequence[HtmlElement]) -> float:
    """F1, supposing that most boilerplate can be excluded."""
    body, junk = sum(map(page.body, containers)), sum(map(page.junk, containers))
    return 2 * body / (body + 0.1 * junk + page.body.total)


def merit(pages: Sequence[Labelled], rule: BodyRule) -> float:
    """The more that had to be excluded, the more will be missed on the next page."""
    bare = replace(rule, exclude=())
    fit = fmean(0.9 * coverage(page, rule).f1 + 0.1 * coverage(page, bare).f1 for page in pages)
    return fit - _penalty(rule)


def _best_possible_merit(pages: Sequence[Labelled], bare: BodyRule) -> float:
    """If all of its boilerplate could be excluded at no cost."""
    covered = [coverage(page, bare) for page in pages]
    fit = fmean(0.9 * replace(each, boilerplate=0, navigation=0).f1 + 0.1 * each.f1 for each in covered)
    return fit - _penalty(bare)


def _penalty(rule: BodyRule) -> float:
    """On a page without names every selector is costly, and then it matters more to be right."""
    return COST_WEIGHT * (min(rule.cost, 8) + 0.25 * max(rule.cost - 8, 0) + 0.3 * len(rule.exclude))


def _with_exclusions(pages: Sequence[Labelled], rule: BodyRule) -> BodyRule:
    scopes = [(page, containers_of(page, rule)) for page in pages]
    return replace(rule, exclude=choose_exclusions(scopes, rule.css))


def _candidates(page: Labelled) -> Iterable[BodyRule]:
    core = page.core
    if core is None:
        return
    wrappers = [core, *core.iterancestors()][: MAX_WRAPPERS + 1]
    for height, wrapper in enumerate(wrappers):
        if wrapper.tag not in ("body", "html"):
            for name in container_names(wrapper)[: 8 if height == 0 else 4]:
                yield BodyRule(name.css, name.cost + height)
    blocks = Counter(line.block for line in page.paragraphs)
    if not blocks:
        return
    block = blocks.most_common(1)[0][0]
    home = block.getparent() if block.tag in FLOW_TAGS or len(blocks) > 1 else block
    if home is None:
        return
    home_names = [Name(6, "body")] if home.tag == "body" else container_names(home)[:4]
    for name in home_names:
        if home.tag != "body":
            yield BodyRule(name.css, name.cost + 1.5, multi=True)
        # A text that is broken by `<br>` may stand outside any paragraph on the next page.
        if home is not block and block.tag == "p" and 2 * len(blocks) > blocks.total():
            yield BodyRule(flow_of(page, home, name.css), name.cost + FLOW_COST, multi=True)
    if home is not block:
        for name in names_of(block, _APT)[:2]:
            if not is_plain_tag(name.css):
                yield BodyRule(name.css, name.cost + 5, multi=True)


def container_names(element: HtmlElement) -> list[Name]:
    names = selectors_for(element, _APT)
    placed = [name for name in names if ":nth" in name.css][:1]
    return [*names[:3], *placed, *(name for name in names[3:] if name not in placed)]


def flow_of(page: Labelled, home: HtmlElement, css: str) -> str:
    """The container's own paragraphs, headings, lists and quotations, and nothing that is boxed in between."""
    tags = [
        tag
        for tag in _FLOW
        if not sum(page.junk(e) - page.body(e) for e in home.findall(tag)) > 0 or tag == "p"
    ]
    return f"{css} > :is({', '.join(tags)})"
