"""Sorting a host's pages: which are worth learning from, and which of those share a template."""

from dataclasses import replace

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.record_types import PAGE
from issuetracker.domain.urls import public_url, url_id
from issuetracker.extract.screening.block_pages import block_page_failure, notice_failure
from issuetracker.extract.screening.detection import detect_type
from issuetracker.learn.labellers import LABELLERS, Labeller
from issuetracker.learn.samples.sample import Sample, sample_of
from issuetracker.learn.samples.sample_set import MAX_SAMPLES, Refusal, SampleSet

MAX_PAGES_EXAMINED = 24
MAX_REASONS = 5


def split_templates(sample_set: SampleSet) -> list[SampleSet] | Refusal:
    """One sample set for each template, the largest first, without junk, block pages or pages of another type."""
    labeller = LABELLERS.get(sample_set.target_type)
    samples, reasons = _usable(sample_set, labeller)
    if not samples:
        return Refusal(tuple(reasons[:MAX_REASONS]) or ("there is no page to learn from",))
    groups = labeller.templates(samples) if labeller and labeller.templates else [samples]
    return [replace(sample_set, pages=tuple(sample.page for sample in group)) for group in groups]


def _usable(sample_set: SampleSet, labeller: Labeller | None) -> tuple[list[Sample], list[str]]:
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
            is_shown = url_id(page.url) in sample_set.examples  # A person has said what it is.
            # A user's record may be a few words, or stand in a script, so no page is too bare for it.
            screen = block_page_failure if labeller else notice_failure
            if not is_shown and (failure := screen(sample.document)):
                is_shell = failure.code is Code.EMPTY_SHELL and sample_set.target_type == PAGE
                if not (is_shell and sample.embedded_body):
                    raise failure
        except CrawlError as error:
            reasons.append(f"{page.url[:200]}: {error.message}")
            continue
        if is_shown:
            certain.append(sample)
        elif any(_is_copy(sample, other, labeller) for other in (*certain, *possible)):
            continue
        elif labeller is None:
            certain.append(sample)
        elif why := labeller.why_not(sample, detected := detect_type(sample.document, sample.metadata)):
            reasons.append(f"{public_url(page.url)} {why}")
        else:
            (certain if detected == sample_set.target_type else possible).append(sample)
        if len(certain) == MAX_SAMPLES:
            break
    if certain and not (labeller and labeller.templates):  # Nothing would set a stray page apart.
        return certain, reasons
    return (certain + possible)[:MAX_SAMPLES], reasons


def _is_copy(sample: Sample, other: Sample, labeller: Labeller | None) -> bool:
    """One page under two addresses would make all of its text look like boilerplate."""
    if labeller is None:  # A user's values may stand in scripts or attributes alone.
        return sample.page.body == other.page.body or url_id(sample.url) == url_id(other.url)
    return sample.line_keys == other.line_keys or labeller.is_copy(sample, other)
