"""Judging what a page rule reads, field by field."""

from collections.abc import Iterator, Sequence

from issuetracker.domain.failures import CrawlError
from issuetracker.extract.article.rule import run_checks
from issuetracker.extract.document.text import key_of, text_of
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
from issuetracker.learn.labels.label import Source
from issuetracker.learn.labels.roles import PROSE_SIZE, Labelled
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.validate.article_body import is_site_part, judge_body
from issuetracker.learn.validate.article_values import judge_value
from issuetracker.learn.validate.verdicts import Opinion, PageResult, Verdict, quote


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
        run_checks(reading, rule.checks, context)
    except CrawlError as error:
        return PageResult(values, error=error.message)
    title = _judge_title(page, pages, reading["title"])
    verdicts = {
        "title": title.with_opinions(_title_opinions(page, pages, values["title"][0], title)),
        "main_content": judge_body(page, reading["main_content"]),
    }
    for name in reading.keys() - verdicts.keys():
        if found := values.get(name) or [match.value for match in reading[name].matches]:
            verdicts[name] = judge_value(name, page, found[0].split("\n") if name == "author" else found)
    return PageResult(values, verdicts)


def _spelled(value: str | ParsedDate | tuple[str, ...]) -> Sequence[str]:
    if isinstance(value, tuple):
        return value
    return [value.moment.isoformat() if isinstance(value, ParsedDate) else value]


def _judge_title(page: Labelled, pages: Sequence[Labelled], reading: Found) -> Verdict:
    title = reading.value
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
    why = f"gives {quote(title)}, but the page's headline is {quote(expected)}"
    element = page.sample.document.elements.get(reading.matches[0].node.mem_id)
    return (
        Verdict(0, why) if element is not None and is_site_part(page, element) else Verdict(0, objection=why)
    )


def _title_opinions(
    page: Labelled, pages: Sequence[Labelled], title: str, verdict: Verdict
) -> Iterator[Opinion]:
    """A site may word a title anew for search engines, so one that differs disputes nothing on its own."""
    sample, headline, own = page.sample, find_headline(page, pages), declared_titles(page, pages)
    readings = {
        Source.STORED: [sample.earlier.get("title") or ""],
        Source.METADATA: [each for each in sample.metadata.titles() if key_of(each[:MAX_TITLE_CHARS]) in own],
        Source.HEURISTIC: [] if headline is None else [text_of(headline)],
    }
    for source, titles in readings.items():
        if keys := list(filter(None, map(key_of, titles))):
            agrees = agreement(key_of(title), keys) >= AGREEMENT
            is_telling = agrees or verdict.objection or source is Source.STORED
            yield Opinion(source, titles[0], agrees if is_telling else None)
