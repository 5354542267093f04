"""The calls that one site takes, through the generator and a provider's client."""

import json
import re

import pytest

from issuetracker.settings import Settings
from issuetracker.worker.generate.model_access import Model
from issuetracker.worker.generate.rule_generator import RuleGenerator
from issuetracker.worker.runtime.metrics import Metrics
from issuetracker.worker.runtime.process_pool import ProcessPool
from tests.support.model_server import Failure, ModelServer
from tests.support.sample_sets import (
    headline,
    in_tags,
    page,
    paragraphs,
    plain_page,
    record_of,
    sample_set_of,
    sentence,
)


@pytest.fixture(scope="module")
def learners():
    pool = ProcessPool(1, 60)
    yield pool
    pool.close()


async def generate(learners, pages, script):
    with ModelServer(script) as server:
        settings = {name.lower(): value for name, value in server.environment().items()}
        model = Model(Settings(**settings), None, Metrics())
        result = await RuleGenerator(model, learners).generate(sample_set_of(pages), use_model=True)
        await model.close()
    return result, [call.user for call in server.calls]


def number(prompt, text, sign=" *"):
    return int(re.search(rf"^{sign}\[(\d+)\] .*{re.escape(text)}", prompt, re.MULTILINE)[1])


def first_answer(prompt):
    return {"title": number(prompt, "<h1"), "main_content": number(prompt, 'id="story"')}


def article(n, bare=False):
    """The heuristic drops a paragraph for its name, and keeps a plug that the outline folds away."""
    text = [*paragraphs(n, 6), f"Tune in to our radio show tonight, where {sentence(n)}."]
    flow = "<br>".join(text) if bare else in_tags("p", text)
    box = f'<div class="related">{paragraphs(n, 7)[-1]}</div>'
    return page(f"https://quay.example/{n}", f'<h1>{headline(n)}</h1><div id="story">{box}{flow}</div>')


@pytest.mark.parametrize("bare", [False, True])
async def test_the_model_reviews_what_the_rule_took_and_dropped(learners, bare):
    def script(call):
        answer = first_answer(call.user)
        if "Your last answer" in call.user:
            answer["main_content"] = [answer["main_content"], number(call.user, "related", "- ")]
            answer["exclude"] = [number(call.user, "Tune in", r"\+ ")]
        return json.dumps(answer)

    result, prompts = await generate(learners, [article(n, bare) for n in range(3)], script)
    assert len(prompts) == 2
    body = record_of(result.proposals, article(7, bare))["main_content"]
    assert body.split("\n") == [paragraphs(7, 7)[-1], *paragraphs(7, 6)]


async def test_a_review_marks_the_lines_that_other_samples_have_too(learners):
    def build(n):
        text = [*paragraphs(n, 5), "The harbour office answers questions on weekdays.", *paragraphs(n + 9, 8)]
        body = f'<h1>{headline(n)}</h1><div id="story">{in_tags("p", text)}</div>'
        return page(f"https://quay.example/{n}", body)

    pages = [build(n) for n in range(3)]
    _, [_, review] = await generate(learners, pages, lambda call: json.dumps(first_answer(call.user)))
    assert re.findall(r"\] (.*) \(other pages have it too\)", review) == [
        "The harbour office answers questions on weekdays."
    ]


async def test_a_rule_with_nothing_to_review_takes_one_call(learners):
    pages = [plain_page(n) for n in range(3)]
    result, prompts = await generate(learners, pages, lambda call: json.dumps(first_answer(call.user)))
    assert (result.source_name, len(prompts)) == ("llm-auto", 1)


@pytest.mark.parametrize(("review", "calls"), [(Failure(500), 2), ("No.", 3)])
async def test_a_rule_stands_if_its_review_comes_to_nothing(learners, review, calls):
    def script(call):
        return review if "Your last answer" in call.user else json.dumps(first_answer(call.user))

    result, prompts = await generate(learners, [article(n) for n in range(3)], script)
    assert (result.source_name, len(result.proposals), len(prompts)) == ("llm-auto", 1, calls)


async def test_a_retry_holds_the_last_answer_and_no_prompt_is_sent_twice(learners):
    wrong = '{"title": "h1", "main_content": ".nowhere"}'
    result, prompts = await generate(learners, [article(n) for n in range(3)], lambda call: wrong)
    assert (result.source_name, len(prompts), len(set(prompts))) == ("heuristic-auto", 3, 3)
    assert all(f"Your last answer: {wrong}" in each and "matched nothing" in each for each in prompts[1:])


async def test_a_dispute_is_quoted_once_and_the_model_may_stand_by_its_answer(learners):
    def build(n):
        story, box = in_tags("p", paragraphs(n, 2)), in_tags("p", paragraphs(100 + n, 12))
        return page(
            f"https://quay.example/{n}",
            f'<h1>{headline(n)}</h1><div id="story">{story}</div><div>{box}</div>',
        )

    pages = [build(n) for n in range(5)]
    result, [_, second] = await generate(learners, pages, lambda call: json.dumps(first_answer(call.user)))
    assert f"the model reads '{paragraphs(0)[0][:60]}" in second and "the heuristic reads" in second
    assert record_of(result.proposals, build(7))["main_content"].split("\n") == paragraphs(7, 2)
    assert result.proposals[0].evidence.disputes
