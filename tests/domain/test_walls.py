import pytest

from issuetracker.domain.walls import hash_of, steady, subject_of


def subjects(*paths):
    return {subject_of(f"https://news.example{path}") for path in paths}


@pytest.mark.parametrize(
    "paths",
    [
        ("/politics/12", "/society/12/amp", "/news/12?from=main&page=2"),
        ("/board.php?wr_id=7&page=1", "/board.php?page=2&wr_id=7&sfl=subject"),
        ("/product/mug/31/category/24/display/1/", "/product/mug/31/category/7/display/2/"),
        ("/products/mug?variant=1", "/collections/sale/products/mug"),
    ],
)
def test_ways_to_one_thing_share_a_subject(paths):
    assert len(subjects(*paths)) == 1


@pytest.mark.parametrize(
    "pattern", ["/news/{}", "/view.php?id={}", "/2026/03/{}/index.html", "/page/{}", "/wiki?title={}"]
)
def test_different_things_do_not(pattern):
    assert len(subjects(*(pattern.format(name) for name in ("1", "2", "ferry", "port")))) == 4


def test_what_a_wall_says_of_the_request_does_not_tell_it_apart():
    assert steady("Join to read /news/1. 12:00:01, 8f3a9c0d11e2") == steady(
        "Join to read /a/2. 12:00:09, 77aa9c0d11e0"
    )
    assert steady("The index rose 3.1%") != steady("The index rose 2.4%")


def test_a_mark_keeps_the_value_that_databases_hold():
    text = steady("로그인 /news/1?a=2 12:00:01 é 8f3a9c0d11e2 끝")
    assert hash_of("제목", text, {}, None, str(b"\x01a")) == 1621273585404703957
