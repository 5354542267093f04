"""The alerts and the dashboard, against promtool and against a real Prometheus that scrapes a real worker."""

import json
import re
import subprocess
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from prometheus_client.parser import text_string_to_metric_families

from tests.support.deploy_tools import DEPLOY, ROOT, program, run, yaml_documents
from tests.support.model_server import ModelServer
from tests.support.news_site import PAGE_RULE, raw_articles, redesigned_article
from tests.support.ports import free_port
from tests.support.postgres import PrivateServer
from tests.support.product import Product, wait_for
from tests.support.topics import produce

ALERTS = DEPLOY / "prometheus/alerts.yml"
CONFIG = DEPLOY / "prometheus/prometheus.yml"
CASES = Path(__file__).with_name("alert_cases.yml")


def get(url):
    with build_opener(ProxyHandler({})).open(url, timeout=30) as reply:
        return reply.read().decode()


def alerts():
    [document] = yaml_documents(ALERTS.read_text())
    return {rule["alert"]: rule["expr"] for group in document["groups"] for rule in group["rules"]}


def panel_queries():
    panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
    return [
        target["expr"].replace("$__rate_interval", "1m") for panel in panels for target in panel["targets"]
    ]


def samples(worker):
    families = text_string_to_metric_families(get(f"{worker.url}/metrics"))
    return [sample for family in families for sample in family.samples]


@contextmanager
def prometheus(folder, worker):
    """Runs the shipped configuration, with the worker in place of Compose's DNS. Yields a query function."""
    [config] = yaml_documents(CONFIG.read_text())
    [job] = config["scrape_configs"]
    del job["dns_sd_configs"]
    job["static_configs"] = [{"targets": [worker.url.removeprefix("http://")]}]
    config |= {"global": {"scrape_interval": "1s"}, "rule_files": [str(ALERTS)]}
    (folder / "prometheus.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_port()}"

    def query(expression):
        return json.loads(get(f"http://{address}/api/v1/query?{urlencode({'query': expression})}"))["data"][
            "result"
        ]

    def scraping():
        assert server.poll() is None, "Prometheus ended"
        with suppress(OSError):
            return query("issuetracker_process_start_time_seconds")

    server = subprocess.Popen([program("prometheus"), f"--web.listen-address={address}"], cwd=folder)
    try:
        wait_for(scraping, "the first scrape")
        yield query
    finally:
        server.kill()
        server.wait()


def test_promtool_accepts_the_configuration():
    assert f"{len(alerts())} rules found" in run(program("promtool"), "check", "config", CONFIG)


def test_each_alert_fires_when_it_should_and_has_advice():
    assert "SUCCESS" in run(program("promtool"), "test", "rules", CASES)
    assert set(re.findall(r'alertname="(\w+)"', CASES.read_text())) == set(alerts())
    assert set(re.findall(r"`(Issuetracker\w+)`", (ROOT / "docs/runbook.md").read_text())) == set(alerts())


def test_prometheus_finds_all_that_the_dashboard_and_alerts_ask_of_a_worker(tmp_path, site):
    with (
        PrivateServer(tmp_path / "postgres") as postgres,
        ModelServer(lambda _: json.dumps(PAGE_RULE)) as model,
        Product(
            tmp_path, postgres.url, API_TOKEN="a scraper needs no token", **model.environment()
        ) as product,
    ):
        worker = product.daemon()
        product.sql(
            f"""INSERT INTO parsing_rules (host_pattern, target_type, selectors)
                SELECT unnest(ARRAY['*.ruled.example', '{site.host}']), 'page', '{json.dumps(PAGE_RULE)}'"""
        )

        def feed(numbers):
            pages = [page for n in numbers for page in raw_articles(f"h{n}.ruled.example", [n, 1000 + n])]
            gone = [
                {"url": f"https://gone{n}.example/", "html": "<p>gone</p>", "status": 404} for n in numbers
            ]
            produce(product, "fetched", [*pages, *gone])
            produce(product, "crawl.normal", [{"url": url} for url in site.article_urls(numbers)])
            product.wait_for_count("records", 3 * numbers.stop)
            product.wait_for_count("failures", numbers.stop)
            product.wait_for_count("outbox", 0)

        def series():
            return {(sample.name, *sorted(sample.labels.items())) for sample in samples(worker)}

        feed(range(3))
        with prometheus(tmp_path, worker) as query:
            # Of a template with no rule to borrow, so that the model is called.
            produce(product, "fetched", raw_articles("new.example", range(5), redesigned_article))
            wait_for(lambda: query("issuetracker_pending_proposals == 1"), "the proposal")
            few_hosts = series()
            feed(range(3, 60))
            assert series() == few_hosts

            # Each is waited for: a scrape that takes over a second fails, and no series is there until the next.
            for expression in (
                'issuetracker_pages_total{outcome="stored", via="rule"} == 180',
                'issuetracker_failures_total{code="NOT_FOUND"} == 60',
                "issuetracker_parked_pages == 5",
                *panel_queries(),
                alerts()["IssuetrackerReviewWaiting"],
                *re.findall(r"issuetracker_\w+(?:\{.*?\})?", " ".join(alerts().values())),
            ):
                wait_for(partial(query, expression), expression)
            for expression in alerts().values():
                query(expression)  # Prometheus refuses one whose series do not pair up.
            wait_for(lambda: not query(alerts()["IssuetrackerNoWorker"]), "the worker to be known")

            documented = set(re.findall(r"`(issuetracker_\w+)`", (ROOT / "docs/deployment.md").read_text()))
            exported = set(re.findall(r"^# TYPE (\w+)", get(f"{worker.url}/metrics"), re.MULTILINE))
            assert documented == {name for name in exported if "_process_" not in name}

            postgres.stop()
            silence = 'time() - issuetracker_last_contact_timestamp_seconds{service="database"} > 7'
            wait_for(lambda: query(f"{silence} and on () up == 1"), "the outage to show")
            postgres.start()
            wait_for(lambda: not query(silence), "the outage to end")
