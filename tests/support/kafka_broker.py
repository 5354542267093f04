"""A real Apache Kafka: one KRaft node on loopback. Run this module to have one in the foreground."""

import argparse
import base64
import contextlib
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from tests.support.kafka_install import install_kafka
from tests.support.ports import free_port

MAX_START_SECONDS = 180
MAX_STOP_SECONDS = 30
HOST = "127.0.0.1"

SINGLE_NODE = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "share.coordinator.state.topic.replication.factor": 1,
    "share.coordinator.state.topic.min.isr": 1,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    # After a crash, the node may register again only once its old session has lapsed.
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 6000,
    "log.cleaner.dedupe.buffer.size": 4 * 1024 * 1024,
    "log.index.size.max.bytes": 256 * 1024,
    "num.network.threads": 2,
    "num.io.threads": 4,
}


class KafkaBroker:
    """Can be stopped or killed, and started again on the same ports and data.

    `secure` names security protocols, such as "SASL_SSL", that get a listener of their own, and `settings`
    are further broker properties. `scram` holds credentials in the form of `kafka-storage --add-scram`.
    """

    def __init__(self, folder, port=None, secure=(), settings=None, scram=()):
        listeners = ["PLAINTEXT", "CONTROLLER", *secure]
        self._ports = {listener: free_port() for listener in listeners}
        if port is not None:
            self._ports["PLAINTEXT"] = port
        self._folder = Path(folder)
        self._settings = settings or {}
        self._scram = scram
        self._process = None

    @property
    def servers(self):
        return self.address("PLAINTEXT")

    def address(self, listener):
        return f"{HOST}:{self._ports[listener]}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        """Return once the broker answers requests."""
        if self._process is None:
            try:
                self._launch()
                self._wait_until_serving()
            except BaseException:
                self.kill()
                raise

    def stop(self):
        if self._process is not None:
            self._process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(MAX_STOP_SECONDS)
        self.kill()

    def kill(self):
        if self._process is not None:
            self._process.kill()
            self._process.wait()
            self._process = None

    def freeze(self):
        """Connections stay open, and nothing is answered until `thaw`."""
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        if self._process is not None:
            self._process.send_signal(signal.SIGCONT)

    def wait(self):
        return self._process.wait()

    def _launch(self):
        # Otherwise whatever holds the port would answer in our broker's place.
        socket.create_server((HOST, self._ports["PLAINTEXT"])).close()
        kafka = install_kafka()
        self._folder.mkdir(parents=True, exist_ok=True)
        properties = self._folder / "server.properties"
        properties.write_text("".join(f"{name}={value}\n" for name, value in self._properties().items()))
        with (self._folder / "broker.log").open("a") as log:
            output = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "cwd": self._folder}
            if not (self._folder / "data" / "meta.properties").exists():
                cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
                arguments = ["format", f"--cluster-id={cluster}", f"--config={properties}"]
                arguments += [f"--add-scram={credential}" for credential in self._scram]
                if subprocess.run(kafka.command("kafka.tools.StorageTool", *arguments), **output).returncode:
                    raise self._failure("could not format its storage")
            self._process = subprocess.Popen(kafka.command("kafka.Kafka", properties), **output)

    def _properties(self):
        clients = [name for name in self._ports if name != "CONTROLLER"]
        return {
            **SINGLE_NODE,
            "log.dirs": self._folder / "data",
            "controller.quorum.voters": f"1@{self.address('CONTROLLER')}",
            "listeners": ",".join(f"{name}://{self.address(name)}" for name in self._ports),
            "advertised.listeners": ",".join(f"{name}://{self.address(name)}" for name in clients),
            "listener.security.protocol.map": ",".join(
                ["CONTROLLER:PLAINTEXT", *(f"{name}:{name}" for name in clients)]
            ),
            **self._settings,
        }

    def _wait_until_serving(self):
        deadline = time.monotonic() + MAX_START_SECONDS
        while not self._answers():
            if self._process.poll() is not None:
                raise self._failure("exited")
            if time.monotonic() > deadline:
                raise self._failure(f"did not answer within {MAX_START_SECONDS} s")
            time.sleep(0.1)

    def _answers(self):
        # The port opens before requests are served, so ask something: ApiVersions, version 0.
        request = struct.pack(">ihhih", 10, 18, 0, 1, -1)
        try:
            with socket.create_connection((HOST, self._ports["PLAINTEXT"]), timeout=2) as connection:
                connection.sendall(request)
                return bool(connection.recv(4096))
        except OSError:
            return False

    def _failure(self, what):
        return RuntimeError(f"Kafka {what}:\n{(self._folder / 'broker.log').read_text()[-4000:]}")


def main():
    parser = argparse.ArgumentParser(description="Run Apache Kafka on loopback until interrupted.")
    parser.add_argument("--port", type=int, default=9092)
    parser.add_argument("--install", action="store_true", help="only fetch Kafka, and Java if it is missing")
    arguments = parser.parse_args()
    if arguments.install:
        install_kafka()
        return
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        with (
            tempfile.TemporaryDirectory(prefix="kafka-") as folder,
            KafkaBroker(folder, arguments.port) as broker,
        ):
            print(f"Kafka is ready: KAFKA_BOOTSTRAP_SERVERS={broker.servers}", flush=True)
            sys.exit(f"Kafka exited with status {broker.wait()}")
    except KeyboardInterrupt:
        pass
    except (OSError, RuntimeError) as error:
        sys.exit(f"Cannot run Kafka on port {arguments.port}: {error}")


if __name__ == "__main__":
    main()
