"""How long each screen takes with 1,000 hosts and a million records: python -m benchmarks.console

Fills a private PostgreSQL with invented rows, starts the real worker, and asks for each screen several times.
CPU time is that of the worker, its parsers and PostgreSQL together. Exits 1 if a median is over the limit.
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import redirect_stderr, suppress
from pathlib import Path

import psutil

from issuetracker.local_postgres.cluster import private_cluster
from tests.support.http_client import Client
from tests.support.news_site import raw_articles
from tests.support.postgres import postmaster_pid
from tests.support.product import Product, wait_for

MAX_MILLISECONDS = 300
PROPOSED_HOST = "fresh.example"


def word(spread: str) -> str:
    """Two Korean syllables, of 50,000 words whose frequencies fall off as a language's do."""
    return f"(SELECT chr(44032 + w % 250 * 44) || chr(44032 + w / 250 * 55) FROM CAST(50000 ^ {spread} AS int) w)"


def seed(hosts: int, records: int) -> list[str]:
    """One host in ten has a proposal and parked pages, and site-0 has a tenth of the records and the most parked pages."""
    host = f"'site-' || n % {hosts} || '.example'"
    big_host = (
        f"CASE WHEN n % 10 = 0 THEN 'site-0.example' ELSE 'site-' || n / 10 % {hosts} || '.example' END"
    )
    spreads = (f"((hashint8(n * 8::bigint + {place}) & 1048575) / 1048576.0::float)" for place in range(7))
    title = " || ' ' || ".join(map(word, spreads)) + " || ' no' || n"
    each_host, tenth = f"generate_series(0, {hosts - 1}) n", f"generate_series(1, {records // 10}) n"
    minutes = "generate_series(date_trunc('minute', now() - interval '30 days'), now(), '1 minute') minute"
    wave = "(2 + sin(date_part('epoch', minute) / 13751) + random() / 2)"
    return [
        f"""INSERT INTO parsing_rules (host_pattern, path_pattern, target_type, version, enabled, selectors)
            SELECT {host}, '[0-9]', 'page', version, version < 3,
                   jsonb_build_object('title', 'h1', 'main_content', '#story-' || version)
            FROM {each_host}, generate_series(1, 3) version WHERE version < 3 OR n % 10 = 0""",
        f"""INSERT INTO records (id, url, host, target_type, via, title, fetched_at, updated_at, digest, data)
            SELECT id, url, host, 'page', 'rule', title, at, at, '', json_build_object(
                'id', id, 'url', url, 'target_type', 'page', 'via', 'rule', 'rule_id', NULL, 'title', title,
                'main_content', repeat(title || '. ', 16))
            FROM (SELECT md5(n::text) AS id, {big_host} AS host, {title} AS title, n,
                         now() - ({records} - n) * interval '2 seconds' AS at
                  FROM generate_series(1, {records}) n OFFSET 0) made, concat('https://', host, '/news/', n) url""",
        f"""INSERT INTO failures (id, url, host, code, message, attempts, failed_at, topic, original)
            SELECT md5(n::text), 'https://' || {host} || '/gone/' || n, {host},
                   (ARRAY['NOT_FOUND', 'ACCESS_BLOCKED', 'UPSTREAM_ERROR'])[1 + n % 3], 'the server refused the page', 1,
                   now() - n * interval '10 seconds', 'crawl.normal', '' FROM {tenth}""",
        f"""INSERT INTO parked_pages (url_id, page_id, url, host, target_type, code, message, stamp, fetched_at)
            SELECT md5(host || n), md5(host || n), 'https://' || host || '/' || n, host, 'page', 'PARSE_FAILURE',
                   'title matched nothing', stamp, now()
            FROM (SELECT host_pattern AS host, rules_fingerprint(host_pattern) AS stamp FROM parsing_rules
                  WHERE version = 3 OFFSET 0) proposed,
                 generate_series(1, CASE host WHEN 'site-0.example' THEN {records // 20} ELSE {records // hosts} END) n""",
        f"""INSERT INTO jobs (crawl_id, url_id, url, host, priority, role, depth, due_at)
            SELECT 0, md5(n::text), 'https://' || {host} || '/' || n, {host}, 1, 'item', 0, now() FROM {tenth}""",
        f"""INSERT INTO sources (url_id, url, host, revisit_every, shortest, longest)
            SELECT md5(n::text), 'https://' || {host} || '/feed.xml', {host}, 600, 60, 3600 FROM {each_host}""",
        f"""INSERT INTO hosts (host, failures, last_error, paused_until)
            SELECT {host}, 5, 'the server answered 503', now() + (n % 300 = 7)::int * interval '1 day' FROM {each_host}""",
        f"""INSERT INTO activity SELECT minute, outcome, detail, share * {wave} FROM {minutes}, (VALUES
                ('stored', 'rule', 90), ('unchanged', 'rule', 20), ('parked', 'NO_RULE', 6), ('failed', 'NOT_FOUND', 3),
                ('retried', 'UPSTREAM_ERROR', 2), ('retried', 'RATE_LIMITED', 1), ('failed', 'ACCESS_BLOCKED', 1)
            ) kinds (outcome, detail, share) ON CONFLICT DO NOTHING""",
        f"""INSERT INTO backlog_history SELECT minute, {records // 30} * {wave}, {records // 10}, 500 FROM {minutes}
            ON CONFLICT DO NOTHING""",
        f"""INSERT INTO llm_calls (started_at, provider, model, purpose, host, outcome, input_tokens, output_tokens)
            SELECT minute, 'gemini', 'small', 'rule', 'site-1.example', 'ok', 3000 * {wave}, 300
            FROM {minutes} WHERE random() < 0.5""",
        "VACUUM ANALYZE",
    ]


def screens(product: Product) -> dict[str, str]:
    rule = product.value(f"SELECT id FROM parsing_rules WHERE host_pattern = '{PROPOSED_HOST}'")
    page = product.value(f"SELECT page_id FROM rule_samples WHERE rule_id = {rule}")
    crowded = product.value(
        "SELECT id FROM parsing_rules WHERE host_pattern = 'site-0.example' AND version = 3"
    )
    words = [product.value(f"SELECT {word(spread)}") for spread in ("0.1", "0.35", "0.5", "0.55")]
    old = product.sql("SELECT id, title, updated_at FROM records ORDER BY updated_at OFFSET 100 LIMIT 1")[0]
    return {
        "overview": "/",
        "overview, 7 days": "/?span=7d",
        "proposals": "/review",
        "review": f"/rules/{rule}",
        "review, on the largest host": f"/rules/{crowded}",
        "preview": f"/preview/{page}?rule={rule}",
        "editor": f"/rules/{rule}/edit",
        "hosts": "/hosts",
        "hosts, searched": "/hosts?q=site-999",
        "host": "/hosts/site-11.example",
        "host, the largest": "/hosts/site-0.example",
        "failures": "/failures",
        "failures of one cause": "/failures?code=NOT_FOUND",
        "records": "/records",
        "records, the last page": f"/records?cursor={int(old['updated_at'].timestamp() * 1e6)}-0",
        "records of a type with none": "/records?target_type=product",
        "search, a common word": f"/records?q={words[0]}",
        "search, a middling word": f"/records?q={words[2]}",
        "search, a rarer word": f"/records?q={words[3]}",
        "search, two words": f"/records?q={words[0]}+{words[1]}",
        "search, an old title": f"/records?q={old['title']}",
        "search, on the largest host": f"/records?host=site-0.example&q={words[3]}",
        "search, no match": "/records?q=nowhere",
        "record": f"/records/{old['id']}",
        "API, records": "/api/records?limit=500",
        "API, jobs of a host": "/api/jobs?host=site-11.example",
    }


def cpu_seconds(roots: list[int]) -> float:
    total = 0.0
    for root in map(psutil.Process, roots):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
    return total


def fill(product: Product, hosts: int, records: int) -> None:
    product.run("migrate")
    if product.value("SELECT true FROM records LIMIT 1"):
        return
    proposer = product.daemon("--stages", "parse,generate")
    product.submit_pages(raw_articles(PROPOSED_HOST, range(8)))
    wait_for(lambda: product.value("SELECT count(*) FROM rule_samples"), "a proposal")
    proposer.stop()
    print(f"Writing {records:,} records of {hosts:,} hosts.", flush=True)
    product.sql(*seed(hosts, records))


def measure(product: Product, rounds: int) -> bool:
    daemon = product.daemon("--stages", "parse")  # It fetches nothing.
    client, roots = Client(daemon.url), [daemon.process.pid, postmaster_pid(product.folder / "data")]
    slowest = 0.0
    print(f"{'screen':30} {'first ms':>9} {'median ms':>10} {'CPU ms':>7}")
    for name, path in screens(product).items():
        times, cpu = [], cpu_seconds(roots)
        for _ in range(rounds):
            started = time.perf_counter()
            answer = client.get(path)
            times.append(1000 * (time.perf_counter() - started))
            assert answer.status == 200, (path, answer.text)
        cpu = 1000 * (cpu_seconds(roots) - cpu) / rounds
        print(f"{name:30} {times[0]:9.0f} {statistics.median(times):10.0f} {cpu:7.0f}", flush=True)
        slowest = max(slowest, statistics.median(times))
    daemon.stop()
    return slowest <= MAX_MILLISECONDS


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=1000)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--folder", type=Path, help="Keeps the database here, for the next run.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.folder or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        with (
            (folder / "workers.log").open("w") as log,
            redirect_stderr(log),
            private_cluster(folder / "data") as url,
            Product(folder, url) as product,
        ):
            fill(product, arguments.hosts, arguments.records)
            sys.exit(not measure(product, arguments.rounds))
