"""Pages a second on one core, beside other crawlers: python -m benchmarks.speed --corpus DIR

Each contestant crawls a loopback replay of real pages on one core, with its PostgreSQL if it has one, and the
server runs on another. The rate is marginal: the extra pages of a long crawl over its extra seconds, so start-up
cancels. A shared machine's speed drifts, so each round gives a ratio of its own, and their median counts.
The peers write a file; issuetracker also stores each page durably. The ratio differs from machine to machine, so the
table also says where each one's time went, and what it wrote. Those columns count the whole core and every disk.
Linux only. Exits 1 if issuetracker is under twice the faster of Scrapy and Crawlee.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from benchmarks import replay
from benchmarks.memory import megabytes_by_process
from tests.support.product import COMMAND, Product

SHORT, LONG = 300, 3300
PEERS = ("crawlee", "scrapy")
GOAL = 2.0


class Cost(NamedTuple):
    seconds: float
    in_programs: float
    in_kernel: float
    waiting: float  # Idle, on the disk, or held up by the hypervisor.
    bytes_written: float


def cost_so_far(core: int) -> Cost:
    cpu, disks = psutil.cpu_times(percpu=True)[core], psutil.disk_io_counters()
    in_kernel, waiting = cpu.system + cpu.irq + cpu.softirq, cpu.idle + cpu.iowait + cpu.steal
    return Cost(time.monotonic(), cpu.user + cpu.nice, in_kernel, waiting, disks.write_bytes if disks else 0)


def difference(larger: Cost, smaller: Cost, pages: int = 1) -> Cost:
    return Cost(*((more - less) / pages for more, less in zip(larger, smaller, strict=True)))


def crawl(name: str, count: int, port: int, peers_python: str, core: int) -> tuple[Cost, float]:
    """Its cost, and the peak megabytes of its largest process."""
    with tempfile.TemporaryDirectory() as scratch:
        product = Product(Path(scratch))
        urls = product.write("urls.txt", "".join(f"{replay.url(port, n)}\n" for n in range(count)))
        rule, output = product.write("rule.json", replay.RULE), product.folder / "out.jsonl"
        command = [
            peers_python,
            "-W",
            "ignore",
            "-P",
            Path(__file__).with_name("peers.py"),
            name,
            urls,
            rule,
            output,
        ]
        if name == "issuetracker":
            command = [
                COMMAND,
                "crawl",
                "--from-file",
                urls,
                "--type",
                "page",
                "--rule",
                rule,
                "--output",
                output,
            ]
        before, peak = cost_so_far(core), 0.0
        process = subprocess.Popen(
            command,
            cwd=scratch,
            env=product.environment({}),
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: os.sched_setaffinity(0, {core}),
        )
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
            peak = max([peak, *megabytes_by_process(process.pid)])
        cost = difference(cost_so_far(core), before)
        lines = output.read_bytes().splitlines() if output.exists() else []
        read = sum(bool(json.loads(line).get("main_content")) for line in lines)
        if read < 0.95 * count:
            sys.exit(f"{name} read {read} of {count} pages; is it installed for --peers-python?")
        return cost, peak


def measure(name: str, port: int, peers_python: str, core: int) -> tuple[Cost, float]:
    """The cost of a page, and peak megabytes."""
    (short, _), (long, peak) = (crawl(name, count, port, peers_python, core) for count in (SHORT, LONG))
    return difference(long, short, LONG - SHORT), peak


def main() -> int:
    parser = replay.corpus_parser(__doc__)
    parser.add_argument(
        "--peers-python",
        default=sys.executable,
        help="a Python with scrapy, crawlee[parsel], selectolax, aiohttp and uvloop",
    )
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    names, cores = ("issuetracker", *PEERS, "bare-loop"), sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, {cores[0]})
    with replay.replaying(replay.load_pages(options.corpus), cores[0]) as port:
        rounds = [
            {name: measure(name, port, options.peers_python, cores[-1]) for name in names}
            for _ in range(options.rounds)
        ]
    print(f"{'':<13} pages/s  largest process  ms a page: programs  kernel  waiting  KB written")
    for name in names:
        costs, peaks = zip(*(results[name] for results in rounds), strict=True)
        cost = Cost(*map(median, zip(*costs, strict=True)))
        print(
            f"{name:<13} {1 / cost.seconds:7.0f} {max(peaks):13.0f} MB {cost.in_programs * 1e3:20.2f}"
            f" {cost.in_kernel * 1e3:7.2f} {cost.waiting * 1e3:8.2f} {cost.bytes_written / 1e3:11.0f}"
        )
    ratios = [
        min(results[peer][0].seconds for peer in PEERS) / results["issuetracker"][0].seconds
        for results in rounds
    ]
    print(f"issuetracker is {median(ratios):.2f} times the faster peer")
    print("By round:", *(f"{ratio:.2f}" for ratio in ratios))
    return int(median(ratios) < GOAL)


if __name__ == "__main__":
    sys.exit(main())
