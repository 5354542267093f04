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
