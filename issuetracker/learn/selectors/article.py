"""A whole page rule, from sample pages and, where a model was asked, the elements that it pointed at."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice, takewhile
from operator import is_not
from typing import Any

from lxml.html import HtmlElement

from issuetracker.extract.document.text import key_of, text_of
from issuetracker.learn.labels.article_fields import date_locations, find_locations
from issuetracker.learn.labels.consensus import label_pages
from issuetracker.learn.labels.headline import agreement, declared_titles, find_headline
from issuetracker.learn.labels.roles import Labelled, label_page
from issuetracker.learn.labels.vocabulary import APT_WORDS, names_boilerplate, names_media
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.samples.sample_set import Pointers
from issuetracker.learn.selectors.body import (
    BodyRule,
    containers_of,
    fit_body,
    with_alternatives,
    with_fallback,
    with_usual_exclusions,
)
from issuetracker.learn.selectors.exclusions import MAX_EXCLUSIONS
from issuetracker.learn.selectors.field import MAX_COST, FieldLocation, Spec, fit_field
from issuetracker.learn.selectors.names import names_of, words_of
from issuetracker.learn.selectors.sign_offs import without_sign_offs
from issuetracker.learn.validate.article_values import (
    MAX_IMAGES,
    expected_author,
    loses_precision,
    wrong_value,
)
from issuetracker.learn.validate.selectors import alternatives

MAX_OPTIONAL_COST = 7.0  # Where the metadata can fill in, a field is not worth a brittle selector.
MAX_PAGES_FOR_FALLBACK = 2
MAX_MIN_CHARS = 150
MAX_LINK_SHARE = 0.6

_OPTIONAL = ("summary", "author", "published_at", "category", "tags")
_Headlines = dict[Sample, HtmlElement | None]


def fit_page_rule(samples: Sequence[Sample], pointers: Pointers | None = None) -> dict[str, Any]:
    """The title, the body and what follows from them. `pointers` are into the first sample."""
    pages, headlines = _study(samples, pointers)
    selectors = {"title": _fit_title(pages, pages[:1] if pointers else pages, headlines)}
    if body := fit_body(pages, pages[0] if pointers else None):
        body = with_usual_exclusions(pages, body if pointers else with_alternatives(pages, body))
        widened = with_fallback(pages, body) if len(samples) <= MAX_PAGES_FOR_FALLBACK else body
        selectors["main_content"] = without_sign_offs(widened.to_spec(), samples)
        selectors["images"] = _fit_images(pages, body)
        selectors["checks"] = _checks(samples, body)
    return {name: spec for name, spec in selectors.items() if spec}


def with_optional_fields(
    selectors: dict[str, Any], samples: Sequence[Sample], pointers: Pointers | None = None
) -> dict[str, Any]:
    """The rule with every other field that the pages show. Where a model points in vain, the code looks."""
    pages, headlines = _study(samples, pointers)
    found = {
        name: _fit_optional(
            name, pages, headlines, _pointed_locations(name, pages[0], pointers.at(name) if pointers else ())
        )
        for name in _OPTIONAL
    }
    required = {name: selectors[name] for name in ("title", "main_content")}
    return required | {name: spec for name, spec in found.items() if spec} | selectors


def _study(samples: Sequence[Sample], pointers: Pointers | None) -> tuple[list[Labelled], _Headlines]:
    pages = label_pages(samples)
    if pointers and pointers.at("main_content"):
        pages[0] = label_page(samples[0], samples, _container(pointers.at("main_content")[0]))
    headlines = {page.sample: find_headline(page, pages) for page in pages}
    if pointers and pointers.at("title"):
        headlines[samples[0]] = pointers.at("title")[0]
    return pages, headlines


def _container(pointed: HtmlElement) -> HtmlElement:
    """A model that points at one paragraph means the text that it is part of."""
    paragraph = next((each for each in (pointed, *pointed.iterancestors()) if each.tag == "p"), None)
    parent = None if paragraph is None else paragraph.getparent()
    return pointed if parent is None else parent


def _fit_title(pages: Sequence[Labelled], sources: Sequence[Labelled], headlines: _Headlines) -> Spec | None:
    locations = [
        FieldLocation(p.sample, found) for p in sources if (found := headlines[p.sample]) is not None
    ]
    wanted = {sample: "" if found is None else key_of(text_of(found)) for sample, found in headlines.items()}
    declared = {page.sample: declared_titles(page, pages) for page in pages}

    def grade(sample: Sample, spec: Spec) -> float:
        key = key_of("".join(sample.values("title", spec)))
        if not key:
            return 0
        return 1 if key == wanted[sample] else 0.7 if agreement(key, declared[sample]) >= 0.8 else -1

    samples = [page.sample for page in pages]
    choices = [
        fit_field("title", locations, samples, grade),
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


def _pointed_locations(name: str, page: Labelled, elements: Sequence[HtmlElement]) -> list[FieldLocation]:
    locations: list[FieldLocation] = []
    for pointed in elements:
        if name == "published_at":
            locations += [
                location
                for each in (*pointed.iter("time"), pointed)
                for location in date_locations(page, each)
            ]
        elif name == "tags":
            locations += [
                FieldLocation(page.sample, each, multi=True) for each in [*pointed.iter("a"), pointed][:1]
            ]
        else:
            locations.append(FieldLocation(page.sample, pointed))
    return locations


def _fit_optional(
    name: str, pages: Sequence[Labelled], headlines: _Headlines, pointed: Sequence[FieldLocation]
) -> Spec | None:
    found = {page.sample: find_locations(name, page, headlines[page.sample]) for page in pages}
    by_sample = {page.sample: page for page in pages}
    is_needed = name in ("author", "published_at") and not any(_is_declared(name, page) for page in pages)
    for locations in (pointed, list(chain.from_iterable(found.values()))):
        if not locations:
            continue
        places = {
            sample: {s.element for s in (*locations, *found[sample]) if s.sample is sample}
            for sample in found
        }
        grade = partial(_grade_optional, name, by_sample, places)
        if spec := fit_field(
            name, locations, list(found), grade, MAX_COST if is_needed else MAX_OPTIONAL_COST
        ):
            return spec
    return None


def _is_declared(name: str, page: Labelled) -> bool:
    metadata = page.sample.metadata
    return bool(metadata.author and expected_author(page) if name == "author" else metadata.own_date)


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
    """The pictures in the body's container, but for those in boilerplate that is not a figure."""
    exclude: dict[str, None] = {}
    for page in pages:
        for container in containers_of(page, replace(body, css=body.container_css)):
            for image in islice(container.iter("img"), MAX_IMAGES):
                boxes = takewhile(partial(is_not, container), image.iterancestors())
                names = [name.css for box in boxes if not page.body(box) for name in names_of(box)]
                boilerplate = [css for css in names if names_boilerplate(css) and not names_media(css)]
                if boilerplate and exclude.keys().isdisjoint(boilerplate):
                    exclude[boilerplate[0]] = None
    css = ", ".join(f"{member} img" for member in alternatives(body.container_css))
    spec: Spec = {"css": css, "attribute": "src", "multi": True}
    if exclude:
        spec["exclude"] = list(exclude)[:MAX_EXCLUSIONS]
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
