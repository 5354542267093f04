"""How tests start the command: as a fork where that makes no difference to it, and otherwise from nothing."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from issuetracker.settings import Settings
from tests.support.fork_server import ForkServer

COMMAND = str(Path(sys.executable).with_name("issuetracker"))

_LIBRARIES = (
    *("ada_url", "aiodns", "aiohttp.web", "aiokafka.admin", "asyncpg", "jinja2", "orjson", "platformdirs"),
    *("prometheus_client", "protego", "psutil", "pydantic_settings", "re2", "typer", "uvloop"),
)
# Every other command imports the product afresh. tests/deploy/test_image.py starts the daemon from nothing.
_DAEMON = ("issuetracker.cli.app", "issuetracker.web.server", "issuetracker.worker.daemon")
_MODEL_LIBRARIES = {"anthropic": ("anthropic",), "openai": ("openai",), "gemini": ("google.genai",)}


def without_settings(environment):
    return {name: value for name, value in environment.items() if name.lower() not in Settings.model_fields}


def _read_by_libraries(environment):
    return without_settings(environment) | {"PYTEST_CURRENT_TEST": ""}


class Starter:
    def start(self, arguments, **options):
        return subprocess.Popen(arguments, **options)

    def run(self, arguments, stdin, timeout, **options):
        return subprocess.run(arguments, input=stdin, capture_output=True, timeout=timeout, **options)


class ForkingStarter(Starter):
    """Python and the libraries read variables such as TZ once, so a command that sets one is no fork."""

    def __init__(self):
        self._servers, self._lock = {}, threading.Lock()

    def start(self, arguments, **options):
        server = self._server_for(arguments, options["env"])
        return (server or super()).start(arguments, **options)

    def run(self, arguments, stdin, timeout, **options):
        server = None if stdin else self._server_for(arguments, options["env"])
        if server is None:
            return super().run(arguments, stdin, timeout, **options)
        (no_input, unused), (stdout, their_stdout), (stderr, their_stderr) = _pipe(), _pipe(), _pipe()
        unused.close()
        with stdout, stderr, ThreadPoolExecutor(2) as readers:
            with no_input, their_stdout, their_stderr:
                fork = server.start(
                    arguments, stdin=no_input, stdout=their_stdout, stderr=their_stderr, **options
                )
            try:
                outputs = readers.map(lambda pipe: pipe.read(), (stdout, stderr))
                return subprocess.CompletedProcess(arguments, fork.wait(timeout), *outputs)
            finally:
                fork.kill()

    def close(self):
        for server in self._servers.values():
            server.close()

    def _server_for(self, arguments, environment):
        inherited = _read_by_libraries(os.environ)
        if arguments[0] != COMMAND or _read_by_libraries(environment) != inherited:
            return None
        modules = _LIBRARIES + _MODEL_LIBRARIES.get(environment.get("LLM_PROVIDER"), ())
        if arguments[1:2] == ["run"]:
            modules += _DAEMON
        key = modules, frozenset(inherited.items())
        with self._lock:
            if key not in self._servers:
                self._servers[key] = ForkServer(modules, inherited)
            return self._servers[key]


def _pipe():
    reading, writing = os.pipe()
    return os.fdopen(reading, "rb"), os.fdopen(writing, "wb")
