"""Invented articles whose build has misled readers. Each kind gives a site's page `n` and its right values."""

import json
import unicodedata
from dataclasses import dataclass, field

from tests.support.sample_sets import headline, in_tags, page, paragraphs, sentence

KOREAN_NAMES = ("김하늘", "이바다", "박가람", "최나루", "정다온", "한누리")
NAMES = ("Ada Quill", "Bo Marsh", "Cy Fenn", "Di Rowe", "Eli Stone", "Flo Hart")
TOPICS = ("여객선", "방조제", "도서관", "등대", "수산시장", "해안도로")
SECTIONS = ("사회", "경제", "문화")


@dataclass
class Story:
    """`expected` starts as the plain article's values, and a kind changes what differs."""

    n: int
    korean: bool
    expected: dict = field(default_factory=dict)

    def __post_init__(self):
        self.title, self.text = headline(self.n, self.korean), paragraphs(self.n, 6, self.korean)
        self.name = f"{KOREAN_NAMES[self.n]} 기자" if self.korean else NAMES[self.n]
        self.site = "항구일보" if self.korean else "Harbour Gazette"
        self.p, self.bare = in_tags("p", self.text), "<br><br>".join(self.text)
        self.expected = {"title": self.title, "main_content": self.text}

    def line(self, seed):
        return sentence((self.n, seed), self.korean) + "."

    def page(self, body=None, *, top=None, head="", title=None, below="", end="", **expected):
        self.expected |= expected
        if title is None:
            title = (
                f'<title>{self.title} - {self.site}</title><meta property="og:title" content="{self.title}">'
            )
        head += f'{title}<meta property="og:site_name" content="{self.site}">'
        menu = in_tags("li", (f'<a href="/{i}">{name}</a>' for i, name in enumerate(SECTIONS)))
        ranking = in_tags(
            "li", (f'<a href="/news/{i}">{headline(i, self.korean)}</a>' for i in range(900, 905))
        )
        body = f'<div class="story">{self.p}</div>' if body is None else body
        top = f"<h1>{self.title}</h1>" if top is None else top
        return page(
            f"https://port.example/news/{7700 + self.n}",
            f'<header><a href="/">{self.site}</a><nav><ul>{menu}</ul></nav></header>'
            f"<main><article>{top}{body}</article>{below}<aside><ul>{ranking}</ul></aside></main>"
            f"<footer><p>© {self.site}</p></footer>{end}",
            head,
        )

    def story(self, inner, lines=None, **details):
        return self.page(f'<div class="story">{inner}</div>', main_content=lines or self.text, **details)

    def amid(self, html, lines):
        inner = in_tags("p", self.text[:3]) + html + in_tags("p", self.text[3:])
        return self.story(inner, [*self.text[:3], *lines, *self.text[3:]])

    def byline(self, html, **details):
        return self.page(top=f"<h1>{self.title}</h1>{html}", **{"author": self.name} | details)


KINDS = {}


def korean(build):
    KINDS[build.__name__] = (build, True)


def english(build):
    KINDS[build.__name__] = (build, False)


def either(build):
    KINDS.update({f"{build.__name__}, Korean": (build, True), f"{build.__name__}, English": (build, False)})


def built(kind, n):
    """The page and its right values."""
    build, is_korean = KINDS[kind]
    story = Story(n, is_korean)
    return build(story), story.expected


def values_of(record, expected):
    """`has` is those of the expected texts that the body holds."""
    body = record["main_content"]
    found = record | {
        "main_content": body.split("\n"),
        "has": [t for t in expected.get("has", ()) if t in body],
    }
    return {name: found[name] for name in expected}


def script(value, attributes='type="application/ld+json"'):
    return f"<script {attributes}>{json.dumps(value)}</script>"


@either
def body_in_a_jsonld_graph(s):
    graph = [{"@type": "WebSite"}, {"@type": "NewsArticle", "headline": s.title, "articleBody": s.p}]
    top = f'<h1>{s.title}</h1><div class="byline">{"" if s.korean else "By "}{s.name}</div>'
    return s.page('<div id="text"></div>', top=top, head=script({"@graph": graph}), author=s.name)


@either
def body_in_jsonld_behind_its_first_paragraph(s):
    return s.story(f"<p>{s.text[0]}</p>", head=script({"@type": "Article", "articleBody": "\n".join(s.text)}))


@either
def body_in_next_data_beside_other_articles(s):
    others = [
        {"title": headline(i, s.korean), "body": " ".join(paragraphs(i, 9, s.korean))} for i in (70, 71)
    ]
    state = {"props": {"pageProps": {"latest": others, "post": {"title": s.title, "bodyHtml": s.p}}}}
    return s.page('<div id="text"></div>', end=script(state, 'id="__NEXT_DATA__" type="application/json"'))


@korean
def body_in_blocks_of_a_javascript_object(s):
    blocks = ", ".join(f"{{kind: 'text', value: '{line}'}}" for line in s.text)
    state = f"{{news: {{'Story:{7700 + s.n}': {{headline: '{s.title}', blocks: [{blocks}]}}}}}}"
    return s.page("<section></section>", end=f"<script>window.STATE = {state};</script>")


@english
def body_in_the_state_of_an_empty_shell(s):
    state = script({"story": {"title": s.title, "paragraphs": s.text}}, 'type="application/json"')
    return page(
        f"https://port.example/news/{7700 + s.n}",
        f'<div id="root"></div>{state}',
        f"<title>{s.title}</title>",
    )


@either
def body_streamed_in_two_parts(s):
    first = f'<div class="story">{in_tags("p", s.text[:2])}<template id="P:1"></template></div>'
    end = (
        f'<div hidden id="S:0">{first}</div><div id="S:1" hidden>{in_tags("p", s.text[2:])}</div>'
        '<script>$RS("S:1","P:1")</script><script>$RC("B:0","S:0")</script>'
    )
    return s.page('<!--$?--><template id="B:0"></template><p>Loading the story now.</p><!--/$-->', end=end)


def _entries(s, entry):
    return "".join(entry.format(f"1{i}:0{s.n}", line) for i, line in enumerate(s.text))


@either
def live_blog_of_articles(s):
    entry = "<li><article><header><time>{}</time></header><div><p>{}</p></div><button>Share</button></article></li>"
    html = _entries(s, entry)
    s.expected = {"title": s.title}
    return s.page(f'<p class="intro">{s.line(0)}</p><ol class="live">{html}</ol>', has=s.text)


@either
def live_blog_of_boxes_with_permalinks(s):
    html = _entries(s, '<div class="post"><a href="#p">{}</a><p>{}</p></div>')
    s.expected = {"title": s.title}
    return s.page(f"<section>{html}</section>", head=script({"@type": "LiveBlogPosting"}), has=s.text)


@either
def closing_table_in_a_wrapper(s):
    table = f"<table><tr><th>A</th><th>B</th></tr><tr><td><p>0{s.n}:10</p></td><td><div>{s.n}</div></td></tr></table>"
    s.expected = {"title": s.title}
    return s.page(
        f'<div class="story">{s.p}<div class="scroll">{table}</div></div>', has=[*s.text, f"0{s.n}:10"]
    )


@korean
def closing_table_after_bare_text(s):
    table = f"<table><tr><td>평일</td><td>{s.n}회</td></tr><tr><td>주말</td><td>{s.n + 2}회</td></tr></table>"
    return s.story(s.bare + table, [*s.text, f"평일 {s.n}회", f"주말 {s.n + 2}회"])


@either
def comments_in_highlighted_code(s):
    code = (
        f'<span class="hljs-meta">@cache</span>\n<span class="hljs-comment"># step {s.n}</span>\nrun({s.n})'
    )
    return s.amid(f"<pre><code>{code}</code></pre>", ["@cache", f"# step {s.n}", f"run({s.n})"])


@english
def ids_made_of_headings(s):
    titles = (f"Social costs {s.n}", "Cookie prices", f"A date for repair {s.n}")
    parts = [(title, s.text[2 * i : 2 * i + 2]) for i, title in enumerate(titles)]
    html = "".join(
        f'<section id="{title.lower().replace(" ", "-")}"><h2>{title}</h2>{in_tags("p", text)}</section>'
        for title, text in parts
    )
    return s.story(html, [line for title, text in parts for line in (title, *text)])


@english
def id_on_a_heading(s):
    return s.amid(f'<h2 id="sharing-the-cost-{s.n}">Sharing the cost {s.n}</h2>', [f"Sharing the cost {s.n}"])


@either
def numbered_steps_after_their_pictures(s):
    lines = [f"{i}. {s.line(i)}" for i in (1, 2, 3)]
    return s.amid(
        "".join(f'<div class="row"><img src="/{s.n}{x[0]}.jpg"><p>{x}</p></div>' for x in lines), lines
    )


@either
def named_steps_that_close_the_text(s):
    lines = [s.line(i) for i in range(3)]
    steps = "".join(
        f'<div class="step"><div>{x}</div><img src="/{s.n}{i}.jpg"></div>' for i, x in enumerate(lines)
    )
    return s.story(s.p + steps, [*s.text, *lines])


@either
def list_of_links_to_other_sites(s):
    lines = [f"Firm {s.n}{i}" for i in range(3)]
    links = (f'<a href="https://firm{i}.example/">{line}</a>' for i, line in enumerate(lines))
    return s.amid(f"<ol>{in_tags('li', links)}</ol>", lines)


@korean
def announced_lines_of_links(s):
    lines = [f"선정된 {s.n + 2}개 업체는 다음과 같다.", f"바다조선 {s.n}공장", f"섬마을해운 {s.n}지점"]
    links = (f'<a href="/firm/{i}">{line}</a>' for i, line in enumerate(lines[1:]))
    return s.amid(in_tags("p", [lines[0], *links]), lines)


def _board(s, header):
    details = f"<dl><dt>작성자</dt><dd>수산과</dd><dt>등록일</dt><dd>2025-03-1{s.n}</dd></dl>"
    top = "<h2>공지사항</h2>" + (header if "등록일" in header else header + details)
    return s.story(s.bare, top=top, title="<title>공지사항 | 군정소식 | 해솔군청</title>")


@korean
def board_title_in_a_definition_list(s):
    return _board(s, f"<dl><dt>제목</dt><dd>{s.title}</dd></dl>")


@korean
def board_title_in_a_captioned_cell(s):
    return _board(
        s,
        f"<table><tr><th>제 목</th><td>{s.title}</td></tr><tr><th>등록일</th><td>2025-03-1{s.n}</td></table>",
    )


@korean
def board_title_across_a_row(s):
    return _board(
        s, f'<table><tr><th colspan="2">{s.title}</th></tr><tr><th>등록일</th><td>2025-03-1{s.n}</td></table>'
    )


@either
def description_as_the_jsonld_headline(s):
    data = {"@type": "Article", "name": s.title, "headline": f"structure number {s.n} in the north"}
    return s.page(title=f"<title>{s.title} - {s.site}</title>", head=script(data))


@either
def description_as_the_open_graph_title(s):
    head = "".join(f'<meta property="og:{key}" content="{s.line(9)}">' for key in ("title", "description"))
    return s.page(title=f"<title>{s.title} - {s.site}</title>", head=head)


@either
def kicker_in_the_heading(s):
    return s.page(top=f'<h1><span class="kicker">{SECTIONS[s.n % 3]}</span> {s.title}</h1>', title="")


@either
def kicker_in_a_heading_beside_a_declared_title(s):
    return s.page(top=f"<h1><em>{SECTIONS[s.n % 3]}</em> {s.title}</h1>")


@either
def site_name_in_the_only_title(s):
    return s.page(top="", title=f"<title>{s.title} | {s.site}</title>")


@either
def site_name_in_brackets(s):
    return s.page(top=f"<h1>[{s.site}] {s.title}</h1>", title=f"<title>[{s.site}] {s.title}</title>")


@english
def company_as_the_declared_author(s):
    head = script({"@type": "NewsArticle", "author": {"@type": "Organization", "name": "Quay Holdings Ltd"}})
    return s.byline(f'<p class="byline">By {s.name}</p>', head=head)


@korean
def company_as_the_author_in_meta(s):
    return s.byline(f"<div><span>{s.name}</span></div>", head='<meta name="author" content="(주)부두미디어">')


@english
def byline_that_runs_into_a_date(s):
    return s.byline(f'<p class="byline">By {s.name} Mar. 1{s.n}, 2025</p>')


@english
def byline_that_runs_into_a_weekday(s):
    return s.byline(f"<div>By <b>{s.name}</b> <time>Thursday 1{s.n} March 2025</time></div>")


@korean
def byline_with_a_button(s):
    return s.byline(f'<div class="writer">{s.name}<a href="mailto:a@b.example">이메일 보내기</a></div>')


@korean
def reporter_after_the_last_sentence(s):
    head = '<meta name="author" content="항구일보">'
    return s.story(f"{s.bare} {s.name} r{s.n}@port.example", head=head, author=s.name)


@korean
def reporter_after_a_slash(s):
    return s.story(in_tags("p", [*s.text[:-1], f"{s.text[-1]} /해솔={s.name}"]), author=s.name)


@english
def widget_credit_after_the_text(s):
    return s.page(
        below='<div><span>Around the web</span><p><a href="https://w.example/">By Link Farm</a></div>',
        author=None,
    )


@english
def widget_credit_in_a_named_box(s):
    return s.page(below='<div class="sponsored"><div class="byline">by Link Farm</div></div>', author=None)


@either
def amp_pictures(s):
    picture = f'<figure><amp-img src="/p/{s.n}.jpg" width="800" height="450"></amp-img></figure>'
    return s.story(picture + s.p, images=[f"https://port.example/p/{s.n}.jpg"])


@korean
def decomposed_hangul(s):
    raw = s.byline(
        f'<div class="writer">{s.name}</div>', head=f'<meta name="keywords" content="{TOPICS[s.n]}">'
    )
    s.expected["tags"] = [TOPICS[s.n]]
    return type(raw).from_text(raw.url, unicodedata.normalize("NFD", raw.body.decode()))


@korean
def site_keywords_and_no_tags(s):
    return s.page(head='<meta name="keywords" content="항구일보, 해솔, 지역뉴스, 정치">', tags=[])


@korean
def site_keywords_and_hashtags(s):
    tags = TOPICS[s.n], f"해솔{s.n}구"
    links = "".join(f'<a href="/search?q={i}">#{tag}</a>' for i, tag in enumerate(tags))
    head = '<meta name="keywords" content="바른 언론, 빠른 소식">'
    return s.page(f'<div class="story">{s.p}</div><div class="tag">{links}</div>', head=head, tags=list(tags))


@korean
def icons_and_a_stand_in(s):
    pictures = f'<img src="/i/ic_caution.png"><img src="/p/{s.n}.jpg"><img src="/i/mark.gif" width="16">'
    head = '<meta property="og:image" content="/i/noimg_633_355.png">'
    return s.story(pictures + s.p, head=head, images=[f"https://port.example/p/{s.n}.jpg"])


@korean
def section_in_a_breadcrumb(s):
    section = SECTIONS[s.n % 3]
    trail = (
        f'<div class="location"><a href="/">홈</a> > <a href="/n">뉴스</a> > <a href="/s">{section}</a></div>'
    )
    notice = '<span class="cate">안내</span>' * (s.n % 3 == 0)
    return s.page(top=f"{trail}<h1>{s.title}</h1>{notice}", category=section)


@korean
def label_that_is_no_section(s):
    notice = '<div class="notice"><span class="cate">안내</span></div>' * (s.n % 3 == 2)
    return s.page(top=f"<h1>{s.title}</h1>{notice}", category=None)


@korean
def tip_lines(s):
    block = "■ 제보하기<br>▷ 전화 : 02-000-1234<br>▷ 이메일 : tip@port.example<br>▷ 카카오톡 : '항구' 검색, 채널 추가"
    return s.story(f"{s.bare}<br><br>{block}")


@korean
def tip_lines_in_brackets(s):
    block = ["※ '당신의 제보가 뉴스가 됩니다'", "[카카오톡] 항구일보 검색해 채널 추가", "[전화] 02-000-1234"]
    return s.story(in_tags("p", [*s.text, f"r{s.n}@port.example", *block]))


@korean
def contacts_of_a_notice(s):
    lines = [*s.text, f"▷ 전화 : 02-000-123{s.n}"]
    return s.story(in_tags("p", lines), lines)


@korean
def captions_in_bare_text(s):
    lines = [*s.text[:3], f"▲ {s.line('answer')}", *s.text[3:]]
    pictures = f'<img src="/{s.n}.jpg"><br>▲ {s.line(1)}<br>{s.line(2)} (사진=해솔군)<br>'
    return s.story(pictures * (s.n % 2) + "<br>".join(lines), lines)


@either
def copy_hidden_by_a_class(s):
    return s.story(f'<div class="pc">{s.p}</div><div class="mo">{s.p}</div>')


@korean
def copy_in_one_line_for_reading_aloud(s):
    return s.story(f'{s.bare}<div class="tts">{" ".join(s.text)}</div>')
