"""A whole page rule, from sample pages and, where a source pointed, those elements."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice, takewhile
from operator import is_not
from typing import Any

from lxml.html import HtmlElement

from issuetracker.domain.built_in_types import PAGE_TYPE
from issuetracker.extract.article.coverage import missed_text
from issuetracker.extract.document.text import key_of, text_of
from issuetracker.extract.rules.apply import read_fields
from issuetracker.extract.rules.compiled import compile_leniently
from issuetracker.extract.rules.values import Page
from issuetracker.learn.labels.article_fields import find_locations
from issuetracker.learn.labels.consensus import label_pages
from issuetracker.learn.labels.headline import agreement, declared_titles, find_headline
from issuetracker.learn.labels.roles import Labelled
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
from issuetracker.learn.selectors.candidates import same_text_as
from issuetracker.learn.selectors.exclusions import MAX_EXCLUSIONS
from issuetracker.learn.selectors.field import MAX_COST, FieldLocation, Spec, fit_field
from issuetracker.learn.selectors.names import names_of, words_of
from issuetracker.learn.selectors.pointed_body import body_places, fit_pointed_body
from issuetracker.learn.selectors.pointed_exclusions import unwanted_lines
from issuetracker.learn.selectors.pointed_field import fit_pointed_field
from issuetracker.learn.selectors.sign_offs import without_sign_offs
from issuetracker.learn.selectors.site_values import without_site_values
from issuetracker.learn.selectors.trimming import trimmed_author, trimmed_title
from issuetracker.learn.validate.article_values import (
    MAX_IMAGES,
    is_declared,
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
    pages, body = _fit_body(samples, pointers)
    headlines = _headlines(pages, pointers)
    is_pointed = bool(pointers and pointers.at("title"))
    selectors = {"title": (_fit_pointed_title if is_pointed else _fit_title)(pages, headlines)}
    if selectors["title"] and not is_pointed:
        selectors["title"] = trimmed_title(selectors["title"], samples)
    if in_json := _fit_embedded_body(samples):
        selectors["main_content"] = without_sign_offs(in_json, samples)
        selectors["checks"] = _checks(samples, in_json)
    elif body:
        widened = with_fallback(pages, body) if len(samples) <= MAX_PAGES_FOR_FALLBACK else body
        selectors["main_content"] = without_sign_offs(
            widened.to_spec(), samples, unwanted_lines(pages[0], pointers)
        )
        selectors["images"] = _fit_images(pages, body)
        whole = {"whole_body": True} if _is_whole(samples, selectors) else {}
        selectors["checks"] = _checks(samples, body.to_spec()) | whole
    return {name: spec for name, spec in selectors.items() if spec}


def with_optional_fields(
    selectors: dict[str, Any], samples: Sequence[Sample], pointers: Pointers | None = None
) -> dict[str, Any]:
    """The rule with every other field that the pages show."""
    pages = _fit_body(samples, pointers)[0]
    headlines = _headlines(pages, pointers)
    found = {
        name: fit_pointed_field(name, pages, pointers.at(name))
        if pointers and pointers.at(name)
        else _fit_optional(name, pages, headlines)
        for name in _OPTIONAL
    }
    if not (pointers and pointers.at("author")):
        found["author"] = trimmed_author(found["author"], pages, selectors["main_content"])
    required = {name: selectors[name] for name in ("title", "main_content")}
    return without_site_values(
        required | {name: spec for name, spec in found.items() if spec} | selectors, samples
    )


def _fit_embedded_body(samples: Sequence[Sample]) -> Spec | None:
    """For a template whose text is only in its JSON."""
    bodies = [body for sample in samples if (body := sample.embedded_body)]
    if len(bodies) < len(samples):
        return None
    (css, path), _ = Counter((body.css, body.json) for body in bodies).most_common(1)[0]
    return ({"css": css} if css else {}) | {"json": path, "multi": True}


def _is_whole(samples: Sequence[Sample], selectors: dict[str, Any]) -> bool:
    """Whether the samples pass that check. Where the site sets other prose beside every article, they cannot."""
    rule = compile_leniently({name: selectors[name] for name in ("title", "main_content")}, PAGE_TYPE)
    for sample in samples:
        page = Page(sample.document, sample.metadata)
        found = list(read_fields(page, rule.fields.values()).values())
        if len(found) == 2 and all(each.value for each in found) and missed_text(page, *found):
            return False
    return True


def _fit_body(samples: Sequence[Sample], pointers: Pointers | None) -> tuple[list[Labelled], BodyRule | None]:
    if pointers and (places := body_places(samples[0], pointers)):
        return samples[0].once(fit_pointed_body, tuple(samples), places)
    pages = label_pages(samples)
    body = None if pointers and pointers.at("main_content") else fit_body(pages)
    return pages, body and with_usual_exclusions(pages, with_alternatives(pages, body))


def _headlines(pages: Sequence[Labelled], pointers: Pointers | None) -> _Headlines:
    headlines = {page.sample: find_headline(page, pages) for page in pages}
    if pointers and pointers.at("title"):
        headlines[pages[0].sample] = pointers.at("title")[0]
    return headlines


def _fit_pointed_title(pages: Sequence[Labelled], headlines: _Headlines) -> Spec | None:
    """What the other pages declare only chooses among the selectors that find the element."""
    first = pages[0].sample
    pointed = headlines[first]
    assert pointed is not None
    known = {
        page.sample: [*declared_titles(page, pages), *([] if found is None else [key_of(text_of(found))])]
        for page in pages
        for found in [headlines[page.sample]]
    }

    def grade(sample: Sample, spec: Spec) -> float:
        values = sample.values("title", spec)
        if sample is first:
            return 1 if values == [text_of(pointed)] else -math.inf
        return 0 if not values else 1 if agreement(key_of(values[0]), known[sample]) >= 0.8 else 0.3

    locations = [FieldLocation(first, each) for each in same_text_as(first.layout, pointed)]
    return fit_field("title", locations, [page.sample for page in pages], grade)


def _fit_title(pages: Sequence[Labelled], headlines: _Headlines) -> Spec | None:
    locations = [FieldLocation(p.sample, found) for p in pages if (found := headlines[p.sample]) is not None]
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
    graded = [(sum(grade(sample, spec) for sample in samples), spec) for spec in choices if spec]
    # A headline that readers see is taken unless it is lost on some page.
    if choices[0] and all(grade(sample, choices[0]) > 0 for sample in samples):
        return choices[0]
    total, best = max(graded, key=lambda entry: entry[0])
    return best if total > 0 else None


def _fit_optional(name: str, pages: Sequence[Labelled], headlines: _Headlines) -> Spec | None:
    found = {page.sample: find_locations(name, page, headlines[page.sample]) for page in pages}
    by_sample = {page.sample: page for page in pages}
    is_needed = name in ("author", "published_at") and not any(is_declared(name, page) for page in pages)
    places = {sample: {location.element for location in found[sample]} for sample in found}
    grade = partial(_grade_optional, name, by_sample, places)
    locations = list(chain.from_iterable(found.values()))
    if name == "category" and 2 * sum(map(bool, found.values())) <= len(pages):
        return None  # Every article has a section, so a label on a few of them is something else.
    is_needed |= name == "category" and not any(page.sample.metadata.category for page in pages)
    return fit_field(name, locations, list(found), grade, MAX_COST if is_needed else MAX_OPTIONAL_COST)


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
    is_hashtags = name == "tags" and all(value.startswith("#") for value in values)
    if (
        (len(matches) > 1 or name == "tags")
        and not is_hashtags
        and not APT_WORDS[name].intersection(words_of(spec["css"]))
    ):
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
    is_amp = any(page.sample.document.nodes("amp-img") for page in pages)
    tag = ":is(img, amp-img)" if is_amp else "img"
    css = ", ".join(f"{member} {tag}" for member in alternatives(body.container_css))
    spec: Spec = {"css": css, "attribute": "src", "multi": True}
    if exclude:
        spec["exclude"] = list(exclude)[:MAX_EXCLUSIONS]
    return spec if any(page.sample.values("images", spec) for page in pages) else None


def _checks(samples: Sequence[Sample], body: Spec) -> Spec:
    """Loose enough for a news flash, and tight enough to fail on a teaser or a menu after a redesign."""
    lengths = [len("".join(sample.values("main_content", body))) for sample in samples]
    least = min(MAX_MIN_CHARS, min(filter(None, lengths), default=0) // 100 * 10)
    return (
        {"min_chars": least, "max_link_share": MAX_LINK_SHARE}
        if least
        else {"max_link_share": MAX_LINK_SHARE}
    )
