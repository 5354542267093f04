"""A date as a page writes it, read into a moment."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo

from issuetracker.domain.cheap_values import read_only
from issuetracker.extract.values.dates.ago import find_agos
from issuetracker.extract.values.dates.calendar import Day, Habits, calendar_day, find_days
from issuetracker.extract.values.dates.clock import Clock, find_clock
from issuetracker.extract.values.dates.translation import in_english
from issuetracker.extract.values.dates.words import MODIFIED_LABELS, PUBLISHED_LABELS

MAX_DATE_CHARS = 400  # Only this much of a text is searched.
MAX_CLOCK_GAP_CHARS = 16  # Between a day and its time: ", Thursday, at ".

_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d(?::?\d\d)?)?)?", re.ASCII
)
_COMPACT = re.compile(
    r"((?:19|20)\d{6})(?:[T _-]?(\d{4}(?:\d\d)?)(?:\d{3})? ?(Z|[+-]\d\d:?\d\d)?)?", re.ASCII
)
_EPOCH = re.compile(r"(?:/Date\()?(\d{10})(?:\d{3}|\d{6}|\.\d+)?(?:(?:[+-]\d{4})?\)/)?", re.ASCII)
_LABEL = re.compile(f"(?P<modified>{MODIFIED_LABELS})|{PUBLISHED_LABELS}", re.IGNORECASE)
_PLAIN = str.maketrans("\u2212\u2010\u2011\u0130", "---i", "\u200b\u200e\u200f\ufeff\0")
_OTHER_ZONE = re.compile(r"\([\d:]{4,5} [A-Z]{2,4}\)")  # The same time again: "0707 GMT (1507 HKT)".
_HAN_DIGITS = str.maketrans("〇零一二三四五六七八九", "00123456789")
_HAN_NUMBER = re.compile("[〇零一二三四五六七八九十]{1,4}(?=[年月日])")
_YEAR_FIRST_LANGUAGES = ("ko", "ja", "zh", "hu", "lt", "mn")
_YEAR_FIRST_ZONES = ("Asia/Seoul", "Asia/Tokyo", "Asia/Shanghai", "Asia/Taipei")
_DAY_FIRST_REGIONS = ("Europe/", "Australia/", "Africa/", "Asia/", "Pacific/Auckland")


@read_only
class ParsedDate:
    moment: datetime  # With the text's own offset, or else in the site's zone.
    relative: bool = False  # Counted from the fetch time, so it moves with each fetch.
    has_time: bool = True
    has_year: bool = True


@dataclass(frozen=True, slots=True)
class _Mention:
    date: ParsedDate
    start: int
    end: int


def parse_date(
    text: str, *, now: datetime, zone: tzinfo, language: str | None = None, years_ahead: int = 1
) -> ParsedDate | None:
    """The date in a text, or None. Of a published and a modified one, the published.

    `now` is when the page was fetched, and `zone` is the site's.
    """
    text = text.strip()
    if _ISO.fullmatch(text):
        return _from_iso(text, now, zone)
    text = " ".join(text.split(maxsplit=MAX_DATE_CHARS))[:MAX_DATE_CHARS]
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN)[:MAX_DATE_CHARS].strip()
        text = _HAN_NUMBER.sub(_in_digits, text)
    if compact := _COMPACT.fullmatch(text):
        day, clock, offset = compact.groups("")
        return _from_iso(f"{day}T{clock}{offset}" if clock else day, now, zone)
    if epoch := _EPOCH.fullmatch(text):
        moment = datetime.fromtimestamp(int(epoch[1]), UTC)
        plausible = moment.year > 2000 and moment < now + timedelta(days=366)
        return ParsedDate(moment.astimezone(zone)) if plausible else None

    now = now.astimezone(zone)
    language = language.lower().replace("_", "-") if language else None
    habits = Habits(now.date(), _order(text, language, zone), years_ahead)
    found = _from_words(text, now, zone, habits)
    if found is None and (english := in_english(text, language and language.partition("-")[0])):
        return _from_words(english, now, zone, habits)
    return found


def _from_iso(text: str, now: datetime, zone: tzinfo) -> ParsedDate | None:
    ends_day = text[11:13] == "24" and text[4] == "-"
    try:
        moment = datetime.fromisoformat(f"{text[:11]}00{text[13:]}" if ends_day else text)
    except ValueError:
        return None
    day = calendar_day(moment.year, moment.month, moment.day, now.date())
    # An unset date is often printed as the start of the epoch, in some zone.
    if day is None or day.isoformat() in ("1970-01-01", "1969-12-31"):
        return None
    moment = datetime.combine(day + timedelta(days=ends_day), moment.time(), moment.tzinfo or zone)
    return ParsedDate(moment, has_time=len(text) > 10)


def _in_digits(number: re.Match[str]) -> str:
    tens, ten, units = number[0].translate(_HAN_DIGITS).partition("十")
    return f"{tens or 1}{units or 0}" if ten else tens


def _order(text: str, language: str | None, zone: tzinfo) -> str:
    """The order in which this site writes the numbers of a date."""
    primary, _, region = (language or "").partition("-")
    if primary in _YEAR_FIRST_LANGUAGES or any("가" <= letter <= "힣" for letter in text):
        return "ymd"
    if primary not in ("", "en"):
        return "dmy"
    if str(zone) in _YEAR_FIRST_ZONES:
        return "ymd"
    return "dmy" if str(zone).startswith(_DAY_FIRST_REGIONS) or region not in ("", "us") else "mdy"


def _from_words(text: str, now: datetime, zone: tzinfo, habits: Habits) -> ParsedDate | None:
    agos = find_agos(text, now)
    rest = text
    for ago in agos:
        rest = rest[: ago.start] + "\0" * (ago.end - ago.start) + rest[ago.end :]
    mentions = _with_clocks(rest, find_days(rest, habits), zone)
    mentions += [_Mention(ParsedDate(ago.moment, relative=True), ago.start, ago.end) for ago in agos]
    if mentions:
        return _published(text, sorted(mentions, key=lambda mention: mention.start))
    return _time_today(text, now, zone)


def _with_clocks(text: str, days: list[Day], zone: tzinfo) -> list[_Mention]:
    mentions: list[_Mention] = []
    for index, day in enumerate(days):
        free_from = mentions[-1].end if mentions else 0
        free_to = days[index + 1].start if index + 1 < len(days) else len(text)
        clock = _clock_before(text, free_from, day) or _clock_after(text, day, free_to)
        if clock is None:
            moment = datetime.combine(day.date, time(), zone)
            date = ParsedDate(moment, day.relative, has_time=False, has_year=day.has_year)
            mentions.append(_Mention(date, day.start, day.end))
        else:
            moment = clock.on(day.date, zone)
            date = ParsedDate(moment, day.relative, has_year=day.has_year)
            mentions.append(_Mention(date, min(day.start, clock.start), max(day.end, clock.end)))
    return mentions


def _clock_after(text: str, day: Day, end: int) -> Clock | None:
    # Blanked, or the day's last digits would look like the start of the clock's number.
    clock = find_clock(" " * day.end + text[day.end : end], day.end, end)
    return clock if clock and _adjoins(text[day.end : clock.start]) else None


def _clock_before(text: str, start: int, day: Day) -> Clock | None:
    clock = find_clock(text, start, day.start)
    return clock if clock and _adjoins(text[clock.end : day.start]) else None


def _adjoins(gap: str) -> bool:
    gap = _OTHER_ZONE.sub("", gap)
    return len(gap) <= MAX_CLOCK_GAP_CHARS and not _LABEL.search(gap) and not any(map(str.isdigit, gap))


def _published(text: str, mentions: list[_Mention]) -> ParsedDate:
    if len(mentions) == 1:
        return mentions[0].date
    edges = [0, *(edge for mention in mentions for edge in (mention.start, mention.end)), len(text)]
    gaps = [
        list(_LABEL.finditer(text[start:end])) for start, end in zip(edges[::2], edges[1::2], strict=True)
    ]
    # Japanese sites, and some Korean ones, put each label after its date.
    labels = [gap[:1] for gap in gaps[1:]] if gaps[-1] and not gaps[0] else [gap[-1:] for gap in gaps[:-1]]

    def doubt(pair: tuple[_Mention, list[re.Match[str]]]) -> tuple[bool, bool, bool]:
        mention, label = pair
        modified = bool(label and label[0]["modified"])
        return modified, not label, mention.date.relative or not mention.date.has_year

    return min(zip(mentions, labels, strict=True), key=doubt)[0].date


def _time_today(text: str, now: datetime, zone: tzinfo) -> ParsedDate | None:
    """Boards show only the time for today's posts. "2:30" is more likely a length, and "3.50" a price."""
    clock = find_clock(text, 0, len(text))
    if clock is None or not re.search(r"\d\d:\d\d|[ap]\.?m|오[전후]|午", text, re.IGNORECASE):
        return None
    rest = text[: clock.start] + text[clock.end :]
    if any(map(str.isdigit, rest)) or (rest.strip() and not _LABEL.search(rest)):
        return None
    moment = clock.on(now.date(), zone)
    if moment > now + timedelta(minutes=10):
        moment -= timedelta(days=1)
    return ParsedDate(moment, relative=True, has_year=False)
