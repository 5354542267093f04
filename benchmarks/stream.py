"""Raw content from Kafka to a published record: python -m benchmarks.stream --corpus DIR

Times one page on an idle worker, and a backlog with one worker and with two, each with one parser process.
The peer is a bare loop that consumes, parses with lexbor and produces, and stores nothing. Kafka, PostgreSQL and
the workers share this machine. Rates, and the ratio within each round, are medians of the rounds.
"""

import asyncio
import itertools
import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import orjson
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition

from benchmarks import replay
from benchmarks.memory import megabytes_by_process
from benchmarks.peers import by_lexbor
from tests.support.kafka_broker import KafkaBroker
from tests.support.postgres import PrivateServer, fresh_database
from tests.support.product import Product

PARTITIONS = 6
IDLE_PAGES = 40
MAX_WAIT_SECONDS = 600

_LARGEST = 16 * 1024 * 1024


class Probe:
    """A producer of raw pages and a consumer of records, outside the worker."""

    def __init__(self, product: Product, pages: list[bytes]) -> None:
        self._servers = product.settings["KAFKA_BOOTSTRAP_SERVERS"]
        self._prefix = product.settings["KAFKA_TOPIC_PREFIX"]
        self._pages = pages

    async def send(self, producer: AIOKafkaProducer, numbers: range) -> None:
        for number in numbers:
            host = f"site{number % 60}.news.example"
            page = {"url": f"https://{host}/{number}", "html": replay.variant(self._pages, number).decode()}
            value = orjson.dumps(page | {"target_type": "page"})
            await producer.send(f"{self._prefix}.fetched", value, partition=number % PARTITIONS)
        await producer.flush()

    def producer(self) -> AIOKafkaProducer:
        return AIOKafkaProducer(bootstrap_servers=self._servers, max_request_size=_LARGEST)

    def consumer(self) -> AIOKafkaConsumer:
        return AIOKafkaConsumer(bootstrap_servers=self._servers, auto_offset_reset="earliest")

    def follow_records(self, consumer: AIOKafkaConsumer) -> None:
        consumer.assign([TopicPartition(f"{self._prefix}.normalized", n) for n in range(PARTITIONS)])

    async def fill(self, count: int) -> None:
        async with self.producer() as producer:
            await self.send(producer, range(count))

    async def rate(self, count: int) -> float:
        """Over the last two thirds of the backlog, when every worker has its partitions."""
        arrivals: list[float] = []
        async with self.consumer() as consumer, asyncio.timeout(MAX_WAIT_SECONDS):
            self.follow_records(consumer)
            while len(arrivals) < count:
                batches = await consumer.getmany(timeout_ms=1000)
                arrivals += [message.timestamp / 1000 for batch in batches.values() for message in batch]
        steady = sorted(arrivals)[count // 3 :]
        return len(steady) / (steady[-1] - steady[0])

    async def idle_milliseconds(self) -> list[float]:
        times = []
        async with (
            self.producer() as producer,
            self.consumer() as consumer,
            asyncio.timeout(MAX_WAIT_SECONDS),
        ):
            self.follow_records(consumer)
            for number in range(IDLE_PAGES + 5):
                await asyncio.sleep(0.3)
                started = time.monotonic()
                await self.send(producer, range(number, number + 1))
                await consumer.getone()
                times.append(1000 * (time.monotonic() - started))
        return sorted(times[5:])


def bare_loop(servers: str, prefix: str) -> None:
    async def relay() -> None:
        consumer = AIOKafkaConsumer(
            f"{prefix}.fetched", bootstrap_servers=servers, auto_offset_reset="earliest"
        )
        async with (
            consumer,
            AIOKafkaProducer(bootstrap_servers=servers, max_request_size=_LARGEST) as producer,
        ):
            async for message in consumer:
                record = by_lexbor(orjson.loads(message.value)["html"], replay.RULE)
                await producer.send(f"{prefix}.normalized", orjson.dumps(record))

    asyncio.run(relay())


@contextmanager
def prepared(folder: Path, postgres: PrivateServer, broker: KafkaBroker) -> Iterator[Product]:
    with fresh_database(postgres.url) as url, Product(folder, url) as product:
        product.use_kafka(broker.servers)
        product.settings |= {"KAFKA_PARTITIONS": str(PARTITIONS), "RAW_STORE_URL": (folder / "raw").as_uri()}
        product.add_rule("*.news.example", replay.RULE)
        product.run("submit", product.write("none.jsonl", ""))  # Creates the topics.
        yield product


@contextmanager
def contestant(product: Product, workers: int) -> Iterator[list[int]]:
    """The workers' process ids. With none, the bare loop runs."""
    with ExitStack() as stack:
        running = [product.start("run", "--stages", "parse", LOG_LEVEL="error") for _ in range(workers)]
        for worker in running:
            stack.callback(worker.stop)
        if not workers:
            arguments = product.settings["KAFKA_BOOTSTRAP_SERVERS"], product.settings["KAFKA_TOPIC_PREFIX"]
            peer = multiprocessing.get_context("spawn").Process(target=bare_loop, args=arguments)
            peer.start()
            stack.callback(peer.terminate)
        yield [worker.process.pid for worker in running]


def main() -> None:
    parser = replay.corpus_parser(__doc__)
    parser.add_argument("--pages", type=int, default=6000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    pages = replay.readable(replay.load_pages(options.corpus))
    names = {0: "bare loop", 1: "one worker", 2: "two workers"}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres = stack.enter_context(PrivateServer(folder / "data"))
        broker = stack.enter_context(KafkaBroker(folder / "kafka"))
        rates: dict[int, list[float]] = {workers: [] for workers in names}
        for _, workers in itertools.product(range(options.rounds), names):
            with prepared(folder, postgres, broker) as product:
                probe = Probe(product, pages)
                asyncio.run(probe.fill(options.pages))
                with contestant(product, workers):
                    rates[workers].append(asyncio.run(probe.rate(options.pages)))
        for workers, name in names.items():
            each = ", ".join(f"{rate:.0f}" for rate in rates[workers])
            print(f"{name:<12} {statistics.median(rates[workers]):5.0f} pages/s ({each})")
        ratios = [ours / bare for bare, ours in zip(rates[0], rates[1], strict=True)]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"one worker / bare loop: {statistics.median(ratios):.2f} ({spread})", flush=True)
        for workers in (0, 1):
            with prepared(folder, postgres, broker) as product, contestant(product, workers) as pids:
                times = asyncio.run(Probe(product, pages).idle_milliseconds())
                sizes = [f"{size:.0f} MB" for pid in pids for size in megabytes_by_process(pid)]
            print(
                f"{names[workers]:<12} one page when idle: median {statistics.median(times):.0f} ms, "
                f"slowest of {IDLE_PAGES} {times[-1]:.0f} ms; {' + '.join(sizes)}"
            )


if __name__ == "__main__":
    main()
