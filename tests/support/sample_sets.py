"""Small invented sites for the learner's tests, and the steps that take their pages to records."""

import random
import re
from dataclasses import replace

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.record_types import PAGE
from issuetracker.domain.rules import Rule, choose_rules
from issuetracker.domain.urls import host_of
from issuetracker.extract.read import read_page
from issuetracker.learn import learner
from issuetracker.learn.samples.sample_set import Proposal, Refusal, SampleSet

_ENGLISH = (
    (
        "The council",
        "A harbour pilot",
        "The new ferry",
        "Every school",
        "The old mill",
        "One engineer",
        "The jury",
    ),
    ("approved", "questioned", "measured", "delayed", "welcomed", "repaired", "described", "doubled"),
    (
        "the winter budget",
        "a second bridge",
        "the river survey",
        "its night service",
        "the flood wall",
        "a map",
    ),
    (
        "after a long debate",
        "despite the storm",
        "before the holiday",
        "with little notice",
        "for a third time",
    ),
)
_KOREAN = (
    ("시의회는", "항만 당국은", "지역 상인들은", "교육청은", "연구진은", "주민 대표는", "철도 공사는"),
    ("오랜 논의 끝에", "폭우에도 불구하고", "연휴를 앞두고", "예고 없이", "올해 들어 세 번째로"),
    ("겨울철 예산안을", "두 번째 교량 계획을", "하천 조사 결과를", "심야 운행 방안을", "방조제 보강 공사를"),
    ("승인했다", "다시 검토했다", "공개했다", "연기하기로 했다", "환영한다고 밝혔다", "설명했다"),
)


def sentence(seed, korean=False):
    dice = random.Random(str(seed))
    return " ".join(dice.choice(part) for part in (_KOREAN if korean else _ENGLISH))


def headline(n, korean=False):
    return sentence(("headline", n), korean)


def paragraphs(n, count=5, korean=False):
    return [" ".join(sentence((n, i, j), korean) + "." for j in range(3)) for i in range(count)]


def in_tags(tag, texts):
    return "".join(f"<{tag}>{text}</{tag.split()[0]}>" for text in texts)


MENU = (
    "<nav><ul>"
    + in_tags("li", (f'<a href="/{s.lower()}">{s}</a>' for s in ("World", "Sport", "Arts")))
    + "</ul></nav>"
)
FOOTER = "<footer><p>Copyright Harbour Gazette. All rights reserved. Printed daily on the quay.</p></footer>"


def teasers(start, count=4):
    return "".join(
        f'<li><a href="/news/{9000 + i}">{headline(i)}</a></li>' for i in range(start, start + count)
    )


def page(url, body, head="", **details):
    return RawPage.from_text(
        url, f"<!doctype html><html><head>{head}</head><body>{body}</body></html>", **details
    )


def news_page(n, container='div class="story-body"', path="news", extra=""):
    """An article with every field, and furniture inside and around its body."""
    text = paragraphs(n)
    head = (
        f"<title>{headline(n)} | Harbour Gazette</title>"
        f'<meta property="og:title" content="{headline(n)}"><meta property="og:site_name" content="Harbour Gazette">'
        f'<meta property="article:published_time" content="2025-03-{n + 10}T09:30:00+01:00">'
        f'<meta name="author" content="Ada Quill{"s" * n}"><meta property="article:section" content="Town">'
    )
    body = f"""<header><a class="logo" href="/">Harbour Gazette</a>{MENU}</header>
    <main><div id="post-{4100 + n}" class="post">
      <a class="kicker" href="/town">Town</a><h1 class="headline">{headline(n)}</h1>
      <p class="standfirst">{sentence(("lead", n))}, the paper has learned.</p>
      <div class="byline">By <a rel="author" href="/by/{n}">Ada Quill{"s" * n}</a>
        <time datetime="2025-03-{n + 10}T09:30:00+01:00">{n + 10} March</time></div>
      <{container}>{in_tags("p", text[:2])}
        <figure><img src="/img/{n}.jpg"><figcaption>{sentence(("caption", n))}. Photo: agency</figcaption></figure>
        <div class="x7"><p>Our morning letter brings the harbour's news to your inbox before seven, every day.</p></div>
        <div class="related"><img src="/img/other.jpg"><ul>{teasers(50 + n, 2)}</ul></div>{extra}
        {in_tags("p", text[2:])}</{container.split()[0]}>
      <ul class="tags"><li><a href="/tag/a{n}">ferries{n}</a></li><li><a href="/tag/b">budget</a></li></ul>
    </div><section class="comments"><p>{sentence(("comment", n))}, and I for one cannot see why.</p></section></main>
    <aside><h2>Most read</h2><ul>{teasers(70)}</ul></aside>{FOOTER}"""
    return page(f"https://gazette.example/{path}/{4100 + n}", body, head)


def described(raw_page, text):
    """The page with a description cut from the text, which gives its body a second source."""
    tag = f'<meta name="description" content="{text[:120]}"></head>'
    return replace(raw_page, body=raw_page.body.replace(b"</head>", tag.encode()))


def plain_page(n, sentences=None):
    """The least that a site can be: no metadata, few names, two short sentences."""
    text = sentences or [f"This is the first sentence of story {n}.", "It ends the same way every time."]
    body = f'{MENU}<h1>Story number {n}</h1><div id="story">{in_tags("p", text)}</div>{FOOTER}'
    return page(f"https://plain.example/a/{n}", body)


def korean_page(n):
    """Bare text and <br>, the id in the query, a logo in <h1>, and a signature and copyright after the text."""
    head = f'<title>{headline(n, True)} - 항구일보</title><meta property="og:title" content="{headline(n, True)}">'
    text = paragraphs(n, korean=True)
    ranking = in_tags(
        "li", (f'<a href="/view.html?idxno={i}">{headline(i, True)}</a>' for i in range(80, 86))
    )
    body = f"""<div id="header"><h1><a href="/">항구일보</a></h1>
      <ul id="gnb"><li><a href="/list.html?sec=1">정치</a></li><li><a href="/list.html?sec=2">경제</a></li></ul></div>
    <div id="container"><div class="view_top"><h3 class="tit_view">{headline(n, True)}</h3>
      <ul class="info"><li class="name">김하늘{"가나다라마바"[n % 6]} 기자</li>
        <li class="day">입력 2025.03.{n + 10} 14:05</li></ul></div>
      <div id="dic_area">
        <table class="tbl"><tr><td><img src="/p/{n}.jpg"></td></tr>
          <tr><td class="img_desc">▲ {sentence(("c", n), True)}. 사진=항구일보</td></tr></table>
        {"<br><br>".join(text[:2])}<br><div class="ad_box">광고</div><br>{"<br><br>".join(text[2:])}<br><br>
        <p>김하늘 기자 sky{n}@port.example</p><p>&lt;저작권자 ⓒ 항구일보, 무단 전재 및 재배포 금지&gt;</p>
      </div>
      <div class="rank"><ul>{ranking}</ul></div>
    </div><div id="footer">항구일보 서울특별시 중구 부두로 1 등록번호 아00000 발행인 홍길동 청소년보호책임자 홍길동</div>"""
    return page(f"https://port.example/view.html?idxno={7700 + n}", body, head)


def table_page(n):
    """A table layout with no id or class, no heading, and one <title> for the whole site."""
    links = "<br>".join(f'<a href="read.php?no={i}">{headline(i, True)}</a>' for i in range(80, 86))
    body = f"""<table width="900"><tr><td colspan="2"><a href="/">처음</a> | <a href="/list.php">뉴스</a></td></tr>
    <tr><td width="200" valign="top">{links}</td><td width="700" valign="top"><table>
      <tr><td><font size="4"><b>{headline(n, True)}</b></font></td></tr>
      <tr><td align="right">2025-03-{n + 10} 14:05</td></tr>
      <tr><td>{"<br><br>".join(paragraphs(n, korean=True))}</td></tr></table></td></tr>
    <tr><td colspan="2">Copyright 부두신문 All rights reserved.</td></tr></table>"""
    return page(f"https://quay.example/read.php?no={300 + n}", body, "<title>부두신문</title>")


def list_page(n, count=6):
    cards = "".join(
        f'<div class="card"><a href="/news/{i}"><img src="/t/{i}.jpg"></a><a class="section" href="/world">World</a>'
        f'<h3><a href="/news/{i}">{headline(i)}</a></h3><p class="blurb">{paragraphs(i)[0]}</p></div>'
        for i in range(5000 + 100 * n, 5000 + 100 * n + count)
    )
    pager = '<div class="pagination"><a href="?page=2">2</a><a href="?page=3">3</a></div>'
    body = f'{MENU}<main><h1>Latest</h1><div class="cards">{cards}</div>{pager}</main>{FOOTER}'
    return page(
        f"https://gazette.example/latest/{'abcdef'[n]}", body, "<title>Latest | Harbour Gazette</title>"
    )


def sample_set_of(pages, kind=PAGE, **details):
    return SampleSet(host_of(pages[0].url), BUILT_IN_TYPES.get(kind, kind), tuple(pages), **details)


def learn(sample_set):
    """The model-free proposals. A refusal fails the test with its reasons."""
    templates = learner.split_templates(sample_set)
    assert not isinstance(templates, Refusal), templates
    proposals = [learner.propose(template) for template in templates]
    assert all(isinstance(proposal, Proposal) for proposal in proposals), proposals
    return learner.combine(sample_set, proposals)


def number_of(sample_set, text):
    """Of the prompt's first element whose line holds the text."""
    return int(
        re.search(rf"^ *\[(\d+)\] .*{re.escape(text)}", learner.prompt_for(sample_set).user, re.MULTILINE)[1]
    )


def read_with(proposals, raw_page):
    rules = [
        Rule(host_of(raw_page.url), each.evidence.target_type, each.selectors, each.path_pattern)
        for each in proposals
    ]
    return read_page(raw_page, choose_rules(rules, raw_page.url), ReadOptions())


def record_of(proposals, raw_page):
    reading = read_with(proposals, raw_page)
    assert reading.error is None, (reading.error, [each.selectors for each in proposals])
    assert reading.record.via == "rule"
    return reading.record.to_json()
