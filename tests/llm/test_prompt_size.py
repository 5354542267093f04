"""LLM_MAX_PROMPT_BYTES bounds each kind of prompt, and what is left of it can still be answered."""

import json
import re

import pytest

from issuetracker.domain.prompts import abridged
from issuetracker.domain.readings import Reading
from issuetracker.domain.record_types import PRODUCT
from issuetracker.settings import Settings
from issuetracker.worker.generate.model_access import Model
from issuetracker.worker.generate.rule_generator import RuleGenerator
from issuetracker.worker.parse.reader import ReadResult
from issuetracker.worker.runtime.metrics import Metrics
from tests.support import own_fields, shops
from tests.support.field_model import answer
from tests.support.sample_sets import headline, in_tags, page, paragraphs, record_of, sample_set_of, sentence

SIZE = 6000


@pytest.fixture
async def worker(model):
    settings = {name.lower(): value for name, value in model.environment().items()}
    bounded = Model(Settings(**settings, llm_max_prompt_bytes=str(SIZE)), None, Metrics())
    yield bounded
    await bounded.close()


def sizes(model):
    return [len((call.system + call.user).encode()) for call in model.calls]


def crowd(n, korean=True):
    """Lines that are not alike, so that none is folded away."""
    return "".join(
        f'<div class="box-{chr(97 + i % 26)}{i}">{sentence((n, i), korean)}</div>' for i in range(150)
    )


def article(n, korean):
    story = in_tags("p", paragraphs(n, 60, korean))
    body = f'<h1>{headline(n, korean)}</h1><div id="story">{story}</div><div>{crowd(n, korean)}</div>'
    return page(f"https://quay.example/{n}", body)


@pytest.mark.parametrize("korean", [False, True])
async def test_an_article_its_retry_and_its_review_fit(model, worker, pool, korean):
    def script(call):
        if len(model.calls) == 1:
            return json.dumps({"title": 99_999, "main_content": 99_999, "note": "모름" * 400})
        title, story = (re.search(rf"\[(\d+)\] .*{mark}", call.user)[1] for mark in ("<h1", 'id="story"'))
        return json.dumps({"title": int(title), "main_content": int(story)})

    model.script = script
    sample_set = sample_set_of([article(n, korean) for n in range(3)])

    result = await RuleGenerator(worker, pool).generate(sample_set, use_model=True, use_heuristic=False)

    _, retry, review = (call.user for call in model.calls)
    assert max(sizes(model)) <= SIZE
    assert "It was refused" in retry
    assert "\n+ [" in review
    assert "give your whole answer again" in review
    assert record_of(result.proposals, article(7, korean))["main_content"] == "\n".join(
        paragraphs(7, 60, korean)
    )


def jobs(description, count):
    described = own_fields.TEXT | {"description": description}
    job = own_fields.type_of(
        "job", ["title"], title=described, **{f"fact_{n}": described for n in range(count)}
    )
    return own_fields.sample_set(job, [f"<h1>{headline(n, True)}</h1>{crowd(n)}" for n in range(3)])


async def test_a_question_about_own_fields_and_its_retry_fit(model, worker, pool):
    def script(call):
        if len(model.calls) == 1:
            return json.dumps({"title": {"from": 99_999, "to": 99_999, "text": "모름" * 2000}})
        return answer(call.user, {"title": headline(0, True)})

    model.script = script

    result = await RuleGenerator(worker, pool).generate(jobs("공고에 적힌 값. " * 40, 10), use_model=True)

    assert max(sizes(model)) <= SIZE
    assert '"fact_9" (text): 공고에' in model.calls[0].user
    assert "no piece has the number 99999" in model.calls[1].user
    assert (
        own_fields.read(result.sample_set.record_type, result.proposals[0], "<h1>새 공고</h1>")["title"]
        == "새 공고"
    )


async def test_fields_that_leave_no_room_for_the_page_are_not_sent(model, worker, pool):
    result = await RuleGenerator(worker, pool).generate(jobs("", 400), use_model=True)

    assert model.calls == []
    assert "over LLM_MAX_PROMPT_BYTES" in " ".join(result.reasons)


async def test_a_product_fits_with_its_name_and_price(model, worker, pool):
    model.script = lambda call: json.dumps({"name": "대나무 도마", "price": "12900"})
    images = "".join(f'<img src="/{n}/{"a" * 400}.jpg">' for n in range(20))
    body = f"<p>{'주방 용품 ' * 3000}</p><h1>대나무 도마</h1><p>12,900원</p>{images}{crowd(0)}"
    shop = shops.page(body, f"<title>{'도' * 5000}</title>")

    result = await worker.read_product(ReadResult(Reading(PRODUCT), shop), pool)

    assert result.reading.error is None
    assert max(sizes(model)) <= SIZE
    assert "대나무 도마\n12,900원" in json.loads(model.calls[0].user)["text"]


def test_abridged_lines_keep_their_ends_at_any_size():
    lines = ["first", *["가운데" * 30] * 20, "last"]

    assert all(len("\n".join(abridged(lines, room)).encode()) <= room for room in range(0, 6000, 7))
    assert abridged(lines, 200)[:: len(abridged(lines, 200)) - 1] == ["first", "last"]
    assert abridged(lines, 6000) == lines


def test_a_size_that_no_prompt_fits_in_is_refused():
    with pytest.raises(ValueError, match="6000"):
        Settings(llm_max_prompt_bytes=4096)
