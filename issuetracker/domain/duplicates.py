"""Whether two addresses show one article.

Sites often give every page the same canonical link, so that link alone never merges two pages:
their titles must be equal and their bodies alike as well.
"""

import hashlib
import re

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.records import Article, Record
from issuetracker.domain.urls import same_site, url_id

_LEAST_SHARED = 0.7


def duplicate_key(record: Record) -> int | None:
    """Equal for records that may be one article."""
    article = record.content
    if not isinstance(article, Article):
        return None
    canonical = article.metadata.get("canonical_url") or record.url
    try:
        address = url_id(canonical if same_site(canonical, record.url) else record.url)
    except CrawlError:
        address = record.id
    digest = hashlib.blake2b(f"{address} {article.title.casefold()}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def _shingles(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"[\u3040-\u9fff]|\w+", text)
    return {tuple(words[start : start + 4]) for start in range(max(1, len(words) - 3))}


def bodies_alike(body: str, other: str, least_shared: float = _LEAST_SHARED) -> bool:
    ours, theirs = _shingles(body), _shingles(other)
    return len(ours & theirs) >= least_shared * max(len(ours), len(theirs))
