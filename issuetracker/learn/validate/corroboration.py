"""Which sources bear out what a rule reads, and which read the pages otherwise."""

from collections import Counter
from collections.abc import Mapping, Sequence

from issuetracker.domain.urls import public_url
from issuetracker.learn.labels.label import Source
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.validate.evidence import Dispute, excerpt
from issuetracker.learn.validate.verdicts import PageResult, quote

MAX_DISPUTES_A_FIELD = 3

_RULE = "rule"  # Names the rule's own reading where no source pointed at it.


def sources_of(name: str, results: Sequence[PageResult], pointer: Source | None) -> tuple[str, ...]:
    """The source that pointed, then each that agrees on half of the pages and differs on none."""
    verdicts = [result.verdicts[name] for result in results if name in result.verdicts]
    votes = Counter(source for verdict in verdicts for source in verdict.agreeing)
    rivals = {source for verdict in verdicts for source in verdict.rivals}
    agreed = [source for source in Source if 2 * votes[source] >= len(results) and source not in rivals]
    return tuple(dict.fromkeys(source.value for source in (pointer, *agreed) if source))


def disputes_of(
    name: str, samples: Sequence[Sample], results: Sequence[PageResult], pointer: Source | None
) -> list[Dispute]:
    disputes = []
    for sample, result in zip(samples, results, strict=True):
        verdict = result.verdicts.get(name)
        if verdict and verdict.rivals and not verdict.fault:
            author = pointer.value if pointer and pointer not in verdict.rivals else _RULE
            readings = {author: "\n".join(result.values.get(name, ()))}
            readings |= {source.value: text for source, text in verdict.rivals.items()}
            excerpts = {source: excerpt(text) for source, text in readings.items()}
            disputes.append(Dispute(name, public_url(sample.url), excerpts))
    return disputes[:MAX_DISPUTES_A_FIELD]


def doubt_about(dispute: Dispute) -> str:
    readings = ", ".join(f"the {source} reads {quote(text)}" for source, text in dispute.readings.items())
    return f"the sources disagree on {dispute.field}: {readings}, on {dispute.url[:200]}"


def pointers_among(sources: Mapping[str, Sequence[str]]) -> dict[str, Source]:
    """For each field of some evidence, the source that stands behind it, if that is more than the page."""
    first = {name: Source(found[0]) for name, found in sources.items() if found}
    return {name: each for name, each in first.items() if each not in (Source.METADATA, Source.HEURISTIC)}
