"""Prices in any local spelling, as exact decimals."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from issuetracker.extract.values.currencies import currency_code, mark_pattern, minor_digits

MAX_PRICE_DIGITS = 15
MAX_PRICE_TEXT_CHARS = 2000

PLAIN_NUMBER = (
    r"\d{1,2}(?:,\d\d){1,5},\d{3}(?:\.\d{1,3})?(?!\d)"  # Lakhs and crores.
    r"|[^\D0]\d{0,2}(?:(?:,\d{3}){1,4}(?:\.\d{1,4})?|(?:\.\d{3}){1,4}(?:,\d{1,4})?"
    r"|(?:[ ']\d{3}){1,4}(?:[.,]\d{1,4})?)(?!\d)"
    r"|\d{1,15}(?:[.,]\d{1,8})?(?!\d)"
    r"|(?<![^\W\d])\.\d\d(?!\d)"
)
_MYRIADS = {"억": 10**8, "億": 10**8, "亿": 10**8, "만": 10**4, "万": 10**4, "萬": 10**4}
_UNITS = {"천": 1000, "千": 1000, "백": 100, "百": 100}
# No price is written with these, and in a shop "1조" is one set.
_TRILLIONS, _TENS = dict.fromkeys("조兆", 10**12), dict.fromkeys("십十", 10)
_UNIT = f"[{''.join(_MYRIADS | _UNITS)}]"
_SMALL_NUMBER = r"\d{1,4}(?:,\d{3})?(?:\.\d{1,3})?"
_COUNTED_NUMBER = rf"(?:{_SMALL_NUMBER} ?{_UNIT}{{1,2}} ?){{1,4}}(?:\d(?:,?\d{{3}}|\d{{0,2}})(?![\d,]))?"
_NUMBER = rf"(?<!\d)(?<!\d[.,])(?:{_COUNTED_NUMBER}|{PLAIN_NUMBER})"
_BARE = re.compile(rf"({_NUMBER})(?![.,]?\d| ?%)")
_MACHINE = re.compile(r"\d{1,15}(?:\.\d{1,20})?")
_RAISED_CENTS = re.compile(r"(?<=\d)[.,]?([⁰¹²³⁴-⁹]{2})")
_SPACED_POINT = re.compile(r"(?<=\d) ([.,]) ?(?=\d\d(?!\d))")
_SPELLINGS = str.maketrans("٫٬’", ".,'", "\u200b\u200e\u200f\u061c\u202a\u202b\u202c\u2066\u2067\u2069")
# Thousandths follow a comma in these, and a point in other currencies that have them.
_COMMA_MILLS = ("TND", "LYD")
_LETTER = "A-Za-zÀ-ÖØ-öø-žА-я"


@dataclass(frozen=True, slots=True)
class Price:
    amount: Decimal
    currency: str | None = None


@dataclass(frozen=True, slots=True)
class PriceInText:
    price: Price
    start: int
    end: int


def plain_text(text: str) -> str:
    """One spelling for digits, signs and spaces. `find_prices` expects it."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _RAISED_CENTS.sub(r".\1", text)).translate(_SPELLINGS)
    return " ".join(text.split())


@lru_cache(maxsize=64)
def _marked(home: str | None) -> re.Pattern[str]:
    mark, leading_mark = mark_pattern(home), mark_pattern(home, leading=True)
    before, after = rf"(?:(?<![{_LETTER}])|(?=[^\w]))", rf"(?:(?![{_LETTER}])|(?<=[^\w]))"
    return re.compile(
        rf"{before}(?P<before>{leading_mark}) ?\$? ?(?P<first>{_NUMBER})(?![.,]?\d| ?%)"
        rf"(?: ?(?P<code>{mark}){after}(?! ?\d))?"
        # In "2 € 19,99" the sign goes with what follows it, and in "3 원산지" it only begins a word.
        rf"|(?!\d{{1,2}} (?:{leading_mark}) \d+[.,]\d+(?![.,]?\d| ?(?:{mark}))"
        r"|[\d,]+ 원(?!부터|입니다|대)[가-힣])"
        rf"(?:(?P<low>{_NUMBER}) ?[-–~] ?)?(?P<second>{_NUMBER})(?:€(?P<cents>\d\d)(?![.,]?\d)"
        rf"|(?:[.,:] ?[-–—]{{1,2}})? ?(?P<after>{mark}){after}(?![.,]?\d)|[.,:][-–—](?!\d))"
    )


def find_prices(text: str, home: str | None = None) -> Iterator[PriceInText]:
    """Every amount that is written as money in `plain_text`. `home` settles what "$" or "kr" means."""
    for match in _marked(home).finditer(text):
        mark = match["before"] or match["after"] or ("€" if match["cents"] else None)
        currency = currency_code(mark, home)
        if match["code"] and len(match["code"]) > len(mark or ""):
            currency = currency_code(match["code"], home)  # "$12 CAD"
        amount = plain_amount(match["first"] or match["second"], currency or home)
        if match["cents"]:
            amount += Decimal(match["cents"]).scaleb(-2)
        start = match.start("second") if match["low"] else match.start()
        if match["low"] and amount / 10 < (low := plain_amount(match["low"], currency or home)) < amount:
            amount, start = low, match.start()  # "20 – 35 €" is a range, and its price is where it starts.
        yield PriceInText(Price(amount, currency), start, match.end())


def find_numbers(text: str, currency: str | None = None) -> Iterator[PriceInText]:
    """Every number in `plain_text` but percentages, read as an amount of `currency`."""
    for match in _BARE.finditer(text):
        yield PriceInText(Price(plain_amount(match[1], currency)), match.start(), match.end())


def parse_price(text: str, home: str | None = None) -> Price | None:
    """The price in text that is meant for people: the first amount of money, else the first number."""
    text = _SPACED_POINT.sub(r"\1", plain_text(text[:MAX_PRICE_TEXT_CHARS]))
    found = next(find_prices(text, home), None) or next(find_numbers(text, home), None)
    return found.price if found else None


def machine_price(value: object, currency: str | None = None, home: str | None = None) -> Price | None:
    """A price from data that is meant for programs, where a point is a decimal point."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    if not isinstance(value, str) and not 0 <= value < 10**MAX_PRICE_DIGITS:
        return None
    text = format(Decimal(repr(value)), "f") if isinstance(value, float) else str(value).strip()
    if re.match(r"-|[\d.]+[eE][-+]?\d", text):
        return None
    if not _MACHINE.fullmatch(text):
        price = parse_price(text, currency or home)
        return price and Price(price.amount, currency or price.currency)
    if minor_digits(currency) == 0 and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text):
        return Price(Decimal(text.replace(".", "")), currency)  # Nothing costs 12.900 won.
    return Price(_tidy(Decimal(text), currency), currency)


def _tidy(amount: Decimal, currency: str | None) -> Decimal:
    """Without a database's padding or a binary fraction's noise."""
    rounded = round(amount, minor_digits(currency))
    has_excess = amount.as_tuple().exponent != rounded.as_tuple().exponent and len(str(amount)) > len(
        str(rounded)
    )
    return rounded if has_excess and abs(rounded - amount) < Decimal("0.00001") else amount


def plain_amount(number: str, currency: str | None) -> Decimal:
    if re.search(_UNIT, number):
        return counted_amount(number)
    number = number.replace(" ", "").replace("'", "")
    *groups, last = re.split("[.,]", number)
    if not groups:
        return Decimal(last)
    separator = number[-len(last) - 1]
    has_mills = minor_digits(currency) == 3 and (separator == ".") | (currency in _COMMA_MILLS)
    could_group = len(last) == 3 and 0 < len(groups[0]) <= 3 and int(groups[0]) > 0
    is_grouping = number.count(separator) > 1 or (len(groups) == 1 and could_group and not has_mills)
    return Decimal("".join(groups) + ("" if is_grouping else ".") + last)


def counted_amount(number: str) -> Decimal:
    """Korean, Japanese and Chinese counting: "1만 2천" is 12000."""
    total = below_myriad = digits = Decimal(0)
    for token in re.findall(r"[\d.]+|\S", number.replace(",", "")):
        if myriad := _MYRIADS.get(token) or _TRILLIONS.get(token):
            total += (below_myriad + digits) * myriad
            below_myriad = digits = Decimal(0)
        elif unit := _UNITS.get(token) or _TENS.get(token):
            below_myriad += (digits or 1) * unit
            digits = Decimal(0)
        else:
            digits = Decimal(token)
    total += below_myriad + digits
    return Decimal(int(total)) if total == int(total) else total
