"""How to reach Kafka, and what our topics and groups are called there."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from issuetracker.bus.messages import MAX_MESSAGE_BYTES, Topic

SECURITY_PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
SASL_MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")
MAX_PREFIX_CHARS = 200
FRAMING_BYTES = 64 * 1024


@dataclass(frozen=True, slots=True)
class KafkaConfig:
    """Raises ValueError for settings that cannot work."""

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

    def __post_init__(self) -> None:
        if not self.servers or not all(map(_is_address, self.servers)):
            raise ValueError(
                f"Kafka's servers are host:port, joined by commas, not {self.bootstrap_servers!r}"
            )
        if not re.fullmatch(rf"[A-Za-z0-9._-]{{0,{MAX_PREFIX_CHARS}}}", self.topic_prefix):
            raise ValueError(
                f"A Kafka topic prefix has up to {MAX_PREFIX_CHARS} letters, digits, '.', '_' and '-', "
                f"unlike {self.topic_prefix!r}"
            )
        if self.security_protocol.upper() not in SECURITY_PROTOCOLS:
            raise ValueError(f"Kafka's security protocol is one of {', '.join(SECURITY_PROTOCOLS)}")
        if self.sasl_mechanism.upper() not in SASL_MECHANISMS:
            raise ValueError(f"Kafka's SASL mechanism is one of {', '.join(SASL_MECHANISMS)}")
        if self.uses_sasl and not (self.sasl_username and self.sasl_password):
            raise ValueError(f"Kafka over {self.security_protocol} needs a SASL user name and password")
        # The client would ignore them, and the operator would believe that the connection is protected.
        if not self.uses_sasl and (self.sasl_username or self.sasl_password):
            raise ValueError("Kafka's SASL credentials need the security protocol SASL_SSL or SASL_PLAINTEXT")
        if not self.uses_tls and (self.ssl_ca_file or self.ssl_cert_file or self.ssl_key_file):
            raise ValueError("Kafka's TLS files need the security protocol SSL or SASL_SSL")
        if self.ssl_key_file and not self.ssl_cert_file:
            raise ValueError("Kafka's TLS key file needs its certificate file")
        for path in (self.ssl_ca_file, self.ssl_cert_file, self.ssl_key_file):
            if path and not Path(path).is_file():
                raise ValueError(f"Kafka's TLS file {path} does not exist")

    @property
    def servers(self) -> list[str]:
        return self.bootstrap_servers.replace(",", " ").split()

    @property
    def max_batch_bytes(self) -> int:
        """Kafka's own limits count a value together with its key and framing."""
        return self.max_message_bytes + FRAMING_BYTES

    @property
    def uses_sasl(self) -> bool:
        return self.security_protocol.upper().startswith("SASL")

    @property
    def uses_tls(self) -> bool:
        return self.security_protocol.upper().endswith("SSL")

    def group_name(self, topic: Topic) -> str:
        """A group for each topic: workers that run other stages then never rebalance this one."""
        return f"{self.group_id or self.topic_prefix or 'issuetracker'}.{topic}"

    def topic_name(self, topic: Topic) -> str:
        return f"{self.topic_prefix}.{topic}" if self.topic_prefix else str(topic)


def _is_address(server: str) -> bool:
    match = re.fullmatch(r"(?:[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::([0-9]{1,5}))?", server)
    return match is not None and int(match[1] or 0) < 2**16
