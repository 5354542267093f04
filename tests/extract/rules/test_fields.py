import pytest

from issuetracker.domain.built_in_types import BUILT_IN_FIELDS, BUILT_IN_TYPES
from issuetracker.extract.rules.compiled import rule_faults
from issuetracker.extract.rules.texts import field_texts
from tests.support.reading import LIST_SELECTORS, PAGE_SELECTORS, document_of


@pytest.mark.parametrize(
    ("html", "spec", "expected"),
    [
        ("<h1> </h1><h1>a</h1><h1>b</h1>", {"css": "h1"}, ["a"]),
        ("<h2>a</h2><h1>b</h1>", {"css": "h1, h2"}, ["a"]),
        ("<div>a<div>b</div></div><div>c</div>", {"css": "div", "multi": True}, ["a\nb", "c"]),
        ("<div>a<i class=ad>x</i>b<p class=ad>y</p>c</div>", {"css": "div", "exclude": [".ad"]}, ["ab\nc"]),
        ("<p class=ad>x<p>a", {"css": "p", "exclude": ".ad"}, ["a"]),
        ("<p class=ad>x", {"css": "p", "exclude": [".ad"]}, []),
        ("<p>a</p><figure><p>x</figure>", {"css": "p", "multi": True, "exclude": ["figure"]}, ["a"]),
        ("<form><p>a<p>b</form>", {"css": "p", "multi": True, "exclude": ["form"]}, ["a", "b"]),
        ("<div id=s>a<div>x</div></div>", {"css": "#s", "exclude": ["div"]}, ["a"]),
        ("<div><b>x</b><p><b>a</b></div>", {"css": "div", "exclude": ["> b"]}, ["a"]),
        ("<div hidden>a</div>", {"css": "div"}, ["a"]),
        ('<a>x</a><a data-ID=" 7 ">y</a>', {"css": "a", "attribute": "data-ID"}, ["7"]),
        ('<meta name=author content="Kim">', {"css": "meta[name=author]"}, ["Kim"]),
        ("<p>a<b>b</b></p>", {"css": "p::text"}, ["a"]),
        ("<p>a<b>b</b></p>", {"css": "p ::text"}, ["ab"]),
        ('<i title="t">x</i><p>a', {"css": "i::attr(title), p", "multi": True}, ["t", "a"]),
        ("<h1>a</h1>", "h1", ["a"]),
        ("<div>가<br>ⓒ 나<br>다 ⓒ</div>", {"css": "div", "exclude_lines": ["^ⓒ"]}, ["가\n다 ⓒ"]),
        ("<p>ad<p>a", {"css": "p", "exclude_lines": "^ad$"}, ["a"]),
    ],
)
def test_a_field_reads_its_matches(html, spec, expected):
    assert field_texts(document_of(html), BUILT_IN_FIELDS["summary"], spec) == expected


@pytest.mark.parametrize(
    ("tag", "attribute", "expected"),
    [
        ('<img src="/img/blank.gif" data-original="/a.jpg">', "src", "/a.jpg"),
        ('<img src="/tiny.jpg" data-lazy-src="/a.jpg">', "src", "/a.jpg"),
        ('<img src="/a.jpg" data-lazy="true">', "src", "/a.jpg"),
        ('<img src="data:," data-srcset="/s.jpg 320w,/a.jpg 960w">', "src", "/a.jpg"),
        ('<img src="/a.jpg" srcset="/b.jpg 2x">', "src", "/a.jpg"),
        ('<img srcset="/s.jpg, /w_9,q_7/a.jpg 2x">', "srcset", "/w_9,q_7/a.jpg"),
        ('<img src="/a.jpg">', "data-src", "/a.jpg"),
        ('<img data-src="/a.jpg"><noscript><img src="/b.jpg"></noscript>', None, "/a.jpg"),
        ('<picture><source srcset="/a.webp"><img src="data:,"></picture>', "src", "/a.webp"),
        ("<img style=\"background: url('/a.jpg')\">", "style", "/a.jpg"),
    ],
)
def test_an_image_is_the_one_that_would_be_loaded(tag, attribute, expected):
    spec = {"css": "img", "attribute": attribute, "multi": True}
    assert field_texts(document_of(tag), BUILT_IN_FIELDS["images"], spec) == [
        f"https://post.example{expected}"
    ]


@pytest.mark.parametrize(
    ("selectors", "target_type"),
    [
        (PAGE_SELECTORS | {"author": None, "colour": 3, "checks": {"min_chars": 9}}, "page"),
        (LIST_SELECTORS, "list"),
        ({"link_patterns": {"include": [r"/\d+"]}}, "list"),
        ({"price": {"css": ".price"}}, "product"),
    ],
)
def test_a_sound_rule_has_no_faults(selectors, target_type):
    assert rule_faults(selectors, BUILT_IN_TYPES[target_type]) == []


@pytest.mark.parametrize(
    ("selectors", "target_type", "named"),
    [
        ({"title": {"css": "h1"}}, "page", "main_content"),
        (PAGE_SELECTORS | {"author": {"css": "b["}}, "page", 'author: the selector "b["'),
        (PAGE_SELECTORS | {"tags": {"css": "b", "multi": "yes"}}, "page", '"multi"'),
        (PAGE_SELECTORS | {"tags": {"css": "b", "exclude": ["i:"]}}, "page", '"i:"'),
        (PAGE_SELECTORS | {"tags": ["b"]}, "page", "tags: must be an object"),
        (PAGE_SELECTORS | {"checks": {"min_chars": "many"}}, "page", "min_chars"),
        ({"link_patterns": {"include": ["(?=a)"]}}, "list", "RE2"),
        ({"link_patterns": {"include": ["a"], "limit": -1}}, "list", "limit"),
        ({"item_container": {"css": "li"}}, "list", "item_link"),
        ({"sku": {"css": "b"}}, "product", "one of name, image_url, price"),
    ],
)
def test_a_fault_is_named(selectors, target_type, named):
    (fault,) = rule_faults(selectors, BUILT_IN_TYPES[target_type])
    assert named in fault
