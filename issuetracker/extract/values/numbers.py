"""A number as a page writes it: `1억 2,000만`, `-3.5%`, `1.234,5`, `2.4M`."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache

from issuetracker.extract.values.dates.calendar import Habits, find_days
from issuetracker.extract.values.money import (
    MAX_PRICE_TEXT_CHARS,
    PLAIN_NUMBER,
    counted_amount,
    find_prices,
    plain_amount,
    plain_text,
)

MAX_INTEGER = 2**63 - 1

_MACHINE = re.compile(r"[-+]?(?:\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})(?:[eE][-+]?\d{1,2})?")
_COUNT = r"\d{1,15}(?:,\d{3}){0,4}(?:\.\d{1,4})?"
_SCALES = {"k": 3, "K": 3, "thousand": 3, "M": 6, "million": 6, "B": 9, "bn": 9, "billion": 9, "trillion": 12}
# "제3조 제1항" and "2조 편성" hold no trillions.
_UNITS = r"(?:[조兆](?=\s*(?:$|원|円|[\d,]+ ?[천백]?[억億만万]))|[십十백百천千]?[억億亿만万萬]|[천千백百])"
_NUMBER = re.compile(
    r"(?P<sign>(?<![\w)%])[-−–](?: ?[$€£¥₩])?)?(?<![\d])(?<!\d[.,])"
    rf"(?:(?P<counted>(?:{_COUNT} ?{_UNITS} ?){{1,6}}(?:\d(?:,?\d{{3}}|\d{{0,2}})(?![\d,]))?)"
    rf"|(?P<plain>{PLAIN_NUMBER}|(?<!\w)\.\d+)(?![.,]?\d)"
    r"(?:(?P<letter>[kKMBm]|bn)\b| ?(?P<word>(?i:thousand|[mb]illion|trillion))\b)?)"
)
_DATE_TIME_OR_PHONE = re.compile(r"\d+([-./]) ?\d+\1 ?\d+(?<!\.\d{3})(?!\d)|\d:\d\d")
# With a plain slash it needs its whole part, since "4/5" is as often a score.
_FRACTION = re.compile(r"(?:(\d{1,6}) ?)?(\d)(?:⁄|(?<=\d \d)/)(\d{1,2})(?!\d)")
_POINT_CURRENCIES = ("USD", "GBP")  # Never grouped by points at home, so "$3.499" may be a price of fuel.


def read_number(text: str, locale: str | None) -> int | float | None:
    """The first amount of money, else the first number.

    The page's `locale` settles "1.234" and "1,234". None is for text that is meant for programs.
    """
    text = plain_text(
        text[:MAX_PRICE_TEXT_CHARS].replace("½", " 1⁄2").replace("¼", " 1⁄4").replace("¾", " 3⁄4")
    )
    is_plain = locale is None or "." not in text or not _has_decimal_comma(locale)
    amount = Decimal(text) if is_plain and _MACHINE.fullmatch(text) else _amount_in(text, locale or "")
    if amount is None or abs(amount) > MAX_INTEGER:
        return None
    return int(amount) if amount == int(amount) else float(amount)


def _amount_in(text: str, locale: str) -> Decimal | None:
    price = next(find_prices(text), None)
    numbers = (found for found in _NUMBER.finditer(text) if price is None or found.end() > price.start)
    if (found := next(numbers, None)) is None:
        return None
    if price is None and _has_date_time_or_phone(text, found.end()):
        return None
    if (fraction := _FRACTION.match(text, found.start())) and int(fraction[3]):
        return int(fraction[1] or 0) + Decimal(fraction[2]) / int(fraction[3])
    if found["counted"]:
        amount = counted_amount(found["counted"])
    else:
        scale = _SCALES.get(found["letter"] or (found["word"] or "").lower(), 0)
        if price and found["letter"] == "m":  # With no currency it is metres or minutes.
            scale = _SCALES["M"]
        is_money = price is not None and not scale
        if price and price.price.currency in _POINT_CURRENCIES and locale.startswith("en"):
            is_money = False
        amount = _plain(found["plain"], locale, is_money).scaleb(scale)
    return -amount if found["sign"] else amount


def _has_date_time_or_phone(text: str, before: int) -> bool:
    if (odd := _DATE_TIME_OR_PHONE.search(text)) and odd.start() < before:
        return True
    days = find_days(text, Habits(datetime.now(UTC).date(), "mdy")) if re.search(r"\d{4}", text) else ()
    return any(day.has_year and day.start < before for day in days)


def _plain(number: str, locale: str, is_money: bool) -> Decimal:
    """One separator before three digits is a decimal mark where the language has it so."""
    is_doubtful = not is_money and re.fullmatch(r"\d{1,3}[.,]\d{3}", number)
    if is_doubtful and ("," in number) == _has_decimal_comma(locale):
        return Decimal(number.replace(",", "."))
    return plain_amount(number, None)


@lru_cache(maxsize=256)
def _has_decimal_comma(locale: str) -> bool:
    from babel import UnknownLocaleError
    from babel.numbers import get_decimal_symbol

    for name in filter(None, (locale.replace("-", "_"), locale.partition("-")[0])):
        with suppress(ValueError, UnknownLocaleError):
            return get_decimal_symbol(name) == ","
    return False
