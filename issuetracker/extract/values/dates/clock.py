"""The time of day, and its zone, as written beside a date."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from issuetracker.extract.values.dates.words import AFTERNOON, MORNING, ZONE_HOURS, ZONE_PLACES, any_of

MAX_OFFSET_HOURS = 14

_CLOCK = re.compile(
    rf"""
    (?:(?P<before>{any_of(MORNING + AFTERNOON)}|\b[ap]m\b)\s*)?
    (?<![\d+])(?<!\d[:.])(?P<hour>\d{{1,2}})
    (?:
        \ ?:\ ?(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,:]\d{{1,9}})?)?
      | \ ?[시時时点點](?![간間])(?:
            \s*(?P<spelled>\d{{1,2}})\ ?[분分]?(?:\s*(?P<spelled_second>\d{{1,2}})\ ?[초秒])?
          | \s*(?P<half>[반半])
        )?
      | (?:\.|\ ?[hu]\ ?)(?P<dotted>\d\d)(?:\.(?P<dotted_second>\d\d))?(?![.,]\d)
      | (?<=\d\d)(?P<joined>\d\d)(?=\ (?:GMT|UTC))
      | (?=\ ?(?:[ap]\.?m\b|uhr\b|h\b))
    )(?!\d)
    (?:\s*(?P<after>[ap])\.?\ ?m\b\.?|\s*(?:uhr|uur|hrs?|h)\b)?
    (?:[\s,(]*(?:
        (?:GMT|UTC)?\s*(?P<sign>[+-])(?P<offset>\d\d?:\d\d|\d{{4}}|(?<=[TC][+-])\d\d?|(?<=\d[+-])\d\d$)(?![\d/.-])
      | (?P<name>(?-i:{any_of([*ZONE_HOURS, *ZONE_PLACES]).replace(" ", "[ ]")})|utc|gmt|kst)\b
    ))?
    """,
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Clock:
    time: time
    start: int
    end: int
    offset: timedelta | None = None
    zone_name: str | None = None
    ends_day: bool = False  # "24:00" is the next day's midnight.

    def on(self, day: date, site_zone: tzinfo) -> datetime:
        wall = datetime.combine(day + timedelta(days=self.ends_day), self.time, site_zone)
        if self.offset is not None:
            return wall.replace(tzinfo=timezone(self.offset))
        if self.zone_name is None:
            return wall
        return wall.replace(tzinfo=_named_zone(self.zone_name, wall))


def _named_zone(name: str, wall: datetime) -> tzinfo:
    if name == wall.tzname():  # "CST" on a Chinese site is not Chicago's.
        return timezone(wall.utcoffset() or timedelta())
    if name in ZONE_PLACES:
        return ZoneInfo(ZONE_PLACES[name])
    return timezone(timedelta(hours=ZONE_HOURS[name]))


def find_clock(text: str, start: int, end: int) -> Clock | None:
    """The first time of day in this stretch of the text."""
    match = _CLOCK.search(text, start, end)
    if match is None:
        return None
    hour = _hour(int(match["hour"]), (match["before"] or match["after"] or "").lower())
    minutes = match["minute"] or match["spelled"] or match["dotted"] or match["joined"]
    minute = int(minutes or (30 if match["half"] else 0))
    second = int(match["second"] or match["spelled_second"] or match["dotted_second"] or 0)
    if hour > 24 or minute > 59 or second > 60:
        return None
    return Clock(
        time(hour % 24, minute, min(second, 59)),
        match.start(),
        match.end(),
        _offset(match["sign"], match["offset"]) if match["sign"] else None,
        match["name"].upper() if match["name"] else None,
        ends_day=hour == 24,
    )


def _hour(hour: int, half_of_day: str) -> int:
    if not half_of_day or hour > 12:
        return hour
    if half_of_day == "밤" and (hour == 12 or hour < 6):
        return 24 if hour == 12 else hour
    if half_of_day in ("낮", "中午") and hour > 9:
        return hour
    return hour % 12 + (12 if half_of_day in (*AFTERNOON, "p", "pm") else 0)


def _offset(sign: str, digits: str) -> timedelta | None:
    digits = digits.replace(":", "")
    hours, minutes = (int(digits), 0) if len(digits) < 3 else (int(digits[:-2]), int(digits[-2:]))
    if hours > MAX_OFFSET_HOURS or minutes % 15:
        return None
    return timedelta(hours=hours, minutes=minutes) * (-1 if sign == "-" else 1)
