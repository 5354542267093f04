"""Several providers behind one call: the first that is able to answer does."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.prompts import Prompt
from issuetracker.llm.ledger import CallReport, Ledger, Outcome, OverBudget
from issuetracker.llm.provider import ABOUT_THE_PROMPT, ANSWERED, Provider
from issuetracker.llm.providers import ProviderConfig, setup_problem

__all__ = ["CallReport", "Chain", "Ledger", "Outcome", "OverBudget", "Reply"]


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    provider: str
    model: str


class Chain:
    def __init__(
        self, configs: Sequence[ProviderConfig], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._misconfigured = [problem for config in configs if (problem := setup_problem(config))]
        self._providers = [Provider(config, clock) for config in configs if not setup_problem(config)]

    @property
    def problems(self) -> list[str]:
        """Why a provider cannot be set up. An SDK that does not load shows here after its first call."""
        return self._misconfigured + [provider.problem for provider in self._providers if provider.problem]

    @property
    def usable(self) -> bool:
        return bool(self._working())

    @property
    def ready(self) -> bool:
        return self.ready_in == 0

    @property
    def ready_in(self) -> float | None:
        """Seconds until some provider has rested, or None if none is usable."""
        return min((provider.rest.remaining for provider in self._working()), default=None)

    async def ask(self, prompt: Prompt, ledger: Ledger) -> Reply:
        """Raises CrawlError, and lets whatever the ledger raises pass through.

        A useless answer has been paid for, and is not bought again from the next provider.
        """
        reasons = []
        may_recover, is_too_long = False, True
        for provider in self._working():
            name, model = provider.config.name, provider.config.model_name
            if provider.rest.remaining:
                reasons.append(f"{name} is resting after: {provider.rest.reason}")
                may_recover = True
                continue
            result = await provider.ask(prompt, ledger)
            if result.outcome is Outcome.OK:
                return Reply(result.text, name, model)
            if result.outcome in ANSWERED:
                raise CrawlError(Code.LLM_INVALID_RESPONSE, f"{name} ({model}): {result.detail}")
            reasons.append(provider.problem or f"{name} ({model}): {result.detail}")
            may_recover |= result.outcome not in ABOUT_THE_PROMPT
            is_too_long &= result.outcome is Outcome.TOO_LONG
        if reasons and not may_recover:
            opening = "the prompt is too long for the model: " if is_too_long else ""
            raise CrawlError(Code.LLM_INVALID_RESPONSE, opening + "; ".join(reasons))
        message = "; ".join(reasons or self.problems) or "no provider is set up"
        rests = [provider.rest.remaining for provider in self._working() if provider.rest.remaining]
        raise CrawlError(Code.LLM_UPSTREAM, message, retry_after=min(rests, default=None))

    async def close(self) -> None:
        for provider in self._providers:
            await provider.close()

    def _working(self) -> list[Provider]:
        return [provider for provider in self._providers if provider.problem is None]
