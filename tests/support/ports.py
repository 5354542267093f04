"""Ports for servers that start in another process."""

import socket


def free_port():
    """It is left in TIME_WAIT, so for a minute no other test is given it. A server may still bind it by number."""
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]
