from datetime import UTC, datetime

import pytest

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.messages import read_raw_content

SENT_AT = datetime(2026, 3, 6, tzinfo=UTC)


def fetched_at(value):
    message = {"url": "https://news.example/1", "html": "<p>", "fetched_at": value}
    return read_raw_content(message, SENT_AT).fetched_at


@pytest.mark.parametrize(
    "value", ["2026-03-05T15:00:00+09:00", "2026-03-05 06:00", 1772690400, 1772690400000]
)
def test_the_time_of_a_fetch_is_iso_8601_or_unix_seconds_or_milliseconds(value):
    assert fetched_at(value) == datetime(2026, 3, 5, 6, tzinfo=UTC)


@pytest.mark.parametrize("value", [None, "", 0, "0001-01-01T00:00:00Z", "1970-01-01T09:00:00+09:00"])
def test_a_time_that_the_producer_never_set_is_the_messages_own(value):
    assert fetched_at(value) == SENT_AT


@pytest.mark.parametrize("value", ["yesterday", "9999-12-31T23:59:59Z", 1e18, True])
def test_an_impossible_time_is_refused_by_name(value):
    with pytest.raises(CrawlError, match="fetched_at"):
        fetched_at(value)
