"""The query for hosts' states, which all requests share."""

import asyncio

import pytest

from issuetracker.store.database import StorageUnavailable
from issuetracker.worker.crawl.host_state import LocalHosts
from issuetracker.worker.crawl.politeness import Politeness


class SlowStates(LocalHosts):
    def __init__(self, outages=0):
        super().__init__()
        self.queries, self.outages = 0, outages

    async def states(self, hosts):
        self.queries += 1
        found = await super().states(hosts)
        await asyncio.sleep(0.01)
        if self.queries <= self.outages:
            raise StorageUnavailable("away")
        return found


def politeness_of(book):
    return Politeness(book, None, None, 0.0, asyncio.Event())


async def test_many_hosts_share_a_query_and_each_gets_its_own_state():
    book = SlowStates()
    await book.note_failure("7.example", "UPSTREAM_ERROR", 0.0)
    politeness = politeness_of(book)
    states = await asyncio.gather(*(politeness.state(f"{number}.example") for number in range(50)))
    assert [number for number, state in enumerate(states) if state.failures] == [7]
    assert book.queries <= 2


async def test_a_failed_query_fails_only_the_request_that_made_it():
    politeness = politeness_of(SlowStates(outages=1))
    first, second = (asyncio.create_task(politeness.state(host)) for host in ("a.example", "b.example"))
    with pytest.raises(StorageUnavailable):
        await first
    assert (await second).failures == 0


async def test_a_query_under_way_does_not_hide_a_change():
    politeness = politeness_of(SlowStates())
    asking = asyncio.create_task(politeness.state("a.example"))
    await asyncio.sleep(0)
    await politeness.note_plain_fetch("a.example", needed_browser=True)
    await asking
    assert (await politeness.state("a.example")).render_streak == 1
