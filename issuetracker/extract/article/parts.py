"""Joining the pages of a multi-page article."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.pages import MAX_ARTICLE_PARTS
from issuetracker.domain.records import Article
from issuetracker.domain.urls import url_id
from issuetracker.extract.article.origin import Origin
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.metadata import read_metadata
from issuetracker.extract.listing.paging import is_numbered_part, next_article_part
from issuetracker.extract.rules.apply import Found, read_fields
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
    origin: Origin | None = None


PartReader = Callable[[Document], Part | None]


def rule_part(rule: CompiledRule, document: Document) -> Part:
    """A later page as a rule reads it. It may lack the title, and be shorter than the rule's checks allow."""
    wanted = (field for name, field in rule.fields.items() if name in ("title", "main_content", "images"))
    found = read_fields(Page(document, read_metadata(document)), wanted)
    images = found["images"].value if "images" in found else None
    body = found["main_content"]
    return Part(found["title"].value or "", body.value or "", images or (), rule_origin(document, body))


def rule_origin(document: Document, body: Found) -> Origin:
    return Origin(document, body.matches, is_whole=not body.rule.regex)


def whole_article(
    article: Article, origin: Origin | None, later: Sequence[Part], formats: Sequence[str]
) -> Article:
    """The article with its later parts, and its body in each of the formats."""
    parts = [(article.main_content, origin), *((part.body, part.origin) for part in later)]
    if later:
        images = dict.fromkeys((*article.images, *(image for part in later for image in part.images)))
        article = replace(article, main_content="\n".join(text for text, _ in parts), images=tuple(images))
    if not formats:
        return article
    from issuetracker.extract.article.formats.add import add_formats

    return add_formats(article, parts, formats)


def later_parts(
    first: Document, article: Article, read_part: PartReader, next_page: FieldRule | None
) -> tuple[list[Part], str | None]:
    """What each page so far adds to the article, and the URL of the part that is still to be fetched."""
    lines, later = article.main_content.split("\n"), []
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
        later.append(replace(part, body="\n".join(fresh)))
        visited.add(url_id(page.url))
    else:
        if len(visited) < MAX_ARTICLE_PARTS:
            next_url = next_article_part(last, next_page, is_later_part=last is not first)
    return later, None if next_url and url_id(next_url) in visited else next_url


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
