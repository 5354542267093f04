"""Whether what a selector read from an article's page can be the optional field that it is meant for."""

import re
from collections.abc import Sequence
from datetime import timedelta

from issuetracker.extract.article.generic.byline import names_publisher
from issuetracker.extract.document.text import key_of
from issuetracker.extract.values.names import join_names
from issuetracker.learn.labels.roles import Labelled

MAX_AUTHOR_CHARS = 80
MAX_DATE_CHARS = 160
MAX_LABEL_CHARS = 60
MAX_SUMMARY_CHARS = 1200
MAX_TAGS = 40
MAX_IMAGES = 100

_HOME = ("home", "홈", "처음", "메인", "ホーム", "首页")
_DATE = re.compile(r"\d{4}|\d[:./]\d")


def wrong_value(name: str, page: Labelled, values: Sequence[str]) -> str | None:
    """Why these values, which are not empty, are wrong. None if they are fine."""
    text = "\n".join(values)
    match name:
        case "published_at":
            return _wrong_date(page, values[0])
        case "author":
            return _wrong_author(page, values)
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


def _wrong_date(page: Labelled, text: str) -> str | None:
    metadata = page.sample.metadata
    read = metadata.read_date(text) if len(text) <= MAX_DATE_CHARS else None
    if read is None:
        return "is not a date"
    declared = metadata.own_date
    if declared and not read.relative and abs(read.moment - declared.moment) > timedelta(hours=36):
        return f"disagrees with the page's own date, {declared.moment:%Y-%m-%d}"
    return None


def _wrong_author(page: Labelled, values: Sequence[str]) -> str | None:
    names = join_names(values) or ""
    expected = expected_author(page)
    if expected is None:
        is_name = 0 < len(names) <= MAX_AUTHOR_CHARS and not _DATE.search(names) and "\n" not in values[0]
        return None if is_name else "is not a name"
    if not all(key_of(name) in key_of(" ".join(values)) for name in expected.split(",")):
        return f"disagrees with the page's own author, {expected[:MAX_AUTHOR_CHARS]!r}"
    return (
        "holds more than the author's name" if len(" ".join(set(values))) > 1.3 * len(expected) + 8 else None
    )
