"""The main job, through the real daemon."""

import base64
import json

from tests.support.model_server import KEY, Answer, Failure, Hang, ModelServer
from tests.support.news_site import PAGE_RULE, article, body_text, raw_articles, title
from tests.support.product import wait_for
from tests.support.topics import consumed, produce, wait_for_messages, wait_until_idle


def good_model():
    return ModelServer(lambda call: f"Here you are:\n```json\n{json.dumps(PAGE_RULE)}\n```")


def proposals(product):
    return [
        (row[0], row[1])
        for row in product.sql("SELECT host_pattern, source_name FROM parsing_rules ORDER BY 1")
    ]


def test_an_unseen_site_gets_one_proposal_and_its_pages_are_read_once_it_is_enabled(any_bus_product, site):
    product, host = any_bus_product, site.host
    with good_model() as model:
        workers = [product.daemon(**model.environment("gemini")) for _ in range(2)]
        pages = [{"url": site.url(f"/news/{n}"), "html": article(n), "metadata": {"n": n}} for n in range(97)]
        product.submit_pages(pages)
        produce(
            product, "crawl.high", [{"url": url, "unknown": 1} for url in site.article_urls([97, 98, 99])]
        )
        product.wait_for_count("parked_pages", 100)
        product.wait_for_count("parsing_rules", 1)
        wait_until_idle(product)

        [rule] = product.run("rules", "list", "--json").json
        assert (rule["source_name"], rule["enabled"], rule["host_pattern"]) == ("llm-auto", False, host)
        assert consumed(product, "normalized") == []
        shown = product.run("rules", "show", rule["id"]).stdout
        assert "번째로 논의" in shown and "would release 100 parked pages" in shown

        product.run("rules", "enable", rule["id"])
        records = {record["url"]: record for record in wait_for_messages(product, "normalized", 100)}
        assert len(records) == 100
        first = records[site.url("/news/0")]
        assert (first["via"], first["rule_id"], first["rule_version"]) == ("rule", rule["id"], 1)
        assert (first["title"], first["context"]) == (title(0), {"n": 0})
        assert " ".join(first["main_content"].split()) == body_text(0)
        assert first["published_at"] == "2026-03-05T15:07:00+09:00"

        product.run("submit", site.url("/news/100"))
        product.wait_for_count("records", 101)

        product.sql("DELETE FROM parsing_rules WHERE source_name = 'llm-auto'")
        product.run("submit", *site.article_urls(range(101, 107)))
        product.wait_for_count("parked_pages", 6)
        # Another host's proposal shows that the generator has had its turn since.
        product.submit_pages(raw_articles("later.example", range(5)))
        wait_for(lambda: proposals(product) == [("later.example", "llm-auto")])
        assert len(model.calls) == 2
        assert product.value("SELECT count(*) FROM records") == 101
        assert [worker.stop() for worker in workers] == [0, 0]
        assert all(KEY not in worker.log for worker in workers)


def test_bad_input_is_dead_lettered_with_its_cause_and_harms_no_neighbour(any_bus_product):
    product = any_bus_product
    product.add_rule("news.example", PAGE_RULE)
    product.sql(
        """INSERT INTO parsing_rules (host_pattern, target_type, selectors) VALUES
           ('broken.example', 'page', '{"title": {"css": "h1[["}, "main_content": {"css": "#story"}}')"""
    )
    worker = product.daemon()
    good = raw_articles("news.example", range(3))
    product.submit_pages(good[:1])
    binary = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9).decode()
    produce(
        product,
        "fetched",
        [
            b'{"url": "https://news.example/cut',
            b"\xff\xfe\x00\x01",
            [1, 2],
            {"html": "<p>no address</p>"},
            {"url": "ftp://news.example/x", "html": "<p>x</p>"},
            {"url": "https://news.example/image", "html_base64": binary},
            good[1]
            | {
                "html": article(1, more="널\x00문자 \ud83d"),
                "metadata": {"k\x00": "\ud83d", "f": float("nan")},
            },
            *raw_articles("broken.example", [1]),
            {"url": "https://blank.example/", "html": " \n"},
            good[2],
        ],
    )
    produce(product, "crawl.low", [{"url": 7}, {"url": "http://[::1]:9/"}])

    letters = wait_for_messages(product, "dlq", 8)
    assert sorted(letter["error"]["code"] for letter in letters) == sorted(
        ["INVALID_MESSAGE"] * 5 + ["INVALID_URL", "UNSUPPORTED_CONTENT", "BLOCKED_HOST"]
    )
    assert {"html": "<p>no address</p>"} in [letter.get("original") for letter in letters]
    assert base64.b64encode(b"\xff\xfe\x00\x01").decode() in [
        letter.get("original_base64") for letter in letters
    ]
    product.wait_for_count("records", 3)
    product.wait_for_count("parked_pages", 2)
    parked = {row[0]: row[1:] for row in product.sql("SELECT host, code, message FROM parked_pages")}
    assert parked["blank.example"][0] == parked["broken.example"][0] == "PARSE_FAILURE"
    assert "title" in parked["broken.example"][1] and "h1[[" in parked["broken.example"][1]
    assert product.sql("SELECT * FROM generations") == []
    assert worker.stop() == 0


def test_what_is_too_large_for_a_message_travels_as_a_reference(kafka_product):
    product = kafka_product
    product.settings["KAFKA_MAX_MESSAGE_BYTES"] = "100000"
    product.add_rule("news.example", PAGE_RULE)
    product.submit_pages([{"url": "https://news.example/1", "html": article(1, more="긴 기사다. " * 40_000)}])
    [reference] = consumed(product, "fetched")
    assert set(reference) == {"url", "page_ref"}

    product.daemon()
    [published] = wait_for_messages(product, "normalized", 1)
    [record] = product.records()
    assert published["record_ref"] == published["id"] == record["id"]
    assert record["main_content"].count("긴 기사다.") == 40_000


def test_turning_the_model_on_supersedes_the_model_free_proposal(product):
    worker = product.daemon(LLM_ENABLED="true")
    product.submit_pages(raw_articles("news.example", range(5)))
    wait_for(lambda: proposals(product) == [("news.example", "heuristic-auto")])
    assert len(worker.events("provider cannot be used")) == 1
    worker.stop()

    with good_model() as model:
        product.daemon(**model.environment("anthropic"))
        wait_for(lambda: proposals(product) == [("news.example", "llm-auto")])
        assert len(model.calls) == 1
    [usage] = product.run("llm", "usage", "--json").json
    assert (usage["provider"], usage["outcome"], usage["calls"], usage["rules"]) == ("anthropic", "ok", 1, 1)
    assert usage["input_tokens"] > 0


def test_useless_answers_insert_nothing_and_their_reasons_are_kept(product):
    wrong = json.dumps({"title": {"css": ".nowhere"}, "main_content": {"css": "#story"}})

    def script(call):
        return Answer('{"title": {"cs', "truncated") if title(1) in call.user else wrong

    with ModelServer(script) as model:
        product.daemon(**model.environment())
        product.submit_pages(raw_articles("cut.example", [1]) + raw_articles("wrong.example", [2]))
        product.wait_for_count("generations WHERE attempted_at IS NOT NULL", 2)
    assert proposals(product) == [("cut.example", "heuristic-auto"), ("wrong.example", "heuristic-auto")]
    calls = [tuple(row) for row in product.sql("SELECT host, outcome FROM llm_calls ORDER BY 1")]
    assert calls == [("cut.example", "truncated")] + [("wrong.example", "invalid")] * 3
    assert sum(".nowhere" in call.user for call in model.calls) == 2
    assert ".nowhere" in product.run("status").stdout


def test_a_rejected_proposal_comes_back_only_when_the_operator_asks(product):
    with good_model() as model:
        product.daemon(**model.environment())
        product.submit_pages(raw_articles("news.example", range(5)))
        product.wait_for_count("parsing_rules", 1)
        product.run("rules", "reject", 1)
        product.submit_pages(raw_articles("news.example", range(5, 10)) + raw_articles("other.example", [1]))
        product.wait_for_count("parsing_rules WHERE host_pattern = 'other.example'", 1)
        assert len(model.calls) == 2

        product.run("rules", "regenerate", "NEWS.example")
        product.wait_for_count("parsing_rules WHERE host_pattern = 'news.example' AND review = 'pending'", 1)
        assert len(model.calls) == 3


def test_a_deleted_proposal_comes_back_after_the_cool_down(product):
    product.daemon(RULE_COOLDOWN="1s")
    product.submit_pages(raw_articles("news.example", range(5)))
    product.wait_for_count("parsing_rules", 1)
    product.sql("DELETE FROM parsing_rules")
    product.wait_for_count("parsing_rules", 1)
    gap = "SELECT max(at) - max(at) FILTER (WHERE action = 'deleted') FROM rule_history"
    assert product.value(gap).total_seconds() >= 1


def test_a_slow_model_holds_up_nothing_and_a_stop_waits_for_its_answer(product):
    product.add_rule("known.example", PAGE_RULE)
    with ModelServer(lambda call: Hang(then=json.dumps(PAGE_RULE))) as model:
        worker = product.daemon(**model.environment())
        product.submit_pages(raw_articles("a.example", range(5)) + raw_articles("b.example", range(5)))
        wait_for(lambda: len(model.calls) == 2)
        product.submit_pages(raw_articles("known.example", range(5)))
        product.wait_for_count("records", 5)

        worker.process.terminate()
        wait_for(lambda: worker.events("stopping"))
        model.release()
        assert worker.process.wait(60) == 0
    assert proposals(product)[:2] == [("a.example", "llm-auto"), ("b.example", "llm-auto")]


def test_a_stop_gives_up_on_a_hung_model_and_frees_the_host(product):
    with ModelServer(lambda call: Hang()) as model:
        worker = product.daemon(SHUTDOWN_TIMEOUT="500ms", **model.environment())
        product.submit_pages(raw_articles("a.example", range(5)))
        wait_for(lambda: model.calls)
        assert worker.stop() == 0
    assert product.value("SELECT lease FROM generations") is None
    assert product.value("SELECT outcome FROM llm_calls") == "cancelled"


def test_the_daily_limit_holds_across_workers_and_the_model_free_proposer_serves_beyond_it(product):
    with good_model() as model:
        for _ in range(2):
            product.daemon(LLM_DAILY_LIMIT="2", **model.environment())
        product.submit_pages([page for n in range(5) for page in raw_articles(f"h{n}.example", range(5))])
        product.wait_for_count("parsing_rules", 5)
        assert len(model.calls) == 2
    assert sorted(source for _, source in proposals(product)) == ["heuristic-auto"] * 3 + ["llm-auto"] * 2


def test_a_failing_model_is_stood_in_for_and_asked_again_later(product):
    with ModelServer(lambda call: Failure(429, headers={"Retry-After": "1"})) as model:
        product.daemon(**model.environment())
        product.submit_pages(raw_articles("news.example", range(5)))
        wait_for(lambda: proposals(product) == [("news.example", "heuristic-auto")])
        model.script = lambda call: json.dumps(PAGE_RULE)
        wait_for(lambda: proposals(product) == [("news.example", "llm-auto")])


def test_paused_model_calls_wait_for_the_switch(product):
    product.run("llm", "pause")
    with good_model() as model:
        product.daemon(**model.environment())
        product.submit_pages(raw_articles("news.example", range(5)))
        wait_for(lambda: proposals(product) == [("news.example", "heuristic-auto")])
        assert model.calls == []
        product.run("llm", "resume")
        wait_for(lambda: proposals(product) == [("news.example", "llm-auto")])


def test_stages_in_separate_workers_hand_pages_on(any_bus_product, site):
    product = any_bus_product
    product.add_rule(site.host, PAGE_RULE)
    product.daemon("--stages", "fetch")
    product.run("submit", site.url("/news/1"))
    wait_for_messages(product, "fetched", 1)
    assert product.records() == []

    product.daemon("--stages", "parse,generate")
    assert [record["title"] for record in wait_for_messages(product, "normalized", 1)] == [title(1)]
