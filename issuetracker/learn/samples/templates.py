"""Sorting a host's pages: which are worth learning from, and which of those share a template."""

from collections.abc import Sequence
from dataclasses import replace

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.record_types import LIST, PAGE, PRODUCT
from issuetracker.domain.urls import public_url, url_id
from issuetracker.extract.screening.block_pages import block_page_failure
from issuetracker.extract.screening.detection import detect_type
from issuetracker.learn.labels.consensus import label_pages
from issuetracker.learn.labels.roles import Labelled, label_page
from issuetracker.learn.samples.sample import MAX_SAMPLES, Sample, sample_of
from issuetracker.learn.samples.sample_set import Refusal, SampleSet
from issuetracker.learn.selectors.body import BodyRule, coverage, fit_body

MAX_PAGES_EXAMINED = 24
MAX_TEMPLATES = 3
MAX_REASONS = 5
ARTICLE_SIZE = 600


def split_templates(sample_set: SampleSet) -> list[SampleSet] | Refusal:
    """One sample set for each template, the largest first, without junk, block pages or pages of another type."""
    samples, reasons = _usable(sample_set)
    if not samples:
        return Refusal(tuple(reasons[:MAX_REASONS]) or ("there is no page to learn from",))
    groups = _article_templates(samples) if sample_set.target_type == PAGE else [samples]
    return [replace(sample_set, pages=tuple(sample.page for sample in group)) for group in groups]


def _usable(sample_set: SampleSet) -> tuple[list[Sample], list[str]]:
    certain: list[Sample] = []
    possible: list[Sample] = []
    reasons = []
    for page in sample_set.pages[:MAX_PAGES_EXAMINED]:
        try:
            if page.status >= 400 or not page.body.strip():
                reasons.append(
                    f"{public_url(page.url)} is {'an error page' if page.body.strip() else 'blank'}"
                )
                continue
            sample = sample_of(sample_set, page)
            if failure := block_page_failure(sample.document):
                raise failure
        except CrawlError as error:
            reasons.append(f"{page.url[:200]}: {error.message}")
            continue
        if any(_is_copy(sample, other, sample_set.target_type) for other in (*certain, *possible)):
            continue
        detected = detect_type(sample.document, sample.metadata)
        if why := _why_not(sample_set.target_type, detected, sample):
            reasons.append(f"{public_url(page.url)} {why}")
        else:
            (certain if detected == sample_set.target_type else possible).append(sample)
        if len(certain) == MAX_SAMPLES:
            break
    if sample_set.target_type != PAGE and certain:
        return certain, reasons
    return (certain + possible)[:MAX_SAMPLES], reasons


def _is_copy(sample: Sample, other: Sample, kind: str) -> bool:
    """One article under two addresses would make all of its text look like boilerplate."""
    if sample.line_keys == other.line_keys:
        return True
    if kind == LIST:
        return False
    if url_id(sample.url) == url_id(other.url):
        return True
    if kind == PRODUCT:
        return sample.product is not None and sample.product == other.product
    mine, theirs = sample.article, other.article
    return bool(mine and theirs and (mine.title, mine.main_content) == (theirs.title, theirs.main_content))


def _why_not(wanted: str, detected: str, sample: Sample) -> str | None:
    """Detection alone does not overrule the type that was asked for: the page's text must bear it out."""
    if wanted == PRODUCT:
        is_other = detected != wanted and sample.product is None and detected == LIST
        return "is a list, not a product's page" if is_other else None
    if wanted == detected == LIST:
        return None
    page = label_page(sample, [sample])
    if wanted == LIST:
        is_article = page.body.total >= ARTICLE_SIZE or len(sample.links) < 2 <= len(page.paragraphs)
        return "is an article, not a list" if is_article and not _is_teasers(page) else None
    if page.core is None:
        return "holds no article"
    if detected == LIST and (page.body.total < ARTICLE_SIZE / 4 or _is_teasers(page)):
        return "is a list, not an article"
    return None


def _is_teasers(page: Labelled) -> bool:
    """Whether what passes for the article's text is headlines and their snippets."""
    teasers = " ".join(f"{link.title} {link.snippet}" for link in page.sample.links)
    return 2 * sum(line.text[:80] in teasers for line in page.paragraphs) >= max(len(page.paragraphs), 1)


def _article_templates(samples: Sequence[Sample]) -> list[list[Sample]]:
    """Pages share a template if one selector finds the body on them all."""
    waiting = label_pages(samples)
    groups: list[list[Sample]] = []
    while len(waiting) > 1 and len(groups) < MAX_TEMPLATES and (rule := fit_body(waiting)):
        members = [page for page in waiting if coverage(page, rule).f1 >= 0.75]
        if len(members) >= 3:
            members = [page for page in waiting if page in members or _is_outvoted(page, rule)]
        if not members:
            break
        groups.append([page.sample for page in members])
        waiting = [page for page in waiting if page not in members]
    groups += [[page.sample] for page in waiting]
    return sorted(groups, key=len, reverse=True)[:MAX_TEMPLATES]


def _is_outvoted(page: Labelled, rule: BodyRule) -> bool:
    """The others' selector finds as much text here, so it is the generic reader that went astray."""
    covered = coverage(page, rule)
    return covered.recall < 0.2 and covered.boilerplate > 0.5 * covered.wanted
