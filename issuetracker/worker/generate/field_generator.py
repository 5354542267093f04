"""Takes a user's fields through their learner, and makes the model calls between its steps."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeVar, TypeVarTuple

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.rules import LLM_SOURCE
from issuetracker.learn.labels.label import Source
from issuetracker.learn.own_fields.questions import Question, Step
from issuetracker.learn.samples.sample_set import Proposal, Refusal, SampleSet
from issuetracker.llm.ledger import OverBudget
from issuetracker.worker.runtime.pool_functions import step
from issuetracker.worker.runtime.process_pool import CutOff

if TYPE_CHECKING:
    from issuetracker.worker.generate.model_access import Account, Model
    from issuetracker.worker.generate.rule_generator import GenerationResult

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class Learners(Protocol):
    """Where the learner's steps run: in a worker's pool of processes, or in a caller's own thread."""

    async def run(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T: ...


def open_account(model: "Model", host: str) -> "Account":
    # It brings the database's driver along, which learning with no model does without.
    from issuetracker.worker.generate.model_access import Account

    return Account(model, "rule", host)


@dataclass(frozen=True, slots=True)
class FieldGenerator:
    model: "Model | None"
    learners: Learners
    result: "GenerationResult"
    use_heuristic: bool

    async def generate(self, sample_set: SampleSet, base: Proposal | None, calls: int) -> list[Proposal]:
        """`base` is the proposal for a built-in type's own fields. The model is asked `calls` times at most."""
        result, model = self.result, self.model if calls > 0 else None
        latest = await self.learners.run(step, sample_set, base, (), model is not None)
        verdict, was_asked = latest.verdict, latest.question is not None
        if model and was_asked:
            verdict = await self._with_model(model, sample_set, base, latest, calls)
        if isinstance(verdict, Refusal):
            result.reasons += verdict.reasons
            result.model_refused |= was_asked and not result.model_away
            return []
        if any(sources[:1] == (Source.MODEL,) for sources in verdict.evidence.sources.values()):
            result.source_name = LLM_SOURCE
        elif not (base or self.use_heuristic):  # The same was proposed while the model was away.
            result.model_refused |= was_asked and not result.model_away
            return []
        return [verdict]

    async def _with_model(
        self, model: "Model", sample_set: SampleSet, base: Proposal | None, latest: Step, calls: int
    ) -> Proposal | Refusal:
        account, best = open_account(model, sample_set.host), latest.verdict
        answers: list[tuple[Question, str]] = []
        try:
            while latest.question and len(account.providers) < calls:
                answers.append((latest.question, await model.ask(latest.question.prompt, account)))
                latest = await self.learners.run(step, sample_set, base, tuple(answers), True)
                if isinstance(latest.verdict, Proposal) or isinstance(best, Refusal):
                    best = latest.verdict
                if latest.objections:
                    await model.note_invalid(account, "; ".join(latest.objections))
        except (CrawlError, OverBudget) as error:
            if isinstance(error, CutOff):
                raise
            # A reply that was truncated or refused would fare the same again.
            if not (isinstance(error, CrawlError) and error.code is Code.LLM_INVALID_RESPONSE):
                self.result.model_away = error
            self.result.reasons.append(f"the model gave no answer: {error}")
        finally:
            self.result.call_ids += account.providers
        return best
