import pytest

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.prompts import Prompt
from issuetracker.llm.chain import Chain, OverBudget
from issuetracker.worker.runtime.process_pool import ProcessPool
from tests.support.model_server import ModelServer

SCHEMA = {
    "type": "object",
    "properties": {"title": {"type": ["integer", "null"]}},
    "required": ["title"],
    "additionalProperties": False,
}


class Asker:
    """Asks a chain, and is its ledger and its clock."""

    prompt = Prompt("Point at the title.", "<h1>속보</h1>", SCHEMA)

    def __init__(self, configs):
        self.now = 0.0
        self.budget = 1000
        self.begun = []
        self.reports = []
        self.chain = Chain(configs, clock=lambda: self.now)

    @property
    def outcomes(self):
        return [report.outcome for report in self.reports]

    async def begin(self, provider, model):
        if len(self.begun) >= self.budget:
            raise OverBudget
        self.begun.append((provider, model))
        return len(self.begun)

    async def end(self, call_id, report):
        self.reports.append(report)

    async def ask(self):
        return await self.chain.ask(self.prompt, self)

    async def failure(self):
        with pytest.raises(CrawlError) as raised:
            await self.ask()
        return raised.value


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="module")
def pool():
    processes = ProcessPool(1, 60)
    yield processes
    processes.close()


@pytest.fixture
async def asker_of():
    askers = []

    def build(*configs):
        askers.append(Asker(configs))
        return askers[-1]

    yield build
    for asker in askers:
        await asker.chain.close()
