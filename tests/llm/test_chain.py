import asyncio
import subprocess
import sys

import pytest

from issuetracker.domain.failures import Code
from issuetracker.llm.chain import OverBudget
from issuetracker.llm.providers import ProviderConfig
from tests.support.model_server import KEY, PROVIDERS, Answer, Failure, Hang, in_turn


def providers_called(model):
    return [call.provider for call in model.calls]


async def test_the_next_provider_answers_and_each_gets_only_its_own_key(model, asker_of):
    model.script = lambda call: "{}" if call.provider == "anthropic" else Failure(503)
    asker = asker_of(*(model.config(name, f"key-of-{name}") for name in PROVIDERS))

    assert (await asker.ask()).provider == "anthropic"

    assert asker.outcomes == ["error", "error", "ok"]
    for call in model.calls:
        assert [name for name in PROVIDERS if f"key-of-{name}" in repr(call)] == [call.provider]


async def test_a_failed_provider_is_skipped_until_it_has_rested(model, asker_of):
    model.script = in_turn(Failure(429, headers={"retry-after": "30"}), "{}")
    asker = asker_of(model.config("gemini"), model.config("openai"))

    for asker.now in (0, 29, 31):
        await asker.ask()

    assert providers_called(model) == ["gemini", "openai", "openai", "gemini"]


async def test_while_all_rest_nothing_is_sent_and_the_error_says_when_to_return(model, asker_of):
    model.script = in_turn(*(Failure(429, headers={"retry-after": seconds}) for seconds in (50, 20)))
    asker = asker_of(model.config("gemini"), model.config("openai"))
    await asker.failure()
    asker.now = 5

    error = await asker.failure()

    assert (error.code, error.retry_after, len(model.calls)) == (Code.LLM_UPSTREAM, 15, 2)
    assert (asker.chain.usable, asker.chain.ready, asker.chain.ready_in) == (True, False, 15)


async def test_rests_grow_to_a_limit_and_start_small_again_after_a_success(model, asker_of):
    model.script = in_turn(*[Failure()] * 11, "{}", Failure())
    asker = asker_of(model.config("openai"))
    rests = []
    for _ in range(11):
        rests.append((await asker.failure()).retry_after)
        asker.now += rests[-1]
    await asker.ask()

    assert rests == [2, 4, 8, 16, 32, 64, 128, 256, 512, 900, 900]
    assert (await asker.failure()).retry_after == 2


async def test_calls_that_fail_together_count_as_one_failure(model, asker_of):
    model.script = lambda call: Hang(then=Failure())
    asker = asker_of(model.config("openai"))
    failures = asyncio.gather(*(asker.failure() for _ in range(6)))
    while len(model.calls) < 6:
        await asyncio.sleep(0.01)
    model.release()

    assert {error.retry_after for error in await failures} == {2}


async def test_a_useless_answer_is_not_bought_again_elsewhere(model, asker_of):
    model.script = lambda call: Answer("{", "truncated")

    error = await asker_of(model.config("gemini"), model.config("openai")).failure()

    assert (error.code, providers_called(model)) == (Code.LLM_INVALID_RESPONSE, ["gemini"])


async def test_a_prompt_that_is_too_long_is_not_the_providers_fault(model, asker_of):
    model.script = lambda call: Failure(400, "the request exceeds the available context size")
    asker = asker_of(model.config("openai"), model.config("gemini"))

    error = await asker.failure()

    assert (error.code, providers_called(model)) == (Code.LLM_INVALID_RESPONSE, ["openai", "gemini"])
    assert "too long" in error.message
    assert asker.chain.ready


async def test_the_budget_also_stops_a_fallback(model, asker_of):
    model.script = lambda call: Failure()
    asker = asker_of(model.config("gemini"), model.config("openai"))
    asker.budget = 1

    with pytest.raises(OverBudget):
        await asker.ask()
    assert providers_called(model) == ["gemini"]


@pytest.mark.parametrize(
    ("config", "advice"),
    [
        (ProviderConfig("gemini", None), "set GEMINI_API_KEY"),
        (ProviderConfig("openai", " "), "set OPENAI_API_KEY"),
        (ProviderConfig("claude", KEY), "gemini, openai, anthropic"),
        (ProviderConfig("anthropic", f"{KEY}\u200b"), "copy it again"),
        (ProviderConfig("openai", None, base_url="localhost:11434"), "LLM_BASE_URL"),
        (ProviderConfig("openai", None, base_url=f"http://me:{KEY}@localhost/v1"), "LLM_BASE_URL"),
    ],
)
def test_a_provider_that_cannot_be_set_up_says_why(asker_of, config, advice):
    chain = asker_of(config).chain

    [problem] = chain.problems
    assert advice in problem
    assert KEY not in problem
    assert not chain.usable
    assert not chain.ready


async def test_an_sdk_that_does_not_load_is_dropped_from_the_chain(model, asker_of, monkeypatch):
    monkeypatch.delitem(sys.modules, "issuetracker.llm.clients.gemini", raising=False)
    monkeypatch.setitem(sys.modules, "google.genai", None)
    asker = asker_of(model.config("gemini"), model.config("openai"))

    assert (await asker.ask()).provider == "openai"

    assert [provider for provider, _ in asker.begun] == ["openai"]
    assert "gemini: its SDK cannot be set up" in asker.chain.problems[0]


def test_an_sdk_is_imported_by_its_first_call_and_off_the_event_loop(model):
    program = f"""
import asyncio, sys, threading
from unittest.mock import AsyncMock
from issuetracker.llm.chain import Chain
from issuetracker.llm.providers import ProviderConfig
from issuetracker.domain.prompts import Prompt

def watch(event, arguments):
    if event == "import" and arguments[0] in ("openai", "anthropic", "google.genai"):
        print(arguments[0], threading.current_thread() is threading.main_thread())

sys.addaudithook(watch)
chain = Chain([ProviderConfig(name, "key", base_url="{model.url}/v1") for name in ("openai", "anthropic")])
print("built")
asyncio.run(chain.ask(Prompt("system", "user", {{}}), AsyncMock()))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)

    assert result.stdout.splitlines() == ["built", "openai False"]
