"""A product that only the model can read, under a schema that adds fields to products."""

import json

from tests.support.bid_site import add_type
from tests.support.model_server import ModelServer
from tests.support.user_types import TEXT, array, object_of
from tests.worker.crawl.test_escalation import UNMARKED_PRODUCT

PAGES = [{"url": "https://shop.example/chair", "html": UNMARKED_PRODUCT}]


def read_by_model(product, schema):
    add_type(product, {"title": "product", **schema})
    with ModelServer(lambda _: json.dumps({"name": "참나무 의자", "price": "129000"})) as model:
        product.daemon(SAMPLE_WAIT="1h", **model.environment())
        product.submit_pages(PAGES, "--type", "product")
        product.wait_for_count("records", 1)
    return product.records()[0]


def test_it_has_the_schemas_fields_blank(product):
    record = read_by_model(product, object_of(wood=TEXT, sizes=array(TEXT)))
    assert (record["via"], record["fields"]) == ("llm", {"wood": None, "sizes": []})


def test_it_is_provisional_and_waits_for_a_rule_if_one_is_required(product):
    record = read_by_model(product, object_of(["wood"], wood=TEXT))
    assert (record["via"], record["fields"]) == ("generic", {"wood": None})
    [parked] = product.sql("SELECT message, model_due_at FROM parked_pages")
    assert tuple(parked) == ("no enabled product rule gives wood", None)
