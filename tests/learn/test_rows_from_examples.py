"""Two rows give a rule for the whole table."""

import json

import pytest

from tests.support.own_fields import DATE, HOST, INTEGER, TEXT, URL, array, learn, read, thing, type_of

BOARD = type_of(rows=array(thing(title=TEXT, url=URL, posted=DATE)))
TITLES = (
    "도서관 휴관 안내",
    "주민 설명회 개최",
    "하천 정비 공사 입찰",
    "직원 채용",
    "겨울철 제설 대책",
    "세금 납부 기한",
)
MENU = '<ul class="gnb"><li><a href="/">처음</a><li><a href="/about">소개</a></ul>'


def rows(start, count=5):
    return [(start - n, TITLES[(start - n) % 6], f"2026-03-{20 - n // 2}") for n in range(count)]


def values(given):
    return [
        {"title": title, "url": f"https://{HOST}/read?no={no}", "posted": day} for no, title, day in given
    ]


def link(no, title):
    return f'<a href="/read?no={no}">{title}</a>'


def each(markup, given):
    return "".join(
        markup.format(no=no, title=title, day=day, link=link(no, title)) for no, title, day in given
    )


def by_day(given):
    days = dict.fromkeys(day for _, _, day in given)
    return "".join(
        f"<h3>{day}</h3><ul>{each('<li>{link}</li>', [row for row in given if row[2] == day])}</ul>"
        for day in days
    )


HEAD = "<tr><th>번호<th>제목<th>등록일"
ROW = "<tr><td>{no}<td>{link}<td>{day}"
LAYOUTS = {
    "a table": lambda given: f"<table>{HEAD}{each(ROW, given)}</table>",
    "plain headers and a pager": lambda given: (
        f"<table>{HEAD.replace('th>', 'td>')}{each(ROW, given)}<tr><td colspan=3><a href='?p=2'>2</a></table>"
    ),
    "pinned notices": lambda given: (
        f"<table>{HEAD}<tr class=notice><td>공지<td>{link(1, '이용 수칙')}<td>2025-01-01{each(ROW, given)}</table>"
    ),
    "striped rows": lambda given: (
        "<table>"
        + "".join(
            each(ROW.replace("<tr>", f"<tr class={'ab'[n % 2]}row>"), [row]) for n, row in enumerate(given)
        )
        + "</table>"
    ),
    "cards": lambda given: each('<div class="card"><h4>{link}</h4><span>등록 {day}</span></div>', given),
    "cards that are links": lambda given: each(
        '<a class="item" href="/read?no={no}"><b>{title}</b><time>{day}</time></a>', given
    ),
    "definitions": lambda given: f"<dl>{each('<dt>{link}</dt><dd>{day}</dd>', given)}</dl>",
    "two lines a row": lambda given: (
        "<table>"
        + each("<tr class=top><td>{link}</tr><tr class=under><td>관리자<td>{day}</tr>", given)
        + "</table>"
    ),
    "groups under a date": by_day,
    "script links": lambda given: (
        "<table>"
        + each("""<tr><td><a href="#" onclick="goView('{no}'); return false">{title}</a><td>{day}""", given)
        + "</table>"
    ),
    "one line each": lambda given: (
        f"<div id=list>{each('<p>{link} ({day})</p>', given)}</div><p>문의 바람</p>"
    ),
    "a script's state": lambda given: "<script>var LIST = {};</script>".format(
        json.dumps({"items": [{"t": t, "href": f"/read?no={no}", "d": d} for no, t, d in given]})
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_two_rows_give_all_rows(name):
    first, later = rows(900), rows(721, 6)
    proposal = learn(BOARD, [MENU + LAYOUTS[name](first)], [{"rows": values(first)[:2]}])
    assert read(BOARD, proposal, MENU + LAYOUTS[name](later))["rows"] == values(later), proposal.selectors
    assert not proposal.evidence.doubts


def test_one_row_is_enough_for_a_table():
    first, later = rows(900), rows(721)
    proposal = learn(BOARD, [LAYOUTS["a table"](first)], [{"rows": values(first)[:1]}])
    assert read(BOARD, proposal, LAYOUTS["a table"](later))["rows"] == values(later)


def test_a_header_names_its_column_wherever_it_moves():
    kind = type_of(rows=array(thing(name=TEXT, won=INTEGER)))
    table = "<table><tr><th>팀<th>승<th>패<tr><td>갈매기<td>9<td>3<tr><td>독수리<td>7<td>5</table>"
    proposal = learn(kind, [table], [{"rows": [{"name": "갈매기", "won": 9}, {"name": "독수리", "won": 7}]}])
    moved = "<table><tr><th>순위<th>팀<th>패<th>승<tr><td>1<td>곰<td>2<td>8</table>"
    assert read(kind, proposal, moved) == {"rows": [{"name": "곰", "won": 8}]}


def test_a_row_may_hold_an_array_and_lack_a_cell():
    kind = type_of(shops=array(thing(name=TEXT, note=TEXT, tags=array(TEXT))))
    shop = '<div class="shop"><h3>{}</h3>{}<ul>{}</ul></div>'.format
    first = shop("갯마을", '<p class="note">휴무</p>', "<li>회<li>탕") + shop("산마을", "", "<li>전")
    example = [
        {"name": "갯마을", "note": "휴무", "tags": ["회", "탕"]},
        {"name": "산마을", "note": None, "tags": ["전"]},
    ]
    proposal = learn(kind, [first], [{"shops": example}])
    assert read(kind, proposal, shop("들마을", "", "<li>밥<li>국<li>떡")) == {
        "shops": [{"name": "들마을", "note": None, "tags": ["밥", "국", "떡"]}]
    }


def learn_board(board):
    """From two rows of one page, and three more pages."""
    pages = [board(rows(start)) for start in (900, 880, 860, 840)]
    return learn(BOARD, pages, [{"rows": values(rows(900))[:2]}])


PINNED = f"<td>공지<td>{link(1, '이용 수칙')}<td>2025-01-01"
NOT_ROWS = {
    "notices with a class": (f"<tr class=notice>{PINNED}" * 3, ""),
    "notices with no number": (f"<tr>{PINNED}" * 3, ""),
    "a closing line": ("", "<tr><td colspan=2>마지막 갱신<td>2026-03-21"),
}


@pytest.mark.parametrize("name", NOT_ROWS)
def test_what_is_no_row_is_left_out_of_every_page(name):
    def board(given):
        return f"<table>{HEAD}{NOT_ROWS[name][0]}{each(ROW, given)}{NOT_ROWS[name][1]}</table>"

    assert read(BOARD, learn_board(board), board(rows(721)))["rows"] == values(rows(721))


def test_badges_that_the_examples_rows_lack_stay_out_of_a_title():
    badges = ("", "", ' <span class="count">[3]</span>', '<em class="icon">N</em>', "")

    def board(given):
        marked = [(no, title + badge, day) for (no, title, day), badge in zip(given, badges, strict=True)]
        return f"<table>{HEAD}{each(ROW, marked)}</table>"

    assert read(BOARD, learn_board(board), board(rows(721)))["rows"] == values(rows(721))


def test_attachments_are_known_by_their_script_and_keep_their_brackets():
    def notice(*names):
        links = (
            f"""<a href="javascript:down('{n}')">{name} ({n}.5KB)</a> <a href="#">미리보기</a>"""
            for n, name in enumerate(names, 71)
        )
        return f"<table><tr><th>부서<td><a href='/d'>총무과</a><tr><th>첨부<td>{'<br>'.join(links)}</table>"

    def files(*names):
        return {
            "files": [{"name": name, "url": f"https://{HOST}/f?id={n}"} for n, name in enumerate(names, 71)]
        }

    kind, later = type_of(files=array(thing(name=TEXT, url=URL))), ("공고(수정).hwp", "도면.pdf")
    proposal = learn(kind, [notice("공고.hwp"), notice("서식.hwp", "내역.xls")], [files("공고.hwp")])
    assert read(kind, proposal, notice(*later)) == files(*later)


def test_an_example_may_give_every_row_of_a_long_table():
    given = [(no, f"{TITLES[no % 6]} {no}", "2026-03-20") for no in range(900, 650, -1)]
    assert learn(BOARD, [LAYOUTS["a table"](given)], [{"rows": values(given)}]).evidence.doubts == ()
