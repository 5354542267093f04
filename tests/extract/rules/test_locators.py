import parsel
import pytest

from tests.support.user_types import (
    BOOLEAN,
    DATE,
    INTEGER,
    NUMBER,
    TEXT,
    URI,
    array,
    object_of,
    read_as,
    value_of,
)

SITE = "https://post.example"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<table><tr><th>마감<td>내일<th>예산<td>1억</table>", "1억"),
        ("<table><tr><td>예 산 :<td>1억<tr><td>마감<td>내일</table>", "1억"),
        ("<table><tr><td><b>예</b>산<td>:<td>1억</table>", "1억"),
        (
            "<table><tr><th rowspan=2>개요<th>* 예산<td>1억<br>부가세 포함<tr><th>마감<td>내일</table>",
            "1억\n부가세 포함",
        ),
        ("<table><tr><th>마감<th>예산<th>기관<tr><td>내일<td>1억<td>시청</table>", "1억"),
        (
            "<table><tr><th>기관<th>마감<tr><td>시청<td>내일<tr><th>예산<th>비고<tr><td>1억<td>없음</table>",
            "1억",
        ),
        ("<table><tr><th colspan=2>예산<tr><td colspan=2>1억</table>", "1억"),
        ("<table><tr><th>예산 구분<td>본예산<tr><th>예산<td>1억</table>", "1억"),
        ("<table><tr><th>예산 <i class=help></i><span></span><td>1억</table>", "1억"),
        ("<dl><dt>마감<dd>내일<dt>예산<dd>1억<dt>기관<dd>시청</dl>", "1억"),
        ("<dl><div><dt><span>예산</span><dd>1억</div></dl>", "1억"),
        ("<p><b>예산:</b> 1억 <i>원</i><br><b>마감:</b> 내일", "1억 원"),
        ("<p><b>예산</b> : 1억 <b>마감</b> : 내일", "1억"),
        ("<p><b>마감</b> 내일 | <b>예산</b> 1억 | <b>기관</b> 시청", "1억"),
        ("<p><strong>예산:</strong><strong>1억</strong>", "1억"),
        ("<li><span>예산</span><span>1억</span><li><span>마감</span><span>내일</span>", "1억"),
        ("<div><div class=c>예산</div><div class=c>1억</div><div class=c>마감</div></div>", "1억"),
        ("<h3>예산</h3>\n<p>1억</p><h3>마감</h3><p>내일</p>", "1억"),
        ("<p><b>예산</b><br>1억<br><b>마감</b><br>내일", "1억"),
        ("<p>□ 예산 : 1억<br>□ 마감 : 내일", "1억"),
        ("<p>가. 마감: 내일<br>나. 예산：<b>1억</b> 원", "1억 원"),
        ("<p>마감: 10:00 | 예산: 1억 | 기관: 시청", "1억"),
        ("<p>예산: 1억, 기관: 시청", "1억"),
        ("<p>[예산] 1억", "1억"),
        ("<p>예산 1억", "1억"),
        ("<pre>마감: 내일\n예산: 1억\n기관: 시청</pre>", "1억"),
        ("<ul><li><a href=/b>예산</a><li><a href=/c>결산</a></ul><p>예산: 1억", "1억"),
        ("<h2>예산</h2><p>설명</p><dl><dt>예산<dd>1억</dl>", "1억"),
        # A value that is missing is not taken from the next caption, from prose or from a menu.
        ("<table><tr><th>예산<td><th>마감<td>내일</table>", None),
        ("<table><tr><th>예산<th>마감<td>내일</table>", None),
        ("<dl><dt>예산<dt>마감<dd>내일</dl>", None),
        ("<p><b>예산:</b> <b>마감:</b> 내일", None),
        ("<p><b>예산:</b></p><p><b>마감:</b> 내일</p>", None),
        ("<p><b>예산</b></p><p><b>마감</b> 내일</p>", None),
        ("<p>예산:<br>마감: 내일", None),
        ("<p>□ 예산 :</p><p>□ 마감 : 내일</p>", None),
        ("<li><span>예산</span><span></span><li><span>마감</span><span>내일</span>", None),
        ("<h3>예산</h3><h3>마감</h3><p>내일", None),
        ("<p>예산 집행 내역은 따로 알립니다.", None),
        ("<p>올해 <b>예산</b>은 줄었다.", None),
        ("<p>추가 예산: 2억", None),
        ("<ul><li><a href=/b>예산</a><li><a href=/c>결산</a></ul>", None),
        ("<select><option>예산<option>결산</select>", None),
    ],
)
def test_a_label_gives_the_value_beside_its_caption(html, expected):
    assert value_of(html, {"label": "예산"}) == expected


@pytest.mark.parametrize(
    ("html", "spec", "shape", "expected"),
    [
        ("<p>Date  posted: May", {"label": "date posted:"}, TEXT, "May"),
        ("<p>Title: Star Wars: A New Hope", {"label": "Title"}, TEXT, "Star Wars: A New Hope"),
        ("<p>Price: <del>15</del> 12", {"label": "Price"}, INTEGER, 12),
        ("<p>Low: -5", {"label": "Low"}, INTEGER, -5),
        ("<p>Price: 1<div id=a><p>Price: 2</div>", {"css": "#a", "label": "Price"}, INTEGER, 2),
        ("<dl><dt>A<dd>x <s>y</s></dl>", {"label": "A", "exclude": "s"}, TEXT, "x"),
        ("<dl><dt>File<dd><a href=/1>x</a></dl>", {"label": "File"}, URI, f"{SITE}/1"),
        ("<p>File: <a href=/1>x</a>", {"label": "File"}, URI, f"{SITE}/1"),
        ("<dl><dt>File<dd><a data-id=7>x</a></dl>", {"label": "File", "attribute": "data-id"}, INTEGER, 7),
        (
            "<dl><dt>File<dd><a href=/1>x</a>, <a href=/2>y</a></dl>",
            {"label": "File"},
            array(TEXT),
            ["x", "y"],
        ),
        (
            "<p>File: <a href=/1>x</a> <a href=/2>y</a>",
            {"label": "File"},
            array(URI),
            [f"{SITE}/1", f"{SITE}/2"],
        ),
        ("<dl><dt>By<dd>Kim<dd>Lee<dt>On<dd>May</dl>", {"label": "By"}, array(TEXT), ["Kim", "Lee"]),
        ("<h3>Parts</h3><ul><li>a<li>a</ul><p>b", {"label": "Parts"}, array(TEXT), ["a", "a"]),
        ("<table><tr><th>A<th>B<tr><td>1<td>2<tr><td>3<td>4</table>", {"label": "B"}, array(INTEGER), [2, 4]),
        ("<dl><dt>On<dd><time datetime=2026-03-05>Thu</time></dl>", {"label": "On"}, DATE, "2026-03-05"),
        ("<table><tr><th>C<td>1<tr><th>C++<td>2</table>", {"label": "C++"}, INTEGER, 2),
        ("<table><tr><th>FG%<td>1<tr><th>FG<td>2</table>", {"label": "FG"}, INTEGER, 2),
        ("<table><tr><th>Price ($)<td>1</table>", {"label": "Price"}, INTEGER, 1),
        ("<p>FG: 1<br>FG%: 2", {"label": "FG%"}, INTEGER, 2),
        ("<p><b>Tags:</b> a | b | Views: 3", {"label": "Tags"}, TEXT, "a | b"),
        ("<p>Site: | File: x", {"label": "Site"}, TEXT, None),
        ("<p>Site: none | File: <a href=/1>x</a>", {"label": "Site"}, URI, None),
        ("<p>Site: <a href=/1>x</a> | File: <a href=/2>y</a>", {"label": "Site"}, array(URI), [f"{SITE}/1"]),
    ],
)
def test_a_label_works_with_the_other_keys_and_types(html, spec, shape, expected):
    assert value_of(html, spec, shape) == expected


ROWS = array(object_of(a=TEXT, b=TEXT))
BY_HEADER = {"css": "tr", "fields": {"a": {"label": "A"}, "b": {"label": "B"}}}


@pytest.mark.parametrize(
    ("html", "spec", "expected"),
    [
        (
            "<li><b>1</b><i>2</i><li><i>3</i><li><b>1</b><i>2</i>",
            {"css": "li", "fields": {"a": "b", "b": "i"}},
            "12 -3 12",
        ),
        ("<table><tr><th>B<th>A<tr><td>2<td>1<tr><td><td>3<tr><td>4</table>", BY_HEADER, "12 3- -4"),
        ("<table><tr><td>A<td>B<tr><td rowspan=2>1<td>2<tr><td>3</table>", BY_HEADER, "12 13"),
        ("<table><thead><tr><td>A<td>B<tbody><tr><th>1<td>2<tr><td colspan=2>None</table>", BY_HEADER, "12"),
        ("<table><tr><th>A<td>1<th>B<td>2<tr><th>A<td>3<th>B<td>4</table>", BY_HEADER, "12 34"),
        ("<table><tr><th>A%<th>A<th>B<tr><td>9<td>1<td>2</table>", BY_HEADER, "12"),
        ("<table><tr><th>A<th>B<tr><td>1<td>B<tr><td>2<td>C</table>", BY_HEADER, "1B 2C"),
        ("<table><tr><td>A<td>B<tr><td>1<td>2<tr><td>A<td>B<tr><td>3<td>4</table>", BY_HEADER, "12 34"),
        ("<table><tr><th>A<th>B<tr><td>1<td>2<tr><th>B<th>A<tr><td>4<td>3</table>", BY_HEADER, "12 34"),
        (
            "<dl><dt>1<dd>2<dt>3<dt>4<dd>5</dl>",
            {"css": "dt", "span": True, "fields": {"a": "dt", "b": "dd"}},
            "12 3- 45",
        ),
        (
            "<dl><dt>1<dd>2<dt>3<dt>4<dd>5</dl>",
            {"css": "dt", "fields": {"a": ":scope", "b": "+ dd"}},
            "12 3- 45",
        ),
        (
            "<dl><dt>1<dd>2<dt>4<dd>5</dl>",
            {"xpath": "//dt", "fields": {"a": {"xpath": "."}, "b": {"xpath": "following-sibling::dd[1]"}}},
            "12 45",
        ),
        (
            "<h3>1</h3><p>x</p><i>2</i><h3>3</h3><i>4</i>",
            {"css": "h3", "span": 2, "fields": {"a": "h3", "b": "i"}},
            "1- 34",
        ),
        (
            "<p id=1>x2<p id=3>y",
            {"css": "p", "fields": {"a": {"attribute": "id"}, "b": {"regex": r"\d"}}},
            "12 3-",
        ),
        (
            "<li class=ad><b>0</b><li><s><b>0</b></s><b>1<s>0</s></b>",
            {"css": "li", "exclude": [".ad", "s"], "fields": {"a": "b"}},
            "1-",
        ),
    ],
)
def test_rows_stay_aligned_and_keep_duplicates(html, spec, expected):
    assert " ".join((row["a"] or "-") + (row["b"] or "-") for row in value_of(html, spec, ROWS)) == expected


@pytest.mark.parametrize(
    ("xpath", "shape", "expected"),
    [
        (".//b", array(INTEGER), [[1, 2], [3]]),
        ("string(.//b)", INTEGER, [1, 3]),
        ("boolean(.//i)", BOOLEAN, [False, True]),
        ("following-sibling::p[1]", array(INTEGER), [[1], [3]]),
    ],
)
def test_an_xpath_reads_every_element_of_a_row_that_spans_siblings(xpath, shape, expected):
    html = "<h3>x</h3><p><b>1</b><p><b>2</b><h3>y</h3><p><i><b>3</b></i>"
    spec = {"css": "h3", "span": True, "fields": {"a": {"xpath": xpath}}}
    assert [row["a"] for row in value_of(html, spec, array(object_of(a=shape)))] == expected


@pytest.mark.parametrize(
    ("html", "spec", "expected"),
    [
        ("<p>1000 <del>100</del>", "p", 1000),
        ("<p>1000<del>100</del>", "p", 1000),
        ("<p><del>100</del>", "del", 100),
        ("<p>Price: <del>100</del>80", {"label": "Price"}, 80),
        ("<p>Price: 1000 <del>100</del> | Stock: 2", {"label": "Price"}, 1000),
        ("<p><del>100</del> 1000", {"css": "p", "regex": r"\d+$"}, 1000),
        ("<p data-n=1000><del>100</del>", "p::attr(data-n)", 1000),
        ("<html lang=de><p data-n=1.234>x", {"xpath": "//p/@data-n"}, 1.234),
        ("<html lang=de><p>1.234", {"xpath": "//p/text()"}, 1234),
    ],
)
def test_a_number_is_read_by_where_it_stands(html, spec, expected):
    assert value_of(html, spec, NUMBER) == expected


@pytest.mark.parametrize(
    "text",
    ["2026-03-05 24:00", "2026. 3. 5.(목) 24:00", "2026년 3월 5일 24시", "2026-03-05 00:00 ~ 03-09 24:00"],
)
def test_a_deadline_at_midnight_keeps_the_date_that_is_written(text):
    assert value_of(f"<p>{text}", "p", DATE) == "2026-03-05"


SPIDERS_PAGE = """<html><body><h1 class="top big">Bids</h1><p>one<!-- note --> two <b>bold</b>three</p>
<table id="a"><tr><td>1</td><td><a href="/x?id=7">x</a></td></tr><tr><td>2</td></tr></table>
<table id="b"><tbody><tr><td>3</td></tr></tbody></table></body></html>"""


@pytest.mark.parametrize(
    "xpath",
    [
        *("//h1/text()", "/html/body/p/text()[2]", "//p//text()", "//a/@href", "body/h1/@class"),
        *("//table/tr/td[1]/text()", "//tbody/tr/td/text()", "//td[.='1']/following-sibling::td//text()"),
        *("normalize-space(//p)", "substring-after(//a/@href, '=')", "//*[has-class('big')]/text()"),
        r"//a[re:test(@href, 'id=\d')]/text()",
    ],
)
def test_an_xpath_gives_what_it_gives_in_parsel(xpath):
    expected = [text.strip() for text in parsel.Selector(SPIDERS_PAGE).xpath(xpath).getall()]
    assert expected and value_of(SPIDERS_PAGE, {"xpath": xpath}, array(TEXT)) == expected


@pytest.mark.parametrize(
    ("xpath", "shape", "expected"),
    [
        ("//p", TEXT, "one two boldthree"),
        ("//table[@id='a']/tbody/tr[2]", TEXT, "2"),
        ("count(//table/tr)", INTEGER, 2),
        ("boolean(//h2)", BOOLEAN, False),
        ("number(//h1)", NUMBER, None),
        ("//a", URI, f"{SITE}/x?id=7"),
        ("//a/@href", URI, f"{SITE}/x?id=7"),
        ("//comment()", TEXT, "note"),
        ("//namespace::*", TEXT, None),
    ],
)
def test_an_xpath_may_give_elements_numbers_or_truths(xpath, shape, expected):
    assert value_of(SPIDERS_PAGE, {"xpath": xpath}, shape) == expected


@pytest.mark.parametrize("call", ["document('{}')", "doc('{}')", "unparsed-text('{}')"])
@pytest.mark.parametrize("form", ["{}", "//h1[{}]"])
def test_an_xpath_reads_no_file(tmp_path, call, form):
    (file := tmp_path / "a.xml").write_text("<a>secret</a>")
    reading = read_as(SPIDERS_PAGE, object_of(it=TEXT), {"it": {"xpath": form.format(call.format(file))}})
    assert reading.error.code == "PARSE_FAILURE" and "not valid XPath" in reading.error.message


LD = '<script type="application/ld+json">{}</script>'.format


@pytest.mark.parametrize(
    ("content", "spec", "expected"),
    [
        ('{"a": {"b": "x"}}', {"json": "a.b"}, "x"),
        ('[{"b": "x"}]', {"json": "[0].b"}, "x"),
        ('{"a": {"b": 1}}', {"json": "a"}, None),
        ('{"a": null}', {"json": "length(a)"}, None),
        ('{"a": "<p>x</p><p>y &amp; z</p>"}', {"json": "a"}, "x\ny & z"),
        ('{"a": "x\\u0000\\ud800"}', {"json": "a"}, "x\ufffd"),
        ('<script id=d type=application/json>{"a": "x"}</script>', {"css": "#d", "json": "a"}, "x"),
        (
            """<div data-state='{"a": "x"}'></div>""",
            {"css": "div", "attribute": "data-state", "json": "a"},
            "x",
        ),
        ('<script>{"a": "x"}</script>', {"xpath": "//script/text()", "json": "a"}, "x"),
        (LD('{"b": 1}') + LD('{"a": "x",}'), {"css": "script", "json": "a"}, "x"),
        (LD('{"@graph": [{"b": 1}, {"a": "x"}]}'), {"json": "a"}, "x"),
        (
            LD('{"@graph": [{"a": 1}, {"@type": "J", "a": "x"}]}'),
            {"json": '"@graph"[?"@type"==\'J\'].a'},
            "x",
        ),
        (
            '<script>var n = 1; window.__STATE__ = {"a": "x"}; go();</script>',
            {"css": "script", "json": "a"},
            "x",
        ),
        ('<script>var p = {"a": 1}, q = {"a": "x"};</script>', {"json": "q.a"}, "x"),
        ('<script>window["S"] = [{"a": "x"}]</script>', {"json": "S[0].a"}, "x"),
        ("""<script>s = JSON.parse('{"a": "it\\'s"}')</script>""", {"json": "s.a"}, "it's"),
        (
            "<script>s = { // }\n b: undefined, c: !0, f: function() {}, a: ['\\x41}',], }</script>",
            {"json": "a[0]"},
            "A}",
        ),
        ("<script>s = {b: undefined}</script>", {"json": "b"}, None),
        ('<script>s = {"a": {"b": 1}</script>', {"json": "b"}, None),
    ],
)
def test_json_is_read_from_a_reply_a_script_or_an_attribute(content, spec, expected):
    assert value_of(content, spec) == expected


def test_json_gives_typed_rows():
    reply = '{"rows": [{"id": 7, "n": 1.5, "ok": false, "t": ["a", "a"]}, null, {"id": 8, "n": "1.234"}]}'
    shape = array(object_of(url=URI, n=NUMBER, ok=BOOLEAN, t=array(TEXT)))
    fields = {
        "url": {"json": "id", "template": "/v/{1}"},
        **{name: {"json": name} for name in ("n", "ok", "t")},
    }
    assert value_of(reply, {"json": "rows", "fields": fields}, shape) == [
        {"url": f"{SITE}/v/7", "n": 1.5, "ok": False, "t": ["a", "a"]},
        {"url": f"{SITE}/v/8", "n": 1.234, "ok": None, "t": []},
    ]


@pytest.mark.parametrize(
    ("html", "spec", "shape", "expected"),
    [
        ("<p>No. 12-3", {"css": "p", "regex": r"(\d+)-(\d)"}, TEXT, "12"),
        ("<p>No. 12-3", {"css": "p", "regex": r"\d+-\d"}, TEXT, "12-3"),
        (
            "<p>No. 12-3",
            {"css": "p", "regex": r"(\d+)-(\d)(x)?", "template": "{2}/{1}{3} {a}"},
            TEXT,
            "3/12 {a}",
        ),
        ("<p>none<p>7", {"css": "p", "regex": r"\d"}, INTEGER, 7),
        ("<p>none", {"css": "p", "regex": r"\d", "template": "n{0}"}, TEXT, None),
        ("<p>Views 120 today", {"regex": r"Views (\d+)"}, INTEGER, 120),
        ("<script>var id = 42;</script>", {"css": "script", "regex": r"id = (\d+)"}, INTEGER, 42),
        ("""<a href="javascript:goView('123')">x</a>""", {"css": "a"}, URI, None),
        (
            """<a href="javascript:goView('123')">x</a>""",
            {"css": "a", "regex": r"goView\('(\d+)'\)", "template": "/view?id={1}"},
            URI,
            f"{SITE}/view?id=123",
        ),
        ("<img src=/blank.gif data-src=/a.jpg>", {"css": "img"}, URI, f"{SITE}/a.jpg"),
        ("<p>https://other.example/a", {"css": "p"}, URI, "https://other.example/a"),
        ("<p>to be announced", {"css": "p"}, URI, None),
    ],
)
def test_a_value_is_transformed_before_it_is_typed(html, spec, shape, expected):
    assert value_of(html, spec, shape) == expected


def test_captions_that_only_a_space_parts_keep_their_own_values():
    line = "<p>작성자 : 홍 길동 조회수 : 120</p>"
    assert [value_of(line, {"label": label}) for label in ("작성자", "조회수")] == ["홍 길동", "120"]


@pytest.mark.parametrize(("language", "written"), [("ko", "39.03.05"), ("en", "5-Mar-39")])
def test_a_deadline_with_a_two_digit_year_may_be_years_away(language, written):
    page = f'<html lang="{language}"><p class="closes">{written}</p></html>'
    assert value_of(page, {"css": ".closes"}, DATE) == "2039-03-05"
