"""An outside producer and consumer of a Product's topics, with none of the project's own bus code."""

import asyncio
import json

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition

from tests.support.product import wait_for

_LARGEST = 17 * 1024 * 1024


def _kafka(product, topic):
    return product.settings["KAFKA_BOOTSTRAP_SERVERS"], f"{product.settings['KAFKA_TOPIC_PREFIX']}.{topic}"


def produce(product, topic, values):
    """Values are bytes, or are written as JSON. They carry no key. On Kafka, a worker must have made the topic."""
    values = [value if isinstance(value, bytes) else json.dumps(value).encode() for value in values]
    if "KAFKA_BOOTSTRAP_SERVERS" not in product.settings:
        rows = ", ".join(f"('{topic}', '\\x{value.hex()}')" for value in values)
        product.sql(f"INSERT INTO queue_messages (topic, value) VALUES {rows}")
        return
    servers, name = _kafka(product, topic)

    async def send():
        async with AIOKafkaProducer(
            bootstrap_servers=servers, max_request_size=_LARGEST, acks="all"
        ) as producer:
            await asyncio.gather(*[await producer.send(name, value) for value in values])

    asyncio.run(send())


def consumed(product, topic):
    """Every message on the topic so far."""
    if "KAFKA_BOOTSTRAP_SERVERS" not in product.settings:
        rows = product.sql(f"SELECT value FROM queue_messages WHERE topic = '{topic}' ORDER BY id")
        return [json.loads(row[0]) for row in rows]
    servers, name = _kafka(product, topic)

    async def read():
        async with AIOKafkaConsumer(bootstrap_servers=servers, auto_offset_reset="earliest") as consumer:
            partitions = [TopicPartition(name, n) for n in range(int(product.settings["KAFKA_PARTITIONS"]))]
            consumer.assign(partitions)
            values = []
            for partition, end in (await consumer.end_offsets(partitions)).items():
                while await consumer.position(partition) < end:
                    batch = await consumer.getmany(partition, timeout_ms=500)
                    values += [json.loads(message.value) for message in batch.get(partition, ())]
            return values

    return asyncio.run(read())


def wait_for_messages(product, topic, count):
    return wait_for(lambda: len(found := consumed(product, topic)) >= count and found, f"{count} on {topic}")


def wait_until_idle(product):
    """Until every input is committed, and everything that is owed is published."""

    def idle():
        report = product.run("status", "--json", expect=None).json
        waiting = sum(report["bus"]["lag"].values())
        waiting += sum(report["totals"].get(name, 0) for name in ("jobs", "unread_pages", "unpublished"))
        return not waiting and not report["bus"]["error"]

    wait_for(idle, "an idle worker")
