"""What is paid for once, and what another model or a later day may try again."""

import hashlib
import json

import pytest

from issuetracker.domain.failures import Code
from issuetracker.domain.readings import Reading
from issuetracker.domain.record_types import PRODUCT
from issuetracker.domain.urls import host_of, url_id
from issuetracker.extract.product.llm_reading import product_prompt
from issuetracker.settings import Settings
from issuetracker.store.rules import llm_calls
from issuetracker.worker.generate.model_access import Model
from issuetracker.worker.parse.reader import ReadResult
from issuetracker.worker.runtime.metrics import Metrics
from tests.support.model_server import Answer, in_turn
from tests.support.shops import page

PAGE = page("<div>Oak stool</div><p>129.00 €</p>")
GOOD = json.dumps({"name": "Oak stool", "price": "129.00"})
TRUNCATED = Answer('{"na', "truncated")


@pytest.fixture
def read(model, db, pool):
    """Each reading is that of a worker just started."""

    async def reading(**more):
        settings = {name.lower(): value for name, value in model.environment().items()}
        worker = Model(Settings(**settings, **more), db, Metrics())
        result = await worker.read_product(ReadResult(Reading(PRODUCT), PAGE), pool)
        await worker.close()
        return result.reading

    return reading


@pytest.mark.parametrize("useless", [TRUNCATED, "I cannot say.", '{"name": "Pine shelf", "price": "5"}'])
@pytest.mark.parametrize("change", [{"llm_model": "larger"}, {"llm_max_output_tokens": 20_000}])
async def test_a_useless_reply_binds_only_the_setup_that_gave_it(model, read, useless, change):
    model.script = in_turn(useless, GOOD)

    assert (await read()).error.code is (await read()).error.code
    assert len(model.calls) == 1
    assert (await read(**change)).record.to_json()["name"] == "Oak stool"


async def test_a_truncated_reply_is_asked_for_again_after_a_day(model, db, read):
    model.script = in_turn(TRUNCATED, GOOD)
    assert (await read()).error.code is Code.LLM_INVALID_RESPONSE
    assert "after a day" in (await read()).error.message

    await db.execute("UPDATE llm_replies SET created_at = now() - interval '25 hours'")

    assert (await read()).error is None


@pytest.mark.parametrize(("stored", "calls"), [(None, 1), ("", 1), (GOOD, 0)])
async def test_a_good_reply_serves_every_model_and_replaces_a_stored_failure(model, db, read, stored, calls):
    model.script = lambda call: GOOD
    if stored is not None:
        digest = hashlib.sha256(f"{url_id(PAGE.url)} {product_prompt(PAGE).user}".encode()).digest()
        await llm_calls.remember_reply(db, digest, stored, host_of(PAGE.url))

    assert [(await read(llm_model=name)).error for name in ("one", "another")] == [None, None]
    assert len(model.calls) == calls
