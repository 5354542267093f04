import pytest

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import Reading
from issuetracker.domain.record_types import PAGE
from issuetracker.domain.settlements import KeptPage
from issuetracker.worker.outcomes import Origin, Policy, after_reading
from issuetracker.worker.parse.reader import ReadResult


@pytest.mark.parametrize(
    "body, blank",
    [(b"<h1>A title</h1>", False), (b" \r\n", True), (b" " * 5000, True), (b" " * 5000 + b"<p>", False)],
    ids=["text", "blank", "long blank", "late text"],
)
def test_a_page_that_is_still_packed_is_parked_as_blank_only_if_it_is(body, blank):
    kept = KeptPage.new(RawPage("https://news.example/1", body))
    reading = Reading(PAGE, error=CrawlError(Code.PARSE_FAILURE, "no match"))
    settlement = after_reading(ReadResult(reading, kept.page), Origin(kept), Policy(1, 1.0, 1, generic=False))
    assert settlement.parking.blank is blank
