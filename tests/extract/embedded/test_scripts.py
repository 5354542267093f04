import chompjs
import pytest

from issuetracker.extract.embedded.scripts import values_in_script


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{a: 'x', b: 'y\\'s'};", [{"a": "x", "b": "y's"}]),
        ("state = {a: 1}", [{"a": 1}, {"state": {"a": 1}}]),
        ("start([1], {a: 2})", [[1], {"a": 2}]),
        ("state || {a: 1}", [{"a": 1}]),
        ("flags | {a: 1}", []),
        ("{never: closed(); state = {a: 1}", [{"a": 1}, {"state": {"a": 1}}]),
    ],
)
def test_a_value_is_found_where_a_script_opens_with_it_assigns_it_or_passes_it(source, expected):
    assert values_in_script(source) == expected


@pytest.mark.parametrize("source", ["x={a:/*}", "x={a:/*}1}", "x={a:1,/*}", "x=[1,/*]"])
def test_a_comment_that_is_left_open_gives_nothing_from_beyond_the_script(source, monkeypatch):
    given = []
    parse = chompjs.parse_js_object
    monkeypatch.setattr(
        chompjs, "parse_js_object", lambda text, **options: given.append(text) or parse(text, **options)
    )
    assert values_in_script(source) == []
    # What lies beyond is a matter of chance, so the result alone could pass by luck.
    assert given[0].rpartition("/*")[2].endswith("*/\n)")
