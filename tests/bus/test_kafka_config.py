from pathlib import Path

import pytest

from issuetracker.bus.kafka.config import KafkaConfig
from issuetracker.bus.messages import Topic


def test_names_follow_the_prefix():
    assert KafkaConfig("a:1").topic_name(Topic.CRAWL_HIGH) == "issuetracker.crawl.high"
    assert KafkaConfig("a:1", topic_prefix="").topic_name(Topic.DLQ) == "dlq"
    assert KafkaConfig("a:1", topic_prefix="news").group_name(Topic.FETCHED) == "news.fetched"
    assert KafkaConfig("a:1", group_id="blue").group_name(Topic.FETCHED) == "blue.fetched"


def test_stray_spaces_and_commas_among_servers_are_ignored():
    assert KafkaConfig(" a:9092, [::1]:9093,b,").servers == ["a:9092", "[::1]:9093", "b"]


def test_the_password_is_never_printed():
    config = KafkaConfig("a:1", security_protocol="sasl_ssl", sasl_username="u", sasl_password="hunter2")
    assert "hunter2" not in repr(config)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"bootstrap_servers": " "}, "host:port"),
        ({"bootstrap_servers": "PLAINTEXT://a:9092"}, "host:port"),
        ({"bootstrap_servers": "a:99999"}, "host:port"),
        ({"topic_prefix": "my topics"}, "prefix"),
        ({"security_protocol": "TLS"}, "SASL_SSL"),
        ({"sasl_mechanism": "GSSAPI"}, "SCRAM-SHA-512"),
        ({"security_protocol": "SASL_SSL", "sasl_username": "u"}, "password"),
        ({"sasl_username": "u", "sasl_password": "p"}, "need the security protocol"),
        ({"ssl_ca_file": Path(__file__)}, "need the security protocol"),
        ({"security_protocol": "SSL", "ssl_key_file": Path(__file__)}, "certificate file"),
        ({"security_protocol": "SSL", "ssl_ca_file": Path("missing.pem")}, "missing.pem"),
    ],
)
def test_settings_that_cannot_work_are_refused_with_the_reason(settings, complaint):
    with pytest.raises(ValueError, match=complaint):
        KafkaConfig(**{"bootstrap_servers": "a:1"} | settings)
