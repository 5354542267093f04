"""Takes sample pages through the learner, and makes the model calls between its steps."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.rule_keys import nested_specs
from issuetracker.domain.rules import BORROWED_SOURCE, HEURISTIC_SOURCE, LLM_SOURCE, Rule
from issuetracker.domain.urls import public_url
from issuetracker.learn.own_fields.slots import own_fields
from issuetracker.learn.samples.sample_set import Proposal, Refusal, SampleSet
from issuetracker.llm.ledger import OverBudget
from issuetracker.worker.generate.field_generator import FieldGenerator, Learners, open_account
from issuetracker.worker.runtime import pool_functions as learner
from issuetracker.worker.runtime.process_pool import CutOff

if TYPE_CHECKING:
    from issuetracker.worker.generate.borrowing import Borrower
    from issuetracker.worker.generate.model_access import Account, Model

MAX_CALLS_A_TEMPLATE = 3
MAX_TEMPLATES = 4


@dataclass(slots=True)
class GenerationResult:
    """What came of a sample set."""

    sample_set: SampleSet
    source_name: str = HEURISTIC_SOURCE
    proposals: list[Proposal] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)  # For whatever fell short.
    call_ids: list[int] = field(default_factory=list)
    model_refused: bool = False  # It answered, and no answer passed.
    model_away: CrawlError | OverBudget | None = None

    def rule(self, proposal: Proposal) -> Rule:
        pointer = "the model" if self.source_name == LLM_SOURCE else "the model-free proposer"
        count = len(proposal.evidence.samples)
        purpose = (
            f"Repair of version {self.sample_set.active.version}" if self.sample_set.active else "Written"
        )
        pages = f"{count} page{'' if count == 1 else 's'}"
        origin = proposal.evidence.borrowed_from
        return Rule(
            self.sample_set.host,
            self.sample_set.target_type,
            proposal.selectors,
            proposal.path_pattern,
            enabled=False,
            source_name=BORROWED_SOURCE if origin else self.source_name,
            description=f"Borrowed from rule {origin.rule_id} of {origin.host}, and validated on {pages}"
            if origin
            else f"{purpose} by {pointer} from {pages}",
        )


class RuleGenerator:
    def __init__(self, model: "Model | None", learners: Learners, borrower: "Borrower | None" = None) -> None:
        self._model, self._learners, self._borrower = model, learners, borrower

    async def has_model(self) -> bool:
        return self._model is not None and await self._model.ready()

    async def generate(
        self, sample_set: SampleSet, *, use_model: bool, use_heuristic: bool = True
    ) -> GenerationResult:
        """Another host's rule that fits, or else the model's proposals, or else the model-free ones."""
        result = GenerationResult(sample_set)
        model = self._model if use_model else None
        if self._model:
            sample_set = replace(sample_set, max_prompt_bytes=self._model.max_prompt_bytes)
        try:
            templates = await self._learners.run(learner.split_templates, sample_set)
            if isinstance(templates, Refusal):
                result.reasons += templates.reasons
                return result
            templates = templates[:MAX_TEMPLATES]
            if borrowed := await self._borrowed(templates, result, has_model=model is not None):
                result.proposals = borrowed
                return result
            fields = FieldGenerator(model, self._learners, result, use_heuristic)
            if not sample_set.record_type.is_built_in:
                result.proposals = await fields.generate(templates[0], None, MAX_CALLS_A_TEMPLATE)
                return result
            taught, untaught = await self._from_examples(templates, result)
            proposals = await self._with_model(model, untaught, result) if model and untaught else []
            if proposals:
                result.source_name = LLM_SOURCE
            if proposals or use_heuristic:  # A template that the model missed must not be left unread.
                read = {url for proposal in proposals for url in proposal.evidence.sample_urls}
                missed = [each for each in untaught if public_url(each.pages[0].url) not in read]
                proposals += await self._without_model(missed, result)
            if proposals := taught + proposals:
                result.proposals = [
                    await self._learners.run(learner.with_operators_keys, sample_set, proposal)
                    for proposal in await self._learners.run(learner.combine, sample_set, proposals)
                ]
            if own_fields(sample_set.record_type) or nested_specs(
                sample_set.active and sample_set.active.selectors
            ):
                bases, result.proposals = result.proposals, []
                for base in bases:
                    calls = MAX_CALLS_A_TEMPLATE * len(templates) - len(result.call_ids)
                    result.proposals += await fields.generate(sample_set, base, calls)
        except (CutOff, RuntimeError) as error:
            # A check that breaks does not approve.
            result.reasons.append(f"the learner failed: {error}")
            result.model_refused = bool(result.call_ids)
        return result

    async def _borrowed(
        self, templates: list[SampleSet], result: GenerationResult, *, has_model: bool
    ) -> list[Proposal]:
        """The rule is borrowed for the largest template, and any others are learned without a model."""
        sample_set = result.sample_set
        main = await self._borrower.propose(templates[0], has_model=has_model) if self._borrower else None
        if main is None:
            return []
        result.source_name, proposals = BORROWED_SOURCE, [main]
        if not sample_set.record_type.is_built_in:
            return proposals
        if not (own_fields(sample_set.record_type) or nested_specs(main.selectors)):
            proposals += await self._without_model(templates[1:], result)
        first, *apart = await self._learners.run(learner.combine, sample_set, proposals)
        if apart:  # They are the model-free proposer's.
            result.source_name = HEURISTIC_SOURCE
        evidence = replace(first.evidence, borrowed_from=main.evidence.borrowed_from)
        return [replace(first, evidence=evidence), *apart]

    async def _from_examples(
        self, templates: list[SampleSet], result: GenerationResult
    ) -> tuple[list[Proposal], list[SampleSet]]:
        """With the templates that no example speaks of. Nobody else may answer in a person's place."""
        taught, untaught = [], []
        for template in templates:
            verdict = (
                await self._learners.run(learner.propose_from_examples, template)
                if template.examples
                else None
            )
            if verdict is None:
                untaught.append(template)
            elif isinstance(verdict, Refusal):
                result.reasons += [f"from the examples: {reason}" for reason in verdict.reasons]
            else:
                taught.append(verdict)
        return taught, untaught

    async def _without_model(self, templates: list[SampleSet], result: GenerationResult) -> list[Proposal]:
        proposals = []
        for template in templates:
            verdict = await self._learners.run(learner.propose, template)
            if isinstance(verdict, Refusal):
                result.reasons += [f"without a model: {reason}" for reason in verdict.reasons]
            else:
                proposals.append(verdict)
        return proposals

    async def _with_model(
        self, model: "Model", templates: list[SampleSet], result: GenerationResult
    ) -> list[Proposal]:
        account, proposals = open_account(model, result.sample_set.host), []
        try:
            for template in templates:
                if proposal := await self._ask_about(template, account, result):
                    proposals.append(proposal)
            result.model_refused = not proposals
        except (CrawlError, OverBudget) as error:
            if isinstance(error, CutOff):
                raise
            result.model_away = error
            result.reasons.append(f"the model gave no answer: {error}")
        finally:
            result.call_ids = list(account.providers)
        return proposals

    async def _ask_about(
        self, template: SampleSet, account: "Account", result: GenerationResult
    ) -> Proposal | None:
        """The last proposal that passed. It stands if the review of it comes to nothing."""
        from issuetracker.learn.labels.prompt import Attempt  # With all the parsers, so not at the start.

        attempts: list[Attempt] = []
        proposal: Proposal | None = None
        reasons: tuple[str, ...] = ()
        calls_before = len(account.providers)
        while len(account.providers) - calls_before < MAX_CALLS_A_TEMPLATE:
            prompt = await self._learners.run(learner.prompt_for, template, attempts)
            try:
                reply = await account.model.ask(prompt, account)
            except (CrawlError, OverBudget) as error:
                is_answer = isinstance(error, CrawlError) and error.code is Code.LLM_INVALID_RESPONSE
                if not is_answer and proposal is None:
                    raise
                # Truncated or refused: the same page would fare the same again.
                reasons = (error.message if isinstance(error, CrawlError) else str(error),)
                break
            verdict = await self._learners.run(learner.judge_reply, template, reply)
            attempts.append(Attempt(reply, verdict))
            if isinstance(verdict, Proposal):
                proposal, reasons = verdict, ()
                if await self._learners.run(learner.is_settled, template, attempts):
                    break
            else:
                reasons = verdict.reasons
                await account.model.note_invalid(account, "; ".join(reasons))
        subject = "answer" if proposal is None else "review"
        result.reasons += [f"the model's {subject}: {reason}" for reason in reasons]
        return proposal
