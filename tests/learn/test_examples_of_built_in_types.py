"""Examples say where a built-in type's own fields are, and teach the fields that a schema adds to it."""

import json

import pytest

from tests.support.product import Product
from tests.support.sample_sets import headline, in_tags, paragraphs


@pytest.fixture
def offline(tmp_path):
    return Product(tmp_path)


def learn_and_read(product, pages, fields, *options):
    """From all pages but the last, with an example of the first. Gives the last one's record, and the log."""
    messages = [{"url": f"https://site.example/p/{n}", "html": html} for n, html in enumerate(pages)]
    lines = [
        product.write(f"{k}.jsonl", "\n".join(map(json.dumps, each)))
        for k, each in enumerate(
            (messages[:-1], messages[-1:], [{"url": messages[0]["url"], "fields": fields}])
        )
    ]
    learned = product.run("learn", lines[0], "--examples", lines[2], *options)
    rules = product.write("rules.json", learned.stdout)
    return json.loads(product.run("extract", lines[1], "--rule", rules, *options).stdout), learned.stderr


def article(n):
    return f"""<h1>{headline(n)}</h1><p class="line">Desk {n} / Ada Quill{"s" * n}</p><p>Views: {n + 1},204</p>
    <div id="story">{in_tags("p", paragraphs(n, 1))}</div><div><div>{in_tags("p", paragraphs(n + 50, 8))}</div></div>"""


def test_an_example_overrules_the_heuristic_and_teaches_an_added_field(offline):
    schema = offline.write("page.json", {"title": "page", "properties": {"views": {"type": "integer"}}})
    example = {"main_content": paragraphs(0, 1)[0], "author": "Ada Quill", "views": 1204}
    record, _ = learn_and_read(offline, [article(n) for n in range(4)], example, "--schema", schema)
    assert (record["main_content"], record["author"]) == (paragraphs(3, 1)[0], "Ada Quillsss")
    assert record["fields"] == {"views": 4204}


def test_an_example_that_is_not_on_its_page_is_reported(offline):
    _, log = learn_and_read(offline, [article(n) for n in range(4)], {"author": "Bo Nib"}, "--type", "page")
    assert "where the example gives 'Bo Nib'" in log


def shop(n):
    return f"""<h1>Teapot {n}</h1><img src="/t{n}.jpg"><p class="price">$3{n}.00</p>
    <p>Members pay <b class="club">$2{n}.50</b></p><p>{paragraphs(n, 1)[0]}</p><button>Add to cart</button>"""


def test_an_example_picks_one_of_two_prices(offline):
    record, _ = learn_and_read(offline, [shop(n) for n in range(4)], {"price": 20.5}, "--type", "product")
    assert record["price"] == "23.50"


def listing(n):
    items = (f'<a href="/news/{n}{k}">{headline(10 * n + k)}</a> <em>{k + n} comments</em>' for k in range(6))
    return f'<h1>Section {n}</h1><ul class="stories">{in_tags("li", items)}</ul>'


def test_two_links_teach_a_field_of_each_item(offline):
    items = {"type": "object", "properties": {"comments": {"type": "integer"}}}
    schema = offline.write(
        "list.json", {"title": "list", "properties": {"links": {"type": "array", "items": items}}}
    )
    example = {"links": [{"url": f"/news/0{k}", "comments": k} for k in range(2)]}
    record, _ = learn_and_read(offline, [listing(n) for n in range(3)], example, "--schema", schema)
    assert [link["fields"]["comments"] for link in record["links"]] == [2, 3, 4, 5, 6, 7]
