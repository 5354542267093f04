import pytest

from issuetracker.domain.records import Link
from issuetracker.extract.listing.generic import read_generic_links
from tests.support.documents import document_of

MENUS = """
    <header><a href="/">Harbour Post</a><a href="/section/1">Local news and island life</a></header>
    <div id="gnb"><a href="/menu.do?id=11">시장 인사말</a><a href="/menu.do?id=12">찾아오시는 길</a></div>
    <div><a href="/sport">Sport</a> <a href="/section/100">정치</a> <a href="/section/101">경제</a></div>
    <footer><a href="/legal/how-we-use-your-data">How we use your personal data</a></footer>"""


def read(body, url="https://www.post.example/latest/"):
    found = read_generic_links(document_of(MENUS + body, url=url))
    return found and found.links


def addresses(body, **details):
    return [link.url.removeprefix("https://www.post.example") for link in read(body, **details)]


def test_a_card_gives_one_link_with_its_title_and_snippet():
    cards = "".join(
        f"""<article><a href="/a/{n}"><img src="/{n}.jpg" alt="A photo"></a><a href="/tag/sea">Sea</a>
        <h2><a href="/a/{n}">Ferry number {n} is back</a></h2><time>5 March 2026, 15:07</time>
        <a href="/author/ann-lee">Ann Lee, harbour correspondent</a><p>It sails at {n} from the quay.</p>
        <a href="/a/{n}#comments">3 comments</a><a href="/a/{n}?utm_source=list">Read more</a></article>"""
        for n in (1, 2)
    )
    assert read(cards) == tuple(
        Link(
            f"https://www.post.example/a/{n}", f"Ferry number {n} is back", f"It sails at {n} from the quay."
        )
        for n in (1, 2)
    )


@pytest.mark.parametrize(
    "item",
    [
        '<a href="/a/{n}"><span>Local</span><h3>Quay {n} reopens</h3><p>Walkers may use it again.</p></a>',
        '<h3><a href="/a/{n}">Quay {n} reopens</a></h3><p>Walkers may use it again.</p>',
        '<dl><dt><a href="/a/{n}">Quay {n} reopens</a></dt><dd>Walkers may use it again.</dd></dl>',
        '<div><h3>Quay {n} reopens</h3><p>Walkers may use it again.</p><a href="/a/{n}">Read more</a></div>',
    ],
)
def test_titles_and_snippets_are_found_in_any_arrangement(item):
    links = read("".join(item.format(n=n) for n in (1, 2, 3)))
    assert [(link.title, link.snippet) for link in links] == [
        (f"Quay {n} reopens", "Walkers may use it again.") for n in (1, 2, 3)
    ]


@pytest.mark.parametrize("target", ["view.do?no=", "list.do?mode=view&no="])
def test_a_board_keeps_its_ids_in_the_query(target):
    rows = "".join(
        f"""<tr><td>{n}</td><td><a href="{target}{n}">{title}</a></td>
        <td><a href="?writer={n}">총무과</a></td>
        <td><a href="/files/{n}.hwp">첨부 파일 내려받기</a></td><td>2026.03.05</td></tr>"""
        for n, title in ((3, "수도 공사 안내"), (2, "축제 일정 안내"), (1, "휴관"))
    )
    paging = '<p><a href="?page=2">2</a> <a href="?page=3">다음 열 쪽으로 가기</a></p>'
    links = read(f"<table>{rows}</table>{paging}", url="https://gunbo.example/board/list.do")
    assert [(link.url, link.snippet) for link in links] == [
        (f"https://gunbo.example/board/{target}{n}", None) for n in (3, 2, 1)
    ]


@pytest.mark.parametrize("paths", [("/a/1", "/a/2"), ("/news/ferry", "/news/bridge"), ("/?p=7", "/?p=8")])
def test_two_short_items_are_a_list(paths):
    items = f'<li><a href="{paths[0]}">Ferry times</a></li><li><a href="{paths[1]}">New bridge</a></li>'
    assert addresses(f"<ul>{items}</ul>") == list(paths)


def test_sibling_hosts_are_followed_and_other_sites_are_not():
    hosts = ("n.news.post.example", "ads.example", "sport.post.example")
    items = "".join(
        f'<li><a href="https://{host}/a/1">The ferry will run twice a day</a></li>' for host in hosts
    )
    assert addresses(f"<ul>{items}</ul>") == [
        "https://n.news.post.example/a/1",
        "https://sport.post.example/a/1",
    ]


def test_a_home_page_gives_its_lead_and_every_section_but_not_its_side_column():
    def items(*numbers):
        return "".join(f'<li><a href="/2026/03/story-{n}">Harbour story number {n}</a></li>' for n in numbers)

    body = f"""<main><h2><a href="/live/storm-reaches-the-island">Storm reaches the island tonight</a></h2>
        <p>Here is <a href="/help/what-to-do-in-a-storm">what to do in a storm</a> like this one.</p>
        <section><h2><a href="/sport/">Sport</a></h2><ul>{items(1, 2)}</ul></section>
        <div><ol>{items(3)}</ol><a href="/2026/02/">February 2026</a>
        <a href="/2026/01/">January 2026</a></div>
        </main><aside><ul>{items(9, 1)}</ul></aside>"""
    assert addresses(body, url="https://www.post.example/") == [
        "/live/storm-reaches-the-island",
        *(f"/2026/03/story-{n}" for n in (1, 2, 3)),
    ]


def test_malformed_and_endless_links_hide_no_other():
    odd = f'<a href="http://[/x">A broken address of some length</a><a href="/x">{"1." * 50_000}a</a>'
    assert addresses(f'<p>{odd}</p><a href="/a/1">The ferry will run twice a day</a>') == ["/a/1"]


def test_menus_alone_are_no_list():
    assert read("<p>Nothing has been published yet.</p>") is None
