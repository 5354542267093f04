"""Which redirects say that a watched page is no more."""

from issuetracker.domain.jobs import Job, Role
from issuetracker.domain.rules import Rule
from issuetracker.domain.scope import Trail, load_trail
from issuetracker.domain.settlements import Presence, Settlement
from issuetracker.domain.urls import url_id
from issuetracker.settings import Settings
from issuetracker.store.crawl import seen_urls, sources, watched
from issuetracker.worker.outcomes import Policy, after_visit
from issuetracker.worker.pipeline import PipelineOptions, open_pipeline
from tests.store.test_versions import ID, URL, offer, write
from tests.support import shops
from tests.support.news_site import Reply, article

STOOL = shops.page("<h1>Oak stool</h1>", shops.jsonld(shops.product())).body
CARDS = shops.page(f"<h1>Chairs</h1><ul>{shops.cards(8)}</ul>").body
PROSE = shops.page(f"<h1>Welcome</h1><p>{'We have made furniture by hand for forty years. ' * 9}</p>").body
LOOSE_RULE = Rule("127.0.0.1", "product", {"name": {"css": "h1"}, "price": {"css": ".price"}})

# Where /goods/17 leads, what that sends, and whether the product is then missed.
DESTINATIONS = [
    ("/", CARDS, True),
    ("/index.html", PROSE, False),
    ("/chairs", CARDS, True),
    ("/goods/list.php?cate_no=24", CARDS, True),
    ("/category/17", CARDS, True),
    ("/dated", lambda asked: Reply(status=304) if "if-modified-since" in asked.headers else CARDS, True),
    ("/goods/18", STOOL, False),
    ("/?product=stool", STOOL, False),
    ("/story/18", article(18), False),
    ("/members-only", PROSE, False),
    ("/member/login.html", CARDS, False),
    ("/?next=%2Fgoods%2F17", CARDS, False),
    ("/main.php", shops.page("<p>Checking your browser.</p>", "<title>Just a moment...</title>").body, False),
    ("/default.asp", Reply(status=503), False),
]


async def test_only_a_redirect_to_a_list_or_home_page_is_a_miss(site):
    url, policy = site.url("/goods/17"), Policy(1, 1.0, 1, generic=False)
    settings = Settings(_env_file=None, allow_networks="127.0.0.0/8", crawl_delay=0, parse_processes=1)
    rules = []
    async with open_pipeline(settings, None, PipelineOptions(file_rules=rules)) as pipeline:

        async def is_missed(path, reply, target_type="product", read_at=url, status=302):
            site.pages |= {"/goods/17": Reply(status=status, headers={"Location": path}), path: reply}
            trail = Trail(watched=True, record_id=read_at and url_id(read_at))
            validators = {"last-modified": "Sun, 01 Mar 2026 00:00:00 GMT"}
            job = Job(url, target_type=target_type, role=Role.ITEM, validators=validators, trail=trail)
            settlement = after_visit(job, await pipeline.visit_now(job), policy)
            assert not (settlement.presence.misses and (settlement.record or settlement.kept))
            return settlement.presence.misses == 1

        for target_type in ("product", None):
            missed = {path: await is_missed(path, reply, target_type) for path, reply, _ in DESTINATIONS}
            assert missed == {path: expected for path, _, expected in DESTINATIONS}
        assert await is_missed("/index.html", PROSE, status=301)
        # An address that has always redirected there is not led away.
        assert not await is_missed("/chairs", CARDS, read_at=site.url("/chairs"))
        assert not await is_missed("/chairs", CARDS, read_at=None)
        rules.append(LOOSE_RULE)
        assert await is_missed("/chairs", CARDS)
        assert not await is_missed("/goods/19", CARDS)


async def test_a_list_that_another_job_read_at_the_address_does_not_stand_in_for_its_record(db):
    await write(db, offer(10, 0))
    await db.execute(
        """INSERT INTO records (id, url, host, target_type, via, fetched_at, digest, data)
           SELECT 'home', url, host, 'list', via, fetched_at, digest, data FROM records"""
    )
    await seen_urls.note(db, [seen_urls.Sighting(ID, "home", None, None, True)])
    await sources.add(db, URL, 60, 60, "product")
    await sources.schedule_due(db, 1)
    job = Job(URL, trail=load_trail(await db.fetchval("SELECT trail FROM jobs")))
    assert job.trail.record_id == ID
    assert await watched.gone_records(db, [Settlement(job, presence=Presence(3, True, True))]) == [ID]
