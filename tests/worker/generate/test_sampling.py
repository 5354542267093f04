"""What a generation is given, from what the commands have stored."""

from uuid import uuid4

import pytest

from issuetracker.domain.sites import SiteSettings
from issuetracker.domain.urls import url_id
from issuetracker.store.rules import generations
from issuetracker.store.rules.generations import ClaimPolicy
from issuetracker.worker.crawl.sites import Sites
from issuetracker.worker.generate.sampling import gather_samples
from tests.support.bid_site import add_type
from tests.support.notice_site import RULE, SCHEMA, example, raw_notices, shown, values
from tests.support.product import wait_for


async def claimed(db):
    return await generations.claim(db, uuid4(), ClaimPolicy(False, 0, 0), 10)


async def test_examples_come_first_records_label_the_rest_and_other_hosts_are_peers(db, product):
    add_type(product, SCHEMA)
    product.add_rule("*.example", RULE, target_type="notice")
    product.daemon("--stages", "parse")
    product.submit_pages(raw_notices("a.example", range(12)) + raw_notices("b.example", [20, 21]))
    product.wait_for_count("records", 14)
    product.wait_for_count("rule_health", 2)
    product.sql(
        """INSERT INTO workers (id, name, stages, model, seen_at)
           VALUES (gen_random_uuid(), 'w', '{generate}', false, now() + interval '1 hour')"""
    )
    given = example("https://a.example/bid/0", 0, "buyer", "closes")
    product.run("rules", "teach", product.write("e.jsonl", [given]), "--type", "notice")
    add_type(
        product, SCHEMA | {"properties": {n: s for n, s in SCHEMA["properties"].items() if n != "closes"}}
    )

    [generation] = await claimed(db)
    found = (await gather_samples(db, Sites(db, SiteSettings()), generation)).sample_set
    assert found.pages[0].url == given["url"]
    assert found.examples == {url_id(given["url"]): {"buyer": shown(0)["buyer"]}}
    number = int(found.pages[1].url.rpartition("/")[2])
    label = found.earlier[url_id(found.pages[1].url)]["fields"]
    assert label["budget"] == values(number)["budget"] and "buyer" not in label
    assert sorted(peer["budget"] for peer in found.peers) == [values(n)["budget"] for n in (20, 21)]


async def test_teaching_drops_a_generation_that_has_not_seen_the_examples(db):
    await generations.request(db, "a.example", "page")
    [outdated] = await claimed(db)
    await generations.restart(db, [("a.example", "page")])
    assert not await generations.hold(db, outdated)
    assert len(await claimed(db)) == 1


async def test_no_generation_starts_for_a_type_that_is_not_stored(db):
    await generations.request(db, "a.example", "notice")
    assert await claimed(db) == []


@pytest.mark.parametrize("target_type", ["notice", "page"])
def test_a_worker_of_the_release_claims_no_generation_of_a_users_type_or_a_taught_host(product, target_type):
    add_type(product, SCHEMA)
    if target_type == "page":
        product.sql(
            "INSERT INTO examples VALUES ('x', 'page', 0, 'https://a.example/1', 'a.example', '{}', 'y')"
        )
    asked = f"('a.example', '{target_type}', true), ('b.example', 'page', true)"
    product.sql(f"INSERT INTO generations (host, target_type, requested) VALUES {asked}")
    product.as_release("fe15551").daemon()
    wait_for(lambda: product.value("SELECT attempted_at FROM generations WHERE host = 'b.example'"))
    [row] = product.sql("SELECT requested, lease, attempted_at FROM generations WHERE host = 'a.example'")
    assert tuple(row) == (True, None, None)
