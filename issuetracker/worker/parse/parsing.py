"""From a page that a producer sent, or that was stored earlier, to its stored outcome."""

from dataclasses import dataclass

from issuetracker.domain.failures import classify
from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import Reading
from issuetracker.domain.record_types import PAGE
from issuetracker.store.settlements import Settled
from issuetracker.worker.outcomes import Origin, Policy, after_reading
from issuetracker.worker.parse.health import HealthMonitor
from issuetracker.worker.parse.reader import Reader, ReadResult
from issuetracker.worker.publish.writer import Writer
from issuetracker.worker.runtime.loops import retry_on_outage


@dataclass(frozen=True, slots=True)
class Parsing:
    reader: Reader
    health: HealthMonitor
    writer: Writer
    policy: Policy

    async def read(self, page: RawPage) -> ReadResult:
        try:
            return await retry_on_outage(lambda: self.reader.read(page, is_whole=True))
        except Exception as error:
            return ReadResult(Reading(page.target_type or PAGE, error=classify(error)), page)

    async def settle(self, result: ReadResult, origin: Origin) -> Settled:
        settled = await self.writer.settle(after_reading(result, origin, self.policy))
        self.health.observe(result, settled)
        return settled
