"""The invented news that the demo's sites carry."""

from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

SEOUL = timezone(timedelta(hours=9))

_KOREAN_TOPICS = (
    ("시립 도서관", "야간 개방"),
    ("항구 어시장", "새벽 경매 재개"),
    ("강변 자전거길", "전 구간 개통"),
    ("솔숲 초등학교", "체육관 신축"),
    ("구도심 골목", "보행로 정비"),
    ("섬 여객선", "하루 네 차례 운항"),
    ("청년 창업센터", "입주 기업 모집"),
    ("해안 둘레길", "야간 조명 설치"),
    ("시민 수영장", "온수 시설 교체"),
    ("전통 장터", "주말 야시장 운영"),
    ("공영 주차장", "무인 정산 도입"),
    ("보건소 분소", "토요 진료 시작"),
    ("마을 버스", "심야 노선 신설"),
    ("갯벌 생태관", "체험 교실 확대"),
    ("향토 박물관", "특별 전시 개막"),
    ("산업 단지", "통근 열차 증편"),
)
_KOREAN_BODY = (
    "{0} {1} 계획이 {2}일 확정됐다. 시는 {0} 이용자가 해마다 {3}%씩 늘어 {1} 방안을 마련했다고 밝혔다.",
    "{1} 사업에는 예산 {3}억 원이 들어간다. {0} 담당 부서는 다음 달 {2}일까지 {1} 세부 일정을 공개할 예정이다.",
    "{0} 인근 주민 {3}명은 지난 설명회에서 {1} 소식을 반겼다. 일부는 {0} 주변의 소음과 혼잡을 걱정하기도 했다.",
    "시 관계자는 “{1} 뒤 {2}주 동안 {0} 현장의 의견을 듣고, {1} 운영 방식을 다듬겠다”고 말했다.",
)
_ENGLISH_TOPICS = (
    ("The harbour ferry", "a summer timetable"),
    ("The old lighthouse", "guided night tours"),
    ("The covered market", "a new glass roof"),
    ("The coast railway", "two extra trains"),
    ("The lifeboat station", "a faster slipway"),
    ("The town orchard", "forty pear trees"),
)
_ENGLISH_BODY = (
    "{0} is to get {1} within {2} weeks, the council said after a vote on {1} that lasted {3} minutes.",
    "Plans for {1} were first drawn up {2} months ago. {0} has drawn {3} per cent more visitors since then.",
    "About {3} residents wrote in to support {1}. {0} will stay open for all but {2} days of the work.",
)


@dataclass(frozen=True, slots=True)
class NewsItem:
    number: int
    title: str
    paragraphs: tuple[str, ...]
    desk: str
    published_at: datetime


def _stories(
    topics: tuple[tuple[str, str], ...], title: str, body: tuple[str, ...], desks: tuple[str, ...]
) -> list[NewsItem]:
    start = datetime.now(SEOUL).replace(second=0, microsecond=0) - timedelta(hours=len(topics))
    return [
        NewsItem(
            48210 + 7 * index,
            title.format(*topic),
            tuple(paragraph.format(*topic, 3 + index, 12 + 3 * index) for paragraph in body),
            desks[index % len(desks)],
            start + timedelta(minutes=53 * index),
        )
        for index, topic in enumerate(topics)
    ]


def korean_stories() -> list[NewsItem]:
    return _stories(_KOREAN_TOPICS, "{0}, {1} 확정", _KOREAN_BODY, ("사회부", "경제부", "문화부"))


def english_stories() -> list[NewsItem]:
    return _stories(_ENGLISH_TOPICS, "{0} to get {1}", _ENGLISH_BODY, ("Local Desk", "Coast Desk"))
