"""An invented board of tenders, with a user's type and rule for it."""

import json

SCHEMA = {
    "title": "tender",
    "type": "object",
    "required": ["subject"],
    "properties": {
        "subject": {"type": "string"},
        "budget": {"type": "integer", "description": "In won"},
        "closes": {"type": "string", "format": "date"},
        "files": {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {"name": {"type": "string"}, "url": {"type": "string", "format": "uri"}},
            },
        },
    },
}
RULE = {
    "fields": {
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
}


def subject(number):
    return f"방파제 {number}구간 보수 공사"


def tender(number, *, budget="1억 2,000만원", heading="h1"):
    data = json.dumps({"props": {"tender": {"closes": "2026-04-30"}}})
    return f"""<!DOCTYPE html><html lang="ko"><head><meta charset="utf-8"><title>입찰 공고</title></head><body>
<{heading}>{subject(number)}</{heading}>
<table><tr><th>발주처</th><td>갯마을 항만 공사</td></tr><tr><th>예산</th><td>{budget}</td></tr></table>
<p>{subject(number)}의 입찰을 다음과 같이 공고합니다. 참가하려는 업체는 마감일까지 서류를 갖추어 제출하여야 하며,
현장 설명회는 따로 열지 않습니다. 자세한 내용은 첨부한 공고문을 확인하시기 바랍니다.</p>
<ul class="files"><li><a href="#" onclick="down('{number}')">공고문.pdf</a></li></ul>
<a href="/news/{number}">항만 공사가 방파제 보수 계획을 확정했다</a>
<script id="__NEXT_DATA__" type="application/json">{data}</script></body></html>"""


def tender_fields(origin, number):
    files = [{"name": "공고문.pdf", "url": f"{origin}/file?id={number}"}]
    return {"subject": subject(number), "budget": 120_000_000, "closes": "2026-04-30", "files": files}


def raw_tenders(host, numbers, **details):
    return [{"url": f"https://{host}/bid/{n}", "html": tender(n), **details} for n in numbers]


def add_type(product, schema=SCHEMA):
    product.run("types", "add", product.write("type.json", schema))
