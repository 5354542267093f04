"""How to reach Kafka, and what our topics and groups are called there."""

from dataclasses import dataclass, field
from pathlib import Path

from issuetracker.bus.messages import MAX_MESSAGE_BYTES, Topic


@dataclass(frozen=True, slots=True)
class KafkaConfig:
    bootstrap_servers: str
    topic_prefix: str = "issuetracker"
    group_id: str | None = None
    partitions: int = 6
    replication_factor: int | None = None
    """None takes the broker's default."""
    max_message_bytes: int = MAX_MESSAGE_BYTES
    security_protocol: str = "PLAINTEXT"
    sasl_mechanism: str = "PLAIN"
    sasl_username: str | None = None
    sasl_password: str | None = field(default=None, repr=False)
    ssl_ca_file: Path | None = None
    ssl_cert_file: Path | None = None
    ssl_key_file: Path | None = None

    def topic_name(self, topic: Topic) -> str:
        return f"{self.topic_prefix}.{topic}" if self.topic_prefix else str(topic)
