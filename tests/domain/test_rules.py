import pytest

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.record_types import LIST, PAGE, find_type, type_name
from issuetracker.domain.rules import ANY_HOST, Rule, choose_rules, normalize_host_pattern, path_matches

URL = "https://N.News.Example.:8443/article/7?mode=print"


def rule(host, path="", version=1, target_type=PAGE):
    return Rule(host, target_type, {}, path, version)


def test_host_beats_pattern_and_pattern_beats_version():
    ranked = [
        rule("n.news.example", r"^/article/\d+"),
        rule("n.news.example", "/article", 3),
        rule("n.news.example", "/article", 2),
        rule("n.news.example", "", 9),
        rule("*.news.example", r"^/article/\d+\?mode=print$"),
        rule("*.example"),
        rule(ANY_HOST),
    ]
    for place, winner in enumerate(ranked):
        assert choose_rules(reversed(ranked[place:]), URL) == {PAGE: winner}


@pytest.mark.parametrize(
    "other",
    [rule("news.example"), rule("*.n.news.example"), rule("*.ews.example"), rule("n.news.example", "^/list")],
)
def test_a_rule_for_other_urls_is_not_chosen(other):
    assert choose_rules([other], URL) == {}


def test_each_type_has_its_winner_and_a_broken_pattern_harms_no_other():
    page, listing = rule("n.news.example"), rule("*.example", target_type=LIST)
    chosen = choose_rules([rule("n.news.example", "(?<=a)"), page, listing], URL)
    assert chosen == {PAGE: page, LIST: listing}


@pytest.mark.parametrize("pattern", ["^/사회/", "^/%EC%82%AC", r"\?no=\d$"])
def test_a_pattern_is_searched_in_path_and_query_escaped_or_not(pattern):
    assert path_matches(pattern, "https://a.example/사회/view?no=1#top")


def test_host_patterns_are_normalised():
    assert normalize_host_pattern(" *.한국.Example. ") == "*.xn--3e0b707e.example"


def test_a_target_type_is_read_leniently_or_refused_with_the_choices():
    assert type_name(" Article ") == PAGE
    with pytest.raises(ValueError, match="page, list or product"):
        find_type(BUILT_IN_TYPES, "video")
