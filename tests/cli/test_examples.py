"""`learn`, `crawl` and `rules teach` with examples, and no daemon."""

import json
import signal

from tests.support.bid_site import add_type
from tests.support.model_server import Hang, ModelServer
from tests.support.news_site import Reply
from tests.support.notice_site import (
    SCHEMA,
    all_values,
    board,
    example,
    pointing_model,
    raw_notices,
    serve,
    stored_values,
    values,
)
from tests.support.product import Product, wait_for
from tests.support.user_types import TEXT, object_of


def taught(product, *examples):
    return "--schema", product.write("s.json", SCHEMA), "--examples", product.write("e.jsonl", examples)


def printed(done):
    notices = [line for line in done.lines if line.get("target_type") == "notice"]
    return sorted((int(line["url"].rpartition("/")[2]), line["fields"]) for line in notices)


def test_learn_uses_an_example_that_comes_late_and_says_what_the_rule_leaves_out(tmp_path):
    product = Product(tmp_path)
    pages = product.write("p.jsonl", raw_notices("bid.example", range(30)))
    given = example("https://bid.example/bid/29?utm_source=mail", 29, "subject", "budget")
    given["fields"]["buyer"] = "어디에도 없는 기관"
    done = product.run("learn", pages, *taught(product, given))
    assert "leaves fields out" in done.stderr and "in doubt" in done.stderr and "buyer" in done.stderr
    assert [rule["source_name"] for rule in done.json] == ["heuristic-auto"]
    read = product.run("extract", pages, "--schema", "s.json", "--rule", product.write("r.json", done.json))
    assert [line["fields"]["budget"] for line in read.lines] == [values(n)["budget"] for n in range(30)]
    assert not (tmp_path / "data").exists()


def test_learn_fetches_an_examples_page_through_a_redirect_or_says_why_not(tmp_path, site):
    product = Product(tmp_path)
    urls = serve(site, range(4))
    site.pages["/short"] = Reply(status=302, headers={"Location": urls[3]})
    given = taught(product, example(site.url("/short"), 3), example(site.url("/gone"), 9))
    done = product.run("learn", *urls[:3], *given, expect=1)
    assert set(done.json[0]["selectors"]["fields"]) == set(SCHEMA["properties"])
    assert "an example's page is left out" in done.stderr and "/gone" in done.stderr


def test_a_faulty_examples_file_is_refused_before_anything_is_fetched(product, site):
    urls = serve(site, [1])
    given = taught(product, example(urls[0], 1), {"url": urls[0], "fields": {"budgit": 1}})
    for command in ("learn", "crawl"):
        refused = product.run(command, *urls, *given, expect=2).stderr
        assert "e.jsonl, line 2" in refused and 'did you mean "budget"' in refused
        assert "--schema or --type" in product.run(command, *urls, *given[2:], expect=2).stderr
    assert "gives no value" in product.run("learn", *urls, *taught(product), expect=2).stderr
    assert "--type" in product.run("rules", "teach", "e.jsonl", expect=2).stderr
    assert site.requests == []


def test_a_crawl_learns_and_prints_each_page_once_as_a_typed_record(product, site):
    urls = serve(site, range(30))
    given = taught(product, example(urls[-1], 29), example("https://other.example/bid/1", 1))
    done = product.run("crawl", *urls, *given, CRAWL_DELAY="100ms")
    assert "examples gave no rule" in done.stderr and "other.example" in done.stderr
    assert printed(done) == list(all_values(range(30)).items()) and len(done.lines) == 30
    assert {len(site.hits(f"/bid/{n}")) for n in range(30)} == {1}
    assert stored_values(product) == all_values(range(30))
    assert product.value("SELECT count(*) FROM parked_pages") == 0


def test_a_crawl_of_a_board_learns_its_items_and_prints_no_page_that_was_only_an_example(product, site):
    urls = serve(site, range(7))
    site.pages["/list"] = board(range(6))
    for _ in range(2):
        done = product.run(
            "crawl", site.url("/list"), "--type", "list", *taught(product, example(urls[6], 6))
        )
        assert printed(done) == list(all_values(range(6)).items()) and len(done.lines) == 7


def test_a_crawl_of_a_stored_type_leaves_its_rule_as_a_proposal(product, site):
    add_type(product, SCHEMA)
    urls = serve(site, range(4))
    given = product.write("e.jsonl", [example(urls[0], 0)])
    assert len(printed(product.run("crawl", *urls, "--type", "notice", "--examples", given))) == 4
    [rule] = product.run("rules", "list", "--json").json
    assert (rule["target_type"], rule["review"], rule["source_name"]) == (
        "notice",
        "pending",
        "heuristic-auto",
    )


def test_a_crawl_that_was_stopped_before_it_learned_resumes(product, site):
    urls = serve(site, range(6))
    arguments = "crawl", *urls, *taught(product, example(urls[0], 0))
    running = product.start(*arguments, CRAWL_DELAY="1s")
    wait_for(lambda: site.hits("/bid/2"))
    assert running.stop(signal.SIGINT) == 130
    assert printed(product.run(*arguments)) == list(all_values(range(6)).items())
    assert len(site.hits("/bid/0")) == 1


def test_a_crawl_with_nothing_to_learn_from_says_that_it_needs_one_example(product, site):
    done = product.run("crawl", *serve(site, range(3)), "--schema", product.write("s.json", SCHEMA), expect=1)
    assert [line["error"]["code"] for line in done.lines] == ["NO_RULE"] * 3
    assert done.stderr.count("needs one example") == 1 and "--examples" in done.stderr


def test_a_crawl_with_a_model_needs_only_the_schema_and_one_call(product, site):
    serve(site, range(10))
    site.pages["/list"] = board(range(10))
    add_type(product, SCHEMA)
    product.add_rule(
        site.host, {"item_container": {"css": "tbody tr"}, "item_link": {"css": "a"}}, target_type="list"
    )
    with pointing_model() as model:
        given = site.url("/list"), "--type", "list", "--schema", product.write("s.json", SCHEMA)
        done = product.run("crawl", *given, **model.environment())
    assert printed(done) == list(all_values(range(10)).items()) and len(model.calls) == 1
    assert product.value("SELECT source_name FROM parsing_rules WHERE review = 'pending'") == "llm-auto"


def test_ctrl_c_does_not_wait_for_the_model(product, site):
    with ModelServer(lambda call: Hang()) as model:
        given = *serve(site, range(2)), "--schema", product.write("s.json", SCHEMA)
        running = product.start("crawl", *given, **model.environment(), LLM_TIMEOUT="10m")
        wait_for(lambda: model.calls)
        assert running.stop(signal.SIGINT) == 130


def test_a_crawl_needs_no_example_for_what_the_pages_declare(product, site):
    for n in range(3):
        data = json.dumps({"@type": "Recipe", "name": f"Soup {n}", "recipeYield": f"{n + 2} bowls"})
        site.pages[f"/r/{n}"] = (
            f'<script type="application/ld+json">{data}</script><h1>Soup {n}</h1>{board([n])}'
        )
    schema = product.write("s.json", {"title": "recipe", **object_of(name=TEXT, recipeYield=TEXT)})
    done = product.run("crawl", *(site.url(f"/r/{n}") for n in range(3)), "--schema", schema)
    assert [line["fields"] for line in done.lines] == [
        {"name": f"Soup {n}", "recipeYield": f"{n + 2} bowls"} for n in range(3)
    ]


def test_a_crawl_learns_a_field_that_is_added_to_products(product, site):
    for n in range(4):
        offer = {"price": n + 10, "priceCurrency": "USD"}
        data = json.dumps({"@type": "Product", "name": f"Chair {n}", "image": f"/{n}.jpg", "offers": offer})
        site.pages[f"/p/{n}"] = (
            f'<script type="application/ld+json">{data}</script><h1>Chair {n}</h1><p class="price">${n + 10}</p>'
            f'<p class="seller">Shop {n * 7}</p><button>Add to cart</button>'
        )
    urls = [site.url(f"/p/{n}") for n in range(4)]
    schema = product.write("s.json", {"title": "product", **object_of(seller=TEXT)})
    given = product.write("e.jsonl", [{"url": urls[1], "fields": {"seller": "Shop 7"}}])
    done = product.run("crawl", *urls, "--schema", schema, "--examples", given)
    assert sorted((line["name"], line["fields"]["seller"]) for line in done.lines) == [
        (f"Chair {n}", f"Shop {n * 7}") for n in range(4)
    ]


def test_with_no_daemon_teach_fetches_learns_and_reports(product, site):
    add_type(product, SCHEMA)
    urls = serve(site, range(4))
    product.run("crawl", *urls[:3], "--type", "notice", expect=1)
    assert "issuetracker rules teach FILE --type notice" in product.run("status").stdout

    given = product.write("e.jsonl", [example(urls[3], 3), example(site.url("/gone"), 9)])
    done = product.run("rules", "teach", given, "--type", "notice", expect=1)
    assert "Rule 1 for 127.0.0.1 awaits review" in done.stdout and "/gone has not arrived" in done.stderr
    product.run("rules", "enable", 1)
    assert stored_values(product) == all_values(range(4))
    assert "needs one example" not in product.run("status").stdout


def test_regenerate_keeps_what_a_rule_reads_and_learns_a_new_field_from_the_stored_example(product, site):
    add_type(product, SCHEMA)
    rule_id = product.add_rule(site.host, {"fields": {"subject": {"xpath": "//h1"}}}, target_type="notice")
    urls = serve(site, range(5))
    product.run("crawl", *urls, "--type", "notice")
    product.run(
        "rules", "teach", product.write("e.jsonl", [example(urls[0], 0, "budget")]), "--type", "notice"
    )
    product.run("rules", "reject", rule_id + 1)
    product.run("rules", "regenerate", rule_id)
    [proposal] = product.run("rules", "list", "--pending", "--json").json
    assert proposal["version"] == 3 and set(proposal["selectors"]["fields"]) == {"subject", "budget"}
    assert proposal["selectors"]["fields"]["subject"] == {"xpath": "//h1"}
