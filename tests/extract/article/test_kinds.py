"""Each way of building an article that has misled a reader, read with no rule."""

import pytest

from issuetracker.domain.readings import ReadOptions
from issuetracker.extract.read import read_page
from tests.support.article_kinds import KINDS, built, values_of


@pytest.mark.parametrize("kind", KINDS)
def test_the_article_is_read_right(kind):
    raw_page, expected = built(kind, 5)
    record = read_page(raw_page, {}, ReadOptions(generic=True)).record.to_json()
    assert values_of(record, expected) == expected
