"""Giving the daemon examples."""

from dataclasses import dataclass, replace

from issuetracker.domain.examples import Example
from issuetracker.domain.jobs import Job, Priority, Role
from issuetracker.domain.record_types import LIST
from issuetracker.domain.urls import host_of
from issuetracker.operations.example_files import Examples
from issuetracker.operations.offline import MAX_PAUSE_SECONDS, in_order
from issuetracker.store.crawl import frontier, seen_urls
from issuetracker.store.database import Database
from issuetracker.store.pages import samples
from issuetracker.store.rules import examples, generations
from issuetracker.worker.context import Worker
from issuetracker.worker.outcomes import after_visit


@dataclass(frozen=True, slots=True)
class Taught:
    hosts: list[str]
    to_fetch: list[Job]


async def teach(db: Database, given: Examples, *, enqueue: bool = True) -> Taught:
    """Stores the examples, and asks for a proposal from each host. With `enqueue`, the daemon fetches what is missing."""
    name = given.target_type
    stored = await samples.newest_copies(db, list(given.by_id))
    # The person has looked at today's page, so a copy from before a redesign will not do.
    outdated = await samples.maybe_redesigned(db, list(stored))
    stored = {key: copy for key, copy in stored.items() if copy[0] not in outdated}
    # An example is of the host that its URL led to.
    placed: list[tuple[Example, str | None]] = [
        (replace(example, url=stored[key][1]), stored[key][0]) if key in stored else (example, None)
        for key, example in given.by_id.items()
    ]
    missing = [example for example, page_id in placed if page_id is None]
    role = Role.ITEM if name == LIST else Role.GIVEN  # Teaching a list does not crawl it.
    jobs = [Job(example.url, Priority.HIGH, name, role=role) for example in missing]
    hosts = sorted({example.host for example, _ in placed})
    async with db.transaction() as connection:
        await examples.save(connection, name, placed)
        await seen_urls.forget_validators(connection, [example.id for example in missing])
        await frontier.enqueue(connection, jobs if enqueue else [])
        await generations.restart(connection, [(host, name) for host in hosts])
    return Taught(hosts, jobs)


async def fetch_now(worker: Worker, jobs: list[Job]) -> set[str]:
    """Fetches and stores the pages as a daemon would, with one try each. Returns the hosts that they led to."""
    policy, hosts = replace(worker.policy, attempts=1), set()
    async for job, result in in_order(jobs, lambda job: worker.visit_now(job, MAX_PAUSE_SECONDS)):
        await worker.writer.settle(after_visit(job, result, policy))
        hosts.add(host_of(result.page.url if result.page else job.url))
    return hosts
