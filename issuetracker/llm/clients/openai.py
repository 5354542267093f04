"""OpenAI, and any server that speaks its /chat/completions."""

from typing import Any

import openai
from openai.types.chat import ChatCompletion

from issuetracker.llm.exchange import Completion, Request, answered, broken_off, token_total
from issuetracker.llm.ledger import Outcome
from issuetracker.llm.providers import ProviderConfig
from issuetracker.llm.transport import failed, http_client


class OpenAIClient:
    def __init__(self, config: ProviderConfig) -> None:
        self._model = config.model_name
        self._sdk = openai.AsyncOpenAI(
            # The SDK insists on a key. The transport sends only a real one.
            api_key=config.key or "none",
            base_url=config.endpoint,
            timeout=config.timeout,
            max_retries=0,
            http_client=http_client(config, {"authorization": f"Bearer {config.key}"} if config.key else {}),
        )
        # The first access imports much, so it is made here, off the event loop.
        self._completions = self._sdk.chat.completions

    async def send(self, request: Request) -> Completion:
        options: dict[str, Any] = {request.limit_name: request.limit}
        if request.schema is not None:
            schema = {"name": "reply", "strict": True, "schema": request.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        try:
            completion = await self._completions.create(
                model=self._model,
                messages=[
                    {"role": "system", "content": request.system},
                    {"role": "user", "content": request.user},
                ],
                **options,
            )
            return _read(completion)
        except Exception as error:
            return failed(error)

    async def close(self) -> None:
        await self._sdk.close()


def _read(completion: ChatCompletion) -> Completion:
    usage = completion.usage
    tokens = (token_total(usage.prompt_tokens), token_total(usage.completion_tokens)) if usage else (0, 0)
    if not isinstance(completion.choices, list):
        return Completion(Outcome.ERROR, detail="the answer is not a model's: it has no choices")
    if not completion.choices:
        return answered("", truncated=False, refusal=None, tokens=tokens)
    choice = completion.choices[0]
    # Neither is OpenAI's own, but OpenRouter sends both.
    error = getattr(choice, "error", None)
    if error or str(choice.finish_reason) == "error":
        reason = error.get("message") if isinstance(error, dict) else error
        return broken_off(Outcome.ERROR, str(reason or "error"), tokens)
    return answered(
        choice.message.content or "",
        truncated=choice.finish_reason == "length",
        refusal="content_filter" if choice.finish_reason == "content_filter" else choice.message.refusal,
        tokens=tokens,
    )
