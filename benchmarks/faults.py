"""Nothing is lost under faults: python -m benchmarks.faults

Two workers read raw content and crawl jobs from a real Kafka into a real PostgreSQL and S3 server, while one thing after
another is broken. The seed fixes the inputs, the progress at which each fault strikes, and the worker that it
strikes. Exits 1 unless the books balance afterwards, and unless readiness falls and comes back with a failover,
a refused topic and an unwritable one.
"""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

from benchmarks.fault_audit import Books, Violation, audit, read_books, refetched
from benchmarks.fault_inputs import LATE_HOST, Input, stream
from benchmarks.fault_rig import Rig, open_rig
from tests.support.topics import wait_until_idle

Fault = Callable[[Rig], None]

# A dead worker's claims lapse within a minute, and the backlog must then move again.
MAX_STALL_SECONDS = 120.0
MAX_EXAMPLES = 3

SHORT: tuple[Fault, ...] = (
    Rig.hang_the_model,
    Rig.kill_between_segment_and_commit,
    Rig.send_poison,
    Rig.add_a_worker,
    Rig.revive_the_model,
    Rig.release_parked_pages,
    Rig.kill_postgresql,
    Rig.remove_a_worker,
    Rig.restart_the_broker,
    Rig.cut_notifications,
)
FULL: tuple[Fault, ...] = (
    *SHORT,
    Rig.kill_a_worker,
    Rig.kill_the_raw_store,
    Rig.fail_over,
    Rig.refuse_a_topic,
    Rig.forbid_dead_letters,
    Rig.kill_the_broker,
    Rig.suspend_the_workers,
    Rig.restart_postgresql,
    Rig.send_poison,
    Rig.kill_a_worker,
)


@dataclass(frozen=True)
class Strike:
    fault: str
    settled: int
    waiting: int  # Inputs that were sent and not yet settled.


@dataclass(frozen=True)
class Outcome:
    inputs: list[Input]
    strikes: list[Strike]
    books: Books
    violations: list[Violation]


def _reaches(measure: Callable[[], int], goal: int) -> bool:
    """Waits as long as the measure keeps rising."""
    best, risen = -1, time.monotonic()
    while (value := measure()) < goal:
        if value > best:
            best, risen = value, time.monotonic()
        if time.monotonic() - risen > MAX_STALL_SECONDS:
            return False
        time.sleep(0.25)
    return True


def _strike_in_turn(rig: Rig, pages: Sequence[Input], faults: Sequence[Fault]) -> Iterator[Strike]:
    """Inputs go out a portion at a time and stay ahead of the workers, so that every fault meets a backlog."""
    portion = len(pages) // (len(faults) + 1)
    sent = 0
    for turn, fault in enumerate(faults):
        mark = max(int((turn + rig.chance.uniform(0.2, 0.8)) * portion), rig.settled() + portion // 20)
        end = (turn + 2) * portion if turn + 1 < len(faults) else len(pages)
        rig.send(pages[sent:end])
        sent = end
        assert _reaches(rig.settled, mark), f"the workers stalled before {fault.__name__}"
        settled = rig.settled()
        yield Strike(fault.__name__.replace("_", " "), settled, len(rig.sent) - settled)
        fault(rig)


def _wind_down(rig: Rig) -> Iterator[Violation]:
    value, hosts = rig.product.value, ", ".join(f"'{host}'" for host in rig.hosts_without_rules)
    awaited = {
        "the backlog": (rig.settled, len(rig.sent)),
        "released pages": (
            lambda: -value(f"SELECT count(*) FROM parked_pages WHERE host = '{LATE_HOST}'"),
            0,
        ),
        "a proposal for each host without a rule": (
            lambda: value(
                f"SELECT count(DISTINCT host_pattern) FROM parsing_rules WHERE host_pattern IN ({hosts})"
            ),
            len(rig.hosts_without_rules),
        ),
    }
    stalls = [("stalled", what) for what, (measure, goal) in awaited.items() if not _reaches(measure, goal)]
    yield from stalls
    if not stalls:
        wait_until_idle(rig.product)
    yield from (
        ("a worker ended by itself", w.log[-300:]) for w in rig.workers if w.process.poll() is not None
    )
    while rig.workers:
        rig.remove_a_worker()
    yield from (("unclean stop", worker.log[-300:]) for worker in rig.stopped if worker.process.returncode)
    for worker in (*rig.stopped, *rig.killed):
        yield from (
            ("a worker logged an error", line) for line in worker.events("") if line["level"] == "error"
        )


def run(folder: Path, count: int, seed: int, faults: Sequence[Fault]) -> Outcome:
    with open_rig(folder, random.Random(seed)) as rig:
        started, strikes = time.monotonic(), []
        print("seconds  settled  waiting  fault")
        for strike in _strike_in_turn(rig, stream(count, rig.chance, rig.sites), faults):
            strikes.append(strike)
            seconds = time.monotonic() - started
            print(f"{seconds:7.0f}  {strike.settled:7}  {strike.waiting:7}  {strike.fault}", flush=True)
        troubles = list(_wind_down(rig))
        print(f"{time.monotonic() - started:7.0f}  {rig.settled():7}           the end")
        books = read_books(rig.product, rig.s3)
        return Outcome(rig.sent, strikes, books, troubles + audit(rig.sent, books))


def report(outcome: Outcome) -> None:
    books = outcome.books
    crawled = sum(item.topic != "fetched" for item in outcome.inputs)
    print(f"{len(outcome.inputs)} inputs, {crawled} of them on the crawl topics")
    print(f"{len(books.records)} stored, {len(books.parked)} parked, {len(books.failures)} dead-lettered")
    print(f"{len(books.normalized)} records and {len(books.dlq)} dead letters published, repeats included")
    print(f"{len(books.segments)} segments, after {books.swept} orphans were swept")
    print(f"{refetched(books)} pages fetched again, found unchanged and not published again")
    print(f"{len(books.proposals)} proposals for {len({rule['host'] for rule in books.proposals})} hosts")
    for kind, count in Counter(kind for kind, _ in outcome.violations).items():
        examples = [str(subject)[:300] for found, subject in outcome.violations if found == kind]
        print(f"VIOLATION {kind}: {count}, such as", *examples[:MAX_EXAMPLES], sep="\n  ")
    print(f"{len(outcome.violations)} violations")


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder to leave logs and data in")
    arguments = parser.parse_args()
    if arguments.pages < 100 * len(FULL):
        parser.error(f"--pages must be at least {100 * len(FULL)}, or the faults find no backlog")
    if arguments.keep and arguments.keep.exists():
        parser.error(f"{arguments.keep} exists already")
    # The workers' last log lines go to stderr as the rig closes, and would bury the report.
    with tempfile.TemporaryDirectory(prefix="faults-") as scratch, redirect_stderr(StringIO()):
        outcome = run((arguments.keep or Path(scratch)).resolve(), arguments.pages, arguments.seed, FULL)
    report(outcome)
    return not outcome.violations


if __name__ == "__main__":
    sys.exit(not main())
