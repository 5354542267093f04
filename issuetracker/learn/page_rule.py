"""A whole page rule, from sample pages and, where a model was asked, the elements that it pointed at."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from lxml.html import HtmlElement

from issuetracker.extract.text import text_of
from issuetracker.learn.body_rule import (
    BodyRule,
    containers_of,
    fit_body,
    with_fallback,
    with_usual_exclusions,
)
from issuetracker.learn.field_rule import MAX_COST, Spec, Spot, fit_field
from issuetracker.learn.headline import agreement, declared_titles, find_headline
from issuetracker.learn.lesson import Pointers
from issuetracker.learn.lines import key_of
from issuetracker.learn.names import words_of
from issuetracker.learn.page_spots import date_spots, find_spots
from issuetracker.learn.page_values import loses_precision, wrong_value
from issuetracker.learn.roles import Labelled, label_page, label_pages
from issuetracker.learn.samples import Sample
from issuetracker.learn.vocabulary import APT_WORDS, names_furniture, names_media

MAX_OPTIONAL_COST = 7.0  # Where the metadata can fill in, a field is not worth a brittle selector.
MAX_PAGES_FOR_FALLBACK = 2
MAX_MIN_CHARS = 100
MAX_LINK_SHARE = 0.6

_OPTIONAL = ("summary", "author", "published_at", "category", "tags")
_Headlines = dict[Sample, HtmlElement | None]


def fit_page_rule(samples: Sequence[Sample], pointers: Pointers | None = None) -> dict[str, Any]:
    """`pointers` are into the first sample. A field that cannot be learned is left out."""
    pages = label_pages(samples)
    if pointers:
        pages[0] = label_page(samples[0], samples, _container(pointers["main_content"][0]))
    headlines = {page.sample: find_headline(page, pages) for page in pages}
    if pointers:
        headlines[samples[0]] = pointers["title"][0]
    sources = pages[:1] if pointers else pages
    body = fit_body(pages, sources)
    selectors: dict[str, Any] = {"title": _fit_title(pages, sources, headlines), "main_content": None}
    if body:
        for name in _OPTIONAL:
            pointed = _pointed_spots(name, pages[0], (pointers or {}).get(name, ()))
            selectors[name] = _fit_optional(name, pages, headlines, pointed)
        body = with_usual_exclusions(pages, body)
        selectors["images"] = _fit_images(pages, body)
        if len(samples) <= MAX_PAGES_FOR_FALLBACK:
            body = with_fallback(pages, body)
        selectors["main_content"] = body.to_spec()
        selectors["checks"] = _checks(samples, body)
    return {name: spec for name, spec in selectors.items() if spec}


def _container(pointed: HtmlElement) -> HtmlElement:
    """A model that points at one paragraph means the text that it is part of."""
    paragraph = next((each for each in (pointed, *pointed.iterancestors()) if each.tag == "p"), None)
    parent = None if paragraph is None else paragraph.getparent()
    return pointed if parent is None else parent


def _fit_title(pages: Sequence[Labelled], sources: Sequence[Labelled], headlines: _Headlines) -> Spec | None:
    spots = [Spot(p.sample, found) for p in sources if (found := headlines[p.sample]) is not None]
    wanted = {sample: "" if found is None else key_of(text_of(found)) for sample, found in headlines.items()}
    declared = {page.sample: declared_titles(page, pages) for page in pages}

    def grade(sample: Sample, spec: Spec) -> float:
        key = key_of("".join(sample.values("title", spec)))
        if not key:
            return 0
        return 1 if key == wanted[sample] else 0.7 if agreement(key, declared[sample]) >= 0.8 else -1

    samples = [page.sample for page in pages]
    choices = [
        fit_field("title", spots, samples, grade),
        {"css": 'meta[property="og:title"]', "attribute": "content"},
        {"css": "head > title"},
    ]
    if len(sources) < len(pages) and choices[0] is None:
        return None
    graded = [(sum(grade(sample, spec) for sample in samples), spec) for spec in choices if spec]
    # A headline that readers see is taken unless it is lost on some page.
    if choices[0] and all(grade(sample, choices[0]) > 0 for sample in samples):
        return choices[0]
    total, best = max(graded, key=lambda entry: entry[0])
    return best if total > 0 else None


def _pointed_spots(name: str, page: Labelled, elements: Sequence[HtmlElement]) -> list[Spot]:
    spots: list[Spot] = []
    for pointed in elements:
        if name == "published_at":
            spots += [spot for each in (*pointed.iter("time"), pointed) for spot in date_spots(page, each)]
        elif name == "tags":
            spots += [Spot(page.sample, each, multi=True) for each in [*pointed.iter("a"), pointed][:1]]
        else:
            spots.append(Spot(page.sample, pointed))
    return spots


def _fit_optional(
    name: str, pages: Sequence[Labelled], headlines: _Headlines, pointed: Sequence[Spot]
) -> Spec | None:
    found = {page.sample: find_spots(name, page, headlines[page.sample]) for page in pages}
    by_sample = {page.sample: page for page in pages}
    is_needed = name in ("author", "published_at") and not any(_is_declared(name, sample) for sample in found)
    for spots in (pointed, list(chain.from_iterable(found.values()))):
        places = {
            sample: {s.element for s in (*spots, *found[sample]) if s.sample is sample} for sample in found
        }
        grade = partial(_grade_optional, name, by_sample, places)
        if spec := fit_field(name, spots, list(found), grade, MAX_COST if is_needed else MAX_OPTIONAL_COST):
            return spec
    return None


def _is_declared(name: str, sample: Sample) -> bool:
    return bool(sample.metadata.author if name == "author" else sample.metadata.published)


def _grade_optional(
    name: str,
    pages: dict[Sample, Labelled],
    places: dict[Sample, set[HtmlElement]],
    sample: Sample,
    spec: Spec,
) -> float:
    page, values = pages[sample], sample.values(name, spec)
    if not values:
        return 0
    if wrong_value(name, page, values) or (name == "published_at" and loses_precision(page, values[0])):
        return -2
    matches = sample.document.select(spec["css"])
    if (len(matches) > 1 or name == "tags") and not APT_WORDS[name].intersection(words_of(spec["css"])):
        return 0  # It is right by luck.
    if name == "tags":
        spans = [sample.layout.span(element) for element in matches]
        is_one_list = spans[-1].stop - spans[0].start <= 3 * len(matches)
        return 1 + 0.01 * len(values) if is_one_list and places[sample].intersection(matches) else -1
    if matches[0] in places[sample]:
        # The next article may have two authors.
        return 1 + 0.01 * (bool(spec.get("multi")) and len(matches) == len(set(values)))
    return 0.5 if name in ("published_at", "author") else -0.5


def _fit_images(pages: Sequence[Labelled], body: BodyRule) -> Spec | None:
    """The pictures in the body's container, but for those in furniture that is not a figure."""
    css = body.container_css
    containers = {page.sample: containers_of(page, replace(body, css=css)) for page in pages}
    if not any(next(each.iter("img"), None) is not None for found in containers.values() for each in found):
        return None
    spec: Spec = {"css": f"{css} img", "attribute": "src", "multi": True}
    if exclude := [each for each in body.exclude if names_furniture(each) and not names_media(each)]:
        spec["exclude"] = exclude
    return spec if any(page.sample.values("images", spec) for page in pages) else None


def _checks(samples: Sequence[Sample], body: BodyRule) -> dict[str, float]:
    """Loose enough for a news flash, and tight enough to fail on a teaser or a menu after a redesign."""
    lengths = [len("".join(sample.values("main_content", body.to_spec()))) for sample in samples]
    least = min(MAX_MIN_CHARS, min(filter(None, lengths), default=0) // 100 * 10)
    return (
        {"min_chars": least, "max_link_share": MAX_LINK_SHARE}
        if least
        else {"max_link_share": MAX_LINK_SHARE}
    )
