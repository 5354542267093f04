import pytest

from issuetracker.domain.pages import RawPage
from issuetracker.domain.record_types import LIST
from tests.support.sample_sets import learn, record_of, sample_set_of
from tests.support.shop_lists import BOARDS, SHOPS, assert_lists_its_items


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("build", [*SHOPS, *BOARDS])
def test_a_learned_rule_gives_the_items_of_an_unseen_page(build, count):
    pages = [RawPage.from_text(*build(n), target_type=LIST) for n in (7, *range(count))]
    record = record_of(learn(sample_set_of(pages[1:], LIST)), pages[0])
    assert record["via"] == "rule"
    assert_lists_its_items(record["links"], build, 7)
