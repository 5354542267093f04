import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from issuetracker.extract.llm_reply import MAX_REPLY_CHARS, find_json

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.text(max_size=12)
    | st.sampled_from(["}", '{"', "```", "\\"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=8,
)
objects = st.dictionaries(st.text(max_size=5), values, min_size=1, max_size=3)
prose = st.text(st.characters(exclude_characters="{[<"), max_size=30)


@seeded
@given(
    objects,
    prose,
    prose,
    st.sampled_from(["{}", "```json\n{}\n```", "```\n{}```"]),
    st.sampled_from([None, 2]),
)
def test_an_object_is_found_among_prose_and_fences(answer, before, after, frame, indent):
    assert (
        find_json(before + frame.format(json.dumps(answer, indent=indent, ensure_ascii=False)) + after)
        == answer
    )


@seeded
@given(objects, prose, st.data())
def test_a_truncated_reply_gives_nothing(answer, before, data):
    text = json.dumps(answer)
    assert find_json(before + text[: data.draw(st.integers(0, len(text) - 1))]) is None


@seeded
@given(st.text('{}[]":,\\ a1`\n'))
def test_any_text_gives_an_object_or_nothing(reply):
    assert isinstance(find_json(reply), dict | None)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ('Use {braces} as in [1]: {"a": 1}', {"a": 1}),
        ('Not {"example": "a longer one"} but\n```json\n{"a": 1}\n```', {"a": 1}),
        ('<think>Perhaps {"a": 222222}, or {"</think>{"a": 1}', {"a": 1}),
        ('[{"a": 1}]', {"a": 1}),
        ('<think>Perhaps {"a": 2}', None),
        ('[{"a": 1},', None),
        ('Like {"a": 1}. So: {"title": {"css": "h1"}, "main', None),
        ('{"title": {"css": "h1"},}', None),
        ('{"a": NaN}', None),
        ("[1, 2]", None),
    ],
)
def test_the_answer_is_told_from_what_surrounds_it(reply, answer):
    assert find_json(reply) == answer


def test_an_absurd_reply_gives_nothing():
    assert find_json('{"a":' * 20_000 + "1" + "}" * 20_000) is None
    assert find_json('{"a": 1}' + " " * MAX_REPLY_CHARS) is None
