"""In which order hosts get their rules."""

from uuid import uuid4

from issuetracker.store.rules import generations
from issuetracker.store.rules.generations import ClaimPolicy
from issuetracker.worker.generate import turns
from issuetracker.worker.generate.turns import Turns
from tests.support.news_site import raw_articles

POLICY = ClaimPolicy(False, 0, 0)


async def park(db, pages_by_host):
    for host, count in pages_by_host.items():
        await db.execute(
            """INSERT INTO parked_pages (url_id, page_id, url, host, target_type, code, message, stamp, fetched_at)
               SELECT $1 || n, $1 || n, '', $1, 'page', 'NO_RULE', '', 0, now() FROM generate_series(1, $2) n""",
            host,
            count,
        )
        await generations.want(db, [(host, "page")])


async def order(*workers):
    hosts = []
    while generation := await workers[len(hosts) % len(workers)].claim(POLICY):
        hosts.append(generation.host)
    return "".join(hosts)


async def test_two_workers_take_each_host_once_by_how_many_pages_wait(db):
    await park(db, {"a": 1, "b": 7, "c": 3, "d": 40, "e": 1})
    assert await order(Turns(db), Turns(db)) == "dbcae"


async def test_a_busy_host_that_could_not_be_learned_lets_the_untried_go_first(db):
    await park(db, {"a": 40, "b": 1, "c": 300, "d": 300, "e": 2})
    await db.execute("UPDATE generations SET setbacks = 1 + (host = 'd')::int WHERE host IN ('a', 'c', 'd')")
    assert await order(Turns(db)) == "cebad"


async def test_a_host_that_has_waited_long_gets_every_fourth_turn(db, monkeypatch):
    monkeypatch.setattr(turns, "SHORTLIST_HOSTS", 4)
    await park(db, {"x": 1, "y": 1} | dict(zip("abcdefg", range(9, 2, -1), strict=True)))
    await db.execute("UPDATE generations SET wanted_at = wanted_at - interval '1 hour' WHERE host >= 'x'")
    assert await order(Turns(db)) == "abcxdefyg"


async def test_requests_and_repairs_are_claimed_out_of_turn(db):
    await park(db, {"busy": 50, "drifted": 2, "asked": 1})
    await db.execute("UPDATE generations SET repair_rule_id = 1 WHERE host = 'drifted'")
    await generations.request(db, "asked", "page")
    claims = [await generations.claim(db, uuid4(), POLICY, 1, urgent_only=True) for _ in range(3)]
    assert [[each.host for each in claim] for claim in claims] == [["asked"], ["drifted"], []]


def test_the_daemon_learns_the_busiest_host_first(product):
    sizes = {"one.example": 1, "six.example": 6, "three.example": 3}
    product.submit_pages([page for host, size in sizes.items() for page in raw_articles(host, range(size))])
    product.daemon("--stages", "parse")
    product.wait_for_count("parked_pages", 10)
    product.daemon("--stages", "generate", LLM_CONCURRENCY="1", SAMPLE_WAIT="0")
    product.wait_for_count("generations WHERE attempted_at IS NOT NULL", 3)
    learned = product.sql("SELECT host FROM generations ORDER BY attempted_at")
    assert [row[0] for row in learned] == ["six.example", "three.example", "one.example"]
