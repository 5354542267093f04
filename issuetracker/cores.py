"""How many cores this process may use. Python knows of the affinity, but not of a control group's quota."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def usable_cores(root: Path = Path("/")) -> int:
    """A part of a core counts as one."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *filter(None, map(_quota, _groups(root)))])


def _groups(root: Path) -> Iterator[Path]:
    """Ours and those above it. In a container, the top one is often the only one that exists."""
    mount = root / "sys/fs/cgroup"
    with suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                top, group = mount / "cpu" if controllers else mount, PurePosixPath(name.lstrip("/"))
                yield from (top / each for each in (group, *group.parents))


def _quota(group: Path) -> int | None:
    for names in (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us")):  # Versions 2 and 1.
        with suppress(OSError, ValueError):  # With no quota, version 2 says "max" and version 1 says -1.
            quota, period = map(int, " ".join((group / name).read_text() for name in names).split())
            return math.ceil(quota / period) if quota > 0 else None
    return None
