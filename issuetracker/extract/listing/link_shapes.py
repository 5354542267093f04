"""What an address alone tells of the page behind it."""

import re
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from issuetracker.domain.records import Link
from issuetracker.extract.document.text import width

MIN_TITLE_WIDTH = 16

_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|svg|pdf|zip|hwpx?|docx?|xlsx?|pptx?|mp[34]|xml|rss|css|js)$")
_SERVICE_PATH = re.compile(
    r"/(?:tags?|categor(?:y|ies)|authors?|autor(?:en)?|reporters?|journalists?|profiles?|topics?|search|login"
    r"|log-in|logout|sign-?(?:in|up)|register|join|members?|account|subscribe|subscriptions?|newsletters?|cart"
    r"|privacy(?:-policy)?|terms(?:-of-\w+)?|contact(?:-us)?|about-us|feed|rss|share|download|filedown)"
    r"(?:\.\w+$|/|$)|/about/?$|/page/\d+/?$|/20\d\d/\d\d(?:/\d\d)?/?$"
)
_ACCOUNT_PATH = re.compile(
    r"/(?:log-?(?:in|out)|sign-?(?:in|up|out)|register|join|my-?page|my-?account|account|subscribe|cart|basket"
    r"|checkout|privacy(?:-policy)?|terms(?:-of-\w+)?|contact(?:-us)?|about(?:-us)?|feed|rss|share|filedown)"
    r"(?:\.\w+|/)?$"
)
_PAGING_KEY = re.compile(
    r"(?:cur|c|current|now|n)?_?pa?ge?d?_?(?:no|num|number|index|idx)?|p|offset|start|sort|order"
)
_SECTION_KEY = re.compile(
    r"cat|sec|menu|sid|code|type|mode|page|board|table|group|part|lang|year|month|date|bbs|^mid$|^utm_|offset|start|limit|size"
)
_NUMBER = re.compile(r"\d+")
_INDEX = re.compile(r"/(?:(?:index|main|default)\.\w+)?")
_LIST_PATH = re.compile(
    r"(?:/list|/[a-z_]*list\.\w+|/[a-z_]*list/\w{1,4})/?$|/(?:sections?|categor(?:y|ies)|tags?|topics?|page|archives?(?=/?$))(?:/(?!\d{5})[^/-]{0,25})?/?$"
    r"|^/category/[^/]+/\d{1,3}/$"
)
_WORD_BREAK = re.compile(r"[-_+ ]")
_SECTION_PATH = re.compile(r"/(?:categor(?:y|ies)|collections?|[a-z]+-category)(?:/[^/]+){1,3}/?")
_ARRANGING_KEY = re.compile(
    r"sort|order(?![-_]?(?:id|no))|filter|facet|refine|pag(?:e(?![-_]?id$)|ing)|offset|limit|price|colou?r|brand"
    r"|^(?:dir|desc|asc|sst|sod|start|size|rows|count|per|pg|min|max|cat\w*|tag|year|month)(?![a-z])"
)
_ARRANGING_PATH = re.compile(r"/(?:(?:sort|order|filter)(?:[-_]?by[-_/=:]|[/=:]).+|page[/=:-]\d+/?)$")
_DIVIDING_KEY = re.compile(r"cat|sec|menu|code|type|board|table|group|part|bbs|tag|year|month|date|^[ms]id")
_RECORD_KEY = re.compile(r"(?:id|idx|no|num|seq|sn|slug)$")
_RECORD_VALUE = re.compile(r"\d{3}|\w+[-_]\w+[-_]\w")


def shape_of(url: str) -> str:
    """Alike for the articles of one site: the depth of the path, and the names in the query."""
    parts = urlsplit(url)
    names = sorted(name for name, _ in parse_qsl(parts.query) if not name.startswith("utm_"))
    return f"{parts.path.rstrip('/').count('/')}?{'&'.join(names)}"


def pattern_of(url: str) -> str:
    """The address without its numbers, but for whether they are long: alike only for pages of one kind."""
    return _NUMBER.sub(lambda number: "##" if len(number[0]) > 4 else "#", url)


def has_list_address(url: str) -> bool:
    """A home page, a section or a board. Some boards serve their articles from the same script."""
    parts = urlsplit(url)
    is_listing = _INDEX.fullmatch(parts.path) or _LIST_PATH.search(parts.path.lower())
    return bool(is_listing) and not _has_id(parts.query) and not parts.fragment.startswith(("!", "/"))


def has_section_address(url: str) -> bool:
    """A list's, or one under a category. Some sites file their articles there, so it is only a sign."""
    return has_list_address(url) or _SECTION_PATH.fullmatch(urlsplit(url).path.lower()) is not None


def is_file_address(url: str) -> bool:
    return _FILE.search(urlsplit(url).path.lower()) is not None


def is_account_address(url: str) -> bool:
    """A form, a basket or a site's small print: neither a section nor an item."""
    return _ACCOUNT_PATH.search(urlsplit(url).path.lower()) is not None


def has_article_address(url: str) -> bool:
    """Whether it holds an id or a slug, in the path or the query."""
    parts = urlsplit(url)
    segments = unquote(parts.path + parts.fragment).strip("/").split("/")
    if re.search(r"\d", segments[-1]) or any(re.search(r"\d{4}", segment) for segment in segments):
        return True
    if any(len(_WORD_BREAK.split(segment)) > 2 for segment in segments[-2:]):
        return True
    return _has_id(parts.query)


def _has_id(query: str) -> bool:
    return any(
        _NUMBER.search(value) and not _SECTION_KEY.search(name.lower()) for name, value in parse_qsl(query)
    )


def is_service_address(url: str, page_url: str) -> bool:
    """A home page, a file, a tag's or author's page, a form, or another page of the list at `page_url`."""
    parts, page = urlsplit(url), urlsplit(page_url)
    path = parts.path.lower()
    query, page_query = set(parse_qsl(parts.query)), set(parse_qsl(page.query))
    if is_file_address(url) or has_list_address(url):
        return True
    if parts.path == page.path and parts.netloc == page.netloc and not parts.fragment.startswith(("!", "/")):
        # Boards often serve the list and its articles from one script.
        paging = [name for name, _ in query - page_query if _PAGING_KEY.fullmatch(name.lower())]
        return len(paging) == len(query - page_query) and not (paging == ["p"] and path == "/")
    service = _SERVICE_PATH.search(path)
    if service and service[0].startswith("/categor") and re.search(r"/\d+$", path[: service.start()]):
        return False  # After an item's number, it only says where the reader came from.
    # Some sites file their articles under a topic or an author: /topics/local/2026/ferry-times-change.
    return service is not None and not re.search(r"/.*(?:\d{4}|-.*-)|\d{6}", path[service.end() :])


def only_arranges(url: str, page_url: str) -> bool:
    """Whether a link sorts, filters or pages a list, with no parameter that could name an item."""
    return _other_parameters(url, page_url) == []


def rearranges(link: Link, page_url: str) -> bool:
    """As `only_arranges`, or with parameters that look like filters. A filter's link is a word or two."""
    others = _other_parameters(link.url, page_url)
    if others is None or (others and width(link.title or "") >= MIN_TITLE_WIDTH):
        return False
    is_post = urlsplit(link.url).path == "/" and any(key == "p" for key, _ in others)
    return not is_post and not any(
        _RECORD_KEY.search(key) or _RECORD_VALUE.search(value) for key, value in others
    )


def is_view_of(link: Link, page_url: str) -> bool:
    """Whether a link shows this same list sorted or filtered. One that names a section or a year is no view."""
    target, page = urlsplit(link.url), urlsplit(page_url)
    paths = {_ARRANGING_PATH.sub("", each.path).rstrip("/") for each in (target, page)}
    if len(paths) > 1 or paths == {""} or not rearranges(link, page_url):
        return False
    query, own = set(parse_qsl(target.query)), set(parse_qsl(page.query))
    narrows = own <= query and not any(_DIVIDING_KEY.search(key.lower()) for key, _ in query - own)
    sorts = all(_arranges(k.lower(), v) and not _DIVIDING_KEY.search(k.lower()) for k, v in query ^ own)
    return narrows or sorts


def _arranges(key: str, value: str) -> bool:
    """`pageSeq=812` opens as a paging key does, and names a record."""
    is_record = key.endswith(("seq", "uid")) and value.isdigit()
    return not is_record and _ARRANGING_KEY.search(key) is not None


def _other_parameters(url: str, page_url: str) -> list[tuple[str, str]] | None:
    """What a link to a list adds beside order, filters and page: boards serve articles from the list's script.

    None if it leads to no list.
    """
    target, page = urlsplit(url), urlsplit(page_url)
    if target.netloc != page.netloc or target.fragment.startswith(("!", "/")):
        return None
    query = [(key.lower(), value) for key, value in parse_qsl(target.query)]
    others = [(key, value) for key, value in query if not _arranges(key, value)]
    path, page_path = (_ARRANGING_PATH.sub("", each.path).rstrip("/") for each in (target, page))
    if path == page_path:
        own = {(key.lower(), value) for key, value in parse_qsl(page.query)}
        return [
            (key, value) for key, value in others if (key, value) not in own and not key.startswith("utm_")
        ]
    is_list = len(others) < len(query) and has_list_address(f"{target.path}?{urlencode(others)}")
    return others if is_list else None
