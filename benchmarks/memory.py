"""Resident memory of a command's Python processes, for the other benchmarks."""

from contextlib import suppress

import psutil


def megabytes_by_process(pid: int) -> list[float]:
    """The command first, then its parser processes. PostgreSQL is not counted."""
    sizes = []
    with suppress(psutil.Error):
        command = psutil.Process(pid)
        for process in (command, *command.children()):
            with suppress(psutil.Error):
                if process is command or "pool_child" in " ".join(process.cmdline()):
                    sizes.append(process.memory_info().rss / 2**20)
    return sizes
