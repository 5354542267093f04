"""SASL and TLS, against a broker with a listener for each."""

import pytest

from issuetracker.bus.kafka.bus import KafkaBus
from issuetracker.bus.messages import BusUnavailable, Topic
from tests.support.certificates import write_identity
from tests.support.consuming import Consumer, numbered, started_kafka, unique_config, values_of
from tests.support.kafka_broker import KafkaBroker

LOGIN = {"sasl_username": "crawler", "sasl_password": "open-sesame"}
MODULES = "org.apache.kafka.common.security"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("kafka")


@pytest.fixture(scope="module")
def config_for(folder):
    write_identity(folder, "broker")
    write_identity(folder, "client")
    plain = f'{MODULES}.plain.PlainLoginModule required user_crawler="open-sesame";'
    scram = f"{MODULES}.scram.ScramLoginModule required;"
    settings = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "client.crt",
        "listener.name.ssl.ssl.client.auth": "required",
        "listener.name.sasl_plaintext.sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_plaintext.plain.sasl.jaas.config": plain,
        "listener.name.sasl_ssl.sasl.enabled.mechanisms": "SCRAM-SHA-512",
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": scram,
    }
    trust = {"ssl_ca_file": folder / "broker.crt"}
    right = {
        "SSL": trust | {"ssl_cert_file": folder / "client.crt", "ssl_key_file": folder / "client.key"},
        "SASL_PLAINTEXT": LOGIN,
        "SASL_SSL": LOGIN | trust | {"sasl_mechanism": "scram-sha-512"},
    }
    users = ["SCRAM-SHA-512=[name=crawler,password=open-sesame]"]
    with KafkaBroker(folder, secure=right, settings=settings, scram=users) as broker:
        yield lambda protocol, **changes: unique_config(
            broker.address(protocol), security_protocol=protocol, **right[protocol] | changes
        )


@pytest.mark.parametrize("protocol", ["SSL", "SASL_PLAINTEXT", "SASL_SSL"])
async def test_messages_travel_over_a_secured_listener(config_for, protocol):
    async with started_kafka(config_for(protocol)) as bus:
        await bus.publish(numbered(3))
        async with Consumer(bus) as consumer:
            await consumer.until_finished(3)
        assert (await bus.lag())[Topic.FETCHED] == 0
    assert values_of(consumer.finished) == values_of(numbered(3))


async def test_a_mistyped_password_is_named_and_not_repeated(config_for):
    with pytest.raises(BusUnavailable, match="Authentication failed") as caught:
        await KafkaBus(config_for("SASL_SSL", sasl_password="open-sesmae")).start()
    assert "sesmae" not in str(caught.value)


@pytest.mark.parametrize(
    ("ca_file", "complaint"), [("client.crt", "certificate verify failed"), ("server.properties", "PEM")]
)
async def test_the_wrong_authority_file_is_named(config_for, folder, ca_file, complaint):
    with pytest.raises(BusUnavailable, match=complaint):
        await KafkaBus(config_for("SASL_SSL", ssl_ca_file=folder / ca_file)).start()
