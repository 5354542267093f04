"""One page's values give a rule that reads the site's other pages."""

import json
from types import SimpleNamespace

import pytest

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.rules import Rule
from issuetracker.domain.urls import url_id
from issuetracker.learn.samples.sample_set import Refusal
from issuetracker.learn.selectors.by_value.cases import rule_of
from tests.support import bid_site
from tests.support.own_fields import (
    BOOLEAN,
    DATE,
    HOST,
    INTEGER,
    NUMBER,
    TEXT,
    URL,
    array,
    learn,
    read,
    thing,
    type_of,
    url,
    verdict,
)

# A page's markup with `{}` for the value; the field; the example; another page's value, and what that gives.
ONE_VALUE = {
    "a named element": (
        '<h1>공고</h1><p class="agency">{}</p>',
        TEXT,
        "부산시",
        "부산시",
        "한국 도로 공사",
        None,
    ),
    "a definition": ("<dl><dt>번호<dd>7<dt>기관<dd>{}</dl>", TEXT, "부산시", "부산시", "울산시", None),
    "a prefix": ("<p>안내</p><p>담당 부서 : {}</p>", TEXT, "총무과", "총무과", "도시 계획과", None),
    "a suffix": ("<h1>{} - 채용 공고</h1>", TEXT, "정비사", "정비사", "냉동 - 공조 기사", None),
    "both": ('<p class="by">Posted by {} (staff)</p>', TEXT, "Ann Lee", "Ann Lee", "Bo de la Cruz", None),
    "one of several parts": (
        '<p class="m">정규직 | {} | 신입</p>',
        TEXT,
        "서울",
        "서울",
        "경기 성남시",
        None,
    ),
    "a badge beside it": (
        '<h1><span class="new">N</span>{}</h1>',
        TEXT,
        "휴관 안내",
        "휴관 안내",
        "N서울타워",
        None,
    ),
    "several tags": (
        '<p class="at"><b>중구</b> {}</p>',
        TEXT,
        "세종대로 1",
        "중구 세종대로 1",
        "을지로",
        "중구 을지로",
    ),
    "capitals by style": ('<p class="k">{}</p>', TEXT, "Full time", "FULL TIME", "Contract", None),
    "an attribute": ('<i class="stars" title="{}"></i>', TEXT, "Very good", "Very good", "Poor", None),
    "a typed amount": (
        "<table><tr><th>예산<td>{}</table>",
        INTEGER,
        "1억 2,000만원",
        120000000,
        "350만 원",
        3500000,
    ),
    "an amount as shown": ('<b class="p">{}</b>', INTEGER, "12,000원", "12,000원", "9,900원", 9900),
    "a second number": ('<p class="r">3 beds, {} baths</p>', INTEGER, "2", 2, "11", 11),
    "a decimal": ('<p class="r">Rated {} of 5</p>', NUMBER, "4.5", 4.5, "3", 3),
    "a typed date": ("<p>마감: {}</p>", DATE, "2026년 4월 30일", "2026-04-30", "2026.05.02", "2026-05-02"),
    "the end of a period": (
        "<p>기간: 2026.04.01 ~ {}</p>",
        DATE,
        "2026.04.30",
        "2026-04-30",
        "2026.06.09",
        "2026-06-09",
    ),
    "a yes": ("<table><tr><th>주차<td>{}</table>", BOOLEAN, "가능", True, "불가", False),
    "a choice": ('<em class="s">{}</em>', {"enum": ["open", "closed"]}, "OPEN", "open", "Closed", "closed"),
    "a link as written": (
        '<a href="/">처음</a><a class="f" href="{}">받기</a>',
        URL,
        "a.pdf",
        "a.pdf",
        "/b.hwp",
        f"https://{HOST}/b.hwp",
    ),
    "a script's link": (
        """<a class="f" href="javascript:down('{}', 'Y')">받기</a>""",
        URL,
        "812",
        f"https://{HOST}/file.do?seq=812",
        "9",
        f"https://{HOST}/file.do?seq=9",
    ),
    "a lazy picture": (
        '<img class="photo" src="/blank.gif" data-src="{}">',
        URL,
        "/p/1.jpg",
        f"https://{HOST}/p/1.jpg",
        "/p/2.jpg",
        f"https://{HOST}/p/2.jpg",
    ),
    "a script's state": (
        '<p>상품</p><script>window.STATE = {{"item": {{"id": 1, "stock": {}}}}};</script>',
        INTEGER,
        "37",
        37,
        "5",
        5,
    ),
    "a pair in JSON": (
        '<p>차량</p><script id="d" type="application/json">{{"facts": [{{"name": "Year", "value": "2020"}},'
        ' {{"name": "Fuel", "value": "{}"}}]}}</script>',
        TEXT,
        "Diesel",
        "Diesel",
        "Petrol",
        None,
    ),
    "a reply that is JSON": ('{{"data": {{"name": "{}"}}}}', TEXT, "갯마을", "갯마을", "산마을", None),
    "paragraphs": (
        '<div class="c"><h3>내용</h3>{}<a class="top" href="#">위로</a></div>',
        TEXT,
        "<p>첫 문단이다.</p><p>둘째 문단이다.</p>",
        "첫 문단이다.\n둘째 문단이다.",
        "<p>하나.</p><p>둘.</p><p>셋.</p>",
        "하나.\n둘.\n셋.",
    ),
    "list items": (
        '<ul class="menu"><li>처음</ul><ul class="skills">{}</ul>',
        array(TEXT),
        "<li>Go<li>SQL",
        ["Go", "SQL"],
        "<li>C<li>Rust<li>Zig",
        ["C", "Rust", "Zig"],
    ),
    "items with a sign": (
        '<p class="tags">{}</p>',
        array(TEXT),
        "<a>#바다</a> <a>#여행</a>",
        ["바다", "여행"],
        "<a>#산</a>",
        ["산"],
    ),
    "items in one text": (
        "<p>Genres: {}</p>",
        array(TEXT),
        "Drama, Film noir",
        ["Drama", "Film noir"],
        "War, Comedy, Music",
        ["War", "Comedy", "Music"],
    ),
    "an object": (
        '<p class="who">{}</p>',
        thing(name=TEXT, phone=TEXT),
        '<b class="n">김담당</b> <i class="t">051-1</i>',
        {"name": "김담당", "phone": "051-1"},
        '<b class="n">이담당</b>',
        {"name": "이담당", "phone": None},
    ),
}


@pytest.mark.parametrize("name", ONE_VALUE)
def test_one_value_on_one_page_gives_a_rule(name):
    markup, schema, shown, example, other, expected = ONE_VALUE[name]
    kind = type_of(value=schema)
    proposal = learn(kind, [markup.format(shown)], [{"value": example}])
    assert read(kind, proposal, markup.format(other)) == {"value": other if expected is None else expected}
    assert proposal.evidence.sources == {"value": ("person",)}
    assert not proposal.evidence.doubts


def facts(**rows):
    return "<table>" + "".join(f"<tr><td>{k}:</td><td>{v}</td></tr>" for k, v in rows.items()) + "</table>"


def test_a_caption_beats_a_position():
    kind = type_of(tall=TEXT, heavy=TEXT)
    proposal = learn(kind, [facts(Height="7-0", Weight="240")], [{"tall": "7-0", "heavy": "240"}])
    assert read(kind, proposal, facts(Born="1990", Height="6-1", Weight="185")) == {
        "tall": "6-1",
        "heavy": "185",
    }
    assert read(kind, proposal, facts(Height="6-1", Born="1990")) == {"tall": "6-1", "heavy": None}


def test_unlabelled_samples_tell_the_value_from_a_menu_that_names_it():
    kind = type_of(city=TEXT)
    pages = [
        f'<p id="home">서울</p><div><div><span>{city}</span></div></div>' for city in ("서울", "부산", "대구")
    ]
    proposal = learn(kind, pages, [{"city": "서울"}])
    assert read(kind, proposal, pages[0].replace("<span>서울", "<span>광주")) == {"city": "광주"}
    assert proposal.evidence.unseen_urls == (url(1), url(2))


def test_null_rules_out_a_selector_that_reads_something_there():
    kind = type_of(head=TEXT, offer=TEXT)
    on_sale, plain = '<h1>Cup</h1><b id="price" class="cut">$5</b>', '<h1>Jug</h1><b id="price">$9</b>'
    proposal = learn(kind, [on_sale, plain], [{"head": "Cup", "offer": "$5"}, {"offer": None}])
    assert read(kind, proposal, plain.replace("9", "7")) == {"head": "Jug", "offer": None}


def test_examples_of_two_templates_give_alternatives():
    kind = type_of(head=TEXT)
    old, new = '<p class="x">광고</p><p class="subject">{}</p>', '<b>광고</b><b id="caption">{}</b>'
    proposal = learn(kind, [old.format("하나"), new.format("둘")], [{"head": "하나"}, {"head": "둘"}])
    assert [read(kind, proposal, each.format("셋"))["head"] for each in (old, new)] == ["셋", "셋"]


def test_the_contracts_tender_is_learned_whole():
    kind = type_of("tender", ["subject"], **bid_site.SCHEMA["properties"])
    pages = [bid_site.tender(n) for n in (31, 32, 33)]
    proposal = learn(kind, pages, [bid_site.tender_fields(f"https://{HOST}", 31)])
    assert read(kind, proposal, bid_site.tender(7)) == bid_site.tender_fields(f"https://{HOST}", 7)


def test_a_value_that_is_not_on_its_page_is_named():
    kind = type_of(head=TEXT, city=TEXT)
    proposal = learn(kind, ["<h1>공고</h1><p>부산</p>"], [{"head": "공고", "city": "부싼"}])
    assert list(proposal.selectors["fields"]) == ["head"]
    assert proposal.evidence.doubts == (
        f"city: the example gives '부싼', which is not on {url(0)} as it was fetched; copy it as the page shows it",
    )


def test_a_required_value_of_the_wrong_type_is_refused():
    refusal = verdict(type_of(required=["closes"], closes=DATE), ["<p>상시</p>"], [{"closes": "상시"}])
    assert refusal.reasons[0] == "closes: the example gives '상시', which is not a date"


def test_examples_that_no_one_selector_gives_are_disputed():
    kind = type_of(city=TEXT)
    pages = [
        f'<p class="a">{a}</p><p class="b">{b}</p>'
        for a, b in (("서울", "부산"), ("대구", "광주"), ("울산", "제주"))
    ]
    evidence = learn(kind, pages, [{"city": "서울"}, {"city": "대구"}, {"city": "제주"}]).evidence
    assert [(each.url, each.readings) for each in evidence.disputes] == [
        (url(2), {"rule": "울산", "person": "제주"})
    ]


def test_with_nothing_to_go_by_it_asks_for_an_example():
    refusal = verdict(type_of(city=TEXT), ["<h1>공고</h1><p>부산</p>"])
    assert refusal == Refusal(("nothing shows where to read city, so this host needs one example",))


def test_pages_of_another_kind_are_named_and_kept_out():
    kind = type_of(required=["budget"], budget=INTEGER)
    pages = [facts(예산="5,000원"), "<ul><li>목록</ul>", "<h1>소개</h1>"]
    proposal = learn(kind, pages, [{"budget": 5000}], counter_urls=(f"https://{HOST}/list",))
    assert proposal.evidence.sample_urls == (url(0),)
    assert "does not read 2 of the pages" in proposal.evidence.doubts[-1]
    assert proposal.path_pattern


def job(title, company, shown=None):
    data = {
        "@graph": [
            {"@type": "WebSite", "name": "Jobs"},
            {"@type": ["JobPosting"], "title": title, "datePosted": "2026-03-02", "skills": ["Go", "SQL"]}
            | {"hiringOrganization": {"@type": "Organization", "name": company}},
        ]
    }
    return f'<script type="application/ld+json">{json.dumps(data)}</script><h1>{shown or title}</h1>'


def test_fields_that_schema_org_names_need_no_example():
    kind = type_of(
        "job", title=TEXT, date_posted=DATE, hiring_organization=TEXT, skills=array(TEXT), perk=TEXT
    )
    proposal = learn(kind, [job("Welder", "Dock Ltd"), job("Pilot", "Air Ltd")])
    assert read(kind, proposal, job("Cook", "Inn Ltd")) == {
        "title": "Cook",
        "date_posted": "2026-03-02",
        "hiring_organization": "Inn Ltd",
        "skills": ["Go", "SQL"],
        "perk": None,
    }
    assert proposal.evidence.sources["title"] == ("metadata",)
    assert any("perk" in note for note in proposal.evidence.notes)


def test_microdata_names_fields_too():
    kind = type_of("book", title=TEXT, price=NUMBER)
    book = (
        '<div itemscope itemtype="https://schema.org/Book"><h2 itemprop="name">{}</h2>'
        '<p itemprop="offers" itemscope><meta itemprop="price" content="{}"></p></div>'
    ).format
    assert read(kind, learn(kind, [book("Tides", "9.5")]), book("Salt", "12")) == {
        "title": "Salt",
        "price": 12,
    }


def test_a_person_outranks_the_pages_data_and_the_reviewer_sees_both():
    kind = type_of("job", title=TEXT)
    pages = [job("Apply now", "A", "Welder"), job("Great job", "B", "Pilot")]
    proposal = learn(kind, pages, [{"title": "Welder"}])
    assert read(kind, proposal, job("Hiring", "C", "Cook")) == {"title": "Cook"}
    assert proposal.evidence.disputes[0].readings == {"person": "Welder", "metadata": "Apply now"}


def test_a_person_and_the_pages_data_are_two_sources():
    proposal = learn(type_of("job", title=TEXT), [job(t, "A") for t in "XYZ"], [{"title": "X"}])
    assert proposal.evidence.sources == {"title": ("person", "metadata")}
    assert proposal.evidence.auto_enable_objections() == []


def test_other_sites_values_choose_between_two_places():
    kind = type_of(code=TEXT)
    pages = ['<i class="aa">1234</i><i class="bb">1234</i>', '<i class="aa">88</i><i class="bb">5678-01</i>']
    peers = tuple({"code": code} for code in ("1111-22", "4040-10", "9876-54"))
    assert learn(kind, pages, [{"code": "1234"}]).selectors["fields"]["code"] == {"css": ".aa"}
    assert learn(kind, pages, [{"code": "1234"}], peers=peers).selectors["fields"]["code"] == {"css": ".bb"}


def test_values_unlike_other_sites_are_a_doubt():
    peers = tuple({"phone": phone} for phone in ("051-123-4567", "02-987-6543", "031-555-0000"))
    evidence = learn(type_of(phone=TEXT), ["<h1>총무과</h1>"], [{"phone": "총무과"}], peers=peers).evidence
    assert "unlike its values on other sites" in evidence.doubts[0]


def test_a_repair_relearns_from_records_only_what_broke():
    kind = type_of(head=TEXT, views=INTEGER, city=TEXT)
    mine = {"head": {"xpath": "//h1"}, "views": {"label": "조회"}, "city": {"css": ".gone"}}
    body = '<h1>{}</h1><p>조회 {}</p><p class="place">{}</p><p class="n">{}</p>'.format
    rows = [("하나", 50, "서울", 7), ("둘", 60, "부산", 2), ("셋", 70, "대구", 3)]
    earlier = {
        url_id(url(n)): {"fields": {"head": head, "views": 7 + n, "city": city}}
        for n, (head, _, city, _) in enumerate(rows)
    }
    active = Rule(HOST, kind.name, {"fields": mine}, "^/view")
    proposal = learn(kind, [body(*row) for row in rows], active=active, earlier=earlier)
    assert proposal.selectors["fields"] == {**mine, "city": {"css": ".place"}}
    assert proposal.evidence.sources["city"] == ("stored record",)
    assert proposal.path_pattern == "^/view"


def test_a_field_that_no_other_sample_has_is_a_doubt():
    pages = ['<h1>하나</h1><p id="only">특가</p>', "<h1>둘</h1>", "<h1>셋</h1>"]
    evidence = learn(type_of(head=TEXT, deal=TEXT), pages, [{"head": "하나", "deal": "특가"}]).evidence
    assert evidence.doubts == ("deal is found on none of the 2 other samples",)


def test_a_line_with_no_name_is_known_by_its_icon():
    kind = type_of(place=TEXT)
    body = '<div>{}<p><i class="pin"></i>{}</p></div>'.format
    proposal = learn(kind, [body("<p>휴무</p>", "부산 중구")], [{"place": "부산 중구"}])
    assert read(kind, proposal, body("", "서울 종로구")) == {"place": "서울 종로구"}


def test_a_former_price_is_neither_the_selling_price_nor_another_products():
    def product(n, former=""):
        related = '<ul class="related"><li><p class="price"><del>5,000원</del><b>4,000</b>원</ul>'
        return f'<h1>의자 {n}호</h1><p class="price">{former}<b>{n}9,900</b>원</p>{related}'

    kind = type_of(name=TEXT, was=INTEGER)
    pages = [product(1, "<del>30,000원</del>"), product(2), product(3, "<del>50,000원</del>"), product(4)]
    proposal = learn(kind, pages, [{"name": "의자 1호", "was": 30000}])
    assert [read(kind, proposal, page)["was"] for page in pages] == [30000, None, 50000, None]


@pytest.mark.parametrize("example", [["서울"], ["서울", "인천"]])
def test_items_in_one_text_are_split(example):
    kind, job = type_of(areas=array(TEXT)), "<dl><dt>지역<dd>{}<dt>형태<dd>정규직</dl>".format
    proposal = learn(kind, [job(", ".join(example)), job("부산, 대구")], [{"areas": example}])
    assert read(kind, proposal, job("광주, 대전, 울산")) == {"areas": ["광주", "대전", "울산"]}


@pytest.mark.parametrize(
    ("item", "keys", "text", "items"),
    [
        (TEXT, {"split": "[,/]"}, "가, 나/다,, ", ["가", "나", "다"]),
        (TEXT, {"split": " "}, "가 나", ["가", "나"]),
        (TEXT, {"split": ",*"}, "가나,다", ["가나", "다"]),
        (TEXT, {"split": ",", "regex": ": (.+)"}, "지역: 가, 나", ["가", "나"]),
        (INTEGER, {"split": "/"}, "1,000원 / 2만원", [1000, 20000]),
        (URL, {"split": ";", "attribute": "title"}, "/a;/b", [f"https://{HOST}/a", f"https://{HOST}/b"]),
    ],
)
def test_split_parts_a_text_before_its_items_are_typed(item, keys, text, items):
    rule = SimpleNamespace(selectors={"fields": {"items": {"css": "p", **keys}}})
    assert read(type_of(items=array(item)), rule, f'<p title="{text}">{text}</p>') == {"items": items}


def test_split_is_refused_on_a_single_value():
    with pytest.raises(CrawlError, match="is for an array"):
        rule_of(type_of(name=TEXT).user_fields[0], {"css": "p", "split": ","})


def test_an_object_of_nulls_is_no_fault():
    kind = type_of(subject=TEXT, boss=thing(name=TEXT))
    proposal = learn(kind, ["<h1>도로 보수</h1>"], [{"subject": "도로 보수", "boss": {"name": None}}])
    assert proposal.evidence.doubts == ()


def test_a_value_that_is_on_its_page_is_not_said_to_be_missing():
    page = f"<p>{'가나다 라마바 ' * 200}도로 보수{' 사아자 차카타' * 200}</p>"
    refusal = verdict(type_of(subject=TEXT), [page], [{"subject": "도로 보수"}])
    assert "no selector gives just that" in refusal.reasons[0]
