"""Readiness, `status`, the Overview and the metrics say which stage has stalled and why, and then recover."""

import pytest

from tests.support import kafka_rights
from tests.support.http_client import Client
from tests.support.kafka_broker import KafkaBroker
from tests.support.news_site import PAGE_RULE, raw_articles
from tests.support.postgres import failing_over
from tests.support.product import wait_for
from tests.support.topics import consumed, produce, wait_for_messages


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with KafkaBroker(tmp_path_factory.mktemp("kafka"), settings=kafka_rights.AUTHORIZER) as broker:
        kafka_rights.reserve_creation(broker.servers)
        yield broker.servers


def reported(worker):
    return {
        (stall["stage"], stall["reason"]) for stall in Client(worker.url).get("/api/status").json["stalls"]
    }


def assert_all_say(product, worker, stage, reason, words):
    client = Client(worker.url)
    worker.wait_until_unready(f"{stage} has stalled: {words}")
    assert f'issuetracker_stalled{{reason="{reason}",stage="{stage}"}} 1.0' in client.get("/metrics").text
    overview = client.get("/").text
    assert f"<b>{stage}</b> stage has stalled: {words}" in overview and "callout good" not in overview
    wait_for(lambda: (stage, reason) in reported(worker), "the worker's report")
    assert f"STALLED   {stage}: {words}" in product.run("status", expect=1).stdout
    assert client.get("/healthz").status == 200


def assert_recovers(worker):
    worker.wait_until_ready()
    wait_for(lambda: not reported(worker), "the report to clear")


def test_a_failover_shows_and_work_goes_on_after_it(product):
    worker = product.daemon(STALL_TIMEOUT="8s")
    with failing_over(product.settings["DATABASE_URL"]):
        assert_all_say(product, worker, "store", "database_read_only", "the database is read-only")
    produce(product, "fetched", raw_articles("news.example", range(3)))
    product.wait_for_count("parked_pages", 3)
    assert_recovers(worker)


@pytest.mark.parametrize(
    "write", ["UPDATE ON queue_messages", "UPDATE ON host_queues", "INSERT ON parked_pages"]
)
def test_a_full_disk_shows_whichever_write_meets_it(product, site, write):
    """Rows that fit into pages already there, such as the worker's own, go on being written."""
    worker = product.daemon(STALL_TIMEOUT="6s")
    product.sql(
        "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$",
        f"CREATE TRIGGER no_room BEFORE {write} FOR EACH ROW EXECUTE FUNCTION no_room()",
    )
    produce(product, "crawl.normal", [{"url": site.article_urls([1])[0], "target_type": "page"}])
    wait_for(lambda: reported(worker) == {("store", "disk_full")}, "the worker's report")
    worker.wait_until_unready("disk is full")
    product.sql("DROP FUNCTION no_room CASCADE")
    product.wait_for_count("parked_pages", 1)
    assert_recovers(worker)


def test_work_that_does_not_move_for_no_known_cause_is_a_stall(product):
    worker = product.daemon(STALL_TIMEOUT="2s")
    product.sql(
        "INSERT INTO queue_messages (topic, value, leased_until) VALUES ('fetched', '{}', 'infinity')",
        "INSERT INTO host_queues VALUES (0, 'a.example', 1, now() + interval '1 hour', gen_random_uuid())",
        "CREATE FUNCTION no_claim() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NULL; END $$",
        "CREATE TRIGGER no_claim BEFORE UPDATE ON generations FOR EACH ROW EXECUTE FUNCTION no_claim()",
        "INSERT INTO generations (host, target_type, requested) VALUES ('a.example', 'page', true)",
    )
    assert_all_say(product, worker, "parse", "no_progress", "work waits in the topic fetched")
    worker.wait_until_unready("fetch has stalled: work waits in the frontier")
    worker.wait_until_unready("generate has stalled: work waits in the hosts that need a rule")
    product.sql(
        "UPDATE queue_messages SET leased_until = now()",
        "UPDATE host_queues SET due_at = now()",
        "DROP FUNCTION no_claim CASCADE",
    )
    assert_recovers(worker)


def test_a_stage_that_nobody_runs_is_reported_and_leaves_the_worker_ready(product):
    worker = product.daemon("--stages", "parse", STALL_TIMEOUT="1s")
    produce(product, "fetched", raw_articles("news.example", range(5)))
    product.wait_for_count("parked_pages", 5)
    produce(product, "crawl.low", [{"url": "https://news.example/"}])
    wait_for(lambda: reported(worker) == {("fetch", "no_worker")}, "the stall")
    assert Client(worker.url).get("/readyz").status == 200


def test_each_missing_kafka_right_is_named_and_the_documented_ones_suffice(product, servers):
    product.use_kafka(servers)
    prefix = product.settings["KAFKA_TOPIC_PREFIX"]
    kafka_rights.grant_what_the_manual_lists(servers, prefix)
    product.add_rule("news.example", PAGE_RULE)
    with (
        kafka_rights.denied(servers, "Write", "topic", f"{prefix}.dlq"),
        kafka_rights.denied(servers, "Read", "topic", f"{prefix}.crawl.low"),
    ):
        with kafka_rights.denied(servers, "Read", "group", f"{prefix}.fetched"):
            with kafka_rights.denied(servers, "Create", "topic", f"{prefix}."):
                worker = product.daemon(STALL_TIMEOUT="4s")
                worker.wait_until_unready(f"bus has stalled: Kafka refused to create {prefix}.")
            worker.wait_until_unready(f"parse has stalled: Kafka denies Read on the group {prefix}.fetched")
            produce(product, "crawl.low", [b"broken too"])
            produce(product, "fetched", [b"broken", *raw_articles("news.example", range(3))])
        wait_for_messages(product, "normalized", 3)
        worker.wait_until_unready(f"fetch has stalled: Kafka denies Read on the topic {prefix}.crawl.low")
        assert_all_say(
            product, worker, "publish", "bus_refuses", f"Kafka denies Write on the topic {prefix}.dlq"
        )
        assert [row["topic"] for row in product.sql("SELECT topic FROM outbox")] == ["dlq"]
    assert len(wait_for_messages(product, "dlq", 2)) == 2
    assert len(consumed(product, "normalized")) == 3
    assert_recovers(worker)
