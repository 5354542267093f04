"""Which stages have stalled, and why. Readiness, `status`, the Overview and the alerts all ask here.

A stage has stalled when its attempts keep failing, or when its work is due and no worker finishes any.
"""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from issuetracker.bus.messages import BusRefused, BusUnavailable
from issuetracker.store.database import RawStoreUnavailable, StorageFull, StorageReadOnly, StorageUnavailable

# A deadlock or a dropped connection is over by then.
MAX_FAILING_SECONDS = 5.0

STAGES = ("store", "bus", "fetch", "parse", "generate", "publish")


class Reason(StrEnum):
    DATABASE_AWAY = "database_away"
    DATABASE_READ_ONLY = "database_read_only"
    DISK_FULL = "disk_full"
    RAW_STORE_AWAY = "raw_store_away"
    BUS_AWAY = "bus_away"
    BUS_REFUSES = "bus_refuses"
    NO_WORKER = "no_worker"
    NO_PROGRESS = "no_progress"


class Queue(NamedTuple):
    """Somewhere that work waits for a stage: a topic, say."""

    stage: str
    name: str

    @property
    def key(self) -> str:
        return f"{self.stage}/{self.name}"


FRONTIER = Queue("fetch", "the frontier")
RELEASED = Queue("parse", "the pages that a rule has released")
UNREAD = Queue("parse", "the unread pages")
GENERATIONS = Queue("generate", "the hosts that need a rule")


@dataclass(frozen=True, slots=True)
class Stall:
    stage: str
    reason: Reason
    message: str  # Anyone may read it.
    cause: str | None = None  # It may name private addresses.


def stall_from(stage: str, error: Exception) -> Stall:
    match error:
        case BusRefused():
            return Stall(stage, Reason.BUS_REFUSES, str(error))
        case BusUnavailable(__cause__=StorageUnavailable() as cause):  # The queue is a table.
            return stall_from(stage, cause)
        case BusUnavailable():
            return Stall(stage, Reason.BUS_AWAY, "the bus does not answer", str(error))
        case RawStoreUnavailable():
            return Stall(
                "store", Reason.RAW_STORE_AWAY, "the store of raw pages does not serve us", str(error)
            )
        case StorageReadOnly():
            return Stall("store", Reason.DATABASE_READ_ONLY, "the database is read-only")
        case StorageFull():
            return Stall("store", Reason.DISK_FULL, "the database's disk is full", str(error))
    return Stall("store", Reason.DATABASE_AWAY, "the database does not answer", str(error))


class Failing:
    """Attempts that have failed since they last worked."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._attempts: dict[object, tuple[float, Stall]] = {}

    def note(self, attempt: object, stall: Stall) -> None:
        since = self._attempts[attempt][0] if attempt in self._attempts else self._clock()
        self._attempts[attempt] = since, stall

    def forget(self, attempt: object) -> None:
        self._attempts.pop(attempt, None)

    @contextmanager
    def attempt(self, stage: str, name: str) -> Iterator[None]:
        try:
            yield
        except (StorageUnavailable, BusUnavailable) as error:
            self.note((stage, name), stall_from(stage, error))
            raise
        self.forget((stage, name))

    def stalls(self, but: object = None) -> list[Stall]:
        latest = self._clock() - MAX_FAILING_SECONDS
        return [
            stall for attempt, (since, stall) in self._attempts.items() if since <= latest and attempt != but
        ]


class Progress:
    def __init__(self, timeout: float, *others: Failing, clock: Callable[[], float] = time.monotonic) -> None:
        self.failing = Failing(clock)
        self.moves: Counter[str] = Counter()  # This worker's, by the queue's key.
        self.starting = False
        self.own_stages: Collection[str] = STAGES
        self._timeout, self._clock, self._others = timeout, clock, others
        self._still: dict[Queue, tuple[float, int]] = {}
        self._overdue: list[Stall] = []

    def moved(self, queue: Queue) -> None:
        self.moves[queue.key] += 1

    def observe(self, due: Collection[Queue], moves: Mapping[str, int], running: Collection[str]) -> None:
        """Takes the queues whose work is due now, and all workers' moves and stages."""
        now, before, self._still, self._overdue = self._clock(), self._still, {}, []
        for queue in due:
            count = moves.get(queue.key, 0)
            since = before[queue][0] if queue in before and before[queue][1] == count else now
            self._still[queue] = since, count
            if now - since >= self._timeout:
                reason, why = Reason.NO_PROGRESS, f"none was finished in {self._timeout:g} s"
                if queue.stage not in running:
                    reason, why = Reason.NO_WORKER, "no worker runs this stage"
                self._overdue.append(Stall(queue.stage, reason, f"work waits in {queue.name}, and {why}"))

    def stalls(self, but: object = None) -> list[Stall]:
        """A known cause stands in for the bare lack of progress that follows from it."""
        failing = [stall for each in (self.failing, *self._others) for stall in each.stalls(but)]
        explained = {stall.stage for stall in failing}
        overdue = [stall for stall in self._overdue if not explained & {stall.stage, "store"}]
        return list({(stall.stage, stall.message): stall for stall in (*failing, *overdue)}.values())
