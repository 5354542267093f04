"""The section and the tags that a page shows."""

import re
from collections.abc import Iterator
from itertools import islice

from lxml.html import HtmlElement

from issuetracker.extract.document.text import one_line, text_of
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.jsonld import as_list, types_of
from issuetracker.extract.embedded.metadata import MAX_KEYWORDS, Metadata
from issuetracker.extract.lexicon import names
from issuetracker.extract.lexicon.boilerplate import HOME_LINKS, phrases
from issuetracker.extract.values.headlines import letters

MAX_LABEL_CHARS = 40
MAX_CRUMBS = 8

_TRAILS = '[class*="crumb" i], [id*="crumb" i], [aria-label*="crumb" i], [itemtype*="BreadcrumbList"]'
# Korean sites call a trail so, and others give these names to anything. It must then open with the home page.
_LIKELY_TRAILS = '[class*="location" i], [id*="location" i], [class*="path" i], [class*="navi" i]'
_HOME = phrases(HOME_LINKS)
_NO_SECTION = phrases(
    rf"{HOME_LINKS}|(?:기사|본문|상세) ?(?:본문|보기)?|전체 ?기사|articles?|記事|you are here:?|현재 ?위치"
)
_SEPARATOR = re.compile(r"\s*[>›»〉＞]\s*")
_ELSEWHERE = names.any_of(
    names.SIDEBARS, names.POPULAR, names.RELATED, names.RECOMMENDED, "cloud hot trend widget"
)


def section_in_trail(
    document: Document, metadata: Metadata, title: str
) -> tuple[str, HtmlElement | None] | None:
    """The last step of the breadcrumb that is neither the home page nor the article, and what shows it."""
    key = letters(title)

    def is_section(text: str) -> bool:
        name = letters(text)
        is_article = name == key or (len(name) > 8 and key.startswith(name))
        is_site = name in metadata.site_names or _NO_SECTION.fullmatch(text)
        return bool(name) and len(text) <= MAX_LABEL_CHARS and not (is_article or is_site or name.isdigit())

    for trail in (*_shown_trails(document), *_declared_trails(metadata)):
        if found := next((crumb for crumb in reversed(trail) if is_section(crumb[0])), None):
            return found
    return None


def _shown_trails(document: Document) -> Iterator[list[tuple[str, HtmlElement | None]]]:
    for css in (_TRAILS, _LIKELY_TRAILS):
        for box in document.select(css)[:MAX_CRUMBS]:
            trail = list(islice(_crumbs(box), MAX_CRUMBS + 1))
            if not 0 < len(trail) <= MAX_CRUMBS or box.tag in ("body", "html"):
                continue
            is_path = _SEPARATOR.search(box.text_content()) or "navi" not in box.get("class", "").lower()
            if css is _TRAILS or (_HOME.fullmatch(trail[0][0]) and is_path):
                yield trail


def _crumbs(box: HtmlElement) -> Iterator[tuple[str, HtmlElement | None]]:
    pieces = [(box.text, box)]
    for child in box:
        yield from _split(*pieces.pop())
        if child.tag not in ("script", "style", "svg", "select"):
            yield from _crumbs(child)
        pieces.append((child.tail, box))
    yield from _split(*pieces.pop())


def _split(text: str | None, holder: HtmlElement) -> Iterator[tuple[str, HtmlElement | None]]:
    return ((part, holder) for part in _SEPARATOR.split(one_line(text or "")) if letters(part))


def _declared_trails(metadata: Metadata) -> Iterator[list[tuple[str, HtmlElement | None]]]:
    for item in metadata.jsonld:
        if "breadcrumblist" in types_of(item):
            steps = [step for step in as_list(item.get("itemListElement")) if isinstance(step, dict)]
            named = (
                step["item"] if isinstance(step.get("item"), dict) and "name" not in step else step
                for step in steps
            )
            yield [(one_line(name), None) for step in named if isinstance(name := step.get("name"), str)]


def shown_tags(document: Document) -> tuple[str, ...]:
    """The first box of links that are marked as tags, or written as hashtags."""
    boxes: dict[HtmlElement | None, list[str]] = {}
    for link in document.root.iter("a"):
        if link.get("rel") == "tag" or (link.text or link.text_content()).lstrip()[:1] == "#":
            around = list(islice(link.iterancestors(), 4))
            if around and not any(map(_is_elsewhere, around)):
                box = around[0] if len(around[0]) > 1 else around[0].getparent()
                boxes.setdefault(box, []).append(text_of(link).strip("#, "))
    # A hashtag alone is a campaign's link.
    tags = next((tags for tags in boxes.values() if len(tags) > 1 and not tags[0].isdigit()), [])
    return tuple(dict.fromkeys(tag for tag in tags if 0 < len(tag) <= MAX_LABEL_CHARS))[:MAX_KEYWORDS]


def _is_elsewhere(box: HtmlElement) -> bool:
    """In the site's parts, or in a quoted post."""
    labels = names.words_of(f"{box.get('class', '')} {box.get('id', '')}")
    return box.tag in ("aside", "nav", "blockquote") or (
        box.tag not in ("body", "html") and _ELSEWHERE.search(labels) is not None
    )
