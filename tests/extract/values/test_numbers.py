import pytest

from issuetracker.extract.values.choices import read_boolean, read_choice
from issuetracker.extract.values.numbers import read_number


@pytest.mark.parametrize(
    ("text", "locale", "expected"),
    [
        ("1억 2,000만원", "ko", 120_000_000),
        ("금 120,000,000원 (부가세 포함)", "ko", 120_000_000),
        ("2026년 예산 3천5백만 원", "ko", 35_000_000),
        ("1조 2,000억원", "ko", 1_200_000_000_000),
        ("1,200,000천원", "ko", 1_200_000_000),
        ("12,000백만원", "ko", 12_000_000_000),
        ("50000만원", "ko", 500_000_000),
        ("5십만원", "ko", 500_000),
        ("조회 1.2만", "ko", 12_000),
        ("제3조 제1항", "ko", 3),
        ("12.5%", "ko", 12.5),
        ("-3.5%", "en", -3.5),
        ("−$1,200.50", "en", -1200.5),
        ("COVID-19", "en", 19),
        ("4.5 out of 5", "en", 4.5),
        ("3.141", "en", 3.141),
        ("3.141 m", "", 3.141),
        ("1,234", "en", 1234),
        ("1.234", "de", 1234),
        ("1,234 kg", "de", 1.234),
        ("1.234", None, 1.234),
        ("1.234,5 €", "en", 1234.5),
        ("1.234.567", "de", 1_234_567),
        ("$2.4M", "en", 2_400_000),
        ("3 million", "en", 3_000_000),
        ("5 km", "en", 5),
        ("1½ cups", "en", 1.5),
        ("１２３", "ja", 123),
        ("0", "en", 0),
        ("1e3", None, 1000),
        ("9007199254740993", "en", 9_007_199_254_740_993),
        ("9" * 25, "en", None),
        ("미정", "ko", None),
        ("2026.03.05", "ko", None),
        ("2026-03-05", "ko", None),
        ("02-123-4567", "ko", None),
        ("10:30", "ko", None),
        ("2026년 3월 5일", "ko", None),
        ("March 5, 2026", "en", None),
        ("120 views since 5 March 2026", "en", 120),
        ("£5m", "en", 5_000_000),
        ("5m", "en", 5),
        ("$3.499", "en-US", 3.499),
        ("$3,499", "en-US", 3499),
        ("$3.499", "es-CL", 3499),
        ("–5", "en", -5),
        ("10–20", "en", 10),
        ("1 1/2 cups", "en", 1.5),
        ("4/5", "en", 4),
    ],
)
def test_a_number_is_read_as_the_page_means_it(text, locale, expected):
    number = read_number(text, locale)
    assert (number, type(number)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Yes", True),
        ("(O)", True),
        ("있음", True),
        ("In stock", True),
        ("N", False),
        ("해당 없음", False),
        ("품절", False),
        ("Maybe", None),
    ],
)
def test_yes_and_no_are_read_in_a_pages_words(text, expected):
    assert read_boolean(text) is expected


@pytest.mark.parametrize(
    ("text", "choices", "expected"),
    [
        ("[진행 중]", ["진행중", "마감"], "진행중"),
        ("Full-time", ["FULL_TIME", "PART_TIME"], "FULL_TIME"),
        ("https://schema.org/EventScheduled", ["EventScheduled"], "EventScheduled"),
        ("품절", ["InStock", "OutOfStock"], "OutOfStock"),
        ("a+", ["A", "A+"], "A+"),
        ("FULL_TIME", ["full-time"], "full-time"),
        ("2 year", ["2-year", "4-year"], "2-year"),
        ("A-", ["A", "B"], None),
        ("1-2", ["12"], None),
        ("not open", ["open", "closed"], None),
        (3, [1, 2], None),
    ],
)
def test_an_enum_is_spelled_as_its_schema_spells_it(text, choices, expected):
    assert read_choice(text, choices) == expected
