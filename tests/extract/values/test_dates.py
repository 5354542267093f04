import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from issuetracker.extract.values.dates.parse import parse_date

SEOUL = ZoneInfo("Asia/Seoul")
BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2026, 3, 9, 16, 30, tzinfo=UTC)  # Half past one on the 10th, in Seoul.
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def read(text, zone=SEOUL, language=None, now=NOW):
    found = parse_date(text, now=now, zone=zone, language=language)
    return found and found.moment.isoformat()


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-05T15:07:00+09:00",
        "2026-03-05T15:07:00+0900",
        "2026-03-05 15:07:00 +0900",
        "2026-03-05 15:07:00+09",
        "2026-03-05 15:07",
        "2026-03-05T15:07:00KST",
        "2026-03-05KST15:07:00",
        "2026-3-5 15:07",
        "2026/03/05 15:07",
        "2026.03.05.15:07",
        "2026.03.0515:07",
        "2026. 3. 5. 15:07",
        "2026.03.05 (목) 15:07",
        "입력 2026.03.05. 오후 3:07",
        "기사입력 : 2026-03-05 PM 03:07",
        "2026.03.05 15시 07분",
        "2026년 3월 5일 목요일 오후 3시 7분",
        "2026년03월05일 15시07분00초",
        "26.03.05 15:07",
        "26-03-05 15:07",
        "26.3.5 15:07",
        "등록일 : 20260305 15:07",
        "二〇二六年三月五日 15:07",
        "26년 3월 5일 15:07",
        "03.05 15:07",
        "3/5(木) 15:07配信",
        "3월 5일 오후 3:07",
        "홍길동 기자 | 조회 1,234 | 등록 2026.03.05 15:07 | 댓글 12",
        "2026年3月5日(木) 午後3時07分",
        "２０２６年３月５日　１５：０７",
        "令和8年3月5日 15時07分",
        "民國115年3月5日 15:07",
        "2026年03月05日 星期四 下午3点07分",
        "2026年03月05日15:07",
        "Thu, 05 Mar 2026 15:07:00 +0900",
        "Thu, 05 Mar 26 15:07:00 KST",
        "Thu Mar 05 15:07:00 KST 2026",
        "Thu Mar 05 2026 15:07:00 GMT+0900 (Korean Standard Time)",
        "5 Mar 2026 15:07 GMT+9",
        "Mar. 5, 2026 - 15:07",
        "March 5th, 2026, 3:07pm",
        "3:07 PM, Thu March 5, 2026",
        "20260305150700",
        "202603051507",
        "20260305T150700+0900",
        "1772690820",
        "1772690820000",
        "/Date(1772690820000)/",
    ],
)
def test_spellings_of_one_korean_afternoon(text):
    assert read(text) == "2026-03-05T15:07:00+09:00"


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "05.03.2026, 15:07 Uhr"),
        ("de", "Donnerstag, 5. März 2026 um 15.07 Uhr"),
        ("de", "05.03.26 15:07 MEZ"),
        ("de", "5.3., 15:07"),
        ("fr", "Publié le 5 mars 2026 à 15h07"),
        ("fr", "05/03/2026 à 15 h 07"),
        ("es", "5 de marzo de 2026, 15:07 h"),
        ("pt", "5 de março de 2026 às 15h07"),
        ("it", "5 marzo 2026 alle ore 15:07"),
        ("nl", "05-03-2026 15:07"),
        ("sv", "5 mars 2026 kl. 15.07"),
        ("fi", "5.3.2026 klo 15.07"),
        ("pl", "5 marca 2026, 15:07"),
        ("cs", "5. 3. 2026 15:07"),
        ("ru", "15:07, 5 марта 2026 г."),
        ("tr", "5 Mart 2026 Perşembe 15:07"),
        ("en", "05/03/2026 3.07pm"),
        ("hu", "2026. március 5. 15:07"),
        ("ro", "5 martie 2026, 15:07"),
        (None, "5 Μαρτίου 2026 15:07"),
        ("th", "5 มีนาคม 2569 15:07"),
    ],
)
def test_spellings_of_one_european_afternoon(language, text):
    assert read(text, BERLIN, language) == "2026-03-05T15:07:00+01:00"


@pytest.mark.parametrize(
    ("text", "clock"),
    [
        ("오전 12시 5분", "00:05"),
        ("오전 12:05", "00:05"),
        ("오후 12:05", "12:05"),
        ("午前0時5分", "00:05"),
        ("午後0時5分", "12:05"),
        ("12:05 a.m.", "00:05"),
        ("12 pm", "12:00"),
        ("오후 15:07", "15:07"),
        ("밤 11시 반", "23:30"),
        ("中午11:30", "11:30"),
    ],
)
def test_twelve_hour_clocks(text, clock):
    assert read(f"2026.03.05 {text}") == f"2026-03-05T{clock}:00+09:00"


def test_hour_24_is_the_next_midnight():
    assert read("2026-03-05T24:00:00") == read("2026.03.05 24:00") == "2026-03-06T00:00:00+09:00"


@pytest.mark.parametrize(
    ("text", "zone", "offset"),
    [
        ("March 5, 2026 at 3:07 p.m. EST", UTC, "-05:00"),
        ("March 5, 2026 3:07 PM ET", UTC, "-05:00"),
        ("July 5, 2025 3:07 PM ET", UTC, "-04:00"),
        ("5 July 2025 15:07 BST", UTC, "+01:00"),
        ("5 March 2026 15:07 IST", UTC, "+05:30"),
        ("5 March 2026 15:07 (UTC+05:30)", UTC, "+05:30"),
        ("Updated 1507 GMT (2307 HKT) March 5, 2026", SEOUL, "+00:00"),
        ("2026-03-05T15:07:00+9:00", UTC, "+09:00"),
        ("5 March 2026 15:07 GMT-3", UTC, "-03:00"),
        ("5 March 2026 15:07 GMT", SEOUL, "+00:00"),
        ("2026-03-05 15:07 CST", UTC, "-06:00"),
        ("2026-03-05 15:07 CST", ZoneInfo("Asia/Shanghai"), "+08:00"),
        ("2025.07.05 15:07", BERLIN, "+02:00"),
    ],
)
def test_a_written_zone_beats_the_sites(text, zone, offset):
    assert read(text, zone).endswith(f"T15:07:00{offset}")


@pytest.mark.parametrize(
    "text",
    [
        "입력 2026.03.05 15:07 수정 2026.03.06 09:00",
        "입력2026.03.05 15:07수정2026.03.06 09:00",
        "최종수정 2026.03.06 09:00 | 기사입력 2026.03.05 15:07",
        "수정 2시간 전 · 등록 2026.03.05 15:07",
        "승인 2026.03.05 15:07 업데이트 18:00",
        "2026年3月6日 9時00分 更新 2026年3月5日 15時07分 公開",
        "2026/03/05 15:07 (2026/03/06 09:00 更新)",
        "Updated March 6, 2026 9:00 am; published March 5, 2026 3:07 pm",
        "5 March 2026 15:07, updated 6 March 2026 09:00",
        "4 days ago (5 March 2026 15:07)",
    ],
)
def test_the_published_date_beats_the_modified_one(text):
    assert read(text) == "2026-03-05T15:07:00+09:00"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3시간 전", "03-09T22:30"),
        ("입력 1시간 20분 전", "03-10T00:10"),
        ("5분전", "03-10T01:25"),
        ("방금 전", "03-10T01:30"),
        ("2일 전", "03-08T01:30"),
        ("한 달 전", "02-10T01:30"),
        ("어제 오후 3:07", "03-09T15:07"),
        ("어제", "03-09T00:00"),
        ("3時間前", "03-09T22:30"),
        ("半小时前", "03-10T01:00"),
        ("昨天 15:07", "03-09T15:07"),
        ("2 hours ago", "03-09T23:30"),
        ("Posted an hour ago", "03-10T00:30"),
        ("5m ago", "03-10T01:25"),
        ("Yesterday at 3:07 PM", "03-09T15:07"),
        ("vor 2 Stunden", "03-09T23:30"),
        ("il y a 3 jours", "03-07T01:30"),
        ("hace 1 semana", "03-03T01:30"),
        ("2 часа назад", "03-09T23:30"),
        ("01:10", "03-10T01:10"),
        ("15:07", "03-09T15:07"),
    ],
)
def test_relative_dates_count_from_the_fetch_in_the_sites_zone(text, expected):
    found = parse_date(text, now=NOW, zone=SEOUL)
    assert (found.moment.isoformat(), found.relative) == (f"2026-{expected}:00+09:00", True)


def test_hours_ago_are_real_hours_when_the_clocks_change():
    now = datetime(2026, 3, 29, 2, 0, tzinfo=UTC)
    assert read("vor 2 Stunden", BERLIN, now=now) == "2026-03-29T01:00:00+01:00"


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("12월 31일", "2025-12-31"),
        ("March 5", "2026-03-05"),
        ("03-05", "2026-03-05"),
        ("29 Feb", "2024-02-29"),
    ],
)
def test_a_date_with_no_year_is_the_last_such_day(text, day):
    assert read(text) == f"{day}T00:00:00+09:00"


@pytest.mark.parametrize(
    ("text", "language", "day"),
    [
        ("03/04/2025", "en-US", "2025-03-04"),
        ("03/04/2025", "en-GB", "2025-04-03"),
        ("03/04/2025", "fr", "2025-04-03"),
        ("13/04/2025", "en-US", "2025-04-13"),
        ("03.04.2025", "en", "2025-04-03"),
        ("12.04.25", "de", "2025-04-12"),
        ("12.04.25", "ko", "2012-04-25"),
    ],
)
def test_the_language_settles_the_order_of_numbers(text, language, day):
    assert read(text, UTC, language).startswith(day)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "",
            "5",
            "2026",
            "12345678",
            "조회 1234",
            "조회수 20,260,305",
            "3.5",
            "1.2.3",
            "10.12.13.14",
            "2:30",
        ),
        *(
            "5 min read",
            "PT5M",
            "010-1234-5678",
            "02-123-4567",
            "9999999999",
            "0212345678",
            "$12.25",
            "3시간",
        ),
        *("2026.13.05", "2026-02-30", "31 February 2026", "2026년 2월 30일", "March 2026", "2026년 3월"),
        *(
            "0000-00-00 00:00:00",
            "0001-01-01T00:00:00Z",
            "1970-01-01T09:00:00+09:00",
            "USA Today",
            "4 out of 5",
        ),
    ],
)
def test_no_date_is_invented(text):
    assert read(text) is None


def test_common_dates_and_junk_do_not_import_dateparser():
    script = (
        "import sys, datetime as d; from issuetracker.extract.values.dates.parse import parse_date\n"
        "for text in ['2026.03.05 오후 3:07', '5. März 2026', '3시간 전', 'no date 12']:\n"
        "    parse_date(text, now=d.datetime.now(d.UTC), zone=d.UTC, language='ko')\n"
        "print('dateparser' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


minutes = st.integers(0, 24 * 365 * 24 * 60).map(
    lambda count: datetime(2002, 1, 1, tzinfo=SEOUL) + timedelta(minutes=count)
)


@seeded
@given(minutes)
def test_every_minute_survives_every_spelling(moment):
    half, hour = ("오전", "오후")[moment.hour // 12], moment.hour % 12 or 12
    for text in (
        moment.isoformat(),
        format_datetime(moment),
        str(int(moment.timestamp())),
        f"{moment:%Y%m%d%H%M%S}",
        f"입력 {moment:%Y.%m.%d}. {half} {hour}:{moment:%M} 수정 2026.03.06 09:00",
        f"{moment.year}年{moment.month}月{moment.day}日 {moment.hour}時{moment.minute}分",
        f"{moment:%B %d, %Y at %I:%M %p}",
        f"{moment:%d.%m.%Y, %H:%M} Uhr",
    ):
        assert parse_date(text, now=NOW, zone=SEOUL).moment == moment, text


@seeded
@given(minutes, st.integers(-48, 56))
def test_a_written_offset_is_kept(moment, quarters):
    moment = moment.astimezone(timezone(timedelta(minutes=15 * quarters)))
    assert read(format_datetime(moment)) == read(moment.isoformat()) == moment.isoformat()


@seeded
@given(st.integers(0, 9_999_999), st.sampled_from(["{}", "{:,}", "조회 {}", "{} comments", "No. {}"]))
def test_a_stray_number_is_no_date(number, template):
    assert read(template.format(number)) is None


fragments = st.sampled_from(
    [
        *"0123456789.-/:+ T",
        "2026",
        "12",
        "24",
        "년",
        "월",
        "일",
        "시",
        "전",
        "May",
        "ago",
        "GMT",
        "pm",
        "years",
        "令和",
    ]
)


@seeded
@given(
    st.lists(fragments | st.text(st.characters(max_codepoint=0x36F), max_size=2), max_size=20).map("".join)
)
def test_any_text_gives_an_aware_moment_or_none(text):
    found = parse_date(text, now=NOW, zone=SEOUL)
    assert found is None or found.moment.utcoffset() is not None
