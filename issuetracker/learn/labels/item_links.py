"""Which of a list's links can be its items, and which only show the same list another way."""

import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from issuetracker.domain.records import Link
from issuetracker.extract.document.text import width
from issuetracker.extract.listing.link_shapes import has_list_address

MIN_TITLE_SIZE = 16

_ARRANGING_KEY = re.compile(
    r"sort|order(?![-_]?(?:id|no))|filter|facet|refine|pag(?:e(?![-_]?id$)|ing)|offset|limit|price|colou?r|brand"
    r"|^(?:dir|desc|asc|sst|sod|start|size|rows|count|per|pg|min|max|cat\w*|tag|year|month)(?![a-z])"
)
_ARRANGING_PATH = re.compile(r"/(?:sort|order|filter|page)(?:[-_]?by)?(?:[/=:-][^/]+)+/?$")
_RECORD_KEY = re.compile(r"(?:id|idx|no|num|seq|sn|slug)$")
_RECORD_VALUE = re.compile(r"\d{3}|\w+[-_]\w+[-_]\w")


def rearranges(link: Link, page_url: str) -> bool:
    """Whether the link sorts, filters or pages a list. Boards serve their articles from the list's script too."""
    target, page = urlsplit(link.url), urlsplit(page_url)
    if target.netloc != page.netloc or target.fragment.startswith(("!", "/")):
        return False
    query = [(key.lower(), value) for key, value in parse_qsl(target.query)]
    others = [(key, value) for key, value in query if not _ARRANGING_KEY.search(key)]
    path, page_path = (_ARRANGING_PATH.sub("", each.path).rstrip("/") for each in (target, page))
    if path != page_path:
        return (
            len(others) < len(query)
            and has_list_address(f"{target.path}?{urlencode(others)}")
            and not any(_names_record(key, value, link) for key, value in others)
        )
    own = {(key.lower(), value) for key, value in parse_qsl(page.query)}
    return not any(_names_record(key, value, link) for key, value in others if (key, value) not in own)


def _names_record(key: str, value: str, link: Link) -> bool:
    """A filter's link is a word or two, and a record's is its title."""
    return bool(
        _RECORD_KEY.search(key)
        or _RECORD_VALUE.search(value)
        or (width(link.title or "") >= MIN_TITLE_SIZE and not key.startswith("utm_"))
    )
