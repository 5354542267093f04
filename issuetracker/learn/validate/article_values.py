"""Whether what a selector read from an article's page can be the optional field that it is meant for."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from issuetracker.extract.article.generic.byline import names_publisher
from issuetracker.extract.document.text import key_of
from issuetracker.extract.values.agreement import names_agree
from issuetracker.extract.values.names import join_names
from issuetracker.learn.labels.label import Source
from issuetracker.learn.labels.roles import Labelled
from issuetracker.learn.validate.verdicts import Opinion, Verdict, quote

MAX_AUTHOR_CHARS = 80
MAX_DATE_CHARS = 160
MAX_LABEL_CHARS = 60
MAX_SUMMARY_CHARS = 1200
MAX_TAGS = 40
MAX_IMAGES = 100
SAME_DATE = timedelta(hours=36)

_HOME = ("home", "홈", "처음", "메인", "ホーム", "首页")
_DATE = re.compile(r"\d{4}|\d[:./]\d")


def judge_value(name: str, page: Labelled, values: Sequence[str]) -> Verdict:
    """`values` are not empty."""
    if why := implausible(name, page, values):
        return Verdict(0, f"gives {quote(values[0])}, which {why}")
    opinions = list(_confirmations(name, page, values))
    if (contradiction := _contradiction(name, page, values)) is None:
        return Verdict(1).with_opinions(opinions)
    why, rival = contradiction
    return Verdict(0, objection=f"gives {quote(values[0])}, which {why}").with_opinions(
        [rival, *(each for each in opinions if each.source is not rival.source)]
    )


def wrong_value(name: str, page: Labelled, values: Sequence[str]) -> str | None:
    """Where nothing but the page says what the field is, a value that it contradicts is wrong too."""
    if why := implausible(name, page, values):
        return why
    contradiction = _contradiction(name, page, values)
    return contradiction[0] if contradiction else None


def implausible(name: str, page: Labelled, values: Sequence[str]) -> str | None:
    """Why these values cannot be the field's, whoever says so."""
    text = "\n".join(values)
    match name:
        case "published_at" if len(values[0]) > MAX_DATE_CHARS or not page.sample.metadata.read_date(
            values[0]
        ):
            return "is not a date"
        case "author" if not _are_names(values) and not _is_expected_author(page, values):
            return "is not a name"
        case "summary" if len(text) > MAX_SUMMARY_CHARS or _is_whole_body(page, text):
            return "is far more than a summary"
        case "summary" if key_of(text) == key_of(page.sample.metadata.title or ""):
            return "repeats the title"
        case "category" if len(text) > MAX_LABEL_CHARS or not key_of(text) or _DATE.search(text):
            return "is not the name of a section"
        case "category" if key_of(text) in _HOME or key_of(text) in page.sample.site_names:
            return "names the site or its home page, not a section"
        case "tags" if len(values) > MAX_TAGS or any(
            len(v) > MAX_LABEL_CHARS and "," not in v for v in values
        ):
            return "is not a list of short labels"
        case "images" if len(values) > MAX_IMAGES:
            return f"finds {len(values)} images"
    return None


def expected_author(page: Labelled) -> str | None:
    """The declared author, unless that is only the site's own name, or a portal's credit to a paper."""
    metadata, article = page.sample.metadata, page.sample.article
    if metadata.author and article and article.author != metadata.author:
        return None
    author = metadata.author or page.sample.earlier.get("author")
    return author if author and not names_publisher(author, metadata) else None


def is_declared(name: str, page: Labelled) -> bool:
    """Whether the metadata can fill in the author or the date."""
    metadata = page.sample.metadata
    return bool(metadata.author and expected_author(page) if name == "author" else metadata.own_date)


def loses_precision(page: Labelled, text: str) -> bool:
    """Whether the page's metadata gives the moment better than this text does."""
    metadata = page.sample.metadata
    declared, read = metadata.own_date, metadata.read_date(text)
    if declared is None or read is None or not declared.has_time:
        return False
    return read.relative or abs(read.moment - declared.moment) >= timedelta(minutes=1)


def _is_whole_body(page: Labelled, text: str) -> bool:
    key = key_of(text)
    return len(page.paragraphs) > 1 and all(line.key in key for line in page.paragraphs)


def _are_names(values: Sequence[str]) -> bool:
    names = [join_names([value]) or "" for value in values]
    is_odd = any(len(name) > MAX_AUTHOR_CHARS or _DATE.search(name) for name in names)
    return any(names) and not is_odd and "\n" not in values[0]


def _is_expected_author(page: Labelled, values: Sequence[str]) -> bool:
    return bool(expected_author(page)) and _contradiction("author", page, values) is None


def _contradiction(name: str, page: Labelled, values: Sequence[str]) -> tuple[str, Opinion] | None:
    metadata = page.sample.metadata
    if name == "published_at" and (declared := metadata.own_date):
        read = metadata.read_date(values[0])
        if read and not read.relative and abs(read.moment - declared.moment) > SAME_DATE:
            why = f"disagrees with the page's own date, {declared.moment:%Y-%m-%d}"
            return why, Opinion(Source.METADATA, declared.moment.isoformat(), False)
    if name == "author" and (expected := expected_author(page)):
        rival = Opinion(Source.METADATA if metadata.author else Source.STORED, expected, False)
        if not all(key_of(each) in key_of(" ".join(values)) for each in expected.split(",")):
            return f"disagrees with the page's own author, {expected[:MAX_AUTHOR_CHARS]!r}", rival
        if len(" ".join(set(values))) > 1.3 * len(expected) + 8:
            return "holds more than the author's name", rival
    return None


def _confirmations(name: str, page: Labelled, values: Sequence[str]) -> Iterator[Opinion]:
    """Sources word a summary, a section or tags freely, so one that differs disputes nothing."""
    sample = page.sample
    own_date = sample.metadata.own_date
    declared = (
        own_date and own_date.moment.isoformat() if name == "published_at" else getattr(sample.metadata, name)
    )
    article = sample.article
    shown = article.to_json().get(name) if article and name not in article.from_metadata else None
    readings = {Source.STORED: sample.earlier.get(name), Source.METADATA: declared, Source.HEURISTIC: shown}
    for source, reading in readings.items():
        text = reading if isinstance(reading, str) else "\n".join(reading or ())
        if text and _is_same(name, page, "\n".join(values), text):
            yield Opinion(source, text, True)


def _is_same(name: str, page: Labelled, text: str, other: str) -> bool:
    if name == "published_at":
        mine, theirs = map(page.sample.metadata.read_date, (text, other))
        return bool(mine and theirs and abs(mine.moment - theirs.moment) <= SAME_DATE)
    return names_agree(text, other) if name == "author" else key_of(text) == key_of(other)
