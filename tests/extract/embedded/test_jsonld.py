import pytest

from issuetracker.extract.embedded.jsonld import read_jsonld, types_of
from tests.support.documents import document_of, jsonld


def read(*blocks):
    return read_jsonld(document_of(head="".join(map(jsonld, blocks))))


def test_lists_and_graphs_are_flattened_in_order():
    graph = {"@context": "https://schema.org", "@graph": [{"name": "b"}, {"@graph": {"name": "c"}}]}
    assert read([{"name": "a"}, graph, "stray"], {"name": "d"}) == [{"name": name} for name in "abcd"]


@pytest.mark.parametrize(
    "source",
    [
        '{"name": "Oak stool", "offers": {"price": "49.90",},}',
        '{"name": "Oak\nstool", "offers": {"price": "49.90"}}',
        '/*<![CDATA[*/ {"name": "Oak stool", "offers": {"price": "49.90"}} /*]]>*/',
        '<!-- {"name": "Oak stool", "offers": {"price": "49.90"}}; -->',
        '\ufeff{"name": "Oak stool", // shown\n "offers": {"price": "49.90"}}',
        '{"name": "Oak stool" "offers": {"price": "49.90"}}',
        '{"name": "Oak stool", "offers": {"price": "49.90"}',
        "{name: 'Oak stool', offers: {price: '49.90'}}",
        "{&quot;name&quot;: &quot;Oak stool&quot;,"
        " &quot;offers&quot;: {&quot;price&quot;: &quot;49.90&quot;}}",
    ],
)
def test_a_broken_block_is_mended(source):
    assert read(source) == [{"name": "Oak stool", "offers": {"price": "49.90"}}]


def test_quotes_inside_a_text_are_kept():
    assert read('{"name": "The "Oak" stool", "sku": "7"}') == [{"name": 'The "Oak" stool', "sku": "7"}]


def test_objects_that_follow_one_another_are_all_read():
    assert read('{"name": "a"}\n{"sku": "b"}') == [{"name": "a"}, {"sku": "b"}]


@pytest.mark.parametrize("junk", ["", "null", "<p>oops</p>", "[" * 5000, '{"a":' * 2000], ids=len)
def test_a_hopeless_block_hides_no_other(junk):
    assert read({"name": "a"}, junk, {"name": "b"}) == [{"name": "a"}, {"name": "b"}]


def test_entities_are_decoded_but_addresses_are_left_whole():
    [item] = read({"name": "Salt &amp; pepper &quot;cook&#39;s&quot; set", "url": "/p?a=1&copy=2&amp;b=3"})
    assert item == {"name": 'Salt & pepper "cook\'s" set', "url": "/p?a=1&copy=2&b=3"}


def test_types_lose_their_vocabulary():
    assert types_of({"@type": ["http://schema.org/Product", "schema:Thing", 7]}) == {"product", "thing"}
