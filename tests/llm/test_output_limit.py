"""How much a model may write, its thinking included."""

import pytest

from issuetracker.domain.failures import Code
from issuetracker.settings import Settings
from issuetracker.worker.generate.model_access import provider_configs
from tests.support.model_server import PROVIDERS, Answer, Failure, in_turn

TOO_HIGH = [
    "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens"
    " (808 in the messages, 8192 in the completion).",
    "max_tokens is too large: 8192. This model supports at most 4096 completion tokens",
    "Invalid max_tokens value, the valid range of max_tokens is [1, 4096]",
]


def limits(model):
    return [call.output_limit for call in model.calls]


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_a_model_has_room_to_think_behind_any_address(model, asker_of, provider):
    model.script = lambda call: "{}" if call.output_limit > 6000 else Answer("", "truncated")

    assert (await asker_of(model.config(provider)).ask()).text == "{}"
    assert limits(model) == [8192]


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_the_setting_is_sent_as_it_is_and_binds_no_fallback(model, asker_of, provider):
    model.script = lambda call: Answer("", "truncated")
    settings = Settings(
        llm_provider=f"{provider},openai",
        llm_api_key="key",
        llm_base_url=model.base_url(provider),
        llm_max_output_tokens="40000",
    )
    first, fallback = provider_configs(settings)

    assert "LLM_MAX_OUTPUT_TOKENS" in (await asker_of(first).failure()).message
    assert (limits(model), fallback.max_output_tokens) == ([40_000], None)


@pytest.mark.parametrize("complaint", TOO_HIGH)
async def test_a_server_that_refuses_the_default_gets_less_and_keeps_its_schema(model, asker_of, complaint):
    model.script = lambda call: Failure(400, complaint) if call.output_limit > 4096 else "{}"
    asker = asker_of(model.config("openai"))

    await asker.ask()
    await asker.ask()

    assert limits(model) == [8192, 2048, 2048]
    assert all(call.schema and "max_tokens" in call.body for call in model.calls)


async def test_one_long_prompt_does_not_take_the_room_to_think_for_good(model, asker_of):
    model.script = in_turn(Failure(400, TOO_HIGH[0]), "{}", Answer("", "truncated"), "{}")
    asker = asker_of(model.config("openai"))

    await asker.ask()
    await asker.failure()
    await asker.ask()

    assert limits(model) == [8192, 2048, 2048, 8192]


async def test_a_limit_that_was_set_is_never_lowered(model, asker_of):
    model.script = lambda call: Failure(400, TOO_HIGH[1])

    error = await asker_of(model.config("openai", max_output_tokens=9000)).failure()

    assert (error.code, limits(model)) == (Code.LLM_UPSTREAM, [9000])
    assert "max_tokens is too large" in error.message
