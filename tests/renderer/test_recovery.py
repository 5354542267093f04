"""Faults are made by signalling the processes that these tests' own renderer started."""

import asyncio
import sys
from contextlib import suppress

import psutil
import pytest
import pytest_asyncio

from issuetracker.domain.failures import Code
from issuetracker.renderer import browsers, settling, visit
from tests.support.fetching import failure
from tests.support.rendering import loopback_renderer
from tests.support.wire_server import never, reply

pytestmark = pytest.mark.asyncio(loop_scope="module")

SECRET = "not-for-the-browser"
STANDALONE = """
import asyncio, uvloop
from tests.support.rendering import loopback_renderer

async def main():
    async with loopback_renderer():
        print("ready", flush=True)
        await asyncio.Event().wait()

uvloop.run(main())
"""


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def with_argument(processes, argument):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [process] if argument in " ".join(process.cmdline()) else []
    return found


async def all_ended(processes):
    async with asyncio.timeout(30):
        while any(map(is_alive, processes)):
            await asyncio.sleep(0.1)
    return True


class Family:
    """The processes started since this was made."""

    def __init__(self):
        self._earlier = set(psutil.Process().children())

    @property
    def drivers(self):
        return with_argument(set(psutil.Process().children()) - self._earlier, "run-driver")

    @property
    def browser(self):
        (driver,) = self.drivers
        (browser,) = driver.children()
        return browser

    @property
    def everyone(self):
        return [each for driver in self.drivers for each in (driver, *driver.children(recursive=True))]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def family():
    return Family()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def renderer(family):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LLM_API_KEY", SECRET)
        async with loopback_renderer() as renderer:
            yield renderer


async def still_renders(renderer, site):
    return "<p>well</p>" in (await renderer.render(site.serve(reply("<p>well"), "/well")))[0].dom


async def render_under_way(renderer, site):
    arrived = asyncio.Event()
    site.serve(lambda seen: arrived.set() or never(seen), "/wait")
    render = asyncio.create_task(renderer.render(site.serve(reply("<script src=/wait></script>"))))
    await arrived.wait()
    return render


async def test_the_browser_gets_none_of_our_secrets(renderer, family):
    assert SECRET in family.drivers[0].environ().values()  # So the check below can see an environment.
    browser = family.browser
    assert SECRET not in f"{browser.environ()} {browser.cmdline()}"


async def test_a_hung_page_harms_only_itself(renderer, site, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(settling, "MAX_SETTLE_SECONDS", 1)
        patch.setattr(visit, "MAX_SNAPSHOT_SECONDS", 1)
        error = await failure(renderer.render(site.serve(reply("<script>for (;;);</script>"))))
    assert error.code is Code.HEADLESS_UPSTREAM
    assert "hangs" in error.message
    assert await still_renders(renderer, site)


async def test_a_crashed_page_harms_only_itself(renderer, family, site):
    render = await render_under_way(renderer, site)
    for process in with_argument(family.everyone, "--type=renderer"):
        process.kill()
    assert "the page crashed" in (await failure(render)).message
    assert await still_renders(renderer, site)


@pytest.mark.parametrize("victim", ["browser", "driver"])
async def test_a_killed_browser_or_driver_is_replaced(renderer, family, site, victim):
    render = await render_under_way(renderer, site)
    old = family.everyone
    (family.browser if victim == "browser" else family.drivers[0]).kill()
    error = await failure(render)
    assert error.code is Code.HEADLESS_UPSTREAM
    assert "took longer" not in error.message
    assert await still_renders(renderer, site)
    assert await all_ended(old)


async def test_a_caller_that_gives_up_frees_its_page(renderer, family, site, monkeypatch):
    monkeypatch.setattr(settling, "MAX_SETTLE_SECONDS", 60)
    render = await render_under_way(renderer, site)
    pages = with_argument(family.everyone, "--type=renderer")
    render.cancel()
    async with asyncio.timeout(30):
        while all(map(is_alive, pages)):
            await asyncio.sleep(0.1)
    assert await still_renders(renderer, site)


async def test_a_worn_browser_finishes_its_renders_and_is_replaced(renderer, family, site, monkeypatch):
    monkeypatch.setattr(settling, "MAX_SETTLE_SECONDS", 60)  # The render lasts while another browser starts.
    render = await render_under_way(renderer, site)
    old = family.everyone
    with monkeypatch.context() as patch:
        patch.setattr(browsers, "MAX_RENDERS_PER_BROWSER", 1)
        assert await still_renders(renderer, site)
        assert is_alive(old[0])
        for connection in site.tasks:
            connection.cancel()
        site.serve(reply(), "/wait")
        assert len(await render) == 1
    assert await all_ended(old)


async def test_a_frozen_browser_is_ended_at_the_deadline(site):
    family = Family()
    async with loopback_renderer(timeout=2) as renderer:
        old = family.everyone
        family.browser.suspend()
        assert "took longer" in (await failure(renderer.render(site.url()))).message
        assert await all_ended(old)


async def test_stopping_leaves_no_process(site):
    family = Family()
    async with loopback_renderer() as renderer:
        assert await still_renders(renderer, site)
        started = family.everyone
    assert len(started) > 2
    assert await all_ended(started)


async def test_a_killed_renderer_takes_its_browser_with_it():
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", STANDALONE, stdout=asyncio.subprocess.PIPE
    )
    try:
        assert await process.stdout.readline() == b"ready\n"
        started = psutil.Process(process.pid).children(recursive=True)
    finally:
        process.kill()
        await process.wait()
    assert len(started) > 2
    assert await all_ended(started)
