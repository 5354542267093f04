"""The selector of a body that a source pointed at: those very elements, less what is not the article's."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from lxml.html import HtmlElement

from issuetracker.extract.document.text import BLOCK_TAGS, text_of
from issuetracker.learn.labels.consensus import label_pages
from issuetracker.learn.labels.copies import seems_hidden
from issuetracker.learn.labels.roles import FLOW_TAGS, BodyPlaces, Labelled, label_page
from issuetracker.learn.labels.vocabulary import APT_WORDS
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.samples.sample_set import Pointers
from issuetracker.learn.selectors.body import (
    FLOW_COST,
    BodyRule,
    ambiguity,
    container_names,
    containers_of,
    fit_body,
    flow_of,
    keeps_body,
    merit,
    outermost,
    promise,
    with_usual_exclusions,
)
from issuetracker.learn.selectors.candidates import same_text_as
from issuetracker.learn.selectors.exclusions import choose_exclusions, exclusions_for
from issuetracker.learn.selectors.names import words_of

MAX_NAMES = 12
# Among selectors that all find the element: the worth of the heuristic's agreement elsewhere, and of a unit of cost.
AGREEMENT_WEIGHT = 0.2
COST_WEIGHT = 0.01
VAGUE_COST = 4.0
MULTI_COST = 1.5

_APT = APT_WORDS["main_content"]


def body_places(sample: Sample, pointers: Pointers) -> BodyPlaces | None:
    pointed = [each for each in pointers.at("main_content") if sample.layout.span(each)]
    if not pointed:
        return None
    parts = outermost(pointed)
    if are_paragraphs := all(_is_paragraph(sample, part) for part in parts):
        parts = outermost(up for part in parts if (up := part.getparent()) is not None)
    # The outline folds like elements, so a text in many pieces is named by its first few.
    parts = [next((e for e in same_text_as(sample.layout, part) if e.get("class")), part) for part in parts]
    styles = Counter(map(_style, parts))
    kin = [
        each for part in parts if are_paragraphs or styles[_style(part)] > 1 for each in _kin(sample, part)
    ]
    dropped = [each for each in pointers.excluded if each not in parts]
    parts = outermost([*parts, *(each for each in kin if each not in dropped)])
    parts.sort(key=lambda part: sample.layout.span(part).start)
    inside = tuple(each for each in dropped if any(up in parts for up in each.iterancestors()))
    spans = list(map(sample.layout.span, parts))
    kept = [each for each in pointed if sample.layout.span(each) not in spans]
    return BodyPlaces(tuple(parts), inside, tuple(kept))


def _style(element: HtmlElement) -> tuple[object, ...]:
    parent = element.getparent()
    place = parent.get("class") or parent if parent is not None and element.get("class") else parent
    return element.tag, element.get("class"), element.get("id"), place


def _is_paragraph(sample: Sample, element: HtmlElement) -> bool:
    """A source that points at one paragraph means the text that it is part of."""
    if element.tag == "p":
        return True
    neighbours = (each for each in (element.getprevious(), element.getnext()) if each is not None)
    return len(sample.layout.lines_in(element)) == 1 and _style(element) in map(_style, neighbours)


def _kin(sample: Sample, part: HtmlElement) -> list[HtmlElement]:
    if not part.get("class"):
        return []
    return [
        each
        for each in sample.layout.top.iter(str(part.tag))
        if _style(each) == _style(part)
        and sample.layout.span(each)
        and not seems_hidden(each)
        and text_of(each) != text_of(part)
    ]


def fit_pointed_body(samples: Sequence[Sample], places: BodyPlaces) -> tuple[list[Labelled], BodyRule | None]:
    """Each page labelled by what the selector finds on it, and the selector. `places` are in the first."""
    unaided = label_pages(samples)
    first = label_page(samples[0], samples, places)
    rule = _selector(unaided, places.parts) or _selector_list(unaided, places.parts)
    if rule is None:
        return [first, *unaided[1:]], None
    asked = exclusions_for(places.dropped, first, [(page, containers_of(page, rule)) for page in unaided])
    # Taken for boilerplate, one list or heading with no name would cost the rule every other.
    named = {each for css in asked for each in samples[0].document.select(css)}
    dropped = tuple(
        each
        for each in places.dropped
        if _is_box(samples[0], each) or not named.isdisjoint((*each.iter(), *each.iterancestors()))
    )
    first = label_page(samples[0], samples, replace(places, dropped=dropped))
    pages = [first, *(_relabelled(page, samples, replace(rule, exclude=asked)) for page in unaided[1:])]
    around_kept = {up for each in places.kept for up in (each, *each.iterancestors())}

    def trimmed(bare: BodyRule) -> BodyRule:
        found = choose_exclusions([(page, containers_of(page, bare)) for page in pages], bare.css)
        spared = [css for css in found if around_kept.isdisjoint(samples[0].document.select(css))]
        return _with_needed(pages, replace(bare, exclude=tuple(spared)), asked)

    def worth(each: BodyRule) -> tuple[int, bool, float]:
        """Restoring one thing should not open the rule to all else that the next page has in its container."""
        is_as_unaided = each is not whole and _reads_paragraphs(unaided, places.parts)
        return -len(_runs_read(first, each) & unwanted), is_as_unaided, merit(pages, each)

    unwanted = {run for each in dropped for run in samples[0].layout.span(each)}
    best = whole = trimmed(rule)
    if "," not in rule.css and len(places.parts) == 1:
        # Where what has to go has no name, the element's own paragraphs are read, if no word is lost by it.
        flow = trimmed(BodyRule(flow_of(first, places.parts[0], rule.css), rule.cost + FLOW_COST, multi=True))
        if keeps_body(pages, flow, whole):
            best = max(whole, flow, key=worth)
    return pages, with_usual_exclusions(pages, best)


def _reads_paragraphs(pages: Sequence[Labelled], parts: Sequence[HtmlElement]) -> bool:
    """Whether the heuristic finds these very parts, and takes only their paragraphs."""
    own = fit_body(pages)
    if own is None or own.css == own.container_css:
        return False
    return _finds(pages[0].sample, BodyRule(own.container_css, 0), parts)


def _is_box(sample: Sample, element: HtmlElement) -> bool:
    tags = {each.tag for each in same_text_as(sample.layout, element)}
    return not tags.isdisjoint(BLOCK_TAGS - FLOW_TAGS)


def _with_needed(pages: Sequence[Labelled], rule: BodyRule, asked: Sequence[str]) -> BodyRule:
    """A second name for what is gone already can only cost the next page some text."""
    for css in asked:
        wider = replace(rule, exclude=(*rule.exclude, css))
        if any(_runs_read(page, wider) != _runs_read(page, rule) for page in pages):
            rule = wider
    return rule


def _runs_read(page: Labelled, rule: BodyRule) -> set[int]:
    span, select = page.sample.layout.span, page.sample.document.select
    parts = containers_of(page, rule)
    cuts = (each for css in rule.exclude for part in parts for each in select(css, part))
    return {run for part in parts for run in span(part)} - {run for each in cuts for run in span(each)}


def _relabelled(page: Labelled, samples: Sequence[Sample], rule: BodyRule) -> Labelled:
    parts, select = containers_of(page, rule), page.sample.document.select
    dropped = (
        each for css in rule.exclude for part in parts for each in select(css, part) if each is not part
    )
    return label_page(page.sample, samples, BodyPlaces(tuple(parts), tuple(dropped))) if parts else page


def _selector(pages: Sequence[Labelled], parts: Sequence[HtmlElement]) -> BodyRule | None:
    """The best of those that find these parts on the first page, and nothing else there."""
    sample = pages[0].sample
    rules = [
        BodyRule(name.css, name.cost + 0.5 * rank + _vagueness(name.css, multi), multi)
        for rank, element in enumerate(same_text_as(sample.layout, parts[0]))
        for name in container_names(element)[:MAX_NAMES]
        for multi in (False, True)
    ]

    def worth(rule: BodyRule) -> float:
        fit = fmean(
            bool(found) + AGREEMENT_WEIGHT * (promise(page, found) if page.core is not None else 0)
            for page in pages
            for found in [containers_of(page, rule)]
        )
        return fit - COST_WEIGHT * (rule.cost + ambiguity(pages, rule))

    return max((rule for rule in rules if _finds(sample, rule, parts)), key=worth, default=None)


def _vagueness(css: str, multi: bool) -> float:
    """A box that is not named for the article may turn up elsewhere on the next page, or in several pieces."""
    is_named = [not _APT.isdisjoint(words_of(step)) for step in css.split()]
    is_piece = any(is_named) and not is_named[-1] and css.split()[-1].startswith(".")
    return VAGUE_COST * (not any(is_named)) + MULTI_COST * (multi != is_piece)


def _selector_list(pages: Sequence[Labelled], parts: Sequence[HtmlElement]) -> BodyRule | None:
    """For parts of several kinds, such as a lead and the text after it."""
    kinds: dict[object, list[HtmlElement]] = defaultdict(list)
    for part in parts:
        kinds[_style(part)].append(part)
    rules = [rule for kind in kinds.values() if (rule := _selector(pages, kind))]
    listed = BodyRule(", ".join(rule.css for rule in rules), sum(rule.cost for rule in rules), multi=True)
    return listed if rules and _finds(pages[0].sample, listed, parts) else None


def _finds(sample: Sample, rule: BodyRule, parts: Sequence[HtmlElement]) -> bool:
    """A rule reads a match even if it is hidden, so one that the layout lacks counts too."""
    span = sample.layout.span
    found = [each for each in sample.document.select(rule.css) if span(each) or text_of(each)]
    found = outermost(found) if rule.multi else found[:1]
    return list(map(span, found)) == list(map(span, parts))
