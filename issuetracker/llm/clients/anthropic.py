"""Anthropic's Messages API."""

from typing import Any

import anthropic
from anthropic.types import Message

from issuetracker.llm.exchange import Completion, Request, answered, broken_off, token_total
from issuetracker.llm.ledger import Outcome
from issuetracker.llm.providers import ProviderConfig
from issuetracker.llm.transport import failed, http_client


class AnthropicClient:
    def __init__(self, config: ProviderConfig) -> None:
        self._model = config.model_name
        workspace = {"anthropic-workspace-id": config.workspace_id} if config.workspace_id else {}
        self._sdk = anthropic.AsyncAnthropic(
            api_key=config.key,
            base_url=config.endpoint,
            timeout=config.timeout,
            max_retries=0,
            http_client=http_client(config, {"x-api-key": config.key, **workspace}),
        )
        # The first access imports much, so it is made here, off the event loop.
        self._messages = self._sdk.messages

    async def send(self, request: Request) -> Completion:
        options: dict[str, Any] = {}
        if request.schema is not None:
            options["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
        try:
            message = await self._messages.create(
                model=self._model,
                max_tokens=request.limit,
                system=request.system,
                messages=[{"role": "user", "content": request.user}],
                **options,
            )
            return _read(message)
        except Exception as error:
            return failed(error)

    async def close(self) -> None:
        await self._sdk.close()


def _read(message: Message) -> Completion:
    tokens = (0, 0)
    if usage := message.usage:
        cached = (usage.cache_creation_input_tokens, usage.cache_read_input_tokens)
        tokens = (token_total(usage.input_tokens, *cached), token_total(usage.output_tokens))
    reason = message.stop_reason
    if reason == "schema_enforcement_failed":
        return broken_off(Outcome.MALFORMED, reason, tokens)
    truncated = reason in ("max_tokens", "model_context_window_exceeded")
    return answered(
        "".join(block.text for block in message.content if block.type == "text"),
        truncated=truncated,
        refusal=None if truncated or reason in ("end_turn", "stop_sequence") else reason,
        tokens=tokens,
    )
