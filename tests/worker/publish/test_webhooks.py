import asyncio
import json
from datetime import UTC, datetime
from uuid import uuid4

import pytest

from issuetracker.domain.records import Article, Record, Via
from issuetracker.settings import Settings, SettingsError
from issuetracker.store import webhooks
from issuetracker.store.records import writes
from issuetracker.store.webhooks import WebhookMessage, WebhookTopic
from issuetracker.worker.publish.webhooks import pacing, sender
from issuetracker.worker.publish.webhooks.endpoint import Endpoint, Failure
from issuetracker.worker.publish.webhooks.sending import sending_webhooks, tidy_webhooks
from issuetracker.worker.runtime.metrics import Metrics
from tests.support.http_client import Client
from tests.support.news_site import PAGE_RULE, Reply, raw_articles
from tests.support.ports import free_port
from tests.support.product import wait_for
from tests.support.webhook_receiver import SECRET, Receiver


@pytest.fixture
def receiver():
    with Receiver() as serving:
        yield serving


def test_a_dead_endpoint_holds_up_nothing_and_gets_everything_after_a_restart(product, receiver):
    product.settings |= {
        "WEBHOOK_URL": receiver.url("/records?token=hush-hush%2F"),
        "WEBHOOK_ALERTS_URL": receiver.url("/alerts"),
        "WEBHOOK_SECRET": SECRET,
    }
    receiver.answer = lambda post: Reply(status=200 if post.path == "/alerts" else 500)
    product.add_rule("news.example", PAGE_RULE)
    first = product.daemon()
    product.submit_pages([*raw_articles("news.example", range(3)), *raw_articles("new.example", range(5))])
    product.wait_for_count("queue_messages WHERE topic = 'normalized' AND key = 'news.example'", 3)
    [proposal] = wait_for(lambda: receiver.taken("/alerts"), "the proposal")
    assert (proposal["type"], proposal["data"]["host"]) == ("rule.proposed", "new.example")
    product.wait_for_count("webhook_messages WHERE failed_at IS NOT NULL", 3)
    assert "records: 3 waiting, 0 set aside; FAILED: it answered HTTP 500" in product.run("status").stdout
    gauge = 'issuetracker_webhook_messages{state="waiting",topic="records"} 3'
    wait_for(lambda: gauge in Client(first.url).get("/metrics").text, "the gauge")
    assert Client(first.url).get("/readyz").status == 200
    assert first.stop() == 0
    assert first.events("the webhook did not take") and "hush-hush" not in first.log

    receiver.answer = lambda post: Reply()
    assert "3 messages" in product.run("webhooks", "retry").stdout
    product.daemon()
    product.wait_for_count("webhook_messages", 0)
    published = product.sql("SELECT value FROM queue_messages WHERE topic = 'normalized' ORDER BY id")
    by_url = {record["url"]: record for record in receiver.taken()}
    assert by_url == {record["url"]: record for record in (json.loads(row[0]) for row in published)}
    assert receiver.posts[-1].path == "/records?token=hush-hush%2F"
    assert len({post.id for post in receiver.posts}) == 4
    assert receiver.taken("/alerts") == [proposal]


def test_crawl_sends_by_itself_and_a_command_without_the_settings_loses_nothing(product, site, receiver):
    hook = {"WEBHOOK_URL": receiver.url(), "WEBHOOK_SECRET": SECRET}
    rule = product.write("rule.json", PAGE_RULE)
    product.run("crawl", site.url("/news/1"), "--rule", rule, **hook)
    assert receiver.taken() == product.records()
    product.as_release("fe15551").run("crawl", site.url("/news/2"), "--rule", rule)
    assert "drops 1 undelivered message" in product.run("webhooks", "off", "records", expect=2).stderr
    product.run("reparse", "--host", "none.example", **hook)
    assert receiver.taken() == product.records()


async def store(db, number, text="first"):
    content = Article(f"Story {number}", text)
    async with db.transaction() as tx:
        record = Record.of(f"https://news.example/{number}", Via.RULE, content, datetime.now(UTC))
        await writes.write(tx, [(record, None)])


def sending(db, receiver):
    settings = Settings(webhook_url=receiver.url(), webhook_secret=SECRET)
    return sending_webhooks(settings, db, Metrics(), asyncio.Event())


async def until(condition):
    await asyncio.to_thread(wait_for, condition)


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr(pacing, "MAX_BACKOFF_SECONDS", 0.01)
    monkeypatch.setattr(sender, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(sender, "MAX_FLUSH_STILL_SECONDS", sender.MAX_FLUSH_SECONDS)


async def test_nothing_is_queued_while_it_is_off(db):
    await store(db, 1)
    assert await webhooks.backlog(db) == []


async def test_a_records_versions_arrive_in_order_and_retry_after_is_kept(db, receiver, hurried):
    busy = [Reply(status=429, headers={"Retry-After": 1})]
    receiver.answer = lambda post: busy.pop() if busy else Reply()
    await store(db, 1)
    await store(db, 1, "second")
    async with sending(db, receiver):
        await store(db, 1, "third")
        await until(lambda: len(receiver.taken()) == 3)
    assert [post.body["main_content"] for post in receiver.posts] == ["first", "first", "second", "third"]
    refused, again, *_ = receiver.posts
    assert refused.id == again.id and again.at - refused.at >= 1


async def test_a_record_that_is_always_refused_is_set_aside_until_a_later_version_passes(
    db, receiver, hurried
):
    receiver.answer = lambda post: Reply(status=422 if post.body["main_content"] == "bad" else 200)
    await store(db, 1, "bad")
    await store(db, 2)
    async with sending(db, receiver):
        await until(receiver.taken)
    [row] = await webhooks.failed(db, 10)
    assert (row["url"], row["retry_at"]) == ("https://news.example/1", None)
    async with sending(db, receiver):
        await store(db, 1, "mended")
    assert [record["main_content"] for record in receiver.taken()] == ["first", "mended"]
    assert await webhooks.failed(db, 10) == []


async def test_a_slow_endpoint_holds_no_transaction_and_a_stop_hands_its_message_back(
    db, receiver, monkeypatch
):
    monkeypatch.setattr(sender, "MAX_FLUSH_STILL_SECONDS", 0.0)
    monkeypatch.setattr(sender, "MAX_RELEASE_SECONDS", 60.0)
    receiver.answer = lambda post: Reply(delay=60)
    await store(db, 1)
    async with sending(db, receiver):
        await until(lambda: receiver.posts)
        held = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state LIKE 'idle in%'"
        assert await db.fetchval(held) == 0
    assert len(await webhooks.claim(db, WebhookTopic.RECORDS, 5, 30.0)) == 1


async def test_a_deleted_record_is_not_sent(db, receiver):
    await webhooks.turn_on(db, WebhookTopic.RECORDS)
    await store(db, 1)
    await db.execute("DELETE FROM records")
    async with sending(db, receiver):
        pass
    assert (receiver.posts, await webhooks.has_waiting(db, WebhookTopic.RECORDS)) == ([], False)


async def test_an_alarm_is_one_alert_however_often_it_is_saved(db):
    await webhooks.turn_on(db, WebhookTopic.ALERTS)
    await db.execute("INSERT INTO rule_health (rule_id, host, health) VALUES (7, 'news.example', '{}')")
    for alarm in (None, "titles are missing", "titles and dates are missing"):
        await db.execute("UPDATE rule_health SET alarm = $1", alarm)
    [message] = await webhooks.claim(db, WebhookTopic.ALERTS, 5, 30.0)
    alert = json.loads(message.body)
    assert alert["type"] == "rule.drifted"
    assert alert["data"] == {"rule_id": 7, "host": "news.example", "alarm": "titles are missing"}


async def test_an_unattended_backlog_is_set_aside_then_dropped_and_the_webhook_lapses(db):
    await webhooks.turn_on(db, WebhookTopic.RECORDS)
    await store(db, 1)
    await db.execute("UPDATE webhook_messages SET queued_at = now() - interval '4 days'")
    await tidy_webhooks(db, 3600.0)
    assert [(row["waiting"], row["set_aside"]) for row in await webhooks.backlog(db)] == [(0, 1)]
    await db.execute("UPDATE webhooks SET seen_at = now() - interval '8 days'")
    await tidy_webhooks(db, 0.0)
    assert await webhooks.backlog(db) == []


def test_an_endpoint_that_fails_everything_is_probed_and_no_message_is_blamed():
    now = [0.0]
    pace, refusal = pacing.Pacing(lambda: now[0]), Failure("HTTP 400", is_refusal=True)
    messages = [WebhookMessage(number, uuid4(), None, 50, 1000.0, b"", False) for number in range(20)]
    for _ in range(50):
        assert pace.failed(messages[0], refusal)
    assert pace.allowed() == pacing.MAX_IN_FLIGHT
    assert all(pace.failed(message, refusal) for message in messages)
    assert pace.allowed() == 0
    now[0] += pacing.MAX_PAUSE_SECONDS
    assert pace.allowed() == 1
    pace.delivered()
    assert pace.allowed() == pacing.MAX_IN_FLIGHT


async def test_a_redirect_is_not_followed_and_no_failure_names_the_url(receiver):
    receiver.answer = lambda post: Reply(status=307, headers={"Location": receiver.url("/elsewhere")})
    reasons = []
    for url in (
        receiver.url(),
        f"http://user:hush@127.0.0.1:{free_port()}/hush",
        receiver.url().replace("p:", "ps:"),
    ):
        endpoint = Endpoint("WEBHOOK_URL", url, SECRET)
        reasons.append((await endpoint.post("msg_1", b"{}")).reason)
        await endpoint.close()
    assert reasons[:2] == [
        "it answered HTTP 307, and redirects are not followed",
        "cannot connect: Connection refused",
    ]
    assert "TLS handshake" in reasons[2] and len(receiver.posts) == 1


@pytest.mark.parametrize(
    ("url", "secret", "words"),
    [
        ("http://127.0.0.1/", None, "WEBHOOK_URL needs WEBHOOK_SECRET"),
        ("http://127.0.0.1/", "my pass-word!", "must be whsec_ and then base64"),
        ("http://127.0.0.1/", "whsec_", "must be whsec_ and then base64"),
        ("http://127.0.0.1:port/", SECRET, "not a valid URL"),
    ],
)
def test_bad_settings_are_refused(url, secret, words):
    with pytest.raises(SettingsError, match=words):
        Endpoint("WEBHOOK_URL", url, secret)
