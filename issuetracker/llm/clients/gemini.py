"""Google's Gemini API."""

from google import genai
from google.genai import types

from issuetracker.llm.exchange import Completion, Request, answered, broken_off, token_total
from issuetracker.llm.ledger import Outcome
from issuetracker.llm.providers import ProviderConfig
from issuetracker.llm.transport import failed, http_client

# Endings that are no verdict on the page.
_BROKEN = {
    "MALFORMED_RESPONSE": Outcome.MALFORMED,
    "MALFORMED_FUNCTION_CALL": Outcome.MALFORMED,
    "UNEXPECTED_TOOL_CALL": Outcome.MALFORMED,
    "OTHER": Outcome.MALFORMED,
    "PUP_LIMITED_DISABLED": Outcome.ERROR,  # The account is barred.
}


class GeminiClient:
    def __init__(self, config: ProviderConfig) -> None:
        self._model = config.model_name
        # Left to itself the SDK takes aiohttp, and then sends a request again after a connection error.
        self._http = http_client(config, {"x-goog-api-key": config.key})
        self._sdk = genai.Client(
            vertexai=False,
            api_key=config.key,
            http_options=types.HttpOptions(
                base_url=config.endpoint,
                api_version=config.gemini_version,
                timeout=round(config.timeout * 1000),
                httpx_async_client=self._http,
                # For a second client, which the SDK builds and we never use. A proxy variable can break it.
                client_args={"trust_env": False},
            ),
        )
        # The first access imports much, so it is made here, off the event loop.
        self._models = self._sdk.aio.models

    async def send(self, request: Request) -> Completion:
        options = types.GenerateContentConfig(
            system_instruction=request.system,
            max_output_tokens=request.limit,
            response_mime_type=None if request.schema is None else "application/json",
            response_json_schema=request.schema,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        try:
            return _read(
                await self._models.generate_content(model=self._model, contents=request.user, config=options)
            )
        except Exception as error:
            return failed(error)

    async def close(self) -> None:
        self._sdk.close()
        await self._http.aclose()


def _read(response: types.GenerateContentResponse) -> Completion:
    usage = response.usage_metadata or types.GenerateContentResponseUsageMetadata()
    written = token_total(usage.candidates_token_count, usage.thoughts_token_count)
    tokens = (token_total(usage.prompt_token_count), written)
    if not response.candidates:
        block = response.prompt_feedback.block_reason if response.prompt_feedback else None
        return answered("", truncated=False, refusal=block.value if block else None, tokens=tokens)
    candidate = response.candidates[0]
    parts = candidate.content.parts if candidate.content else None
    reason = candidate.finish_reason.value if candidate.finish_reason else "STOP"
    if reason in _BROKEN:
        return broken_off(_BROKEN[reason], reason, tokens)
    return answered(
        "".join(part.text for part in parts or () if part.text and not part.thought),
        truncated=reason == "MAX_TOKENS",
        refusal=None if reason in ("STOP", "MAX_TOKENS") else reason,
        tokens=tokens,
    )
