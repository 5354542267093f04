"""Joining the pages of a multi-page article."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.pages import MAX_ARTICLE_PARTS
from issuetracker.domain.records import Article
from issuetracker.domain.urls import url_id
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.metadata import read_metadata
from issuetracker.extract.listing.paging import is_numbered_part, next_article_part
from issuetracker.extract.rules.apply import read_fields
from issuetracker.extract.rules.compiled import CompiledRule
from issuetracker.extract.rules.specs import FieldRule
from issuetracker.extract.rules.values import Page
from issuetracker.extract.screening.block_pages import misread_notice
from issuetracker.extract.screening.precheck import open_document, precheck

_SHORTEST_REPEAT = 30  # Shorter lines, such as an interview's names, recur by right.
_PAGE_MARK = re.compile(
    r"\b(?:page|seite|página|pagina|p\.)\s*\d+(?:\s*(?:of|von|de|sur|/)\s*\d+)?|\d+\s*(?:/|of)\s*\d+"
    r"|[(\[（]\s*\d{1,2}\s*[)\]）]"
    r"|第?\s*\d+\s*(?:페이지|쪽|ページ目?|[页頁])|\(?\b(?:continued|cont'd|계속)\b\)?",
    re.IGNORECASE,
)
_SUBTITLE = re.compile(r"\s*[:|–—(（-]")


@dataclass(frozen=True, slots=True)
class Part:
    title: str
    body: str
    images: tuple[str, ...] = ()


PartReader = Callable[[Document], Part | None]


def rule_part(rule: CompiledRule, document: Document) -> Part:
    """A later page as a rule reads it. It may lack the title, and be shorter than the rule's checks allow."""
    wanted = (field for name, field in rule.fields.items() if name in ("title", "main_content", "images"))
    found = read_fields(Page(document, read_metadata(document)), wanted)
    images = found["images"].value if "images" in found else None
    return Part(found["title"].value or "", found["main_content"].value or "", images or ())


def join_parts(
    first: Document, article: Article, read_part: PartReader, next_page: FieldRule | None
) -> tuple[Article, str | None]:
    """The whole article so far, and the URL of the part that is still to be fetched."""
    lines, images = article.main_content.split("\n"), list(article.images)
    visited, last = {url_id(first.url)}, first
    next_url = None
    for page in first.page.continuations[: MAX_ARTICLE_PARTS - 1]:
        try:
            last = open_document(precheck(page))
        except CrawlError:
            break
        part = read_part(last)
        if not part or url_id(page.url) in visited or not _continues(first, article.title, last, part):
            break
        if not (fresh := _fresh_lines(part.body, set(lines))):
            break
        lines += fresh
        images += part.images
        visited.add(url_id(page.url))
    else:
        if len(visited) < MAX_ARTICLE_PARTS:
            next_url = next_article_part(last, next_page, is_later_part=last is not first)
    if len(visited) > 1:
        article = replace(article, main_content="\n".join(lines), images=tuple(dict.fromkeys(images)))
    return article, None if next_url and url_id(next_url) in visited else next_url


def _fresh_lines(body: str, seen: set[str]) -> list[str]:
    """Nothing, if the part is mostly a repeat: a site that ignores the page number sends the first again."""
    lines = body.split("\n")
    if sum(len(line) for line in lines if line not in seen) * 5 <= len(body):
        return []
    return [line for line in lines if len(line) < _SHORTEST_REPEAT or line not in seen]


def _continues(first: Document, title: str, document: Document, part: Part) -> bool:
    if misread_notice(document, part.title, part.body):
        return False
    if part.title and _same_title(title, part.title):
        return True
    if not is_numbered_part(first.url, document.url):
        return False
    # Each part may have a heading of its own, while the page's metadata keeps the article's.
    metadata = read_metadata(document)
    is_canonical = bool(metadata.canonical_url and url_id(metadata.canonical_url) == url_id(first.url))
    return not part.title or is_canonical or _same_title(title, metadata.title or "")


def _same_title(title: str, other: str) -> bool:
    if other.startswith(title) and _SUBTITLE.match(other, len(title)):
        return True
    return _bare(title) == _bare(other)


def _bare(title: str) -> str:
    return "".join(filter(str.isalnum, _PAGE_MARK.sub("", title))).casefold()
