import json
import platform
import re
import subprocess
import sys

_REPORT = """
import json, os, pathlib
from issuetracker.worker.runtime.tuning import prefer_throughput
before = os.nice(3)
prefer_throughput(time_slice=0.03)
details = pathlib.Path("/proc/self/sched")
is_batch = hasattr(os, "SCHED_BATCH") and os.sched_getscheduler(0) == os.SCHED_BATCH
print(json.dumps([os.nice(0) - before, is_batch, details.read_text() if details.exists() else ""]))
"""


def test_a_worker_runs_in_long_turns_at_the_priority_that_it_was_given():
    change, is_batch, details = json.loads(subprocess.check_output([sys.executable, "-c", _REPORT]))
    assert (change, is_batch) == (0, sys.platform == "linux")
    kernel = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    if kernel >= (6, 12) and (shown := re.search(r"se\.slice\s*:\s*(\d+)", details)):
        assert int(shown[1]) == 30_000_000
