"""Starts the command in a fork of a process that has already imported the libraries, which is most of a start.

The fork runs the installed script in the caller's environment, directory and streams. It ends as any Python
process does.
"""

import gc
import os
import runpy
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection


class Fork:
    """The part of `subprocess.Popen` that tests use."""

    def __init__(self, arguments, connection):
        self.args, self._connection = arguments, connection
        self._reading = threading.Lock()
        self.pid, self.returncode = connection.recv(), None

    def poll(self):
        with self._reading:
            if self.returncode is None and self._connection.poll():
                self.returncode = self._connection.recv()
                self._connection.close()
        return self.returncode

    def wait(self, timeout=None):
        if self.returncode is None and not self._connection.poll(timeout):
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


class ForkServer:
    def __init__(self, modules, environment):
        self._requests, theirs = socket.socketpair()
        with theirs:
            # Python notes at its start whether a stream can seek, and a pipe cannot.
            self._server = subprocess.Popen(
                [sys.executable, "-P", __file__, *modules],
                env=environment,
                stdin=theirs,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        assert self._requests.recv(1), self._server.communicate()[0].decode()

    def start(self, arguments, *, env, cwd, stdin, stdout, stderr):
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(
                self._requests, [b"."], [each.fileno() for each in (theirs, stdin, stdout, stderr)]
            )
        connection = Connection(ours.detach())
        connection.send((arguments, env, cwd))
        return Fork(arguments, connection)

    def close(self):
        self._requests.close()
        self._server.communicate()


def _import(modules):
    from issuetracker.cli.startup import import_structlog_alone, start_lean

    start_lean()
    import_structlog_alone()
    for name in modules:
        import_module(name)
    assert len(os.listdir("/proc/self/task")) == 1, "a library has started a thread, which no fork would have"  # noqa: PTH208
    gc.freeze()  # Or a fork's collector would copy every page.


def _fork_for_each_request():
    """Returns in the forks alone. The server ends when its input is closed."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(fileno=os.dup(0)) as requests:
        requests.send(b".")
        while descriptors := socket.recv_fds(requests, 1, 4)[1]:
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return descriptors
            for descriptor in descriptors:
                os.close(descriptor)
    os._exit(0)


def _become_command(caller, *streams):
    """Returns in a second fork. The first stays as its parent, to tell the caller how it ended."""
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    with Connection(caller) as connection:
        sys.argv, environment, folder = connection.recv()
        os.environ.clear()
        os.environ.update(environment)
        os.chdir(folder)
        if pid := os.fork():
            try:
                os.closerange(0, len(streams))
                connection.send(pid)
                connection.send(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            finally:
                os._exit(0)


if __name__ == "__main__":
    _import(sys.argv[1:])
    _become_command(*_fork_for_each_request())
    runpy.run_path(sys.argv[0], run_name="__main__")
