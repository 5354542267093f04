"""A fault of one page or one reply leaves the provider at work. Either kind reaches the fallback."""

import pytest

from issuetracker.domain.failures import Code
from tests.support.model_server import PROVIDERS, Failure, Raw, in_turn

AZURE_FILTER = Raw({"error": {"message": "Filtered.", "param": "prompt", "code": "content_filter"}}, 400)
FLAGGED = {"error": {"code": 403, "message": "Flagged.", "metadata": {"flagged_input": "context window"}}}
MALFORMED = {"candidates": [{"content": {"parts": [{"text": "{}"}]}, "finishReason": "MALFORMED_RESPONSE"}]}
UNFIT = {"content": [{"type": "text", "text": "{}"}], "stop_reason": "schema_enforcement_failed"}

of_one_prompt = pytest.mark.parametrize(
    ("provider", "action", "outcome", "words"),
    [
        ("openai", AZURE_FILTER, "filtered", "content filter"),
        ("openai", Raw(FLAGGED, 403), "filtered", "content filter"),
        ("openai", Raw(FLAGGED), "filtered", "content filter"),
        ("gemini", Raw(MALFORMED), "malformed", "MALFORMED_RESPONSE"),
        ("anthropic", Raw(UNFIT), "malformed", "schema_enforcement_failed"),
    ],
)


@of_one_prompt
async def test_one_prompts_fault_does_not_rest_the_provider(
    model, asker_of, provider, action, outcome, words
):
    model.script = in_turn(action, "{}")
    asker = asker_of(model.config(provider))

    error = await asker.failure()
    await asker.ask()

    assert (error.code, asker.outcomes) == (Code.LLM_INVALID_RESPONSE, [outcome, "ok"])
    assert words in error.message
    assert "too long" not in error.message
    assert model.calls[1].body == model.calls[0].body


@of_one_prompt
async def test_one_prompts_fault_goes_to_the_fallback(model, asker_of, provider, action, outcome, words):
    model.script = in_turn(action, "{}")
    asker = asker_of(model.config(provider), model.config("openai", model="second"))

    assert [(await asker.ask()).model == "second" for _ in range(2)] == [True, False]
    assert asker.outcomes == [outcome, "ok", "ok"]
    assert words in asker.reports[0].detail


async def test_a_filtered_page_waits_for_a_fallback_that_is_away(model, asker_of):
    model.script = in_turn(AZURE_FILTER, Failure(503))

    assert (
        await asker_of(model.config("openai"), model.config("gemini")).failure()
    ).code is Code.LLM_UPSTREAM


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(
    ("error", "outcome", "rest"),
    [
        ({"code": 502, "message": "No capacity"}, "error", 2),
        ({"code": 429, "message": "No capacity"}, "rate_limited", 30),
        ({"code": "server_error", "message": "No capacity"}, "error", 2),
        ("No capacity", "error", 2),
    ],
)
async def test_an_error_under_http_200_is_that_error(model, asker_of, provider, error, outcome, rest):
    model.script = lambda call: Raw({"error": error}, headers={"retry-after": rest})
    asker = asker_of(model.config(provider))

    failure = await asker.failure()

    assert (failure.code, failure.retry_after, asker.outcomes) == (Code.LLM_UPSTREAM, rest, [outcome])
    assert "No capacity" in failure.message
    assert "TypeError" not in failure.message


async def test_a_null_error_is_none(model, asker_of):
    model.script = lambda call: Raw({"error": None, "choices": [{"message": {"content": "{}"}}]})

    assert (await asker_of(model.config("openai")).ask()).text == "{}"


async def test_json_that_is_no_completion_says_so(model, asker_of):
    model.script = lambda call: Raw({"status": "ok"})

    assert "it has no choices" in (await asker_of(model.config("openai")).failure()).message


@pytest.mark.parametrize(("more", "words"), [({}, "error"), ({"error": {"message": "Hung up"}}, "Hung up")])
async def test_a_reply_that_ends_in_an_error_is_booked_and_asked_elsewhere(model, asker_of, more, words):
    choice = {"message": {"content": '{"ti'}, "finish_reason": "error", **more}
    model.script = in_turn(Raw({"choices": [choice], "usage": {"prompt_tokens": 7}}), "{}")
    asker = asker_of(model.config("openai"), model.config("gemini"))

    assert (await asker.ask()).provider == "gemini"
    assert (asker.outcomes, asker.reports[0].input_tokens) == (["error", "ok"], 7)
    assert words in asker.reports[0].detail
