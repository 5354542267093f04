"""What looks like a wall, a stock line, an icon or a pager, and is none."""

from dataclasses import replace

import pytest

from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.rules import Rule
from issuetracker.domain.walls import trace_of
from issuetracker.extract.article.stock_lines import own_texts
from issuetracker.extract.document.tree import parse_document
from issuetracker.extract.listing.link_shapes import only_arranges
from issuetracker.extract.read import read_page
from issuetracker.extract.screening.sameness import text_digest
from issuetracker.extract.values.images import is_site_picture


def read(url, html, target_type, selectors):
    page = RawPage.from_text(url, html, target_type=target_type)
    return page, read_page(page, {target_type: Rule("a.example", target_type, selectors)}, ReadOptions())


def test_a_priced_product_under_many_addresses_is_no_wall():
    url = "https://a.example/products/shirt?_pos=3"
    page, reading = read(url, "<h1>Shirt</h1><b>$20.00</b>", "product", {"name": "h1", "price": "b"})
    reading = replace(reading, text_digest=1)
    assert [mark.needs for mark in trace_of(url, page, reading, None).marks] == [None]


def test_the_posts_of_a_daily_series_are_different_pages():
    digests = set()
    for day in (2, 3):
        html = f"<h1>오늘의 급식</h1><time>2026/03/0{day}</time><main>맛있게 드세요.</main>"
        rule = {"title": "h1", "main_content": "main", "published_at": "time"}
        page, reading = read(f"https://a.example/{day}", html, "page", rule)
        digests.add(text_digest(parse_document(page), reading.record))
    assert len(digests) == 2


@pytest.mark.parametrize(
    "line",
    [
        "제보는 지난 3일 한 내부 직원에게서 들어왔고, 검찰은 곧바로 수사에 착수했다.",
        "경찰은 ‘목격자의 제보를 기다립니다’라고 적힌 현수막을 걸었다.",
        "공사 구역 무단 출입을 금지합니다.",
        "- 사진: 3×4cm 반명함판 2매",
        "▲ 참가비 무료, 중식 및 기념품 제공",
    ],
)
def test_an_articles_own_line_stays(line):
    lines = ["첫 문단이다.", line, "끝 문단이다."]
    assert own_texts(lines, None) == lines


def test_a_photo_is_no_icon():
    assert not is_site_picture("/img/bullet-train.jpg", tuple)
    assert is_site_picture("/img/ic_caution.png", tuple)


def test_a_records_number_is_no_page_number():
    board = "https://a.example/board/list.do"
    assert not only_arranges(f"{board}?pageSeq=812", board)
    assert only_arranges(f"{board}?pageNo=2", board)
