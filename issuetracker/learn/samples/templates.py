"""For each built-in type: which pages are of it, which are copies, and which share a template."""

from collections.abc import Sequence

from issuetracker.domain.record_types import LIST
from issuetracker.domain.urls import url_id
from issuetracker.learn.labels.consensus import label_pages
from issuetracker.learn.labels.roles import Labelled, label_page
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.body import BodyRule, coverage, fit_body

MAX_TEMPLATES = 3
ARTICLE_SIZE = 600


def is_same_article(sample: Sample, other: Sample) -> bool:
    if url_id(sample.url) == url_id(other.url):
        return True
    mine, theirs = sample.article, other.article
    return bool(mine and theirs and (mine.title, mine.main_content) == (theirs.title, theirs.main_content))


def is_same_product(sample: Sample, other: Sample) -> bool:
    return url_id(sample.url) == url_id(other.url) or bool(sample.product and sample.product == other.product)


def why_no_article(sample: Sample, detected: str) -> str | None:
    if sample.embedded_body:
        return None
    page = label_page(sample, [sample])
    if page.core is None:
        return "holds no article"
    if detected == LIST and (page.body.total < ARTICLE_SIZE / 4 or _is_teasers(page)):
        return "is a list, not an article"
    return None


def why_no_list(sample: Sample, detected: str) -> str | None:
    if detected == LIST:
        return None
    page = label_page(sample, [sample])
    is_article = page.body.total >= ARTICLE_SIZE or len(sample.links) < 2 <= len(page.paragraphs)
    return "is an article, not a list" if is_article and not _is_teasers(page) else None


def why_no_product(sample: Sample, detected: str) -> str | None:
    return "is a list, not a product's page" if detected == LIST and sample.product is None else None


def _is_teasers(page: Labelled) -> bool:
    """Whether what passes for the article's text is headlines and their snippets."""
    teasers = " ".join(f"{link.title} {link.snippet}" for link in page.sample.links)
    return 2 * sum(line.text[:80] in teasers for line in page.paragraphs) >= max(len(page.paragraphs), 1)


def article_templates(samples: Sequence[Sample]) -> list[list[Sample]]:
    """Pages share a template if one selector finds the body on them all."""
    in_json = [sample for sample in samples if sample.embedded_body]
    waiting = label_pages([sample for sample in samples if sample not in in_json])
    groups: list[list[Sample]] = []
    while len(waiting) > 1 and len(groups) < MAX_TEMPLATES and (rule := fit_body(waiting)):
        members = [page for page in waiting if coverage(page, rule).f1 >= 0.75]
        if len(members) >= 3:
            members = [page for page in waiting if page in members or _is_outvoted(page, rule)]
        if not members:
            break
        groups.append([page.sample for page in members])
        waiting = [page for page in waiting if page not in members]
    groups += [[page.sample] for page in waiting] + ([in_json] if in_json else [])
    return sorted(groups, key=len, reverse=True)[:MAX_TEMPLATES]


def _is_outvoted(page: Labelled, rule: BodyRule) -> bool:
    """The others' selector finds as much text here, so it is the generic reader that went astray."""
    covered = coverage(page, rule)
    return covered.recall < 0.2 and covered.boilerplate > 0.5 * covered.wanted
