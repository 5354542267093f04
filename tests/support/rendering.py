"""A real renderer whose names resolve on loopback only, and the worker's client for it."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

from issuetracker.domain.sites import SiteSettings
from issuetracker.fetch.guard import Guard
from issuetracker.fetch.names import NameResolver
from issuetracker.fetch.render_client import RenderClient
from issuetracker.renderer.service import RendererConfig, running
from tests.support.dns_server import DnsServer, dns_server
from tests.support.fetching import USER_AGENT


@dataclass(frozen=True)
class Renderer:
    url: str
    dns: DnsServer
    client: RenderClient

    async def render(self, url, **settings):
        return await self.client.render(url, SiteSettings(**settings), USER_AGENT)


@asynccontextmanager
async def loopback_renderer(**config):
    """It may reach 127.0.0.1 alone. The client allows all of loopback, so a refusal is the renderer's."""
    names = {"shop.test": ["127.0.0.1"], "other.test": ["127.0.0.1"], "inside.test": ["127.0.0.2"]}
    async with dns_server(names) as dns:
        config = RendererConfig(port=0, allow_networks=["127.0.0.1/32"], nameservers=[dns.address], **config)
        guard = Guard(["127.0.0.0/8"], NameResolver([dns.address]))
        async with running(config) as url, RenderClient(url, config.token, guard) as client:
            try:
                yield Renderer(url, dns, client)
            finally:
                await guard.close()
