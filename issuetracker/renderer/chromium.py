"""One Chromium process with its Playwright driver: starting it shut off from everything, and ending it."""

import asyncio
import logging
import os
import shutil
import signal
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from playwright.async_api import Browser, BrowserType, Error, ProxySettings, async_playwright

from issuetracker.renderer.proxy import GuardedProxy

MAX_START_SECONDS = 60.0
MAX_CLOSE_SECONDS = 5.0
MAX_SCRIPT_HEAP_MB = 512

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_INHERITED = ("PATH", "LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH", "FONTCONFIG_PATH")
_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--no-pings",
    # UDP cannot pass through the proxy, and must not go around it.
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
    # Frames share their page's process, so one session sees all of a page's requests.
    "--disable-site-isolation-trials",
    "--disable-gpu",
    f"--js-flags=--max-old-space-size={MAX_SCRIPT_HEAP_MB}",
)

_log = logging.getLogger(__name__)


class BrowserUnavailable(Exception):
    """Chromium cannot be started. The message says what to do."""


def proxy_settings(proxy: GuardedProxy) -> ProxySettings:
    # Without this rule Chromium goes around any proxy for loopback and link-local addresses.
    return {"server": proxy.url, "bypass": "<-loopback>"}


class Chromium:
    def __init__(self, browser: Browser, resources: AsyncExitStack) -> None:
        self.browser = browser
        self._resources = resources

    @classmethod
    async def start(cls, path: Path | None) -> Self:
        """`path` is the program; None takes the machine's, or else Playwright's own."""
        program = str(path) if path else next(filter(None, map(shutil.which, _PROGRAMS)), None)
        async with AsyncExitStack() as resources:
            home = resources.enter_context(TemporaryDirectory(prefix="renderer-", ignore_cleanup_errors=True))
            # Each render brings a proxy of its own. What the browser sends on its own account ends here.
            dead_end = await resources.enter_async_context(GuardedProxy(None))
            playwright = await resources.enter_async_context(async_playwright())
            try:
                browser = await _launch(playwright.chromium, program, home, dead_end)
                resources.push_async_callback(_end, browser, await _process_id(browser))
            except Error as error:
                raise BrowserUnavailable(
                    f"Chromium did not start ({error.message.splitlines()[0]}). Install the chromium "
                    "package, run `playwright install chromium`, or set CHROMIUM_PATH."
                ) from error
            return cls(browser, resources.pop_all())

    async def close(self) -> None:
        await self._resources.aclose()


async def _launch(chromium: BrowserType, program: str | None, home: str, proxy: GuardedProxy) -> Browser:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}

    async def launch(sandbox: bool) -> Browser:
        return await chromium.launch(
            executable_path=program,
            args=_FLAGS,
            ignore_default_args=["--disable-popup-blocking"],
            env={**inherited, "HOME": home, "TMPDIR": home},
            proxy=proxy_settings(proxy),
            chromium_sandbox=sandbox,
            # A terminal's Ctrl-C reaches the driver too, but renders under way get to finish.
            handle_sigint=False,
            handle_sigterm=False,
            timeout=MAX_START_SECONDS * 1000,
        )

    if os.geteuid() != 0:
        with suppress(Error):
            return await launch(sandbox=True)
    browser = await launch(sandbox=False)
    _log.warning("Chromium runs without its sandbox, which needs a user other than root and user namespaces")
    return browser


async def _process_id(browser: Browser) -> int:
    session = await browser.new_browser_cdp_session()
    processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
    await session.detach()
    return next(int(process["id"]) for process in processes if process["type"] == "browser")


async def _end(browser: Browser, process_id: int) -> None:
    try:
        async with asyncio.timeout(MAX_CLOSE_SECONDS):
            await browser.close()
    except Exception:  # A dead driver raises a bare Exception.
        # The driver gave the browser a process group of its own, and never ours.
        with suppress(ProcessLookupError):
            os.killpg(os.getpgid(process_id), signal.SIGKILL)
