"""Takes sample pages through the learner, and makes the model calls between its steps."""

from dataclasses import dataclass, field

from issuetracker.learn import learner
from issuetracker.learn.lesson import Lesson, Proposal, Refusal
from issuetracker.llm.chain import OverBudget
from issuetracker.model.failures import Code, CrawlError
from issuetracker.model.rules import HEURISTIC_SOURCE, LLM_SOURCE, Rule
from issuetracker.worker.model_access import Account, Model
from issuetracker.worker.parsers import CutOff, Parsers

MAX_CALLS_A_TEMPLATE = 3
MAX_TEMPLATES = 4


@dataclass(slots=True)
class Schooling:
    """What came of a lesson."""

    lesson: Lesson
    source_name: str = HEURISTIC_SOURCE
    proposals: list[Proposal] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)  # For whatever fell short.
    call_ids: list[int] = field(default_factory=list)
    model_refused: bool = False  # It answered, and no answer passed.
    model_away: CrawlError | OverBudget | None = None

    def rule(self, proposal: Proposal) -> Rule:
        pointer = "the model" if self.source_name == LLM_SOURCE else "the model-free proposer"
        count = len(proposal.evidence.samples)
        purpose = f"Repair of version {self.lesson.active.version}" if self.lesson.active else "Written"
        return Rule(
            self.lesson.host,
            self.lesson.target_type,
            proposal.selectors,
            proposal.path_pattern,
            enabled=False,
            source_name=self.source_name,
            description=f"{purpose} by {pointer} from {count} page{'' if count == 1 else 's'}",
        )


class Tutor:
    def __init__(self, model: Model, learners: Parsers) -> None:
        self._model, self._learners = model, learners

    async def teach(self, lesson: Lesson, *, use_model: bool, use_heuristic: bool = True) -> Schooling:
        """The model's proposals, or if it gives none, the model-free ones."""
        schooling = Schooling(lesson)
        try:
            templates = await self._learners.run(learner.split_templates, lesson)
            if isinstance(templates, Refusal):
                schooling.reasons += templates.reasons
                return schooling
            templates = templates[:MAX_TEMPLATES]
            proposals = await self._with_model(templates, schooling) if use_model else []
            if proposals:
                schooling.source_name = LLM_SOURCE
            elif use_heuristic:
                proposals = await self._without_model(templates, schooling)
            if proposals:
                schooling.proposals = await self._learners.run(learner.combine, lesson, proposals)
        except (CutOff, RuntimeError) as error:
            # A check that breaks does not approve.
            schooling.reasons.append(f"the learner failed: {error}")
            schooling.model_refused = bool(schooling.call_ids)
        return schooling

    async def _without_model(self, templates: list[Lesson], schooling: Schooling) -> list[Proposal]:
        proposals = []
        for template in templates:
            verdict = await self._learners.run(learner.propose, template)
            if isinstance(verdict, Refusal):
                schooling.reasons += [f"without a model: {reason}" for reason in verdict.reasons]
            else:
                proposals.append(verdict)
        return proposals

    async def _with_model(self, templates: list[Lesson], schooling: Schooling) -> list[Proposal]:
        account, proposals = Account(self._model, "rule", schooling.lesson.host), []
        try:
            for template in templates:
                if proposal := await self._ask_about(template, account, schooling):
                    proposals.append(proposal)
            schooling.model_refused = not proposals
        except (CrawlError, OverBudget) as error:
            if isinstance(error, CutOff):
                raise
            schooling.model_away = error
            schooling.reasons.append(f"the model gave no answer: {error}")
        finally:
            schooling.call_ids = list(account.providers)
        return proposals

    async def _ask_about(self, template: Lesson, account: Account, schooling: Schooling) -> Proposal | None:
        reasons: tuple[str, ...] = ()
        calls_before = len(account.providers)
        while len(account.providers) - calls_before < MAX_CALLS_A_TEMPLATE:
            prompt = await self._learners.run(learner.prompt_for, template, reasons)
            try:
                reply = await self._model.ask(prompt, account)
            except CrawlError as error:
                if error.code is not Code.LLM_INVALID_RESPONSE:
                    raise
                # Truncated or refused: the same page would fare the same again.
                reasons = (error.message,)
                break
            verdict = await self._learners.run(learner.judge_reply, template, reply)
            if isinstance(verdict, Proposal):
                return verdict
            reasons = verdict.reasons
            await self._model.note_invalid(account, "; ".join(reasons))
        schooling.reasons += [f"the model's answer: {reason}" for reason in reasons]
        return None
