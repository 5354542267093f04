"""Invented news pages, and a threaded loopback server that records what it is asked for."""

import random
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PAGE_RULE = {
    "title": {"css": "h1.headline"},
    "main_content": {"css": "#story", "exclude": [".ad"]},
    "published_at": {"css": ".date"},
}
LIST_RULE = {"item_container": {"css": "ul.news li"}, "item_link": {"css": "a", "attribute": "href"}}

_SUBJECTS = ["시의회는", "항만 공사는", "주민 대표는", "교육청은", "상인회는", "연구팀은", "구청은", "조합은"]
_OBJECTS = [
    "도서관 증축안을",
    "여객선 시간표를",
    "시장 정비 계획을",
    "버스 노선을",
    "공원 예산을",
    "방파제 설계를",
]
_POLITENESS = ["이달 안에", "내년 봄까지", "만장일치로", "공청회를 거쳐", "예정보다 일찍", "두 차례에 걸쳐"]
_VERBS = ["확정했다", "검토한다고 밝혔다", "다시 논의했다", "공개할 예정이다", "발표했다", "손보기로 했다"]


def title(number):
    pick = random.Random(number).choice
    return f"{pick(_SUBJECTS)} {pick(_OBJECTS)} {number}번째로 논의"


def paragraphs(number):
    pick = random.Random(number).choice

    def sentence():
        return f"{pick(_SUBJECTS)} {pick(_POLITENESS)} {number}호 {pick(_OBJECTS)} {pick(_VERBS)}."

    return [" ".join(sentence() for _ in range(3)) for _ in range(4)]


def _page(heading, content, head=""):
    return f"""<!DOCTYPE html><html lang="ko"><head><meta charset="utf-8"><title>{heading} - 갯마을신문</title>{head}
</head><body><div class="gnb"><a href="/">홈</a> <a href="/about">소개</a></div>{content}
<div class="footer">갯마을신문. 무단 전재 금지.</div></body></html>"""


def article(number, *, head="", more="", date="입력 2026.03.05. 오후 3:07", after=""):
    """A Korean article whose body is bare text and <br>. PAGE_RULE reads it."""
    first, *rest = paragraphs(number)
    body = f'{first}<br><br><div class="ad">구독 신청은 지금 바로</div>{"<br><br>".join([*rest, more])}'
    content = f'<h1 class="headline">{title(number)}</h1><span class="date">{date}</span><div id="story">{body}</div>'
    return _page(
        title(number), content + after, f'<meta property="og:title" content="{title(number)}">{head}'
    )


def redesigned_article(number, *, old_hooks=""):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs(number))
    content = (
        f'{old_hooks}<article><h2 class="tit">{title(number)}</h2><div class="txt">{body}</div></article>'
    )
    return _page(title(number), content, f'<meta property="og:title" content="{title(number)}">')


def body_text(number):
    return " ".join(paragraphs(number))


def listing(numbers, *, head="", after=""):
    items = "".join(f'<li><a href="/news/{number}">{title(number)}</a></li>' for number in numbers)
    return _page("최신 기사", f'<ul class="news">{items}</ul>{after}', head)


def raw_articles(host, numbers, make=article):
    return [{"url": f"https://{host}/news/{number}", "html": make(number)} for number in numbers]


def feed(urls, extra=""):
    items = "".join(f"<item><title>소식</title><link>{url}</link>{extra}</item>" for url in urls)
    return (
        f'<?xml version="1.0"?><rss version="2.0"><channel><title>갯마을신문</title>{items}</channel></rss>'
    )


@dataclass
class Reply:
    body: str | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0.0


@dataclass
class Request:
    path: str
    headers: dict
    started: float
    ended: float | None = None


class Site:
    """`pages` maps a path to HTML, a Reply, or a function from the Request to either. /news/N is an article."""

    def __init__(self, host="127.0.0.1", pages=None):
        self.host = host
        self.pages = dict(pages or {})
        self.requests = []
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer((host, 0), _Handler)
        self._server.site = self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def url(self, path="/"):
        return f"http://{self.host}:{self._server.server_port}{path}"

    def article_urls(self, numbers):
        return [self.url(f"/news/{number}") for number in numbers]

    def hits(self, path):
        return [request for request in self.requests if request.path == path]

    def answer(self, request):
        path = request.path if request.path in self.pages else request.path.partition("?")[0]
        number = path.removeprefix("/news/")
        found = self.pages.get(path, article(int(number)) if number.isdigit() else Reply(status=404))
        found = found(request) if callable(found) else found
        return found if isinstance(found, Reply) else Reply(found)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        request = Request(
            self.path, {name.lower(): value for name, value in self.headers.items()}, time.monotonic()
        )
        site.requests.append(request)
        reply = site.answer(request)
        site.closing.wait(reply.delay)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        request.ended = time.monotonic()
        self.send_response(reply.status)
        for name, value in (
            {"Content-Type": "text/html", "Content-Length": len(body)} | reply.headers
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass
