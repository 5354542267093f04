"""A real S3-compatible server on loopback: SeaweedFS. `python -m tests.support.s3_server` installs it."""

import os
import subprocess

from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.support.deploy_tools import program
from tests.support.ports import free_port
from tests.support.product import wait_for

BUCKET = "pages"
_PORTS = ("master.port", "volume.port", "filer.port", "s3.port")


class S3Server:
    """Its address and data stay the same across `kill` and `start`. The first write makes the bucket."""

    def __init__(self, folder):
        self._folder = folder
        self._ports = {name + kind: free_port() for name in _PORTS for kind in ("", ".grpc")}
        self._process = None
        self.settings = {
            "RAW_STORE_URL": f"s3://{BUCKET}/raw",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self._ports['s3.port']}",
            "AWS_ACCESS_KEY_ID": "tester",
            "AWS_SECRET_ACCESS_KEY": "secret-of-the-tester",
        }

    def __enter__(self):
        self._folder.mkdir(parents=True, exist_ok=True)
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        command = [
            *(program("weed"), "server", "-s3", "-dir=.", "-ip=127.0.0.1"),
            *("-ip.bind=127.0.0.1", "-s3.port.iceberg=0", "-master.telemetry=false", "-master.peers=none"),
            *("-master.electionTimeout=500ms", "-master.volumeSizeLimitMB=1024", "-volume.max=0"),
            *("-volume.minFreeSpace=0", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
            *(f"-{name}={port}" for name, port in self._ports.items()),
        ]
        # It would add seven volumes at once, and wait 15 seconds before the second.
        environment = os.environ | self.settings | {"WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}
        with (self._folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                command, cwd=self._folder, env=environment, stdout=log, stderr=log
            )
        wait_for(self._takes_writes, "the S3 server")

    def kill(self):
        self._process.kill()
        self._process.wait()

    def objects(self, prefix="raw"):
        """The name and bytes of each."""
        client = self._client()
        for name in (found["path"] for found in client.list(prefix).collect()):
            yield name.removeprefix(f"{prefix}/"), bytes(client.get(name).bytes())

    def _client(self):
        access = {name.lower(): value for name, value in self.settings.items() if name.startswith("AWS_")}
        return S3Store(
            BUCKET, config=access, client_options={"allow_http": True}, retry_config={"max_retries": 0}
        )

    def _takes_writes(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()[-3000:]
        try:
            self._client().put("ready", b"x" * 10_000)
        except (BaseError, OSError):
            return False
        return True


if __name__ == "__main__":
    program("weed")
