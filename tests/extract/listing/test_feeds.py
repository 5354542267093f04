import gzip
import json

import pytest

from issuetracker.domain.failures import Code
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.record_types import LIST, PAGE
from issuetracker.domain.records import Via
from issuetracker.domain.rules import Rule
from issuetracker.extract.screening.precheck import MAX_INFLATED_BYTES
from tests.support.reading import headlines, html_page, read

SITEMAP = """<?xml version="1.0" encoding="UTF-8"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"
 xmlns:news="http://www.google.com/schemas/sitemap-news/0.9" xmlns:image="http://www.google.com/schemas/sitemap-image/1.1">
<url><image:image><image:loc>https://post.example/a.jpg</image:loc></image:image>
<loc> <![CDATA[https://post.example/a?x=1&y=2]]> </loc><news:news><news:title>Ferry</news:title>
<news:publication_date>2026-03-05T06:07:00Z</news:publication_date></news:news></url></urlset>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/"><link href="/self"/><entry>
<title type="html">&lt;b>Ferry&lt;/b></title><link rel="enclosure" href="a.mp3"/><link href="a?x=1&amp;y=2"/>
<published>2020-01-01T00:00:00Z</published><updated>2026-03-05T15:07:00+09:00</updated></entry></feed>"""
RDF = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/"
 xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><link>/</link></channel><item><title>Ferry</title>
<link>/a?x=1&amp;y=2</link><dc:date>2026-03-05T06:07:00Z</dc:date></item></rdf:RDF>"""


def rss(item, prologue=""):
    return f'{prologue}<rss version="2.0"><channel><link>/</link><item>{item}</item></channel></rss>'


RSS = rss("<title>Ferry</title><link>/a?x=1&y=2</link><pubDate>Thu, 05 Mar 2026 15:07:00 KST</pubDate>")


@pytest.mark.parametrize(
    "content",
    [
        *(SITEMAP, ATOM, RDF, RSS),
        b"\xef\xbb\xbf\n  " + SITEMAP.encode(),
        '<!-- cached --><?xml-stylesheet href="a.xsl"?>' + RSS,
        RSS.encode("utf-16"),
        gzip.compress(SITEMAP.encode()),
        gzip.compress(gzip.compress(SITEMAP.encode())),
    ],
    ids=["news sitemap", "atom", "rdf", "rss", "leading space", "prologue", "utf-16", "gzip", "gzip twice"],
)
def test_every_format_gives_the_same_link(content):
    reading = read(content, url="https://post.example/x/feed.gz", headers={"content-type": "text/html"})
    (link,) = reading.record.content.links
    assert (reading.target_type, reading.record.via) == (LIST, Via.STRUCTURED)
    assert (link.url, link.title) == ("https://post.example/a?x=1&y=2", "Ferry")
    assert link.modified_at.timestamp() == 1772690820


def test_an_index_gives_sitemaps_and_no_articles():
    reading = read(
        "<sitemapindex><sitemap><loc>/1.xml</loc><lastmod>2026-03-05</lastmod></sitemap></sitemapindex>"
    )
    assert [(link.url, link.modified_at.day) for link in reading.sitemaps] == [
        ("https://post.example/1.xml", 5)
    ]
    assert reading.record.content.links == ()


def test_a_text_sitemap_is_read():
    links = read(b"https://post.example/1\r\n\r\nhttps://post.example/2").record.content.links
    assert [link.url for link in links] == ["https://post.example/1", "https://post.example/2"]


@pytest.mark.parametrize("header", ["text/xml", "text/xml; charset=utf-8", "text/xml; charset=iso-8859-1"])
@pytest.mark.parametrize(
    ("label", "codec", "title"), [("EUC-KR", "cp949", "똠얌꿍 <현장>"), ("GBK", "gbk", "堃山公园")]
)
def test_the_declared_encoding_is_honoured(label, codec, title, header):
    feed = rss(
        f"<title><![CDATA[{title}]]></title><link>/a</link>", f'\n<?xml version="1.0" encoding="{label}"?>'
    )
    assert read(feed.encode(codec), headers={"content-type": header}).record.content.links[0].title == title


@pytest.mark.parametrize(
    ("title", "zone", "offset"),
    [("Ferry", "America/Lima", "-05:00"), ("다리 개통", None, "+09:00"), ("Ferry", None, "+00:00")],
)
def test_a_time_without_a_zone_is_in_the_sites(title, zone, offset):
    feed = rss(f"<title>{title}</title><link>/a</link><pubDate>2026-03-05 15:07:00</pubDate>")
    (link,) = read(feed, options=ReadOptions(time_zone=zone)).record.content.links
    assert link.modified_at.isoformat() == f"2026-03-05T15:07:00{offset}"


def test_html_entities_and_markup_become_text():
    item = "<title>Q&A&nbsp;&mdash; caf&eacute;\x0b</title><guid>https://post.example/a</guid>"
    (link,) = read(
        rss(item + "<description><![CDATA[<p>One</p><p>two</p>]]></description>")
    ).record.content.links
    assert (link.url, link.title, link.snippet) == ("https://post.example/a", "Q&A — café", "One two")


def test_no_entity_is_expanded(tmp_path):
    (tmp_path / "secret").write_text("hidden")
    doctype = (
        f'<!DOCTYPE rss [<!ENTITY a "ha"><!ENTITY b "&a;&a;"><!ENTITY c SYSTEM "file://{tmp_path}/secret">]>'
    )
    (link,) = read(rss("<title>&b; &c;</title><link>/a</link>", doctype)).record.content.links
    assert link.title == "&b; &c;"


def test_a_gzip_bomb_is_refused():
    assert read(gzip.compress(b"<urlset>" + b" " * MAX_INFLATED_BYTES, 1)).error.code is Code.TOO_LARGE


def test_a_feed_that_is_cut_short_is_retried_but_an_empty_one_is_read():
    assert read(RSS[:-40]).error.code is Code.UPSTREAM_ERROR
    assert read("<urlset/>").record.content.links == ()


def test_a_page_that_only_starts_with_urls_is_no_sitemap():
    assert read("https://post.example/" * 200 + "<p>Hello").record is None


def test_a_feed_is_not_an_article():
    assert read(RSS, target_type=PAGE).error.code is Code.UNSUPPORTED_CONTENT


@pytest.mark.parametrize(
    ("head", "body"),
    [
        ('<link rel="alternate" type="application/rss+xml" href="/rss/all.xml">', '<a href="/feed">RSS</a>'),
        (
            '<link rel="alternate" type="application/rss+xml" href="/comments/feed">',
            '<a href="/rss/all.xml">RSS</a>',
        ),
    ],
)
def test_a_home_page_announces_its_feeds(head, body):
    reading = read(html_page(headlines() + body, head), url="https://post.example/")
    assert reading.feeds == ("https://post.example/rss/all.xml",)


def links_of(content, **details):
    return [(link.url, link.title) for link in read(content, **details).record.content.links]


WARNING = "<br />\n<b>Notice</b>: Undefined index: page in <b>/srv/feed.php</b> on line <b>3</b><br />\n"


@pytest.mark.parametrize("feed", [SITEMAP, ATOM, RDF, RSS], ids=["sitemap", "atom", "rdf", "rss"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (WARNING * 400, ""),
        ("Deprecated: mysql_connect() in /srv/db.php on line 9\n", "\n<!-- 0.2 s -->" + WARNING),
        ("<html><body><p>경고: 세션을 열 수 없습니다</p></body></html>", ""),
        ('<?xml version="1.0"?>' + WARNING, ""),
        ("<pre>array(0) {}</pre><script>var a = 1</script>", ""),
    ],
    ids=["many", "plain text", "a whole page", "after the declaration", "a dump"],
)
def test_what_a_server_prints_around_a_feed_is_passed_over(feed, before, after):
    assert links_of(before + feed + after) == [("https://post.example/a?x=1&y=2", "Ferry")]


def test_the_encoding_that_is_declared_after_a_warning_is_honoured():
    feed = rss("<title>똠</title><link>/a</link>", WARNING + '<?xml version="1.0" encoding="euc-kr"?>')
    assert links_of(feed.encode("cp949")) == [("https://post.example/a", "똠")]


@pytest.mark.parametrize(
    "page", [html_page("{}"), "<p>Copy this:</p><textarea>{}</textarea>", html_page("Hi") + "<!-- {} -->"]
)
def test_a_feed_that_a_page_quotes_is_no_feed(page):
    assert read(page.format(RDF)).target_type == PAGE


@pytest.mark.parametrize(
    "title",
    [
        *("<속보> 다리 개통", "<Review> A <fine> ferry", "Fares < 5 euros, we <3 it", "다리 개통 </끝>"),
        *("<사설 2026> 섬과 <뭍>", "The <title> and <item> tags", "<Q&A> with <Ann Lee>"),
    ],
)
@pytest.mark.parametrize(
    ("feed", "entry"),
    [
        ("<rss><channel><title><섬> 소식</title>{}</channel></rss>", "<item>{}<link>/{}</link></item>"),
        ('<feed xmlns="http://www.w3.org/2005/Atom">{}</feed>', '<entry>{}<link href="/{}"/></entry>'),
    ],
    ids=["rss", "atom"],
)
def test_angle_brackets_in_a_title_are_text(feed, entry, title):
    entries = "".join(entry.format(f"<title>{title}</title>", n) for n in (1, 2))
    assert links_of(feed.format(entries)) == [(f"https://post.example/{n}", title) for n in (1, 2)]


def test_unclosed_tags_hide_no_link():
    items = """<item><description><p>One<br>two<img src=a.jpg></description><link>/1</link>
        <item><author>Ann <ann@post.example></author><enclosure url="a.mp3"><link>/2</link></item>"""
    links = read(f"<rss><channel>{items}</channel></rss>").record.content.links
    assert [(link.url[-2:], link.snippet) for link in links] == [("/1", "One two"), ("/2", None)]


@pytest.mark.parametrize("declared", ["", ' xmlns:media="urn:media" xmlns:atom="urn:atom"'])
@pytest.mark.parametrize(
    "item",
    [
        "<media:title>A photo</media:title><title>Ferry</title><link>/a</link>",
        "<media:title>Ferry</media:title><link>/a</link>",
        '<title>Ferry</title><link rel="enclosure">/a.mp3</link><link rel="alternate" href="/a"/>',
        '<title>Ferry</title><link href="/a.mp3"/><link rel="alternate" type="text/html" href="/a"/>',
        '<title>Ferry</title><atom:link rel="enclosure" href="/a.mp3"/><link>/a</link>',
        "<title>Ferry</title><media:link>/a.mp3</media:link><link>/a</link>",
        '<title>Ferry</title><link>/a.mp3</link><enclosure url="/a.mp3"/><guid>https://post.example/a</guid>',
    ],
)
def test_an_items_media_lend_it_no_title_or_link(item, declared):
    feed = f"<rss{declared}><channel><item>{item}</item></channel></rss>"
    assert links_of(feed) == [("https://post.example/a", "Ferry")]


JSON_FEED = {
    "items": [
        {"id": 1, "url": "/1", "external_url": "https://other.example/", "title": "다리 개통"},
        {"id": "https://post.example/2", "content_html": "<p>One</p>", "date_published": "2026-03-05T06:07Z"},
        {"id": "3", "url": None},
        None,
    ],
    "next_url": "/feed.json?page=2",
    "version": "https://jsonfeed.org/version/1",
}


def test_a_json_feed_is_read():
    reading = read(json.dumps(JSON_FEED).replace("/", "\\/"))
    first, second = reading.record.content.links
    assert (first.url, first.title) == ("https://post.example/1", "다리 개통")
    assert (second.url, second.snippet, second.modified_at.day) == ("https://post.example/2", "One", 5)
    assert reading.next_url == "https://post.example/feed.json?page=2"


def test_a_json_rule_reads_a_json_feed_its_own_way():
    rule = Rule(
        "post.example", LIST, {"item_container": {"json": "items"}, "item_link": {"json": "external_url"}}
    )
    assert [link.url for link in read(json.dumps(JSON_FEED), rule).record.content.links] == [
        "https://other.example/"
    ]


def test_other_json_with_items_is_no_feed():
    assert (
        read(json.dumps({"items": [{"url": "https://jsonfeed.org/"}]})).error.code is Code.UNSUPPORTED_CONTENT
    )


def test_spellings_of_one_address_in_a_sitemap_are_one_link():
    paths = (
        "/a?x=1&amp;y=2",
        "/b/../a?y=2&amp;x=1",
        "/%61?x=1&amp;y=2&amp;utm_source=map",
        "/섬",
        "/%EC%84%AC",
    )
    urls = "".join(f"<url><loc>https://post.example{path}</loc></url>" for path in paths)
    assert [url for url, _ in links_of(f"<urlset>{urls}</urlset>")] == [
        "https://post.example/a?x=1&y=2",
        "https://post.example/%EC%84%AC",
    ]
