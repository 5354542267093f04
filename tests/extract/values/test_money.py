from decimal import Decimal

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from issuetracker.extract.values.currencies import currency_code, home_currency
from issuetracker.extract.values.money import Price, find_prices, machine_price, parse_price, plain_text

repeatable = settings(max_examples=300, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "home", "amount", "currency"),
    [
        ("1.299,00\xa0€", None, "1299.00", "EUR"),
        ("$1,140.00", None, "1140.00", "USD"),
        ("$1,140", "CAD", "1140", "CAD"),
        ("$12.50 CAD", None, "12.50", "CAD"),
        ("US $12.50", "AUD", "12.50", "USD"),
        ("$.99", None, "0.99", "USD"),
        ("$12⁹⁹", None, "12.99", "USD"),
        ("$ 12.990", "CLP", "12990", "CLP"),
        ("R$ 1.299,90", None, "1299.90", "BRL"),
        ("CHF 1’299.50", None, "1299.50", "CHF"),
        ("Fr. 49.–", None, "49", "CHF"),
        ("1\u202f299,95 zł", None, "1299.95", "PLN"),
        ("12€50", None, "12.50", "EUR"),
        ("1.299,- €", None, "1299", "EUR"),
        ("249:-", "SEK", "249", None),
        ("1 299 kr", "NOK", "1299", "NOK"),
        ("2 490 руб.", None, "2490", "RUB"),
        ("₹1,29,999.00", None, "129999.00", "INR"),
        ("Rs.499", None, "499", "INR"),
        ("Rp1.250.000", None, "1250000", "IDR"),
        ("250.000đ", None, "250000", "VND"),
        ("KD 12.750", None, "12.750", "KWD"),
        ("KWD 1,250", None, "1250", "KWD"),
        ("12,750 DT", "TND", "12.750", "TND"),
        ("١٬٢٩٩٫٥٠ ر.س", None, "1299.50", "SAR"),
        ("０.１２５ €", None, "0.125", "EUR"),
        ("￥１，９８０（税込）", None, "1980", "JPY"),
        ("¥199.00", "CNY", "199.00", "CNY"),
        ("1.2万円", None, "12000", "JPY"),
        ("₩12,900", None, "12900", "KRW"),
        ("\\12,900", "KRW", "12900", "KRW"),
        ("판매가 12,900원부터", None, "12900", "KRW"),
        ("30% 12,900 원", None, "12900", "KRW"),
        ("회원 100명 한정 9,900원", None, "9900", "KRW"),
        ("1만 2천원", None, "12000", "KRW"),
        ("1만2,900원", None, "12900", "KRW"),
        ("1억 2천만원", None, "120000000", "KRW"),
        ("3,500만 원", None, "35000000", "KRW"),
        ("Pack of 2 € 19,99", None, "19.99", "EUR"),
        ("19,99 € 29,99 €", None, "19.99", "EUR"),
        ("20,50 – 35,00 €", None, "20.50", "EUR"),
        ("Model 200 - 15,99 €", None, "15.99", "EUR"),
        ("20% off: 15.00", None, "15.00", None),
    ],
)
def test_local_spellings_give_the_exact_amount(text, home, amount, currency):
    price = parse_price(text, home)
    assert (str(price.amount), price.currency) == (amount, currency)


@pytest.mark.parametrize("text", ["", "Call us", "가격 문의", "50%", "1.2.3.4", "9" * 40])
def test_text_without_an_amount_gives_none(text):
    assert parse_price(text) is None


@pytest.mark.parametrize(
    "text", ["TOP 10", "AMD 5600", "6 ft", "3 원산지", "지원 500", "Euro 2024", "5 europeans"]
)
def test_words_that_resemble_currencies_are_not_money(text):
    assert list(find_prices(plain_text(text), "USD")) == []


@pytest.mark.parametrize(
    ("value", "currency", "amount"),
    [
        ("12.750", "KWD", "12.750"),
        ("1.459", "EUR", "1.459"),
        ("12.900", "KRW", "12900"),
        ("12900.00", "KRW", "12900"),
        ("15.0000", "USD", "15.00"),
        (19.990000000000002, "USD", "19.99"),
        (0.1, "USD", "0.1"),
        ("49,90", "EUR", "49.90"),
        ("1,140", "USD", "1140"),
    ],
)
def test_data_for_programs_has_a_decimal_point(value, currency, amount):
    assert str(machine_price(value, currency).amount) == amount


@pytest.mark.parametrize(
    "value", [True, None, -5, "-5", float("nan"), float("inf"), 1e300, [], "NaN", "1e999"]
)
def test_impossible_values_are_no_price(value):
    assert machine_price(value) is None


@pytest.mark.parametrize(
    ("url", "language", "currency"),
    [
        ("https://shop.co.kr/", "en", "KRW"),
        ("https://shop.co.uk/", None, "GBP"),
        ("https://shop.com/en-ca/p/1", "en", "CAD"),
        ("https://shop.com/nz/en/p", "en", "NZD"),
        ("https://shop.co/", "en-AU", "AUD"),
        ("https://shop.com/", "zh-Hant", "TWD"),
        ("https://shop.com/", None, None),
    ],
)
def test_the_home_currency_follows_domain_path_and_language(url, language, currency):
    assert home_currency(url, language) == currency


def test_only_real_codes_are_currencies():
    assert [currency_code(mark) for mark in ("eur", "HRK", "XYZ", "", 7)] == ["EUR", "HRK", None, None, None]


SEPARATORS = st.sampled_from(
    [(",", "."), (".", ","), (" ", ","), ("\xa0", ","), ("\u202f", ","), ("'", "."), ("", "."), ("", ",")]
)
MARKS = st.sampled_from([("${}", "USD"), ("{} €", "EUR"), ("€{}", "EUR"), ("CHF {}", "CHF"), ("{}zł", "PLN")])


@seed(1)
@repeatable
@given(
    st.integers(0, 10**11), SEPARATORS, MARKS, st.booleans(), st.sampled_from(["{}", "Now {} each", "({})"])
)
def test_any_amount_survives_any_spelling(cents, separators, mark, has_cents, sentence):
    amount = Decimal(cents).scaleb(-2) if has_cents else Decimal(cents)
    number = f"{amount:,f}".translate({ord(","): separators[0], ord("."): separators[1]})
    price = parse_price(sentence.format(mark[0].format(number)))
    assert (str(price.amount), price.currency) == (str(amount), mark[1])


@seed(2)
@repeatable
@given(st.integers(0, 9999), st.integers(1, 9999), st.integers(0, 9999))
def test_korean_counting_adds_up(hundred_millions, myriads, rest):
    text = (
        (f"{hundred_millions}억 " if hundred_millions else "")
        + f"{myriads}만"
        + (f" {rest:,}" if rest else "")
    )
    assert parse_price(text + "원") == Price(
        Decimal(hundred_millions * 10**8 + myriads * 10**4 + rest), "KRW"
    )


@seed(3)
@repeatable
@given(st.integers(0, 10**12))
def test_a_json_number_keeps_its_decimal_value(cents):
    assert machine_price(cents / 100, "USD").amount == Decimal(cents).scaleb(-2)


@seed(4)
@repeatable
@given(st.text(st.sampled_from("0123456789.,' -–%$€원만천억٣²a")) | st.text())
def test_any_text_gives_a_finite_amount_or_none(text):
    for price in (parse_price(text), machine_price(text, "KRW")):
        assert price is None or (price.amount.is_finite() and price.amount >= 0)
