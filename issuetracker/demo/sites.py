"""The demo's sites, served on loopback: a Korean newspaper, an English one, a shop and a board of tenders."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from aiohttp import web
from jinja2 import Environment, PackageLoader

from issuetracker.demo.news import NewsItem, english_stories, korean_stories
from issuetracker.demo.tenders import TENDERS

# Every name under .localhost is this machine.
ILBO, POST, SHOP = "bada-ilbo.localhost", "harbour-post.localhost", "solsup-shop.localhost"
BIDS = "gaetmaeul-bids.localhost"


class DemoSites:
    def __init__(self) -> None:
        self.port = 0
        self.korean, self.english = korean_stories(), english_stories()
        self.published = 6  # How many of the Korean stories are out.
        self.redesigned = False
        self._pages = Environment(loader=PackageLoader("issuetracker.demo", "pages"), autoescape=True)

    def url(self, host: str, path: str) -> str:
        return f"http://{host}:{self.port}{path}"

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        app = web.Application()
        app.add_routes(
            [
                web.get("/news/list", self._ilbo_list),
                web.get("/news/view", self._ilbo_article),
                web.get("/feed.xml", self._post_feed),
                web.get("/story/{number}", self._post_article),
                web.get("/goods/204", self._product),
                web.get("/bid/{number:[0-9]}", self._tender),
            ]
        )
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1.0)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            self.port = runner.addresses[0][1]
            yield
        finally:
            await runner.cleanup()

    def _page(self, name: str, **values: object) -> web.Response:
        text = self._pages.get_template(name).render(values)
        # As many Korean sites do, the newspaper sends CP949 and names the charset only in a <meta>.
        body = text.encode("cp949" if name.startswith("ilbo") else "utf-8")
        return web.Response(
            body=body, content_type="application/rss+xml" if name.endswith(".xml") else "text/html"
        )

    async def _ilbo_list(self, request: web.Request) -> web.Response:
        return self._page("ilbo_list.html", stories=self.korean[: self.published])

    async def _ilbo_article(self, request: web.Request) -> web.Response:
        story = _numbered(self.korean, request.query.get("no"))
        return self._page(
            "ilbo_article_redesigned.html" if self.redesigned else "ilbo_article.html", story=story
        )

    async def _post_feed(self, request: web.Request) -> web.Response:
        return self._page("post_feed.xml", stories=self.english, origin=self.url(POST, ""))

    async def _post_article(self, request: web.Request) -> web.Response:
        return self._page("post_article.html", story=_numbered(self.english, request.match_info["number"]))

    async def _product(self, request: web.Request) -> web.Response:
        return self._page("shop_product.html")

    async def _tender(self, request: web.Request) -> web.Response:
        if (number := int(request.match_info["number"])) >= len(TENDERS):
            raise web.HTTPNotFound
        return self._page("bids_tender.html", tender=TENDERS[number])


def _numbered(stories: Sequence[NewsItem], number: str | None) -> NewsItem:
    for story in stories:
        if str(story.number) == number:
            return story
    raise web.HTTPNotFound
