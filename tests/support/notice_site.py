"""An invented board of notices whose values differ from page to page, for learning a user's type."""

from tests.support.field_model import pointing_at
from tests.support.model_server import ModelServer
from tests.support.user_types import DATE, INTEGER, TEXT, URI, array, object_of

SCHEMA = {"title": "notice", **object_of(["subject"], subject=TEXT, buyer=TEXT, budget=INTEGER, closes=DATE)}
RULE = {
    "fields": {
        "subject": {"css": "h1.subject"},
        "buyer": {"label": "발주처"},
        "budget": {"label": "예산"},
        "closes": {"label": "마감일"},
    }
}
BOARD_SCHEMA = {"title": "board", **object_of(rows=array(object_of(subject=TEXT, url=URI, budget=INTEGER)))}

_BUYERS = ("갯마을 항만 공사", "솔숲 교육청", "바다 군청", "등대 관리소", "어촌 협동 조합")
_WORKS = ("방파제 보수", "도서관 증축", "여객선 부두 정비", "시장 지붕 교체", "공원 조명 설치", "수로 준설")
_TERMS = """<p>입찰을 다음과 같이 공고합니다. 참가하려는 업체는 마감일까지 서류를 갖추어 제출하여야 하며,
현장 설명회는 따로 열지 않습니다. 자세한 내용은 첨부한 공고문을 확인하시기 바랍니다.</p>"""


def values(number):
    return {
        "subject": f"{_WORKS[number % len(_WORKS)]} {number + 1}차 공사",
        "buyer": _BUYERS[number % len(_BUYERS)],
        "budget": 12_500_000 + 1_370_000 * number,
        "closes": f"2026-04-{number % 28 + 1:02}",
    }


def shown(number):
    """The values as the page words them."""
    typed = values(number)
    return typed | {"budget": f"{typed['budget']:,}원", "closes": typed["closes"].replace("-", ".")}


def example(url, number, *names):
    return {
        "url": url,
        "fields": {name: text for name, text in shown(number).items() if name in names or not names},
    }


def pointing_model():
    return ModelServer(pointing_at(lambda url: shown(int(url.rpartition("/")[2]))))


def _page(content):
    return f"""<!DOCTYPE html><html lang="ko"><head><meta charset="utf-8"><title>입찰 공고</title></head><body>
<div class="gnb"><a href="/">홈</a> <a href="/about">소개</a></div>{content}
<div class="footer">갯마을 조달</div></body></html>"""


def notice(number, *, budget_caption="예산"):
    v = shown(number)
    facts = (("발주처", v["buyer"]), (budget_caption, v["budget"]), ("마감일", v["closes"]))
    rows = "".join(f"<tr><th>{caption}</th><td>{text}</td></tr>" for caption, text in facts)
    return _page(f'<h1 class="subject">{v["subject"]}</h1><table>{rows}</table>{_TERMS}')


def redesigned_notice(number):
    v = shown(number)
    facts = (("접수 기한", v["closes"]), ("수요 기관", v["buyer"]), ("추정 가격", v["budget"]))
    rows = "".join(f"<dt>{caption}</dt><dd>{text}</dd>" for caption, text in facts)
    return _page(f'<main><h2 class="tit">{v["subject"]}</h2><dl>{rows}</dl>{_TERMS}</main>')


def board(numbers):
    rows = "".join(
        f'<tr><td>{n + 1}</td><td><a href="/bid/{n}">{shown(n)["subject"]}</a></td><td>{shown(n)["budget"]}</td></tr>'
        for n in numbers
    )
    return _page(
        f"<table><thead><tr><th>번호</th><th>공고명</th><th>예산</th></tr></thead><tbody>{rows}</tbody></table>"
    )


def raw_notices(host, numbers, make=notice, **details):
    return [{"url": f"https://{host}/bid/{n}", "html": make(n), **details} for n in numbers]


def serve(site, numbers, make=notice):
    site.pages |= {f"/bid/{n}": make(n) for n in numbers}
    return [site.url(f"/bid/{n}") for n in numbers]


def stored_values(product, condition="true"):
    """By the notice's number."""
    records = product.records(f"target_type = 'notice' AND {condition}")
    return {int(record["url"].rpartition("/")[2]): record["fields"] for record in records}


def all_values(numbers):
    return {number: values(number) for number in numbers}
