"""A title or an author that shares its element with something else: a kicker, the site's name, a date, a button."""

from collections.abc import Iterator, Sequence
from itertools import islice

from lxml.html import HtmlElement

from issuetracker.extract.article.generic.byline import names_publisher
from issuetracker.extract.document.text import key_of, text_of
from issuetracker.extract.lexicon.boilerplate import REPORTERS_NAME
from issuetracker.learn.labels.roles import Labelled
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.field import FieldLocation, Spec, fit_field
from issuetracker.learn.selectors.names import names_of
from issuetracker.learn.selectors.sign_offs import literal

MAX_PARTS = 6
MAX_BYLINE_WIDTH = 200

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d"
_AFTER_NAME = (
    rf"{_MONTH}|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|(?:on|in|Published|Updated)\b|[|·•/–—(\d]|- "
)
_BYLINES = (
    rf"({REPORTERS_NAME}(?:(?:, ?| ?· ?){REPORTERS_NAME})*)",
    rf"^(?:(?i:by|von|par|por):? )?(.+?)(?:,? (?:{_AFTER_NAME})|$)",
)
_SIGNED = rf"(?:^|[^가-힣])({REPORTERS_NAME})[^\pL\n]*(?:[\w.+-]+@[\w.-]+\PL?)?(?:\n.{{0,120}}){{0,8}}$"


def trimmed_title(spec: Spec, samples: Sequence[Sample]) -> Spec:
    """So that it reads what the generic reader does, where that is only less."""
    wanted = {s: s.article.title for s in samples if s.article}
    read = {sample: " ".join(sample.values("title", spec)).replace("\n", " ") for sample in wanted}
    longer = [s for s, title in wanted.items() if key_of(title) != key_of(read[s]) and title in read[s]]
    if not longer:
        return spec
    first = longer[0]
    before, _, after = read[first].partition(wanted[first])
    options = list(_without_parts(spec, first, wanted[first]))
    if any(name in key_of(before + after) for name in first.site_names) or spec["css"] == "head > title":
        options.append(spec | {"regex": f"(?s)^(?:{literal(before)})?(.+?)(?:{literal(after)})?$"})
        if after.strip():  # Between the headline and the site's name may stand a section.
            separator = literal(after[: len(after) - len(after.lstrip()) + 1])
            options.append(spec | {"regex": f"^(.+?){separator}"})
    return max([spec, *options], key=lambda each: _hits("title", each, wanted))


def trimmed_author(spec: Spec | None, pages: Sequence[Labelled], body: Spec) -> Spec | None:
    """So that it reads the writer whom the pages show, and nothing else."""
    samples = [page.sample for page in pages]
    wanted = {
        sample: author
        for sample in samples
        if sample.article
        and (author := sample.article.author)
        and not names_publisher(author, sample.metadata)
    }
    if spec:
        options = [spec, *(spec | {"regex": pattern} for pattern in _BYLINES)]
        best = max(options, key=lambda each: _hits("author", each, wanted))
        return best if _hits("author", best, wanted) == len(wanted) else spec
    if all(author == sample.metadata.author for sample, author in wanted.items()):
        return None
    found = [_in_byline(pattern, wanted) for pattern in _BYLINES]
    if "json" not in body:
        found.append({key: body[key] for key in ("css", "multi") if key in body} | {"regex": _SIGNED})
    best = max(filter(None, found), key=lambda each: _hits("author", each, wanted), default={})
    return best if 2 * _hits("author", best, wanted) > len(samples) else None


def _hits(name: str, spec: Spec, wanted: dict[Sample, str]) -> int:
    return sum(
        key_of(" ".join(sample.values(name, spec))) == key_of(value) for sample, value in wanted.items()
    )


def _without_parts(spec: Spec, sample: Sample, title: str) -> Iterator[Spec]:
    for heading in sample.document.select(spec["css"])[:1]:
        for part in islice(heading.iterdescendants(), MAX_PARTS):
            if key_of(text_of(heading, [part])) == key_of(title):
                names = [name.css for name in names_of(part)] or [str(part.tag)]
                yield spec | {"exclude": names[:1]}


def _in_byline(pattern: str, wanted: dict[Sample, str]) -> Spec | None:
    def grade(sample: Sample, spec: Spec) -> float:
        values = sample.values("author", spec | {"regex": pattern})
        return 0 if not values else 1 if key_of(values[0]) == key_of(wanted[sample]) else -2

    locations = [
        FieldLocation(sample, each) for sample, name in wanted.items() for each in _holders(sample, name)
    ]
    spec = fit_field("author", locations, list(wanted), grade)
    return spec and spec | {"regex": pattern}


def _holders(sample: Sample, name: str) -> list[HtmlElement]:
    lines = (line for line in sample.layout.lines if line.width <= MAX_BYLINE_WIDTH and not line.is_prose)
    return [line.holder for line in lines if key_of(name) in line.key][:2]
