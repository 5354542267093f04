"""Times counted back from now: "3시간 전", "vor 2 Stunden", "an hour ago"."""

import calendar
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from issuetracker.extract.values.dates.words import AGO_AFTER, AGO_BEFORE, AMOUNTS, JUST_NOW, UNITS, any_of

MAX_YEARS_AGO = 100

_AMOUNT = rf"(?<![\d.,])(\d{{1,4}}|(?<![a-z])(?:{any_of(AMOUNTS)})(?![a-z]))"
_SPAN = re.compile(rf"{_AMOUNT}['’ ]?({any_of(UNITS)})(?![a-zа-я])\.?", re.IGNORECASE)
_SPANS = rf"(?:{_SPAN.pattern}(?:,? (?:and )?)?){{1,3}}"
_AGO = re.compile(
    rf"\b(?:{any_of(AGO_BEFORE)}) {_SPANS}|{_SPANS}(?:{any_of(AGO_AFTER)})(?![a-z])"
    rf"|(?:^|(?<=[:|·] ))(?:{any_of(JUST_NOW)})|(?:{any_of(JUST_NOW)})$",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Ago:
    moment: datetime
    start: int
    end: int


def find_agos(text: str, now: datetime) -> list[Ago]:
    """Every such phrase in the text. `now` is in the site's zone."""
    found = ((_count_back(match[0], now), match) for match in _AGO.finditer(text))
    return [Ago(moment, *match.span()) for moment, match in found if moment]


def _count_back(phrase: str, now: datetime) -> datetime | None:
    moment = now.replace(microsecond=0)
    for number, word in _SPAN.findall(phrase.lower()):
        amount, unit = AMOUNTS.get(number) or float(number), UNITS.get(word)
        if unit in ("months", "years"):
            months = int(amount * (12 if unit == "years" else 1))
            if months > MAX_YEARS_AGO * 12:
                return None
            year, month = divmod(moment.year * 12 + moment.month - 1 - months, 12)
            moment = moment.replace(year, month + 1, min(moment.day, calendar.monthrange(year, month + 1)[1]))
        elif unit:
            # In UTC, so that three hours are three hours on the night that the clocks change.
            moment = (moment.astimezone(UTC) - timedelta(**{unit: amount})).astimezone(now.tzinfo)
    return moment
