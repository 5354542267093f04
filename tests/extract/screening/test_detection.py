import pytest

from issuetracker.extract.screening.detection import detect_type
from tests.support.documents import jsonld, meta, with_metadata

NAVIGATION = '<nav><a href="/">Home</a><a href="/section/1">Local news and island life</a></nav>'
FOOTER = "<footer><p>The Harbour Post has been published by the islanders since 1921.</p></footer>"
SENTENCE = "<p>The ferry will run twice a day from April, the harbour office said.</p>"
EVERY_PAGE = meta("og:type", "article") + meta("article:published_time", "2026-03-05T15:07:00+09:00")


def items(count, summary=""):
    rows = (f'<li><a href="/a/{n}">Harbour story number {n}</a>{summary}</li>' for n in range(count))
    return f"<ul>{''.join(rows)}</ul>"


def kind(path, body, head=""):
    return detect_type(*with_metadata(NAVIGATION + body + FOOTER, head, url=f"https://post.example{path}"))


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/a/100", f"<h1>Ferry</h1>{SENTENCE}"),
        ("/", f"<h1>Ferry</h1>{SENTENCE}"),
        ("/a/100", f"<h1>Ferry</h1><div>{SENTENCE}</div>{items(20)}"),
        ("/ferry-times-change", f"<h1>Ferry</h1><div>{SENTENCE * 2}</div>{items(20, SENTENCE)}"),
        ("/ferry", f"<h1>Ferry</h1><div>{SENTENCE * 3}</div>{items(3)}"),
        ("/ferry", f"<h1>Ferry</h1><div>{SENTENCE}</div><aside>{items(9)}</aside>"),
        (
            "/view.do?no=7",
            f"<h1>개통</h1><div>공사가 어제 모두 끝났다.<br>통행은 내일 아침부터다.</div>{items(2)}",
        ),
        ("/board/list.do?mode=view&no=7", f"<h1>Ferry</h1><div>{SENTENCE * 2}</div>{items(15)}"),
    ],
)
def test_a_short_article_is_a_page_whatever_it_links_to(path, body):
    assert kind(path, body) == "page"


@pytest.mark.parametrize(
    ("path", "body", "head"),
    [
        ("/latest/", items(2), ""),
        ("/latest/", f"<h1>Latest</h1>{SENTENCE}{items(3)}", ""),
        ("/local", items(10, SENTENCE * 3), ""),
        ("/", items(10), EVERY_PAGE),
        ("/news/101", f"<h1>Local</h1>{items(10, SENTENCE)}", ""),
        ("/section/101", f"<h1>Local</h1>{SENTENCE}{items(10)}", EVERY_PAGE),
        ("/news/articleList.html?sc_section_code=S1N1", items(10, SENTENCE), EVERY_PAGE),
        (
            "/blog/",
            "".join(
                f'<article><h2><a href="/a/{n}">Post {n} of mine</a></h2>{SENTENCE * 20}</article>'
                for n in (1, 2)
            ),
            "",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_page_of_teasers_is_a_list_whatever_it_declares(path, body, head):
    assert kind(path, body, head) == "list"


def test_a_korean_board_is_a_list():
    rows = "".join(
        f'<tr><td>{n}</td><td><a href="view?no={n}">수도 공사 안내</a></td><td>2026.03.05</td></tr>'
        for n in (2, 1)
    )
    assert kind("/bbs/board.php?bo_table=notice", f"<h1>공지사항</h1><table>{rows}</table>") == "list"


def test_a_page_that_sells_something_is_a_product():
    product = {"@type": "Product", "name": "Oak stool", "offers": {"price": "49.90", "priceCurrency": "EUR"}}
    assert kind("/p/37", f"<h1>Oak stool</h1>{SENTENCE}{items(5)}", jsonld(product)) == "product"
