"""Judging what a page rule reads: the right title, and a body that is prose, whole and free of boilerplate."""

from collections import Counter
from collections.abc import Sequence

from issuetracker.domain.failures import CrawlError
from issuetracker.extract.article.rule import run_checks
from issuetracker.extract.document.text import key_of, text_of, width
from issuetracker.extract.rules.apply import Found, read_fields, require_fields
from issuetracker.extract.rules.compiled import CompiledRule
from issuetracker.extract.rules.values import Page
from issuetracker.extract.values.dates.parse import ParsedDate
from issuetracker.learn.labels.consensus import label_pages
from issuetracker.learn.labels.headline import (
    AGREEMENT,
    MAX_TITLE_CHARS,
    agreement,
    declared_titles,
    find_headline,
)
from issuetracker.learn.labels.roles import PROSE_SIZE, Labelled, TextRole
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.body import BodyRule, coverage
from issuetracker.learn.validate.article_values import wrong_value
from issuetracker.learn.validate.verdicts import PageResult, Verdict, quote

MIN_RECALL = 0.7
MAX_NAVIGATION_SHARE = 0.2
MAX_BOILERPLATE_SHARE = 0.5
SMALL_BOILERPLATE_SIZE = 250  # A headline and a byline can outweigh a news flash without spoiling it.


def judge_pages(samples: Sequence[Sample], rule: CompiledRule) -> list[PageResult]:
    pages = label_pages(samples)
    return [_judge(page, pages, rule) for page in pages]


def _judge(page: Labelled, pages: Sequence[Labelled], rule: CompiledRule) -> PageResult:
    sample = page.sample
    context = Page(sample.document, sample.metadata)
    try:
        reading = read_fields(context, rule.fields.values())
    except CrawlError as error:
        return PageResult(error=error.message)
    values = {name: _spelled(found.value) for name, found in reading.items() if found.value}
    try:
        require_fields(context, reading.values())
        run_checks(reading, rule.checks, sample.metadata)
    except CrawlError as error:
        return PageResult(values, error=error.message)
    verdicts = {
        "title": _judge_title(page, pages, values["title"][0]),
        "main_content": _judge_body(page, reading["main_content"]),
    }
    for name in reading.keys() - verdicts.keys():
        if found := values.get(name) or [match.value for match in reading[name].matches]:
            why = wrong_value(name, page, found[0].split("\n") if name == "author" else found)
            verdicts[name] = Verdict(0, f"gives {quote(found[0])}, which {why}") if why else Verdict(1)
    return PageResult(values, verdicts)


def _spelled(value: str | ParsedDate | tuple[str, ...]) -> Sequence[str]:
    if isinstance(value, tuple):
        return value
    return [value.moment.isoformat() if isinstance(value, ParsedDate) else value]


def _judge_title(page: Labelled, pages: Sequence[Labelled], title: str) -> Verdict:
    key, declared = key_of(title), declared_titles(page, pages)
    if len(title) > MAX_TITLE_CHARS:
        return Verdict(0, f"gives {len(title)} characters, far more than a headline")
    if key in page.sample.site_names:
        return Verdict(0, f"gives the site's name, {quote(title)}")
    if "\n" not in title and key in declared:
        return Verdict(1)
    if any(line.width >= PROSE_SIZE and line.key != key and line.key in key for line in page.paragraphs):
        return Verdict(0, f"gives {quote(title)}, which runs into the article's text")
    if agreement(key, declared) >= AGREEMENT:
        return Verdict(1)
    headline = find_headline(page, pages)
    if headline is not None and agreement(key, [key_of(text_of(headline))]) >= AGREEMENT:
        # Sites often declare another title for search engines, or none.
        return Verdict(0.9 if headline.tag == "h1" or not declared else 0.7)
    if headline is None and not declared and all(line.key != key for line in page.paragraphs):
        return Verdict(0.5, doubt="cannot be checked, as the page declares no title")
    expected = text_of(headline) if headline is not None else page.sample.metadata.title or ""
    return Verdict(0, f"gives {quote(title)}, but the page's headline is {quote(expected)}")


def _judge_body(page: Labelled, reading: Found) -> Verdict:
    text, spec = reading.value, reading.rule
    if page.core is None:
        is_prose = any(width(line) > 40 for line in text.split("\n"))
        return Verdict(0.5, doubt="cannot be checked") if is_prose else Verdict(0, "gives no prose")
    if (
        not spec.is_plain_css
        or spec.attribute
        or "::" in spec.css
        or not page.sample.layout.span(page.sample.document.select(spec.css)[0])
    ):
        sizes = _sizes_by_text(page, text)
    else:
        covered = coverage(page, BodyRule(spec.css, 0, spec.multi, spec.exclude))
        sizes = Counter({TextRole.BODY: int(covered.body), TextRole.BOILERPLATE: int(covered.boilerplate)})
        sizes[TextRole.NAVIGATION] = int(covered.navigation)
    recall = sizes[TextRole.BODY] / page.body.total
    total = max(sizes.total(), 1)
    junk = sizes[TextRole.BOILERPLATE] + sizes[TextRole.NAVIGATION]
    score = 2 * sizes[TextRole.BODY] / (total + page.body.total)
    if recall < 0.2 and sizes[TextRole.BODY] < junk + 1:
        return Verdict(0, f"gives {quote(text)}, but the article starts {quote(page.paragraphs[0].text)}")
    has_more = spec.is_plain_css and not spec.multi and len(page.sample.document.nodes(spec.css)) > 1
    if recall < MIN_RECALL or (has_more and _next_matches_add(page, reading, sizes[TextRole.BODY])):
        hint = (
            'select its container, or set "multi": true' if has_more else "select the container of all of it"
        )
        return Verdict(score, f"gives only {recall:.0%} of the article; {hint}")
    if sizes[TextRole.NAVIGATION] > MAX_NAVIGATION_SHARE * total or _spans_site(page, reading):
        return Verdict(score, "takes in the site's menus, links or comments; select less, or exclude them")
    if junk > max(MAX_BOILERPLATE_SHARE * total, SMALL_BOILERPLATE_SIZE):
        return Verdict(score, f"is {junk / total:.0%} boilerplate; select less, or exclude it")
    return Verdict(score)


def _next_matches_add(page: Labelled, reading: Found, found: int) -> bool:
    spec = reading.rule
    return coverage(page, BodyRule(spec.css, 0, True, spec.exclude)).body > 1.1 * found


def _spans_site(page: Labelled, reading: Found) -> bool:
    """Whether the body holds the site's menu or comments from outside the article, however short they are."""
    if page.core is None or not reading.rule.is_plain_css:
        return False
    layout, read = page.sample.layout, set(reading.value.split("\n"))
    core = layout.span(page.core)
    outside = [
        line.runs.start < core.start
        for line in layout.lines
        if page.roles[line.runs.start] is TextRole.NAVIGATION
        and line.runs.start not in core
        and line.text in read
    ]
    wrapper = page.sample.document.select(reading.rule.css)[0]
    return (
        len(set(outside)) == 2
        and len(layout.span(wrapper)) == len(layout.widths)
        and wrapper.tag != "article"
    )


def _sizes_by_text(page: Labelled, text: str) -> Counter[TextRole]:
    """For a body that is read from an attribute or a hidden element."""
    key = key_of(text)
    sizes: Counter[TextRole] = Counter()
    for line in page.sample.layout.lines:
        if len(line.key) > 10 and line.key in key and page.roles[line.runs.start] is not TextRole.EITHER:
            sizes[page.roles[line.runs.start]] += line.width
    return sizes
