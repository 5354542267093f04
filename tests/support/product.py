"""The installed command, driven from outside as a user would."""

import copy
import json
import os
import signal
import sys
import tarfile
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

from issuetracker.operations import review
from issuetracker.operations.command_types import CommandTypes
from issuetracker.operations.rule_files import read_rule_file
from issuetracker.settings import Settings
from issuetracker.store.database import Database
from issuetracker.store.migrate import migrate
from tests.support.http_client import Client
from tests.support.ports import free_port
from tests.support.postgres import run_apart, run_sql
from tests.support.starting import COMMAND, Starter, without_settings

MAX_WAIT_SECONDS = 90


def wait_for(condition, what="the condition", seconds=MAX_WAIT_SECONDS):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while True:
        started = time.monotonic()
        if value := condition():
            return value
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        # A look that opens a connection or runs a command would otherwise take the CPU from what it waits for.
        time.sleep(min(0.05 + 8 * (time.monotonic() - started), 0.5))


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line.strip()]


async def _add_rules(database_url, file):
    db = await Database.connect(database_url)
    try:
        await migrate(db)
        await review.add(db, await read_rule_file(file, CommandTypes(Settings(), db), None, None), "test")
    finally:
        await db.close()


@dataclass
class Done:
    status: int
    stdout: str
    stderr: str

    @property
    def lines(self):
        return json_lines(self.stdout)

    @property
    def json(self):
        return json.loads(self.stdout)


class Running:
    """A command in the background, such as the daemon."""

    def __init__(self, starter, arguments, environment, folder):
        name = uuid.uuid4().hex[:8]
        self.url = f"http://{environment['HTTP_ADDR']}"
        self._stdout, self._stderr = folder / f"{name}.out", folder / f"{name}.log"
        with (
            Path(os.devnull).open() as stdin,
            self._stdout.open("w") as stdout,
            self._stderr.open("w") as stderr,
        ):
            self.process = starter.start(
                arguments, env=environment, cwd=folder, stdin=stdin, stdout=stdout, stderr=stderr
            )

    @property
    def stdout(self):
        return self._stdout.read_text()

    @property
    def log(self):
        return self._stderr.read_text()

    def events(self, text):
        lines = [json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{")]
        return [line for line in lines if text in line["event"]]

    def wait_until_ready(self):
        wait_for(lambda: Client(self.url).get("/readyz").status == 200, "readiness to come back")

    def wait_until_unready(self, words):
        def says_so():
            answer = Client(self.url).get("/readyz")
            return answer.status == 503 and words in answer.text

        wait_for(says_so, f"readiness to fall with {words!r}")

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)


class Product:
    """With no `database_url`, commands use the private PostgreSQL under `folder`."""

    starter = Starter()

    def __init__(self, folder, database_url=None, **settings):
        self.folder = folder
        self.settings = {
            "DATA_DIR": str(folder / "data"),
            "DATABASE_URL": database_url or "",
            "ALLOW_NETWORKS": "127.0.0.0/8",
            # Nothing listens there, so no test can look a name up beyond this machine.
            "DNS_SERVERS": f"127.0.0.1:{free_port()}",
            "CRAWL_DELAY": "0",
            "SAMPLE_WAIT": "1s",
            "RETRY_DELAY": "200ms",
            "PARSE_PROCESSES": "1",
            **settings,
        }
        self._command, self._running = [COMMAND], []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for running in self._running:
            running.process.kill()
            running.process.wait()
            print(running.log[-6000:], file=sys.stderr)

    def as_release(self, commit):
        """The command of an earlier release in tests/releases, on the same database and bus."""
        with tarfile.open(Path(__file__).parents[1] / "releases" / f"{commit}.tar.xz") as archive:
            archive.extractall(self.folder / commit, filter="data")
        earlier = copy.copy(self)
        # With no bytecode, each of its commands would compile the package again.
        earlier.settings = self.settings | {
            "PYTHONPATH": str(self.folder / commit),
            "PYTHONDONTWRITEBYTECODE": "",
        }
        earlier._command = [sys.executable, "-P", "-m", "issuetracker"]
        return earlier

    def use_kafka(self, servers):
        prefix = f"test-{uuid.uuid4().hex[:12]}"
        self.settings |= {
            "KAFKA_BOOTSTRAP_SERVERS": servers,
            "KAFKA_TOPIC_PREFIX": prefix,
            "KAFKA_PARTITIONS": "2",
        }

    def environment(self, settings):
        inherited = without_settings(os.environ)
        return inherited | {"HTTP_ADDR": f"127.0.0.1:{free_port()}"} | self.settings | settings

    def run(self, *arguments, expect=0, stdin=None, **settings):
        done = self.starter.run(
            [*self._command, *map(str, arguments)],
            env=self.environment(settings),
            cwd=self.folder,
            stdin=stdin or b"",
            timeout=200,
        )
        result = Done(done.returncode, done.stdout.decode(), done.stderr.decode())
        assert expect is None or result.status == expect, result
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def start(self, *arguments, **settings):
        command = [*self._command, *map(str, arguments)]
        self._running.append(Running(self.starter, command, self.environment(settings), self.folder))
        return self._running[-1]

    def daemon(self, *arguments, **settings):
        running = self.start("run", *arguments, **settings)
        wait_for(lambda: running.events("worker started") or running.process.poll() is not None, "the worker")
        assert running.process.poll() is None, running.log
        return running

    def write(self, name, content):
        """A file of text or bytes. Anything else is written as JSON, or as JSON lines for a .jsonl name."""
        if not isinstance(content, str | bytes):
            values = content if name.endswith(".jsonl") else [content]
            content = "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def submit_pages(self, messages, *arguments):
        return self.run("submit", self.write(f"{uuid.uuid4().hex[:8]}.jsonl", messages), *arguments)

    def add_rule(self, host, selectors, **columns):
        """As `rules add`. Where it can, it spares the setting up of a test the command's start."""
        file = self.write("rule.json", {"host_pattern": host, "selectors": selectors, **columns})
        if self._command == [COMMAND] and self.settings["DATABASE_URL"]:
            run_apart(_add_rules(self.settings["DATABASE_URL"], file))
        else:
            self.run("rules", "add", file)
        return self.value("SELECT max(id) FROM parsing_rules")

    def sql(self, *statements):
        url = self.settings["DATABASE_URL"] or self.run("db", "url").stdout.strip()
        return run_sql(url, *statements)

    def value(self, query):
        rows = self.sql(query)
        return rows[0][0] if rows else None

    def wait_for_count(self, source, count):
        """`source` is what follows FROM."""
        wait_for(lambda: self.value(f"SELECT count(*) FROM {source}") == count, f"{count} of {source}")

    def records(self, condition="true"):
        return [
            json.loads(row[0]) for row in self.sql(f"SELECT data FROM records WHERE {condition} ORDER BY url")
        ]
