"""Currency signs and words, and the ISO 4217 codes that they stand for."""

import re
import unicodedata
from functools import cache, lru_cache
from urllib.parse import urlsplit

from babel.core import get_global

# A mark that several currencies share goes to the page's home currency, else to the first listed.
_MARKS = {
    "USD": "$|US$|US $|U$S|U$|dollar|dollars|달러|美元|ドル",
    "EUR": "€|euro|euros|eur|유로",
    "GBP": "£",
    "KRW": "₩|원|won|ウォン",
    "JPY": "¥|円|JP¥|yen|엔|日元",
    "CNY": "¥|元|CN¥|RMB|yuan|위안",
    "TWD": "$|元|NT$|NT $|NT|NT.|NTD",
    "HKD": "$|元|HK$",
    "CAD": "$|C$|CA$|CAD$|CDN$|Can$|$ CA|dollar|dollars",
    "AUD": "$|A$|AU$|AU $|dollar|dollars",
    "NZD": "$|NZ$|dollar|dollars",
    "SGD": "$|S$|SG$",
    "MXN": "$|MX$|Mex$|pesos",
    "ARS": "$|AR$|pesos",
    "CLP": "$|CL$|pesos",
    "COP": "$|COL$|pesos",
    "UYU": "$|$U|pesos",
    "DOP": "$|RD$|pesos",
    "BRL": "R$|reais",
    "PEN": "S/|S/.",
    "CHF": "Fr.|SFr.",
    "SEK": "kr|kr.|kronor",
    "NOK": "kr|kr.|kroner",
    "DKK": "kr|kr.|kroner",
    "ISK": "kr|kr.",
    "PLN": "zł|zl",
    "CZK": "Kč",
    "HUF": "Ft",
    "RON": "lei",
    "MDL": "lei",
    "BGN": "лв|лв.",
    "RSD": "дин|дин.|din",
    "MKD": "ден|ден.",
    "RUB": "₽|руб|руб.|р.|рублей|рубля",
    "BYN": "руб|руб.|р.|б.р.|бел. руб.|рублей|рубля",
    "UAH": "₴|грн|грн.",
    "KZT": "₸|тг|тг.|тенге",
    "GEL": "₾",
    "AMD": "֏",
    "AZN": "₼",
    "TRY": "₺|TL",
    "ILS": '₪|ש"ח|ש״ח|NIS',
    "SAR": "ر.س|ر.س.|ريال|ریال|SR",
    "QAR": "ر.ق|ر.ق.|ريال|QR",
    "OMR": "ر.ع|ر.ع.|ريال",
    "IRR": "ریال|ريال",
    "AED": "د.إ|د.إ.|درهم|Dhs",
    "MAD": "د.م.|درهم|DH|Dhs",
    "KWD": "د.ك|د.ك.|KD|دينار",
    "BHD": "د.ب|د.ب.|BD|دينار",
    "JOD": "د.أ|د.ا|JD|دينار",
    "TND": "د.ت|DT|دينار",
    "EGP": "£|E£|ج.م|ج.م.|جنيه|L.E.",
    "INR": "₹|Rs|Rs.",
    "PKR": "Rs|Rs.",
    "LKR": "Rs|Rs.",
    "NPR": "Rs|Rs.",
    "BDT": "৳|Tk",
    "THB": "฿|บาท|baht",
    "VND": "₫|đ|VNĐ|đồng",
    "IDR": "Rp|Rp.",
    "MYR": "RM",
    "PHP": "₱",
    "NGN": "₦",
    "KES": "KSh",
    "GHS": "₵|GH₵",
    "CRC": "₡",
    "PYG": "₲|Gs.",
    "MNT": "₮",
}
# Also words or units, so they are money only where that currency is at home.
_LOCAL_MARKS = {"ZAR": "R", "HUF": "Ft", "RSD": "din", "SAR": "SR", "QAR": "QR", "BHD": "BD", "TND": "DT"}
_LOCAL_MARKS |= {"JOD": "JD", "MAD": "DH", "KRW": "won", "BAM": "KM", "GTQ": "Q"}
_ONLY_AFTER = re.compile("[a-zł]{3,}|đồng|đ|Ft|[а-я. ]+|[\u0e01-\u0e3a\u3040-\ud7a3]+")
_CODES_THAT_ARE_WORDS = frozenset({"ALL", "AMD", "BAM", "BOB", "CUP", "GEL", "MAD", "MOP", "SOS", "TOP"})
# Sold as general-purpose names, so they say nothing of a shop's country.
_VANITY_DOMAINS = frozenset({"ai", "cc", "co", "fm", "gg", "io", "ly", "me", "to", "tv", "ws"})
_LOCALE_IN_PATH = re.compile(r"/(?:[a-z]{2}[-_]([a-z]{2})|([a-z]{2})/[a-z]{2})(?:/|$)", re.IGNORECASE)


@cache
def _by_country() -> dict[str, str]:
    current: dict[str, str] = {}
    for country, history in get_global("territory_currencies").items():
        for code, _, until, is_tender in history:
            if is_tender and until is None:
                current.setdefault(country, code)
    return current | {"UK": "GBP"}


@cache
def _codes() -> frozenset[str]:
    return frozenset(_by_country().values()) | frozenset(_MARKS)


@cache
def _by_mark() -> dict[str, list[str]]:
    codes: dict[str, list[str]] = {}
    for code, marks in (*_MARKS.items(), *_LOCAL_MARKS.items()):
        for mark in marks.split("|"):
            codes.setdefault(mark.casefold(), []).append(code)
    return codes


@lru_cache(maxsize=64)
def mark_pattern(home: str | None, *, leading: bool = False) -> str:
    """A regular expression for any currency mark in NFKC text, or for those that can precede an amount."""
    foreign = {mark for code, mark in _LOCAL_MARKS.items() if code != home}
    marks = {mark for marks in _MARKS.values() for mark in marks.split("|")} | set(_LOCAL_MARKS.values())
    if leading:
        marks = {mark for mark in marks if not _ONLY_AFTER.fullmatch(mark)}
    marks |= {spelling for mark in marks - foreign for spelling in (mark.capitalize(), mark.upper())}
    marks |= _codes() - (_CODES_THAT_ARE_WORDS - {home})
    if home in ("KRW", "JPY"):
        marks.add("\\")  # Korean and Japanese fonts draw a backslash as their currency sign.
    return "|".join(map(re.escape, sorted(marks - foreign, key=lambda mark: (-len(mark), mark))))


def currency_code(mark: object, home: str | None = None) -> str | None:
    """The code for a sign, a word or a code in any case."""
    if not isinstance(mark, str):
        return None
    mark = unicodedata.normalize("NFKC", mark).strip()
    if mark.upper() in _codes():
        return mark.upper()
    if mark == "\\":
        return home
    codes = _by_mark().get(mark.casefold())
    if codes:
        return home if home in codes else codes[0]
    return mark if mark in get_global("all_currencies") and not mark.startswith("XX") else None


def minor_digits(code: str | None) -> int:
    return int(get_global("currency_fractions").get(code or "", (2,))[0])


def home_currency(url: str, language: str | None) -> str | None:
    """The currency of the country that a page addresses, going by its domain, path and language."""
    address = urlsplit(url)
    domain = (address.hostname or "").rpartition(".")[2]
    in_path = _LOCALE_IN_PATH.match(address.path)
    tag = re.split("[-_]", (language or "").lower())
    script = f"{tag[0]}_{tag[-1].title()}"
    likely = get_global("likely_subtags")
    countries = (
        "" if domain in _VANITY_DOMAINS else domain,
        (in_path[1] or in_path[2]) if in_path else "",
        tag[-1] if len(tag) > 1 else "",
        (likely.get(script) or likely.get(tag[0]) or "").rpartition("_")[2],
    )
    return next(filter(None, (_by_country().get(country.upper()) for country in countries)), None)
