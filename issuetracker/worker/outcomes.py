"""The one place that turns what happened to a page, or to an attempt at a rule, into what happens next."""

import hashlib
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from issuetracker.domain.cheap_values import evolve, read_only
from issuetracker.domain.failures import (
    MAX_MESSAGE_CHARS,
    MAX_RETRY_AFTER_SECONDS,
    Code,
    CrawlError,
    FailureClass,
    failure_class,
)
from issuetracker.domain.jobs import DAEMON_CRAWL, Job, Role
from issuetracker.domain.messages import PageReference, in_envelope, job_message
from issuetracker.domain.packing import is_blank
from issuetracker.domain.readings import Reading
from issuetracker.domain.record_types import LIST, PRODUCT
from issuetracker.domain.records import Record, Via
from issuetracker.domain.scope import Outcome
from issuetracker.domain.settlements import (
    DeadLetter,
    DiscoveredLinks,
    KeptPage,
    Parking,
    Presence,
    Retry,
    Settlement,
    Verdict,
)
from issuetracker.domain.text import storable
from issuetracker.domain.urls import host_of, url_id, without_credentials
from issuetracker.domain.walls import Finding, trace_of
from issuetracker.llm.chain import OverBudget
from issuetracker.store.rules.generations import Generation, GenerationOutcome
from issuetracker.worker.crawl.discovered_links import discover_links, listed_links, with_next_page
from issuetracker.worker.crawl.politeness import HostBusy
from issuetracker.worker.crawl.scoped_links import discover_in_scope, judge
from issuetracker.worker.generate.rule_generator import GenerationResult
from issuetracker.worker.parse.reader import ReadResult

MAX_BACKOFF_SECONDS = 6 * 3600.0
MAX_WALL_ATTEMPTS = 40  # About a week. A wall outlasts an outage, and a page behind it is known to exist.
MISSES_TO_GO = 3  # Readings of NOT_FOUND in a row, before a watched page is gone.
MAX_CONFIRMATION_SECONDS = 600.0  # Between them, however long the page's interval is.
_OVER_BUDGET_SECONDS = 60.0
_FIRST_SETBACK_SECONDS = 20.0


@dataclass(frozen=True, slots=True)
class Policy:
    attempts: int  # The most for one page.
    retry_delay: float
    pagination_limit: int
    generic: bool
    patience: float = MAX_RETRY_AFTER_SECONDS  # The longest wait that a server may ask of a job.


@read_only
class Origin:
    """Where a page came from, if not from a job."""

    kept: KeptPage | None = None
    received: bytes | None = None
    follow_links: bool = True
    attempts: int = 0
    source_id: int | None = None
    envelope: bytes | None = None  # In place of `received`, for a page that was stored unread.


def backoff(first: float, attempts: int) -> float:
    """Three times longer each time, and between half and all of that, so that retries do not bunch."""
    return min(first * 3.0 ** min(attempts, 20), MAX_BACKOFF_SECONDS) * random.uniform(0.5, 1.0)


def wants_model(result: ReadResult) -> bool:
    """A product page that holds text, but that nothing else could read."""
    reading = result.reading
    unread = reading.record is None and reading.error is not None and reading.error.code is Code.NO_RULE
    return unread and reading.target_type == PRODUCT and result.page is not None


def after_visit(
    job: Job, result: ReadResult, policy: Policy, robots_sitemaps: Sequence[str] = ()
) -> Settlement:
    reading, detected = result.reading, None
    if job.trail.detect and result.page and (reading.target_type != LIST or listed_links(reading)):
        detected = reading.target_type
        job = replace(job, target_type=detected)
    settlement = _after_fetch(job, result, policy, robots_sitemaps)
    if detected:
        return replace(settlement, detected_type=detected)
    return _with_presence(settlement, job) if job.trail.watched and not settlement.retry else settlement


def _with_presence(settlement: Settlement, job: Job) -> Settlement:
    """One answer of 404 may be a blip, and an outage says nothing either way."""
    error, misses = settlement.error, job.trail.misses
    if error is None or error.code is not Code.NOT_FOUND:
        misses = misses if settlement.dead_letter else 0
        return replace(settlement, presence=Presence(misses, is_gone=misses >= MISSES_TO_GO))
    misses += 1
    due_in = MAX_CONFIRMATION_SECONDS if misses < MISSES_TO_GO else None
    presence = Presence(misses, misses >= MISSES_TO_GO, misses == MISSES_TO_GO, due_in, error)
    # A page that was never read has no record to tell the news, so it is one dead letter.
    is_told = job.trail.record_id is not None or misses > 1
    return Settlement(job, presence=presence) if is_told else replace(settlement, presence=presence)


def after_barred_redirect(job: Job, why: Outcome) -> Settlement:
    return Settlement(job, verdict=Verdict(why))


def _after_fetch(job: Job, result: ReadResult, policy: Policy, robots_sitemaps: Sequence[str]) -> Settlement:
    reading, page, error = result.reading, result.page, result.reading.error
    if result.unchanged:
        verdict = Verdict(Outcome.KEPT, stores=True) if job.trail.scope else None
        return Settlement(job, unchanged=True, validators=job.validators, verdict=verdict)
    if error and failure_class(error) is FailureClass.TRANSIENT:
        wait = max(
            backoff(policy.retry_delay, job.attempts), min(error.retry_after or 0, MAX_RETRY_AFTER_SECONDS)
        )
        # A source is visited again anyway, and sooner than a late retry would come.
        attempts = min(policy.attempts, 3) if job.source_id else policy.attempts
        if job.attempts + 1 < attempts and (error.retry_after or 0) <= policy.patience:
            return Settlement(job, retry=Retry(wait, error))
    url, scope = page.url if page else job.url, job.trail.scope
    discovered = _links(job, reading, url, policy, robots_sitemaps)
    verdict = judge(job, scope, reading, url) if scope else None
    if verdict and not verdict.stores:
        return Settlement(job, discovered=discovered, verdict=verdict)
    kept = KeptPage.new(page, without_credentials(job.url)) if page else None
    if page and not reading.record and not error:
        return Settlement(job, kept, hand_off=True)
    # A site shows one list at many addresses, and a depth leads to them all.
    is_section = job.trail.steps > 0 and reading.target_type == LIST
    settlement = Settlement(
        job,
        kept,
        _storable_record(reading.record, policy),
        discovered=discovered,
        validators=_validators(job, result),
        trace=trace_of(job.url, page, reading, job)
        if page and _may_be_wall(error) and not is_section
        else None,
        verdict=verdict,
    )
    if error is None:
        return settlement
    if page and failure_class(error) is FailureClass.NEEDS_RULE:
        # A parked page forgets its scope. The source's next visit follows its links.
        follow = job.follows_links and job.crawl_id == DAEMON_CRAWL and scope is None
        return replace(settlement, parking=_parking(result, error, follow))
    return replace(settlement, dead_letter=dead_job(job, error))


def after_busy(job: Job, busy: HostBusy, policy: Policy) -> Settlement:
    if busy.wait > policy.patience:
        return Settlement(job, dead_letter=dead_job(job, busy.as_error()))
    # A pause of the job's own host holds back its whole queue, and the operator may end it early.
    return Settlement(job, retry=Retry(0.0 if busy.host == host_of(job.url) else busy.wait))


def after_reading(result: ReadResult, origin: Origin, policy: Policy) -> Settlement:
    """For a page that a producer sent, or that was stored earlier."""
    reading, page, error = result.reading, result.page, result.reading.error
    assert page is not None
    kept = origin.kept or KeptPage.new(page)
    settlement = Settlement(
        kept=kept, record=_storable_record(reading.record, policy), handed_source=origin.source_id
    )
    if _may_be_wall(error):
        role, url = Role.GIVEN if origin.follow_links else Role.ITEM, kept.asked_url
        job = Job(url, target_type=page.target_type, context=page.context, role=role) if url else None
        trace = trace_of(url or page.url, page, reading, None if origin.source_id else job)
        settlement = evolve(settlement, trace=trace)
    if origin.follow_links and reading.target_type == LIST:
        as_job = Job(page.url, target_type=page.target_type, context=page.context)
        # A producer that sends list pages does its own paging.
        settlement = replace(settlement, discovered=discover_links(as_job, reading))
    if error is None:
        return settlement
    if failure_class(error) is FailureClass.NEEDS_RULE:
        return replace(settlement, parking=_parking(result, error, origin.follow_links))
    if error.code is Code.LLM_UPSTREAM and origin.attempts + 1 < policy.attempts:
        wait = max(backoff(policy.retry_delay, origin.attempts), error.retry_after or 0)
        waiting = CrawlError(Code.NO_RULE, f"no rule reads this page, and the model failed: {error.message}")
        parking = _parking(result, waiting, origin.follow_links)
        return replace(settlement, parking=replace(parking, model_due_in=wait, attempts=origin.attempts + 1))
    received = in_envelope(origin.envelope, page) if origin.envelope else origin.received
    return replace(settlement, dead_letter=dead_page(_reference(kept), error, origin.attempts + 1, received))


def _may_be_wall(error: CrawlError | None) -> bool:
    """Any other failure has been told already, and stores nothing."""
    return error is None or failure_class(error) is FailureClass.NEEDS_RULE


def after_wall(policy: Policy, settlement: Settlement, page: PageReference, finding: Finding) -> Settlement:
    """Nothing of the reading is stored. Its URL stands among the failures, and is tried again all the same."""
    job, kept, trace, error = settlement.job, settlement.kept, settlement.trace, finding.error
    if error is None:
        if job is None or job.attempts or job.source_id:
            return settlement
        # Once, behind the host's other jobs.
        return Settlement(
            replace(job, attempts=1), retry=Retry(policy.retry_delay), trace=trace, held_back=True
        )
    held = Settlement(job, kept, handed_source=settlement.handed_source, trace=trace, held_back=True)
    job = job or (trace.job if trace else None)
    if job is None:
        return replace(held, dead_letter=dead_page(page, error))
    if job.crawl_id != DAEMON_CRAWL:
        tries, is_last = job.attempts, job.attempts + 1 >= policy.attempts
    else:  # A source is visited again anyway.
        tries = finding.holds
        is_last = tries + 1 >= MAX_WALL_ATTEMPTS or job.source_id is not None or job.role is Role.SOURCE
    letter = replace(dead_job(job, error), attempts=tries + 1)
    if is_last:
        return replace(held, dead_letter=letter)
    held = replace(held, job=job, retry=Retry(backoff(policy.retry_delay, tries), error))
    if finding.is_reported:  # One copy of the wall, and one letter, are enough.
        return replace(held, kept=kept if kept and kept.is_stored else None)
    return replace(held, dead_letter=letter)


def after_refused_write(settlement: Settlement, error: CrawlError) -> Settlement | None:
    job, kept = settlement.job, settlement.kept
    if job:
        return Settlement(job, dead_letter=dead_job(job, error))
    return Settlement(kept=kept, dead_letter=dead_page(_reference(kept), error)) if kept else None


def after_generation(
    generation: Generation, result: GenerationResult, inserted: bool, retry_delay: float, cooldown: float
) -> GenerationOutcome:
    """How long the model, and the model-free proposer, leave this host alone."""
    reasons, cooldown = [*result.reasons], max(cooldown, 1.0)
    if result.proposals and not inserted:
        reasons.append("the best rule found is the one that is enabled")
    reason = storable("; ".join(reasons))[:MAX_MESSAGE_CHARS] or None
    setback = None if inserted else min(backoff(_FIRST_SETBACK_SECONDS, generation.setbacks), cooldown)
    model_wait = setback if generation.use_model else None
    if isinstance(result.model_away, OverBudget):
        model_wait = _OVER_BUDGET_SECONDS
    elif result.model_away:
        wait = backoff(max(retry_delay, 1.0), generation.setbacks)
        model_wait = max(wait, result.model_away.retry_after or 0.0)
    elif result.model_refused or (result.call_ids and not inserted):
        model_wait = cooldown
    setbacks = generation.setbacks + 1 if reason else 0
    return GenerationOutcome(reason, setbacks, model_wait, setback if generation.use_heuristic else None)


def after_no_samples(generation: Generation, setbacks: Sequence[str]) -> GenerationOutcome:
    """The wait is short: pages that a new rule is about to read may yet come back parked."""
    reason = (
        "; ".join([*setbacks, "no stored page to learn from"])[:MAX_MESSAGE_CHARS]
        if generation.requested
        else None
    )
    return GenerationOutcome(reason, generation.setbacks + 1 if reason else 0, 2.0, 2.0)


def _links(job: Job, reading: Reading, url: str, policy: Policy, sitemaps: Sequence[str]) -> DiscoveredLinks:
    if scope := job.trail.scope:
        return discover_in_scope(job, scope, reading, url, sitemaps, policy.pagination_limit)
    found = discover_links(job, reading, sitemaps)
    if reading.next_url and found.items:
        return with_next_page(found, job, reading.next_url, policy.pagination_limit)
    return found


def _storable_record(record: Record | None, policy: Policy) -> Record | None:
    """A source's links are followed with no rule, but the provisional list is stored only if asked for."""
    if record and record.via is Via.GENERIC and record.target_type == LIST and not policy.generic:
        return None
    return record


def _validators(job: Job, result: ReadResult) -> dict[str, str] | None:
    """Kept only where a 304 next time would lose nothing."""
    reading, page = result.reading, result.page
    if reading.target_type == LIST:
        followed = job.crawl_id == DAEMON_CRAWL and job.role in (Role.SOURCE, Role.LISTING)
        safe = followed and not job.trail.scope and reading.record is not None and not reading.sitemaps
    else:
        safe = reading.error is None
    if page is None or page.continuations or not safe:
        return None
    return {name: page.headers[name] for name in ("etag", "last-modified") if name in page.headers} or None


def _parking(result: ReadResult, error: CrawlError, follow_links: bool) -> Parking:
    reading = result.reading
    blank = result.page is not None and is_blank(result.page)
    rule_id = reading.rule.id if reading.rule and not blank else None
    parking = Parking(error, reading.target_type, result.rules_fingerprint, rule_id, follow_links, blank)
    return replace(
        parking, model_due_in=0.0 if wants_model(result) else None, wants_rule=error.code is Code.NO_RULE
    )


def dead_job(job: Job, error: CrawlError) -> DeadLetter:
    url = without_credentials(job.url)
    letter = DeadLetter(
        url_id(url), url, host_of(url), error, job.priority.topic, job_message(job), job.attempts + 1
    )
    return replace(letter, recurs=job.source_id is not None or job.trail.watched)


def dead_page(
    page: PageReference, error: CrawlError, attempts: int = 1, received: bytes | None = None
) -> DeadLetter:
    url = page.url
    return DeadLetter(url_id(url), url, host_of(url), error, "fetched", page.to_message(), attempts, received)


def _reference(kept: KeptPage) -> PageReference:
    return PageReference(kept.page.url, kept.id, kept.page.target_type)


def dead_message(topic: str, origin: str, value: bytes, url: str | None, error: CrawlError) -> DeadLetter:
    """For a message that could not be taken in. It is named by its place, so a redelivery adds no second row."""
    try:
        host = host_of(url) if url else None
    except CrawlError:
        host = None
    return DeadLetter(hashlib.sha256(origin.encode()).hexdigest()[:32], url, host, error, topic, value)
