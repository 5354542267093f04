import asyncio

import pytest

from issuetracker.worker.runtime import places
from issuetracker.worker.runtime.places import Places, Work

KINDS = {"page": Work.PARSING, "slow": Work.PARSING, "asked": Work.LEARNING, "tail": Work.BACKGROUND}


class Calls:
    """Each holds its place until it is ended. A name is a kind and a digit."""

    def __init__(self, size):
        self._places, self._tasks, self.running = Places(size), {}, set()

    async def _hold(self, name):
        async with self._places.take(KINDS[name[:-1]], is_slow=name.startswith("slow")):
            self.running.add(name)
            await asyncio.Event().wait()

    async def start(self, *names):
        self._tasks |= {name: asyncio.create_task(self._hold(name)) for name in names}
        return await self.end()

    async def end(self, *names):
        for name in names:
            self._tasks.pop(name).cancel()
            self.running.discard(name)
        for _ in range(10):
            await asyncio.sleep(0)
        return sorted(self.running)


@pytest.mark.parametrize(
    "size, expected",
    [(1, ["page1", "tail1"]), (2, ["page1", "tail1"]), (4, ["page1", "page2", "tail1", "tail2"])],
)
async def test_learning_gets_half_of_the_places_and_never_the_last(size, expected):
    assert await Calls(size).start("tail1", "tail2", "tail3", "asked1", "page1", "page2", "page3") == expected


async def test_pages_get_every_place_and_still_do_not_starve_learning():
    calls = Calls(2)
    assert await calls.start("page1", "page2", "tail1", "page3") == ["page1", "page2"]
    assert await calls.end("page1") == ["page2", "tail1"]


async def test_what_a_person_asked_for_passes_the_background_work_that_waits():
    calls = Calls(2)
    assert await calls.start("tail1", "tail2", "tail3", "asked1") == ["tail1"]
    assert await calls.end("tail1") == ["asked1"]
    assert await calls.end("asked1") == ["tail2"]


async def test_slow_pages_add_one_place_and_leave_one_to_the_others():
    calls = Calls(1)
    assert await calls.start("slow1", "slow2", "slow3", "page1", "page2") == ["page1", "slow1", "slow2"]
    assert await calls.end("page1") == ["page2", "slow1", "slow2"]


async def test_background_work_rests_only_if_pages_were_parsed_beside_it(monkeypatch):
    monkeypatch.setattr(places, "REST_FACTOR", 1e9)
    monkeypatch.setattr(places, "MAX_REST_SECONDS", 1e6)
    calls = Calls(2)
    await calls.start("tail1", "tail2", "tail3")
    assert await calls.end("tail1") == ["tail2"]
    await calls.start("page1")
    await calls.end("page1")
    assert await calls.end("tail2") == []
    assert await calls.start("asked1") == ["asked1"]


async def test_a_call_that_is_cancelled_while_it_waits_keeps_no_place():
    calls = Calls(1)
    await calls.start("page1", "page2", "page3", "asked1", "tail1", "tail2")
    await calls.end("page2", "tail1")
    assert await calls.end("page1", "asked1") == ["page3", "tail2"]
