"""Kafka, PostgreSQL, an S3 server, a model, sites and workers, all on loopback, and the ways to break them."""

import asyncio
import json
import random
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import asyncpg

from benchmarks import fault_inputs as inputs
from benchmarks.fault_inputs import Fate, Input
from tests.support import kafka_rights
from tests.support.kafka_broker import KafkaBroker
from tests.support.model_server import Hang, ModelServer
from tests.support.news_site import PAGE_RULE, Site, redesigned_article
from tests.support.postgres import PrivateServer, failing_over
from tests.support.product import Product, Running, wait_for
from tests.support.s3_server import S3Server
from tests.support.topics import produce

OUTAGE_SECONDS = 2.0
MAX_PROBE_ROUNDS = 5

_PROBES_A_ROUND = 30  # They carry no key, so they spread over the partitions, and so over the workers.
_PROBED_HOST = "probed.example"
_LISTENERS = "FROM pg_stat_activity WHERE application_name = 'issuetracker-listener'"
_STUCK_RELAY = """SELECT true FROM pg_stat_activity JOIN pg_locks USING (pid) WHERE relation = 'outbox'::regclass
                  AND state = 'idle in transaction' AND state_change < now() - interval '1 second'"""
_HELD_BEFORE_COMMIT = """SELECT count(*) FROM pg_stat_activity
                         WHERE wait_event_type = 'Lock' AND query LIKE 'INSERT INTO raw_pages%'"""
_GOOD_REPLY = json.dumps(PAGE_RULE)
_SETTINGS = {
    "KAFKA_PARTITIONS": "6",
    "LLM_TIMEOUT": "10s",
    "RETRY_LIMIT": "3",
    # Longer than any run, so that only a notification can bring a change of rules.
    "RULE_CACHE_TTL": "1d",
    "RULE_MISS_TTL": "1d",
}


@dataclass
class Rig:
    product: Product
    broker: KafkaBroker
    postgres: PrivateServer
    s3: S3Server
    model: ModelServer
    sites: list[Site]
    chance: random.Random
    workers: list[Running] = field(default_factory=list)
    stopped: list[Running] = field(default_factory=list)
    killed: list[Running] = field(default_factory=list)
    sent: list[Input] = field(default_factory=list)
    hosts_without_rules: list[str] = field(
        default_factory=lambda: [*inputs.UNRULED_HOSTS, *inputs.UNRULED_SITES]
    )
    _numbers: Iterator[int] = field(default_factory=lambda: count(10**9))

    def send(self, items: Sequence[Input]) -> None:
        for topic in sorted({item.topic for item in items}):
            produce(self.product, topic, [item.message for item in items if item.topic == topic])
        self.sent += items

    def settled(self) -> int:
        tables = ("records", "parked_pages", "failures")
        return self.product.value("SELECT " + " + ".join(f"(SELECT count(*) FROM {name})" for name in tables))

    def add_rules(self, *hosts: str) -> None:
        # The low versions are left to proposals, which may come at any moment.
        rows = ", ".join(f"('{host}', 'page', 100, '{_GOOD_REPLY}')" for host in hosts)
        self.product.sql(
            f"INSERT INTO parsing_rules (host_pattern, target_type, version, selectors) VALUES {rows}"
        )

    def add_a_worker(self) -> None:
        self.workers.append(self.product.daemon())

    def remove_a_worker(self) -> None:
        self.stopped.append(self.workers.pop(self.chance.randrange(len(self.workers))))
        self.stopped[-1].stop()

    def kill_a_worker(self) -> None:
        self.killed.append(self.workers.pop(self.chance.randrange(len(self.workers))))
        self.killed[-1].stop(signal.SIGKILL)
        self.add_a_worker()

    def kill_between_segment_and_commit(self) -> None:
        """A lock on the table stops a worker whose segment is written. All are killed, since any may be the one."""

        async def strike() -> None:
            connection = await asyncpg.connect(self.postgres.url)
            try:
                await connection.execute("BEGIN; LOCK raw_pages IN SHARE MODE")
                await asyncio.to_thread(self._send_one_round)
                wait_for(lambda: self.product.value(_HELD_BEFORE_COMMIT), "a worker to reach its commit")
                for worker in self.workers:
                    worker.stop(signal.SIGKILL)
            finally:
                await connection.close()

        asyncio.run(strike())
        assert self.product.value("SELECT count(*) FROM raw_segments WHERE NOT adopted")
        struck, self.workers = self.workers, []
        self.killed += struck
        for _ in struck:
            self.add_a_worker()

    def kill_the_raw_store(self) -> None:
        self.s3.kill()
        self._send_one_round()
        wait_for(
            lambda: (
                "the store of raw pages does not serve us" in self.product.run("status", expect=None).stdout
            ),
            "`status` to name the raw store",
        )
        self.s3.start()
        self.wait_until_ready()

    def suspend_the_workers(self) -> None:
        """One is caught while publishing, with its connections open. A newcomer must take over its work."""
        suspended = list(self.workers)
        self.broker.freeze()
        self.product.sql(
            "INSERT INTO outbox (topic, key, record_id) SELECT 'normalized', host, id FROM records LIMIT 1"
        )
        wait_for(lambda: self.product.value(_STUCK_RELAY), "a worker to wait for the broker")
        pending = self.product.value("SELECT max(id) FROM outbox")
        for worker in suspended:
            worker.process.send_signal(signal.SIGSTOP)
        self.broker.thaw()
        self.add_a_worker()
        self.product.wait_for_count(f"outbox WHERE id <= {pending}", 0)
        for worker in suspended:
            worker.process.send_signal(signal.SIGCONT)
        self.stopped.append(self.workers.pop())
        self.stopped[-1].stop()

    def restart_the_broker(self) -> None:
        self.broker.stop()
        time.sleep(OUTAGE_SECONDS)
        self.broker.start()

    def kill_the_broker(self) -> None:
        self.broker.kill()
        self.broker.start()

    def restart_postgresql(self) -> None:
        self.postgres.restart(down_for=OUTAGE_SECONDS)

    def kill_postgresql(self) -> None:
        self.postgres.crash()
        time.sleep(OUTAGE_SECONDS)
        self.postgres.start()

    def wait_until_ready(self) -> None:
        for worker in self.workers:
            worker.wait_until_ready()

    def fail_over(self) -> None:
        with failing_over(self.postgres.url):
            for worker in self.workers:
                worker.wait_until_unready("store has stalled: the database is read-only")
        self.wait_until_ready()

    def refuse_a_topic(self) -> None:
        """A newcomer cannot see a topic, and may not create it."""
        with self._denied("All", "crawl.low") as topic:
            self.add_a_worker()
            self.workers[-1].wait_until_unready(f"bus has stalled: Kafka refused to create {topic}")
        self.wait_until_ready()
        self.stopped.append(self.workers.pop())
        self.stopped[-1].stop()

    def forbid_dead_letters(self) -> None:
        """Records go on being published meanwhile."""
        with self._denied("Write", "dlq") as topic:
            self.send_poison()
            for worker in self.workers:
                worker.wait_until_unready(f"publish has stalled: Kafka denies Write on the topic {topic}")
            self._probe()
            self.product.wait_for_count("outbox WHERE topic = 'normalized'", 0)
        self.wait_until_ready()

    @contextmanager
    def _denied(self, operation: str, topic: str) -> Iterator[str]:
        name = f"{self.product.settings['KAFKA_TOPIC_PREFIX']}.{topic}"
        with kafka_rights.denied(self.broker.servers, operation, "topic", name):
            yield name

    def send_poison(self) -> None:
        self.send(inputs.poison(next(self._numbers)))

    def hang_the_model(self) -> None:
        """New hosts appear with no rule to borrow, and the call that one of them causes gets no answer."""
        calls, self.model.script = len(self.model.calls), lambda _: Hang(then=_GOOD_REPLY)
        hosts = [f"hung{next(self._numbers)}.example" for _ in range(3)]
        self.hosts_without_rules += hosts
        self.send(
            [
                inputs.raw_page(host, next(self._numbers), Fate.PARKED, redesigned_article)
                for host in hosts * 8
            ]
        )
        wait_for(lambda: len(self.model.calls) > calls, "a call to the hanging model")

    def revive_the_model(self) -> None:
        self.model.release()

    def release_parked_pages(self) -> None:
        self.add_rules(inputs.LATE_HOST)

    def cut_notifications(self) -> None:
        """A rule changes while no worker listens, and again later. Both changes must reach every worker."""
        change = f"UPDATE parsing_rules SET version = version + 1 WHERE host_pattern = '{_PROBED_HOST}'"
        self._probe()  # Every worker now has the rule in its cache.
        before = self._listeners()
        self.product.sql(f"SELECT pg_terminate_backend(pid) {_LISTENERS}", change)
        wait_for(lambda: len(self._listeners() - before) >= len(self.workers), "the workers to listen again")
        self._probe()
        self.product.sql(change)
        self._probe()

    def _listeners(self) -> set[int]:
        return {row[0] for row in self.product.sql(f"SELECT pid {_LISTENERS}")}

    def _send_one_round(self) -> list[Input]:
        pages = [
            inputs.raw_page(_PROBED_HOST, next(self._numbers), Fate.STORED) for _ in range(_PROBES_A_ROUND)
        ]
        self.send(pages)
        return pages

    def _probe(self) -> None:
        """Sends pages until a whole round of them is read by the rule as it is now."""
        version = self.product.value(
            f"SELECT version FROM parsing_rules WHERE host_pattern = '{_PROBED_HOST}'"
        )
        for _ in range(MAX_PROBE_ROUNDS):
            pages = self._send_one_round()
            urls = ", ".join(f"'{page.key}'" for page in pages)
            records = f"records WHERE host = '{_PROBED_HOST}' AND url IN ({urls})"
            self.product.wait_for_count(records, len(pages))
            if self.product.value(f"SELECT bool_and(rule_version = {version}) FROM {records}"):
                return
        raise AssertionError(f"version {version} of a rule did not reach every worker")


@contextmanager
def open_rig(folder: Path, chance: random.Random) -> Iterator[Rig]:
    """With two workers running."""
    with ExitStack() as stack:
        broker = stack.enter_context(KafkaBroker(folder / "kafka", settings=kafka_rights.AUTHORIZER))
        postgres = stack.enter_context(PrivateServer(folder / "postgres"))
        s3 = stack.enter_context(S3Server(folder / "s3"))
        model = stack.enter_context(ModelServer(lambda _: _GOOD_REPLY))
        sites = [stack.enter_context(Site(host)) for host in (*inputs.RULED_SITES, *inputs.UNRULED_SITES)]
        product = stack.enter_context(Product(folder, postgres.url, **model.environment()))
        product.use_kafka(broker.servers)
        kafka_rights.reserve_creation(broker.servers)
        kafka_rights.grant_what_the_manual_lists(broker.servers, product.settings["KAFKA_TOPIC_PREFIX"])
        product.settings |= _SETTINGS | s3.settings
        product.run("migrate")
        rig = Rig(product, broker, postgres, s3, model, sites, chance)
        rig.add_rules(*inputs.RULED_HOSTS, *inputs.RULED_SITES, _PROBED_HOST)
        rig.add_a_worker()
        rig.add_a_worker()
        rig.wait_until_ready()
        yield rig
