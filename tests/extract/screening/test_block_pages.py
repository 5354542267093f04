import pytest

from issuetracker.domain.failures import Code
from issuetracker.extract.screening.block_pages import block_page_failure
from tests.support.reading import (
    LIST_RULE,
    PAGE_RULE,
    STORY,
    article_html,
    document_of,
    headlines,
    html_page,
    read,
)

BLOCKED, MISSING = Code.ACCESS_BLOCKED, Code.NOT_FOUND
BANNER = """<div class="cmp"><h2>We value your privacy</h2><p>We and our partners use cookies to
store and access personal data on your device, to measure audiences and to personalise advertising.</p>
<button>Accept all</button></div>"""
NOTICES = [
    ("Just a moment...", "post.example needs to review the security of your connection.", BLOCKED),
    ("Attention Required! | Cloudflare", "Ray ID: 8a1", BLOCKED),
    ("The Post", "Please verify you are a human to continue.", BLOCKED),
    ("Access Denied", "Reference #18.2", BLOCKED),
    ("보안 확인", "아래 문자를 입력해 주세요.", BLOCKED),
    ("한빛일보", "비정상적인 접근이 감지되었습니다. 잠시 후 다시 시도해 주세요.", BLOCKED),
    ("Before you continue", "We use cookies and data to deliver our services.", BLOCKED),
    ("Bevor Sie fortfahren", "Wir verwenden Cookies.", BLOCKED),
    ("로그인", "회원 전용 기사입니다.", BLOCKED),
    ("Page not found - The Post", "Try the search box.", MISSING),
    ("404", "Try the search box.", MISSING),
    ("Oops! That page can’t be found.", "Try the search box.", MISSING),
    ("Sorry", "The page you are looking for does not exist or has been moved.", MISSING),
    ("The Post", "Sorry, we couldn't find the page you were looking for.", MISSING),
    ("페이지를 찾을 수 없습니다", "주소를 확인해 주세요.", MISSING),
    ("한빛일보", "죄송합니다. 요청하신 페이지를 찾을 수 없습니다.", MISSING),
    ("알림", "삭제되었거나 존재하지 않는 기사입니다.", MISSING),
    ("알림", "주소가 변경 혹은 삭제되어 요청하신 페이지를 찾을 수 없습니다.", MISSING),
    ("알림", "요청하신 페이지가 존재하지 않습니다.", MISSING),
    ("お探しのページは見つかりませんでした", "トップへ戻る", MISSING),
    ("提示", "抱歉，您访问的页面不存在。", MISSING),
    ("Fehler 404: Seite nicht gefunden", "Zur Startseite", MISSING),
    ("Page introuvable", "Retour", MISSING),
    ("Página no encontrada", "Volver", MISSING),
    ("Страница не найдена", "На главную", MISSING),
    ("503 Service Unavailable", "Try later.", Code.UPSTREAM_ERROR),
    ("Too Many Requests", "Slow down.", Code.RATE_LIMITED),
]


@pytest.mark.parametrize(
    "rules", [(), (PAGE_RULE,), (LIST_RULE,)], ids=["no rule", "loose rule", "list rule"]
)
@pytest.mark.parametrize(("heading", "text", "code"), NOTICES)
def test_a_notice_is_a_named_failure_and_no_mark_against_the_rule(heading, text, code, rules):
    reading = read(article_html(heading, [text], head=f"<title>{heading}</title>"), *rules)
    assert (reading.error.code, reading.record, reading.observation) == (code, None, None)


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (BANNER, BLOCKED),
        ("<script>window._cf_chl_opt={}</script>", BLOCKED),
        ("<script>alert('존재하지 않는 기사입니다.');history.back();</script>", MISSING),
        (f"<h1>Page not found</h1><h2>Most read</h2>{headlines(5)}", MISSING),
        ('<div id="root"></div><script src="/app.js"></script>', Code.EMPTY_SHELL),
        ("<noscript><p>You need to enable JavaScript to run this app.</p></noscript>", Code.EMPTY_SHELL),
        ("<p>Loading, one moment while we fetch the latest.</p><script>go()</script>", Code.EMPTY_SHELL),
        (
            '<a href="/">Home</a><a href="/help">Help centre</a><div id="app"></div><script></script>',
            Code.EMPTY_SHELL,
        ),
    ],
)
def test_a_page_with_no_content_is_stopped(body, code):
    assert read(html_page(body), PAGE_RULE, LIST_RULE).error.code is code


@pytest.mark.parametrize(
    "html",
    [
        article_html("Access denied to flood victims", STORY[:1]),
        article_html("Just a moment: the mayor pauses", STORY[:1]),
        article_html("404 homes without power", STORY[:1]),
        article_html("실종자를 찾을 수 없습니다", ["경찰은 사흘째 수색을 이어 가고 있다고 5일 밝혔다."]),
        article_html("Page not found", STORY * 6),
        article_html(
            "Access denied", STORY[:1], head='<meta property="article:published_time" content="2026-03-05">'
        ),
        article_html(paragraphs=['Readers saw "The page you requested was not found" for an hour.']),
        article_html(paragraphs=STORY[:1], after=BANNER),
        article_html(after="<div hidden><p>Are you a robot?</p></div><form>Sign in</form>"),
        article_html(
            "Cookie law", [f"{line} It concerns cookies." for line in STORY], after='<a href="/a">Agree</a>'
        ),
    ],
)
def test_a_real_article_raises_no_alarm(html):
    assert block_page_failure(document_of(html)) is None
    assert read(html, PAGE_RULE).error is None


@pytest.mark.parametrize(
    ("html", "code"),
    [
        (article_html("Oops", ["We looked everywhere."], head="<title>404 | The Post</title>"), MISSING),
        (article_html("The Post", ["The page could not be found.", headlines()]), MISSING),
        (html_page(f'<h1>The Post</h1><div id="content">{BANNER}</div><footer>{STORY[0]}</footer>'), BLOCKED),
    ],
)
def test_a_notice_under_an_innocent_heading_is_not_stored(html, code):
    assert read(html, PAGE_RULE).error.code is code


def test_a_rule_reads_a_short_article_with_a_notices_title():
    assert read(article_html("Access denied"), PAGE_RULE).record.content.title == "Access denied"


def test_a_headline_in_a_list_raises_no_alarm():
    assert (
        block_page_failure(document_of(f'<h1>Latest</h1><a href="/a/1">Are you a robot?</a>{headlines(3)}'))
        is None
    )


def test_a_page_that_a_rule_reads_is_never_a_shell():
    html = html_page('<h1>Hi</h1><p id="content">Yes.</p><div id="root"></div><script></script>')
    assert read(html).error.code is Code.EMPTY_SHELL
    assert read(html, PAGE_RULE).record.content.main_content == "Yes."
