from dataclasses import replace
from datetime import timedelta

import pytest

from issuetracker import Code, CrawlError, parse_links, parse_page
from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.rule_keys import key_warnings
from issuetracker.domain.rules import Rule
from issuetracker.extract.rules import apply
from issuetracker.extract.rules.compiled import rule_faults
from tests.support.reading import (
    FETCHED_AT,
    LIST_SELECTORS,
    PAGE_SELECTORS,
    URL,
    article_html,
    page_rule,
    read,
)
from tests.support.user_types import (
    DATE,
    DATE_TIME,
    INTEGER,
    TEXT,
    URI,
    array,
    object_of,
    options_for,
    read_as,
    value_of,
)

TENDER = object_of(
    ["subject", "budget"],
    subject=TEXT,
    budget=INTEGER,
    closes=DATE,
    state={"enum": ["진행중", "마감"]},
    files=array(object_of(["url"], name=TEXT, url=URI)),
)
FIELDS = {
    "subject": {"css": "h1"},
    "budget": {"label": "예산"},
    "closes": {"css": "#__NEXT_DATA__", "json": "props.tender.closes"},
    "files": {
        "css": ".files li",
        "fields": {
            "name": {"xpath": ".//a"},
            "url": {
                "css": "a",
                "attribute": "onclick",
                "regex": r"down\('(\d+)'\)",
                "template": "/file?id={1}",
            },
        },
    },
}
RULE = Rule("post.example", "tender", {"fields": FIELDS})
OPTIONS = options_for("tender", TENDER, generic=True)
PRESS = {"fields": {"press": {"css": ".press"}}}
PRODUCT = """<script type="application/ld+json">{"@type": "Product", "name": "Stool", "brand": "Shop",
  "offers": {"price": "12.00", "priceCurrency": "EUR"}}</script><h1>Stool</h1><p class=press>Oak"""


def tender(budget="1억 2,000만원", closes="2026-03-05", action="down('7')"):
    return f"""<h1>청사 보수</h1><table><tr><th>예산<td>{budget}</table>
      <ul class=files><li><a onclick="{action}">공고문</a></ul>
<script id=__NEXT_DATA__ type=application/json>{{"props": {{"tender": {{"closes": "{closes}"}}}}}}</script>"""


@pytest.mark.parametrize("asked", ["tender", None])
def test_a_record_has_the_common_keys_and_typed_fields(asked):
    record = read(tender(), RULE, page_rule(), options=OPTIONS, target_type=asked).record
    assert record.title == "청사 보수"
    assert record.to_json() == {
        "id": record.id,
        "url": URL,
        "target_type": "tender",
        "via": "rule",
        "rule_id": None,
        "rule_version": 1,
        "fields": {
            "subject": "청사 보수",
            "budget": 120_000_000,
            "closes": "2026-03-05",
            "state": None,
            "files": [{"name": "공고문", "url": "https://post.example/file?id=7"}],
        },
        "fetched_at": FETCHED_AT.isoformat(),
        "context": None,
    }


@pytest.mark.parametrize(
    ("html", "message"),
    [
        (tender(budget="미정"), 'budget (label "예산") gave "미정", which is not a whole number'),
        (tender(budget="1.5"), 'gave "1.5", which is not a whole number'),
        (tender(budget=""), 'budget (label "예산") matched no text'),
        (tender().replace("예산", "금액"), 'budget (label "예산") matched nothing'),
        (tender(action="open()"), "matched no link in row 1"),
    ],
)
def test_a_required_field_that_is_missing_or_mistyped_is_named(html, message):
    reading = read(html, RULE, options=OPTIONS, target_type="tender")
    assert (reading.record, reading.error.code, reading.observation.ok) == (None, Code.PARSE_FAILURE, False)
    assert message in reading.error.message


def test_an_optional_field_of_the_wrong_type_is_null_and_counts_as_a_miss():
    reading = read(tender(closes="soon"), RULE, options=OPTIONS)
    assert reading.record.fields["closes"] is None
    lengths = {path: field.length for path, field in reading.observation.fields.items()}
    assert lengths == {"subject": 5, "budget": 9, "closes": 0, "files": 1, "files.name": 1, "files.url": 1}


def test_a_record_with_no_value_at_all_is_a_failure():
    reading = read_as(article_html(), object_of(a=TEXT), {"a": ".absent"})
    assert reading.error.code is Code.PARSE_FAILURE and ".absent" in reading.error.message


def test_a_notice_is_no_record():
    assert read_as("<h1>404 Not Found</h1>", object_of(a=TEXT), {"a": "h1"}).error.code is Code.NOT_FOUND


def test_an_untyped_page_without_the_required_fields_is_read_as_before():
    assert read(article_html(), RULE, page_rule(), options=OPTIONS).record.target_type == "page"
    unruled = read(article_html(), RULE, options=OPTIONS)
    assert (unruled.target_type, unruled.error.code) == ("page", Code.NO_RULE)
    assert "it is no tender: budget" in unruled.error.message


def test_a_path_pattern_says_that_the_page_is_of_the_rules_type():
    reading = read(article_html(), replace(RULE, path_pattern="^/news/"), page_rule(), options=OPTIONS)
    assert (reading.record, reading.target_type, reading.error.code) == (None, "tender", Code.PARSE_FAILURE)


@pytest.mark.parametrize(
    ("reply", "rules", "asked", "code"),
    [
        ('{"a": 1}', [], None, Code.UNSUPPORTED_CONTENT),
        ('{"a": 1}', [page_rule()], "page", Code.UNSUPPORTED_CONTENT),
        ('{"a": 1}', [], "tender", Code.NO_RULE),
        ('{"a": 1}', [RULE], None, Code.PARSE_FAILURE),
        ('{"a": ', [RULE], "tender", Code.UNSUPPORTED_CONTENT),
    ],
)
def test_a_json_reply_needs_a_rule_that_reads_json(reply, rules, asked, code):
    reading = read(reply, *rules, options=OPTIONS, target_type=asked)
    assert (reading.record, reading.error.code) == (None, code)


def test_a_relative_date_does_not_make_a_record_change():
    def digest(text, hours):
        at = FETCHED_AT + timedelta(hours=hours)
        return read_as(f"<p>{text}", object_of(at=DATE_TIME), {"at": "p"}, fetched_at=at).record.digest()

    assert digest("3 hours ago", 0) == digest("3 hours ago", 1)
    assert digest("2026-03-05 10:00", 0) != digest("2026-03-05 11:00", 0)


def test_an_array_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(apply, "MAX_ITEMS", 2)
    assert value_of("<p>a<p>b", "p", array(TEXT)) == ["a", "b"]
    assert "gives over 2 items" in read_as("<p>a<p>b<p>c", object_of(a=array(TEXT)), {"a": "p"}).error.message


def test_a_rule_adds_text_fields_to_a_built_in_type():
    html = article_html(after="<p class=press>12")
    assert parse_page(html, URL, PAGE_SELECTORS | PRESS).fields == {"press": "12"}
    assert read(html, page_rule(**PRESS)).record.to_json()["fields"] == {"press": "12"}
    assert "fields" not in read(html, page_rule()).record.to_json()
    product = read(PRODUCT, Rule("post.example", "product", PRESS)).record.to_json()
    assert (product["via"], product["price"], product["fields"]) == ("structured", "12.00", {"press": "Oak"})


def test_a_schema_adds_typed_fields_for_all_hosts():
    html, options = (
        article_html(after="<p class=press>12"),
        options_for("page", object_of(press=INTEGER), generic=True),
    )
    readings = [read(html, *rules, options=options) for rules in ([page_rule(**PRESS)], [page_rule()], [])]
    assert [reading.record.fields for reading in readings] == [
        {"press": 12},
        {"press": None},
        {"press": None},
    ]


def test_a_product_that_lacks_a_required_added_field_waits_for_a_rule():
    reading = read(PRODUCT, options=options_for("product", object_of(["press"], press=TEXT)))
    assert (reading.record.via, reading.error.code) == (
        "generic",
        Code.NO_RULE,
    ) and "press" in reading.error.message


BOARD = """<table><tr><th>제목<th>조회<tr><td><a href="javascript:goView('1')">하나</a><td>1,200
  <tr><td><a href="javascript:goView('2')">둘</a><td></table>"""
BOARD_SELECTORS = {
    "item_container": {"css": "tr", "fields": {"views": {"label": "조회"}}},
    "item_link": {"css": "a", "regex": r"goView\('(\d+)'\)", "template": "/view/{1}"},
}


def test_a_lists_items_take_fields_and_script_links():
    assert [link.to_json() for link in parse_links(BOARD, URL, BOARD_SELECTORS)] == [
        {
            "url": "https://post.example/view/1",
            "title": "하나",
            "snippet": None,
            "fields": {"views": "1,200"},
        },
        {"url": "https://post.example/view/2", "title": "둘", "snippet": None, "fields": {"views": None}},
    ]
    options = options_for("list", object_of(links=array(object_of(views=INTEGER))))
    record = read(
        BOARD, Rule("post.example", "list", BOARD_SELECTORS), options=options, target_type="list"
    ).record
    assert [link.fields for link in record.content.links] == [{"views": 1200}, {"views": None}]


def test_built_in_fields_take_the_new_locators():
    reply = '{"title": "Ferry", "body": "<p>One.</p><p>Two.</p>", "at": 1772690820, "items": [{"id": 1}]}'
    selectors = {"title": {"json": "title"}, "main_content": {"json": "body"}, "published_at": {"json": "at"}}
    article = parse_page(reply, URL, selectors, time_zone="Asia/Seoul").to_json()
    assert (article["main_content"], article["published_at"]) == ("One.\nTwo.", "2026-03-05T15:07:00+09:00")
    links = parse_links(
        reply, URL, {"item_container": {"json": "items"}, "item_link": {"json": "id", "template": "/{1}"}}
    )
    assert [(link.url, link.title) for link in links] == [("https://post.example/1", None)]
    rule = Rule("post.example", "product", {"name": {"xpath": "//h1"}, "price": {"label": "판매가"}})
    product = read(
        "<h1>의자</h1><p><b>판매가:</b> <s>15,000원</s> 12,000원", rule, target_type="product"
    ).record
    assert (product.content.name, product.content.price, product.content.currency) == ("의자", 12000, "KRW")


def test_a_field_can_refuse_the_metadata():
    html = article_html(head='<meta name=author content="The Post"><meta name=description content="More.">')
    article = parse_page(html, URL, PAGE_SELECTORS | {"author": {"css": ".by", "from_metadata": False}})
    assert (article.author, article.from_metadata) == (None, ("summary",))
    rule = Rule("post.example", "product", {"name": "h1", "brand": {"from_metadata": False}})
    assert read(PRODUCT, rule).record.content.brand is None


def test_parse_page_gives_a_notice_the_code_that_the_worker_does():
    with pytest.raises(CrawlError) as raised:
        parse_page("<h1>404 Not Found</h1><div id=content>nginx</div>", URL, PAGE_SELECTORS)
    assert raised.value.code is Code.NOT_FOUND


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"subject": None}, "subject: the selector is missing"),
        ({"subject": {"xpath": "//h1["}}, "not valid XPath"),
        ({"subject": {"json": "예산"}}, "needs double quotes"),
        ({"subject": {"json": "lenght(a)"}}, "lenght"),
        ({"subject": {"css": "h1", "regex": "(?=a)"}}, "RE2"),
        ({"subject": {"css": "h1", "regex": "(a)", "template": "{2}"}}, "no such group"),
        ({"subject": {"css": "h1", "xpath": "//h1"}}, "not both"),
        ({"subject": {"label": 5}}, '"label" must be a string'),
        ({"subject": {"xpath": "a" * 4001}}, "longer than 4000"),
        ({"subject": {"css": "h1", "fields": {"a": "b"}}}, "not an object"),
        ({"files": {"css": "li"}}, 'needs "fields" for name, url'),
        ({"files": {"css": "li", "fields": {"name": "a"}}}, "files.url: the selector is missing"),
    ],
)
def test_a_fault_in_a_users_field_is_named(change, named):
    (fault,) = rule_faults({"fields": FIELDS | change}, OPTIONS.types["tender"])
    assert named in fault


@pytest.mark.parametrize(
    ("name", "selectors", "said"),
    [
        ("page", {"images": {"css": "img", "atribute": "src"}}, 'did you mean "attribute"'),
        ("page", {"title": {"css": "h1", "exlude": ["b"]}}, 'did you mean "exclude"'),
        ("page", {"publishedAt": "time"}, 'did you mean "published_at"'),
        ("page", {"press": {"css": "b"}}, 'goes under "fields"'),
        ("page", {"checks": {"minChars": 1}}, 'did you mean "min_chars"'),
        ("list", {"item_container": {"css": "li", "fields": {"at": {"xpth": "b"}}}}, 'did you mean "xpath"'),
        ("tender", {"fields": {"budjet": "b"}}, 'did you mean "budget"'),
        ("tender", {"budget": "b"}, 'goes under "fields"'),
        ("tender", {"fields": {"files": {"css": "li", "fields": {"URL": "a"}}}}, 'did you mean "url"'),
    ],
)
def test_a_key_that_has_no_effect_gets_a_warning(name, selectors, said):
    (warning,) = key_warnings(selectors, {**BUILT_IN_TYPES, **OPTIONS.types}[name])
    assert said in warning


def test_a_sound_rule_gets_no_warning_and_python_hears_of_a_misspelt_one():
    assert key_warnings(RULE.selectors, OPTIONS.types["tender"]) == []
    assert key_warnings(LIST_SELECTORS | PRESS, BUILT_IN_TYPES["list"]) == []
    with pytest.warns(UserWarning, match="published_at"):
        parse_page(article_html(), URL, PAGE_SELECTORS | {"publishedAt": "time"})
