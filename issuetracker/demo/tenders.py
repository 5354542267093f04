"""The demo's invented tenders, and the operator's type for them."""

from dataclasses import dataclass
from typing import Any

SCHEMA: dict[str, Any] = {
    "title": "tender",
    "type": "object",
    "required": ["subject"],
    "properties": {
        "subject": {"type": "string", "description": "What is to be built or bought"},
        "buyer": {"type": "string"},
        "budget": {"type": "integer", "description": "In won"},
        "closes": {"type": "string", "format": "date"},
    },
}


@dataclass(frozen=True, slots=True)
class Tender:
    """As its page words it."""

    subject: str
    buyer: str
    budget: str
    closes: str


TENDERS = (
    Tender("남항 방파제 보수 공사", "갯마을 항만 공사", "1억 2,000만원", "2026. 4. 30."),
    Tender("어린이 도서관 서가 구매", "솔숲 교육청", "3,400만원", "2026. 5. 7."),
    Tender("여객선 대합실 지붕 교체", "바다 군청", "8,750만원", "2026. 5. 12."),
    Tender("등대 진입로 조명 설치", "등대 관리소", "2,180만원", "2026. 5. 20."),
    Tender("수산 시장 냉동 창고 증축", "어촌 협동 조합", "4억 600만원", "2026. 6. 2."),
)
