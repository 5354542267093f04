import asyncio
import socket
import traceback
from email.utils import formatdate
from time import time

import pytest

from issuetracker.domain.failures import Code
from issuetracker.llm.chain import Reply
from issuetracker.llm.providers import DEFAULT_MODELS, ProviderConfig
from tests.support.model_server import (
    INPUT_TOKENS,
    KEY,
    OUTPUT_TOKENS,
    PROVIDERS,
    Answer,
    Drop,
    Failure,
    Hang,
    ModelServer,
    Raw,
    in_turn,
)

every_provider = pytest.mark.parametrize("provider", PROVIDERS)


@every_provider
async def test_a_prompt_goes_out_with_its_schema_and_the_reply_is_booked(model, asker_of, provider):
    model.script = lambda call: '{"title": "속보"}'
    asker = asker_of(model.config(provider))

    assert await asker.ask() == Reply('{"title": "속보"}', provider, DEFAULT_MODELS[provider])

    [call], [report], prompt = model.calls, asker.reports, asker.prompt
    assert (call.system, call.user, call.schema) == (prompt.system, prompt.user, prompt.schema)
    assert asker.begun == [(call.provider, call.model)] == [(provider, DEFAULT_MODELS[provider])]
    assert (report.outcome, report.input_tokens, report.output_tokens) == ("ok", INPUT_TOKENS, OUTPUT_TOKENS)


@every_provider
@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (Answer('{"ti', "truncated"), "truncated"),
        (Answer("", "refused"), "refused"),
        (Answer(" \n"), "empty"),
    ],
)
async def test_a_useless_reply_is_invalid_and_still_paid_for(model, asker_of, provider, answer, outcome):
    model.script = lambda call: answer
    asker = asker_of(model.config(provider))

    error = await asker.failure()

    assert error.code is Code.LLM_INVALID_RESPONSE
    assert outcome in error.message
    assert [(report.outcome, report.input_tokens) for report in asker.reports] == [(outcome, INPUT_TOKENS)]
    assert asker.chain.ready


@pytest.mark.parametrize(
    ("provider", "body", "reason"),
    [
        ("gemini", {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}, "PROHIBITED_CONTENT"),
        ("gemini", {"candidates": [{"finishReason": "RECITATION"}]}, "RECITATION"),
        ("openai", {"choices": [{"message": {"content": None, "refusal": "I will not."}}]}, "I will not."),
        ("openai", {"choices": []}, "empty"),
        ("anthropic", {"content": [], "stop_reason": "schema_enforcement_failed"}, "schema_enforcement"),
    ],
)
async def test_each_way_of_declining_keeps_its_reason(model, asker_of, provider, body, reason):
    model.script = lambda call: Raw(body)

    error = await asker_of(model.config(provider)).failure()

    assert error.code is Code.LLM_INVALID_RESPONSE
    assert reason in error.message


@every_provider
@pytest.mark.parametrize(
    ("action", "outcome", "words"),
    [
        (Failure(500), "error", "HTTP 500: something went wrong"),
        (Failure(529), "error", "HTTP 529"),
        (Failure(429), "rate_limited", "HTTP 429"),
        (Failure(401), "error", "check the API key"),
        (Failure(404), "error", "check LLM_MODEL"),
        (Raw("<h1>Bad\x00 gateway</h1>", 502), "error", "gateway"),
        (Raw("<h1>Sign in to the network</h1>"), "error", "not a model's"),
        (Drop(), "error", "connection failed"),
    ],
)
async def test_a_failure_is_one_request_and_transient(model, asker_of, provider, action, outcome, words):
    model.script = lambda call: action
    asker = asker_of(model.config(provider))

    error = await asker.failure()

    assert (error.code, error.retry_after) == (Code.LLM_UPSTREAM, 2)
    assert words in error.message
    assert "\x00" not in asker.reports[0].detail
    assert (len(model.calls), asker.outcomes) == (1, [outcome])


@every_provider
async def test_a_server_that_is_down_is_transient(asker_of, provider):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        base_url = f"http://127.0.0.1:{unanswered.getsockname()[1]}"
        error = await asker_of(ProviderConfig(provider, KEY, base_url=base_url)).failure()

    assert error.code is Code.LLM_UPSTREAM
    assert "connection failed" in error.message


@every_provider
async def test_a_hung_model_times_out(model, asker_of, provider):
    model.script = lambda call: Hang()
    asker = asker_of(model.config(provider, timeout=0.2))

    assert (await asker.failure()).code is Code.LLM_UPSTREAM
    assert asker.outcomes == ["timeout"]


@every_provider
async def test_a_cancelled_call_is_closed_in_the_ledger(model, asker_of, provider):
    model.script = lambda call: Hang()
    asker = asker_of(model.config(provider))
    asking = asyncio.create_task(asker.ask())
    while not model.calls:
        await asyncio.sleep(0.01)

    asking.cancel()

    with pytest.raises(asyncio.CancelledError):
        await asking
    assert asker.outcomes == ["cancelled"]
    assert asker.chain.ready


@every_provider
@pytest.mark.parametrize(("header", "seconds"), [("120", 120), ("999999", 3600), ("soon", 2), ("0", 2)])
async def test_retry_after_is_obeyed_within_reason(model, asker_of, provider, header, seconds):
    model.script = lambda call: Failure(429, headers={"retry-after": header})

    assert (await asker_of(model.config(provider)).failure()).retry_after == seconds


async def test_retry_after_may_be_a_date(model, asker_of):
    model.script = lambda call: Failure(503, headers={"retry-after": formatdate(time() + 600, usegmt=True)})

    assert 300 < (await asker_of(model.config("openai")).failure()).retry_after <= 600


async def test_gemini_names_its_delay_in_the_body(model, asker_of):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "37s"}]
    model.script = lambda call: Raw({"error": {"code": 429, "message": "quota", "details": details}}, 429)

    assert (await asker_of(model.config("gemini")).failure()).retry_after == 37


@every_provider
async def test_a_key_that_the_server_quotes_is_hidden(model, asker_of, provider):
    model.script = lambda call: Failure(401, f"Incorrect API key provided: {KEY}")
    config = model.config(provider)
    asker = asker_of(config)

    errors = [await asker.failure(), await asker.failure()]

    shown = [line for error in errors for line in traceback.format_exception(error)]
    assert all("provided: [key]" in error.message for error in errors)
    assert KEY not in repr((shown, asker.reports, config))


@pytest.mark.parametrize(
    ("provider", "key", "sent"),
    [
        ("gemini", KEY, {"x-goog-api-key": KEY}),
        ("anthropic", f" {KEY}\n", {"x-api-key": KEY}),
        ("openai", KEY, {"authorization": f"Bearer {KEY}"}),
        ("openai", None, {}),
    ],
)
async def test_the_sdks_own_variables_change_nothing(model, asker_of, monkeypatch, provider, key, sent):
    with ModelServer() as elsewhere:
        for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "HTTP_PROXY"):
            monkeypatch.setenv(name, elsewhere.url)
        for name in ("OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE"):
            monkeypatch.setenv(f"{name}_API_KEY", "stray")
            monkeypatch.setenv(f"{name}_CUSTOM_HEADERS", "Authorization: Bearer stray\nX-Secret: stray")
        for name in ("ANTHROPIC_AUTH_TOKEN", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID"):
            monkeypatch.setenv(name, "stray")
        monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")

        await asker_of(model.config(provider, key)).ask()

    [call] = model.calls
    credentials = {"authorization", "x-api-key", "x-goog-api-key"}
    assert {name: value for name, value in call.headers.items() if name in credentials} == sent
    assert "stray" not in repr(call)
    assert elsewhere.calls == []


@every_provider
async def test_a_redirect_does_not_carry_the_key_away(model, asker_of, provider):
    with ModelServer() as elsewhere:
        model.script = lambda call: Raw("", 307, {"location": elsewhere.url + call.path})
        error = await asker_of(model.config(provider)).failure()

    assert "HTTP 307" in error.message
    assert elsewhere.calls == []


@every_provider
async def test_the_base_url_may_be_pasted_with_its_path(model, asker_of, provider):
    path = {"gemini": "/v1beta/", "openai": "/v1/chat/completions", "anthropic": "/v1"}[provider]

    reply = await asker_of(ProviderConfig(provider, KEY, "mine", model.url + path)).ask()

    assert reply.model == model.calls[0].model == "mine"


@pytest.mark.parametrize(
    ("provider", "rejection"),
    [
        ("gemini", Failure(400, "The specified schema produces too many states")),
        ("anthropic", Failure(400, "output_config: this model has no structured outputs")),
        ("openai", Failure(400, "Bad request")),
        ("openai", Failure(500, "Failed to parse grammar")),
    ],
)
async def test_without_structured_output_the_schema_goes_in_the_prompt(model, asker_of, provider, rejection):
    model.script = lambda call: rejection if call.schema else "{}"
    asker = asker_of(model.config(provider))

    await asker.ask()
    await asker.ask()

    assert [call.schema is None for call in model.calls] == [False, True, True]
    assert '"required": ["title"]' in model.calls[-1].system
    assert len(asker.reports) == 3


@pytest.mark.parametrize(
    ("unknown", "known"), [("max_tokens", "max_completion_tokens"), ("max_completion_tokens", "max_tokens")]
)
async def test_a_compatible_server_may_know_either_name_of_the_limit(model, asker_of, unknown, known):
    rejection = Failure(400, f"Unsupported parameter: '{unknown}'")
    model.script = lambda call: rejection if unknown in call.body else "{}"
    asker = asker_of(model.config("openai"))

    await asker.ask()

    assert model.calls[-1].body[known] == 8192
    assert model.calls[-1].schema is not None


async def test_a_rejection_that_nothing_mends_ends_and_is_not_remembered(model, asker_of):
    rejection = Failure(400, "max_tokens, max_completion_tokens and response_format are all wrong")
    model.script = in_turn(rejection, rejection, rejection, "{}")
    asker = asker_of(model.config("openai"))

    assert (await asker.failure()).code is Code.LLM_UPSTREAM
    asker.now += 60
    await asker.ask()

    assert asker.outcomes == ["rejected", "rejected", "rejected", "ok"]
    assert model.calls[-1].body == model.calls[0].body


@pytest.mark.parametrize("usage", [None, {}, {"prompt_tokens": "many", "completion_tokens": 10**20}])
async def test_a_compatible_server_may_not_count_tokens(model, asker_of, usage):
    model.script = lambda call: Raw({"choices": [{"message": {"content": "{}"}}], "usage": usage})
    asker = asker_of(model.config("openai"))

    assert (await asker.ask()).text == "{}"
    assert (asker.reports[0].input_tokens, asker.reports[0].output_tokens) == (0, 0)
