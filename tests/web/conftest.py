import shutil

import pytest
from playwright.async_api import async_playwright, expect

from tests.support.http_client import Client
from tests.support.product import MAX_WAIT_SECONDS

expect.set_options(timeout=MAX_WAIT_SECONDS * 1000)


@pytest.fixture
async def tab():
    """It can reach 127.0.0.1 alone. A script error, or a breach of the content policy, fails the test."""
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1", "--disable-gpu"],
        )
        page, complaints = await browser.new_page(viewport={"width": 1300, "height": 900}), []
        page.set_default_timeout(MAX_WAIT_SECONDS * 1000)
        page.on("pageerror", lambda error: complaints.append(error.message))
        page.on("console", lambda line: "Security Policy" in line.text and complaints.append(line.text))
        yield page
        await browser.close()
    assert complaints == []


@pytest.fixture
def client(product):
    """Of a daemon with no token. It learns once five pages of a host wait, however slowly they come."""
    return Client(product.daemon(SAMPLE_WAIT="1h").url)
