"""Small aids for tests of the fetch path."""

from contextlib import nullcontext

import pytest

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.sites import SiteSettings

USER_AGENT = "testbot/1.0 (+https://crawler.example/about)"


def turn_with(**settings):
    return lambda _url: nullcontext(SiteSettings(**settings))


async def failure(awaitable):
    with pytest.raises(CrawlError) as raised:
        await awaitable
    return raised.value
