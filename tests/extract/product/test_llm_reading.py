import json

import pytest

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.extract.product.llm_reading import product_prompt, read_product_reply
from tests.support.shops import page

PAGE = page(
    """<div>Cook’s Oak  Stool by Northpeg</div><img src="/i/stool.jpg"><p><s>1.499,00 €</s> 1.299,00 €</p>
    <p>OS-12, 37 reviews</p><script>var note = "Pine shelf";</script>""",
    context={"job": 4},
)
ANSWER = {
    "name": "Cook's oak stool",
    "image_url": "https://shop.example/i/stool.jpg",
    "price": "1299.00",
    "currency": "EUR",
    "sku": "OS-12",
    "brand": "Northpeg",
    "availability": "InStock",
}


def failure(reply):
    with pytest.raises(CrawlError) as raised:
        read_product_reply(PAGE, reply if isinstance(reply, str) else json.dumps(reply))
    return raised.value


def test_the_prompt_carries_the_page_as_data():
    prompt = product_prompt(PAGE)
    data = json.loads(prompt.user)
    assert "~~1.499,00 €~~ 1.299,00 €" in data["text"]
    assert data["images"] == ["https://shop.example/i/stool.jpg"]
    assert set(prompt.schema["required"]) == set(prompt.schema["properties"]) == {"is_product", *ANSWER}


def test_a_huge_page_fits_and_keeps_its_product():
    menu, tail = "<li>주방 용품</li>" * 9000, '<p>"설명" \\ 입니다</p>' * 9000
    images = "".join(f'<img src="/{n}/{"가" * 50}.jpg">' for n in range(200))
    body = f"<ul>{menu}</ul><h1>대나무 도마</h1><p>12,900원</p>{images}{tail}"
    prompt = product_prompt(page(body, f"<title>{'도' * 50_000}</title>"))
    assert len((prompt.system + prompt.user).encode()) <= 32_000
    assert "대나무 도마\n12,900원" in json.loads(prompt.user)["text"]


def test_a_grounded_answer_is_a_record():
    record = read_product_reply(PAGE, f"Here it is:\n```json\n{json.dumps(ANSWER)}\n```").to_json()
    assert {name: record[name] for name in ANSWER} == ANSWER
    assert (record["via"], record["target_type"], record["context"]) == ("llm", "product", {"job": 4})


@pytest.mark.parametrize("price", [1299, 1299.0, "1.299,00 €"])
def test_a_partial_answer_in_the_pages_own_spelling(price):
    content = read_product_reply(PAGE, json.dumps({"price": price, "image_url": "/i/stool.jpg"})).content
    assert (content.price, content.image_url, content.name) == (1299, ANSWER["image_url"], None)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("name", "Walnut stool"),
        ("name", "Pine shelf"),
        ("price", "299.00"),
        ("price", "37"),
        ("currency", "USD"),
        ("image_url", "https://shop.example/i/other.jpg"),
        ("sku", "OS-1"),
        ("brand", "North"),
        ("availability", "OutOfStock"),
    ],
)
def test_a_value_that_the_page_does_not_hold_is_refused(field, value):
    error = failure(ANSWER | {field: value})
    assert error.code is Code.UNTRUSTWORTHY_VALUE
    assert f"{field} {value!r}" in error.message


@pytest.mark.parametrize(
    "reply",
    ["", "I cannot help.", '{"name": "Oak', {}, {"colour": "red"}, {"name": ["a"]}, {"price": "cheap"}],
)
def test_junk_is_an_invalid_response(reply):
    assert failure(reply).code is Code.LLM_INVALID_RESPONSE


@pytest.mark.parametrize(
    "reply",
    [{"is_product": False, "name": "Oak Stool"}, dict.fromkeys(ANSWER), {"product": None}, {"sku": "OS-12"}],
)
def test_no_product_is_no_content(reply):
    assert failure(reply).code is Code.NO_EXTRACTABLE_CONTENT


def test_a_code_in_the_pages_address_is_held_by_the_page():
    raw = page("<h1>Oak stool</h1>", url="https://shop.example/oak-stool-481516.html")
    assert read_product_reply(raw, '{"name": "Oak stool", "sku": "481516"}').content.sku == "481516"
