"""The author and the date that a page shows between its headline and its text, or just after."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice

from lxml.html import HtmlElement

from issuetracker.domain.urls import host_of, site_of
from issuetracker.extract.article.generic.body import Body
from issuetracker.extract.article.stock_lines import closing_reporter
from issuetracker.extract.document.layout import Line
from issuetracker.extract.document.text import one_line, text_of, width
from issuetracker.extract.embedded.metadata import Metadata
from issuetracker.extract.lexicon import names as parts
from issuetracker.extract.lexicon.boilerplate import REPORTER, REPORTERS_NAME
from issuetracker.extract.values.dates.parse import ParsedDate
from issuetracker.extract.values.dates.words import MODIFIED_LABELS, MONTHS, any_of
from issuetracker.extract.values.headlines import is_site_name
from issuetracker.extract.values.names import clean_name, join_names

MAX_LINES_BELOW_HEADLINE = 25
MAX_LINES_AROUND = 6
MAX_BYLINE_WIDTH = 200
MAX_LABEL_WIDTH = 16
MAX_NAME_WORDS = 5

_BY = re.compile(
    r"(?:^|[|·•] |\d )(?i:(?:(?:written|posted|story|words|reporting|ein \w+) )?(?:by|von|par|por|door|av)"
    r"|(?:author|autor(?:in)?|auteur|text) ?:):? ([A-ZÀ-ÞĀ-Ž].*)"
)
_LABELLED = re.compile(r"(?:작성자|글쓴이|기자명|作者|执笔|撰文)\s*[:：]?\s*(\w{2,12}(?: 기자)?)")
_REPORTER = re.compile(rf"(?<![가-힣])({REPORTERS_NAME})(?![가-힣])")
_NOT_REPORTERS = ("사진", "취재", "담당", "다른", "해당", "전체", "시민", "인기", "인턴", "전문", "선임")
_CHINESE_REPORTER = re.compile(r"[（(](?:\w*记者|责编|责任编辑)[:： ]?\s*([\w、 ]{2,20})[)）]")
_NAME_END = re.compile(r" [|·•/–—-] |[|·•(]|\d| (?:on|in|am|le|for|für|[Pp]ublished|[Uu]pdated|[Pp]osted)\b")
# "March 5" and "Thursday, 5 March" open a date, while "Theresa May 5 March" has a surname before one.
_DATE_OPENING = re.compile(
    rf" (?:(?:mon|tues|wednes|thurs|fri|satur|sun)day\b|(?:mon|tue|wed|thu|fri|sat|sun)[.,] "
    rf"|(?:{any_of(MONTHS)})\.? \d(?!\d?(?:st|nd|rd|th|\.)? (?:{any_of(MONTHS)})\b)"
    r"|(?:today|yesterday|last updated)\b).*",
    re.IGNORECASE,
)
_WIDGET = parts.any_of(parts.ADS, parts.RECOMMENDED, parts.RELATED, parts.COMMENTS, "promoted powered")
_AUTHOR_MARK = re.compile(r"author|byline|writer|reporter|journalist|autor", re.IGNORECASE)
_DATE_MARK = re.compile(r"date|time|publish|posted|when", re.IGNORECASE)
_MODIFIED = re.compile(MODIFIED_LABELS, re.IGNORECASE)
_DAY_IN_PATH = re.compile(r"/(20\d\d)[/-]?(\d\d)[/-]?(\d\d)(?!\d)")


@dataclass(frozen=True, slots=True)
class Surroundings:
    """The lines where a byline may stand, the likeliest first."""

    lines: tuple[Line, ...]
    opening: Line | None = None  # The body's first line, where an agency names its reporter.
    closing: Line | None = None  # Its last, which a reporter may sign.
    after: frozenset[Line] = frozenset()  # Those of `lines` that follow the article's box.

    @classmethod
    def below(cls, page: list[Line], headline: HtmlElement | None) -> "Surroundings":
        """For a page that does not show its body."""
        heading = set() if headline is None else set(headline.iter())
        top = next((index for index, line in enumerate(page) if line.holder in heading), len(page))
        return cls(tuple(line for line in page[top + 1 :][:MAX_LINES_AROUND] if not line.is_prose))

    @classmethod
    def of(cls, page: list[Line], headline: HtmlElement | None, body: Body) -> "Surroundings":
        inside = set(body.container.iter())
        held = [index for index, line in enumerate(page) if line.holder in inside] or [0]
        texts = {line.text for line in body.lines if line.is_prose}
        prose = [index for index in held if page[index].text in texts] or held
        heading = set() if headline is None else set(headline.iter())
        top = next((index for index, line in enumerate(page) if line.holder in heading), None)
        if top is None or top > prose[0]:
            top = max(0, prose[0] - MAX_LINES_AROUND)
        lines = [
            *page[top : prose[0]][:MAX_LINES_BELOW_HEADLINE],
            *page[max(top, prose[0] - MAX_LINES_AROUND) : prose[0] + 1],
            *page[prose[-1] :][:MAX_LINES_AROUND],
            *reversed(page[max(0, top - 3) : top]),
        ]
        short = (line for line in lines if line.width <= MAX_BYLINE_WIDTH and line.holder not in heading)
        unsaid = (line for line in short if line.text not in texts or _BY.match(line.text))
        after = frozenset(line for line in page[prose[-1] + 1 :] if line.holder not in inside or line.linked)
        said = body.prose
        return cls(tuple(dict.fromkeys(unsaid)), said[0] if said else None, said[-1] if said else None, after)


def find_author(around: Surroundings, metadata: Metadata, url: str) -> str | None:
    """The declared author, unless that is only the publisher and the page shows a person."""
    declared = metadata.author
    shown = (
        name
        for name in _shown_authors(around, site_of(host_of(url)))
        if name and not is_site_name(name, metadata.site_names)
    )
    if not declared or names_publisher(declared, metadata):
        return next(shown, declared)
    # Korean portals declare the paper that wrote the story, and show its reporter.
    reporter = next(filter(None, map(_reporters_in, around.lines)), None)
    return reporter if reporter and reporter[:2] not in declared else declared


def names_publisher(author: str, metadata: Metadata) -> bool:
    return metadata.is_publisher(author) or metadata.page_title.endswith(author)


def _shown_authors(around: Surroundings, site: str) -> Iterator[str | None]:
    for index, line in enumerate(around.lines):
        text = line.text
        if len(text) < 8:  # A label in a cell of its own.
            text = " ".join(near.text for near in around.lines[index : index + 2])
        if (by := _BY.search(text)) and not (line in around.after and _credits_widget(line, by, site)):
            yield _names(_up_to_next_part(by[1], line))
        if found := _LABELLED.search(text) or _CHINESE_REPORTER.search(text):
            yield found[1]
        yield _reporters_in(line)
    if around.opening:
        dateline = re.match(r"[\[(【].{2,40}?(?:[\])】].{0,30}=|[\])】])", around.opening.text)
        yield _reporters(dateline[0]) if dateline else None
    if around.closing:
        yield closing_reporter(around.closing.text)
    for line in around.lines:
        yield None if line in around.after and _is_in_widget(line) else _marked_name(line)
    for line in around.lines:  # A name alone, in bold, as the body's first line.
        if line.holder.tag in ("b", "strong") and _is_name(line.text) and 1 < len(line.text.split()) < 4:
            yield line.text


def _credits_widget(line: Line, by: re.Match[str], site: str) -> bool:
    """Below the article, "by Linkfarm" names who made a box. A writer has a full name, or a page on the site."""
    links = [link.get("href", "") for link in (*line.holder.iter("a"), *line.holder.iterancestors("a"))]
    is_marked = _marked_name(line) is not None
    leaves = any("//" in link and site not in link for link in links)
    return _is_in_widget(line) or (not is_marked and (leaves or " " not in (_names(by[1]) or "")))


def _is_in_widget(line: Line) -> bool:
    boxes = (line.holder, *islice(line.holder.iterancestors(), 3))
    return any(_WIDGET.search(parts.words_of(f"{box.get('class', '')} {box.get('id', '')}")) for box in boxes)


def _up_to_next_part(names: str, line: Line) -> str:
    """Without the date or the button that an element of its own sets right after them."""
    for part in islice(line.holder.iterdescendants(), 20):
        if part.tag in ("time", "button") or _DATE_MARK.search(part.get("class", "")):
            text = text_of(part)
            names = (names.partition(text)[0] if text else "") or names
    return names


def _reporters_in(line: Line) -> str | None:
    """A button's text may follow the name with no space between."""
    return _reporters(line.text) or (
        _reporters(one_line(" ".join(line.holder.itertext())))
        if re.search(REPORTER, line.text) and len(line.holder.text_content().split()) < 20
        else None
    )


def _reporters(text: str) -> str | None:
    return join_names(name for name in _REPORTER.findall(text) if not name.startswith(_NOT_REPORTERS))


def _names(text: str) -> str | None:
    text = _NAME_END.split(_DATE_OPENING.sub("", text))[0]
    first, *others = re.split(r", ?| (?:and|und|et|y|og|&) ", text.strip(" ,."))
    # After the names may come a place or a desk: "Anna Berg, Frankfurt".
    return join_names([first, *(other for other in others if " " in other)]) if _is_name(first) else None


def _is_name(text: str) -> bool:
    words = text.split()
    return 0 < len(words) <= MAX_NAME_WORDS and not any(word[0].islower() and len(word) > 3 for word in words)


def _is_full_name(text: str) -> bool:
    """A single word in an author's box is more often a button: "Follow"."""
    return " " in text or width(text) > len(text) > 1


def _marked_name(line: Line) -> str | None:
    for element in (
        *islice(line.holder.iterdescendants(), 20),
        line.holder,
        *islice(line.holder.iterancestors(), 2),
    ):
        marks = " ".join(element.get(name, "") for name in ("class", "id", "rel", "itemprop", "href"))
        if _AUTHOR_MARK.search(marks):
            text = min(text_of(element), line.text, key=len)
            if (name := clean_name(text)) and _is_full_name(name) and (names := _names(name)):
                return names
    return None


def find_date(around: Surroundings, metadata: Metadata, url: str) -> ParsedDate | None:
    """The declared date; else one that is shown by the headline; else the day in the address."""
    declared = metadata.own_date
    if declared and declared.has_time:
        return declared
    in_path = _DAY_IN_PATH.search(url)
    known = declared or (metadata.read_date("-".join(in_path.groups())) if in_path else None)
    shown = sorted(_shown_dates(around, metadata), key=lambda pair: pair[0])
    for _, date in shown:
        if known is None or (date.has_time and abs(date.moment - known.moment) < timedelta(days=2)):
            return date
    return known


def _shown_dates(around: Surroundings, metadata: Metadata) -> Iterator[tuple[tuple[bool, bool], ParsedDate]]:
    """Each with its doubts: that it is the time of a change, and that it is not a whole date."""
    for before, line in zip((None, *around.lines), around.lines, strict=False):
        near = (*line.holder.iter("time"), *line.holder.iterancestors("time"))
        stamp = next(filter(None, (metadata.read_date(tag.get("datetime", "")) for tag in near)), None)
        date = stamp or metadata.read_date(line.text)
        if date is None or (line.linked > 0.8 and line.width > 40):
            continue
        is_whole = date.has_year and not date.relative
        if is_whole or line.width < 40 or _DATE_MARK.search(line.holder.get("class", "")):
            yield (bool(_MODIFIED.search(_label_of(line, before))), not is_whole), date


def _label_of(line: Line, before: Line | None) -> str:
    """What stands before the line's first number, or else in a cell of its own."""
    label = re.split(r"\d", line.text, maxsplit=1)[0]
    if not label and before and before.width <= MAX_LABEL_WIDTH and not re.search(r"\d", before.text):
        return before.text
    return label
