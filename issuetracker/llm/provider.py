"""One provider in use: its client, the form of request that it accepts, and its rest."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from issuetracker.domain.prompts import Prompt
from issuetracker.domain.text import storable
from issuetracker.llm.exchange import Client, Completion, Request, build_request, first_dialect, next_dialect
from issuetracker.llm.ledger import CallReport, Ledger, Outcome
from issuetracker.llm.providers import ProviderConfig
from issuetracker.llm.rest import Rest

MAX_DETAIL_CHARS = 400
MAX_CANCELLED_REPORT_SECONDS = 2.0

ANSWERED = frozenset({Outcome.OK, Outcome.TRUNCATED, Outcome.REFUSED, Outcome.EMPTY})
ABOUT_THE_PROMPT = frozenset({Outcome.TOO_LONG, Outcome.FILTERED, Outcome.MALFORMED})


class Provider:
    def __init__(self, config: ProviderConfig, clock: Callable[[], float]) -> None:
        self.config = config
        self.rest = Rest(clock)
        # Set when the SDK turns out not to load.
        self.problem: str | None = None
        self._clock = clock
        self._dialect = first_dialect(config)
        self._client: Client | None = None
        self._loading = asyncio.Lock()

    async def ask(self, prompt: Prompt, ledger: Ledger) -> Completion:
        client = await self._loaded_client()
        if client is None:
            return Completion(Outcome.ERROR, detail="its SDK cannot be set up")
        began, dialect = self._clock(), self._dialect
        while True:
            result = await self._call(client, build_request(self.config, dialect, prompt), ledger)
            other = next_dialect(self.config, dialect, result)
            if other is None:
                break
            dialect = other
        detail = self._fit_to_show(result.detail)
        if result.outcome in ANSWERED:
            # The lower limit may have been for one long prompt only.
            is_cut = result.outcome is Outcome.TRUNCATED
            self._dialect = replace(dialect, room_to_think=True) if is_cut else dialect
            self.rest.note_success()
        elif result.outcome not in ABOUT_THE_PROMPT:
            self.rest.note_failure(began, detail, result.retry_after)
        return replace(result, detail=detail)

    async def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.close()

    async def _loaded_client(self) -> Client | None:
        async with self._loading:
            if self._client is None and self.problem is None:
                try:
                    # Importing an SDK takes seconds.
                    self._client = await asyncio.to_thread(_load_client, self.config)
                except Exception as error:
                    reason = self._fit_to_show(f"{type(error).__name__}: {error}")
                    self.problem = f"{self.config.name}: its SDK cannot be set up: {reason}"
        return self._client

    async def _call(self, client: Client, request: Request, ledger: Ledger) -> Completion:
        call_id = await ledger.begin(self.config.name, self.config.model_name)
        began = self._clock()
        try:
            # The SDKs' own timeouts start again with every byte.
            async with asyncio.timeout(self.config.timeout):
                result = await client.send(request)
        except TimeoutError:
            result = Completion(
                Outcome.TIMEOUT, detail=f"timed out after LLM_TIMEOUT ({self.config.timeout:g}s)"
            )
        except asyncio.CancelledError:
            # Nothing that the ledger does may hold up or replace the cancellation.
            with suppress(Exception):
                async with asyncio.timeout(MAX_CANCELLED_REPORT_SECONDS):
                    await ledger.end(call_id, CallReport(Outcome.CANCELLED, seconds=self._clock() - began))
            raise
        seconds, detail = self._clock() - began, self._fit_to_show(result.detail)
        report = CallReport(result.outcome, result.input_tokens, result.output_tokens, seconds, detail)
        await ledger.end(call_id, report)
        return result

    def _fit_to_show(self, text: str) -> str:
        # Servers quote the key that they refuse.
        if self.config.key:
            text = text.replace(self.config.key, "[key]")
        return storable(" ".join(text[:MAX_DETAIL_CHARS].split()))


def _load_client(config: ProviderConfig) -> Client:
    if config.name == "gemini":
        from issuetracker.llm.clients.gemini import GeminiClient

        return GeminiClient(config)
    if config.name == "anthropic":
        from issuetracker.llm.clients.anthropic import AnthropicClient

        return AnthropicClient(config)
    from issuetracker.llm.clients.openai import OpenAIClient

    return OpenAIClient(config)
