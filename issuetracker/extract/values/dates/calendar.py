"""Calendar days in a text: "2026.03.05", "5. März 2026", "3월 5일", "yesterday"."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from issuetracker.extract.values.dates.words import (
    DAYS_BACK,
    DOUBTFUL_MONTHS,
    ERAS,
    MONTHS,
    PUBLISHED_LABELS,
    any_of,
)

EARLIEST_YEAR = 1800
MAX_YEARS_AHEAD = 20
_BUDDHIST_ERA = 543


@dataclass(frozen=True, slots=True)
class Habits:
    """How to read what a date leaves open."""

    today: date
    order: str  # "ymd", "dmy" or "mdy".
    years_ahead: int = 1  # How far a two-digit year may lie in the future.


@dataclass(frozen=True, slots=True)
class Day:
    date: date
    start: int
    end: int
    has_year: bool = True
    relative: bool = False


def calendar_day(year: int, month: int, day: int, today: date) -> date | None:
    if year - _BUDDHIST_ERA > 1990:
        year -= _BUDDHIST_ERA
    if not EARLIEST_YEAR <= year <= today.year + MAX_YEARS_AHEAD:
        return None
    try:
        return date(year, month, day)
    except ValueError:
        return None


def _latest(month: int, day: int, today: date) -> date | None:
    """The last such day. Tomorrow counts, since the site's zone may be a guess."""
    days = (calendar_day(today.year + 1 - back, month, day, today) for back in range(10))
    return next((found for found in days if found and found <= today + timedelta(days=1)), None)


def _full_year(digits: str, habits: Habits) -> int:
    year = int(digits)
    if len(digits) > 2:
        return year
    return 2000 + year if 2000 + year <= habits.today.year + habits.years_ahead else 1900 + year


def _year_first(match: re.Match[str], habits: Habits) -> date | None:
    return calendar_day(int(match["year"]), int(match["month"]), int(match["day"]), habits.today)


def _short_year_first(match: re.Match[str], habits: Habits) -> date | None:
    """The "26.3.5" of a Korean notice. Elsewhere it is as likely a version."""
    day = calendar_day(2000 + int(match["year"]), int(match["month"]), int(match["day"]), habits.today)
    return day if habits.order == "ymd" else None


def _with_units(match: re.Match[str], habits: Habits) -> date | None:
    month, day = int(match["month"]), int(match["day"])
    if not match["year"]:
        return _latest(month, day, habits.today)
    digits = match["year"].replace("元", "1")
    era = match["era"] or ("民國" if len(digits) == 3 else None)
    year = ERAS[era] + int(digits) if era else _full_year(digits, habits)
    return calendar_day(year, month, day, habits.today)


def _with_month_name(match: re.Match[str], habits: Habits) -> date | None:
    name, day = match["month"].lower(), int(match["day"])
    if name not in MONTHS:
        return None
    if match["year"]:
        return calendar_day(_full_year(match["year"], habits), MONTHS[name], day, habits.today)
    return None if name in DOUBTFUL_MONTHS else _latest(MONTHS[name], day, habits.today)


def _year_last(match: re.Match[str], habits: Habits) -> date | None:
    first, second, last = match["first"], match["second"], match["year"]
    readings = [(last, second, first), (last, first, second)]
    if habits.order != "dmy" and match["mark"] != "." and (habits.order == "mdy" or len(last) == 4):
        readings.reverse()
    if len(last) == 2 and len(first) == 2:
        readings.insert(0 if habits.order == "ymd" else 2, (first, second, last))
    days = [
        found
        for year, month, day in readings
        if (found := calendar_day(_full_year(year, habits), int(month), int(day), habits.today))
        and (len(year) == 4 or found.year >= 1990)
    ]
    return days[0] if days else None


def _without_year(match: re.Match[str], habits: Habits) -> date | None:
    first, second = int(match["first"]), int(match["second"])
    if habits.order == "dmy":
        first, second = second, first
    return _latest(first, second, habits.today) or _latest(second, first, habits.today)


def _bare_month_and_day(match: re.Match[str], habits: Habits) -> date | None:
    """The "03.05" of a Korean board. Elsewhere it is as likely a price."""
    return _latest(int(match["month"]), int(match["day"]), habits.today) if habits.order == "ymd" else None


def _named_day(match: re.Match[str], habits: Habits) -> date | None:
    back = DAYS_BACK.get(match["name"].lower())
    return None if back is None else habits.today - timedelta(days=back)


_START = r"(?<!\d)(?<!\d[:.])"
_MONTH = r"(?P<month>[^\W\d_]{3,13})"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er|o|°|e)?"
_YEAR = r"(?P<year>\d{4})(?!\d)"
_CLOCK_FOLLOWS = r"\.?,? ?(?:\(\w{1,3}\) ?)?(?:[^\W\d]{1,4} )?\d\d?[:시時]"

# The surer spellings come first, and a later one may not overlap them.
_SPELLINGS: tuple[tuple[re.Pattern[str], Callable[[re.Match[str], Habits], date | None]], ...] = tuple(
    (re.compile(pattern, re.IGNORECASE), read)
    for pattern, read in (
        (
            rf"{_START}{_YEAR} ?(?P<mark>[-./]) ?(?P<month>\d\d?) ?(?P=mark) ?"
            r"(?P<day>\d\d?)(?:(?!\d)|(?=\d\d:))",
            _year_first,
        ),
        (
            rf"(?:(?P<era>{any_of(ERAS)}) ?)?(?:(?P<year>(?<!\d)\d{{1,4}}|元) ?[년年] ?)?"
            r"(?<!\d)(?P<month>\d\d?) ?[월月] ?(?P<day>\d\d?) ?[일日号號]",
            _with_units,
        ),
        (
            rf"{_START}(?P<first>\d\d?)(?P<mark>[-./]) ?(?P<second>\d\d?)(?P=mark) ?{_YEAR}",
            _year_last,
        ),
        (rf"{_START}(?P<day>\d\d?) tháng (?P<month>\d\d?),? (?:năm )?{_YEAR}", _year_first),
        (rf"{_START}{_DAY}[ ./-]*(?:(?:de|of) )?{_MONTH}[ .,/-]*(?:del? )?{_YEAR}", _with_month_name),
        (rf"\b{_MONTH}[ ./-]*{_DAY}(?:[ ./-]|, ?)+{_YEAR}", _with_month_name),
        (rf"{_START}{_YEAR}[ .,/-]+{_MONTH}[ ./-]+{_DAY}(?![\d:])", _with_month_name),
        (
            rf"{_START}(?P<first>\d\d?(?=/)|\d\d)(?P<mark>[-./]) ?(?P<second>\d\d?(?=/)|\d\d)(?P=mark) ?"
            r"(?P<year>\d\d)(?![\d:]|[./-]\d)",
            _year_last,
        ),
        (rf"{_START}(?P<year>[12]\d)\. ?(?P<month>\d\d?)\. ?(?P<day>\d\d?)(?![\d:]|\.\d)", _short_year_first),
        (
            rf"(?:{PUBLISHED_LABELS})\w{{0,4}}[ :]*(?P<year>20\d\d)(?P<month>\d\d)(?P<day>\d\d)(?!\d)",
            _year_first,
        ),
        # C's and Java's way: "Thu Mar 5 15:07:00 KST 2026".
        (rf"\b{_MONTH} {_DAY}(?= \d\d:\d\d(?::\d\d)? (?:\S+ )?{_YEAR})", _with_month_name),
        (
            rf"{_START}{_DAY}[ .-]*(?:(?:de|of) )?{_MONTH}\b(?:[ -]'?(?P<year>\d\d)(?![\d:.h]))?",
            _with_month_name,
        ),
        (rf"\b{_MONTH}\.? {_DAY}(?![\w:])(?:, '(?P<year>\d\d))?", _with_month_name),
        (rf"{_START}(?P<first>\d\d?)[-./](?P<second>\d\d?)(?={_CLOCK_FOLLOWS})", _without_year),
        (r"^(?P<first>\d\d?)\.(?P<second>\d\d?)\.$", _without_year),
        (r"^(?P<month>\d\d)[-./](?P<day>\d\d)$", _bare_month_and_day),
        (rf"(?:^|(?<=: ))(?P<name>{any_of(DAYS_BACK)})$", _named_day),
        (rf"(?<!\w)(?P<name>{any_of(DAYS_BACK)})(?=[ ,|·-]*(?:[^\W\d]{{1,4}}\.? ?){{0,2}}\d)", _named_day),
    )
)


def find_days(text: str, habits: Habits) -> list[Day]:
    """Every day that the text names, in its order."""
    days: list[Day] = []
    for pattern, read in _SPELLINGS:
        for match in pattern.finditer(text):
            start, end = match.span()
            found = read(match, habits)
            if found is not None:
                has_year = "year" in pattern.groupindex and match["year"] is not None
                days.append(Day(found, start, end, has_year, relative=read is _named_day))
            # An impossible "2026.13.05" must not be read again as a shorter date.
            if found is not None or read is not _with_month_name or match["month"].lower() in MONTHS:
                text = text[:start] + "\0" * (end - start) + text[end:]
    return sorted(days, key=lambda day: day.start)
