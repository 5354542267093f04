"""An article read with no rule: the page's metadata, and what its layout suggests."""

from itertools import islice

from lxml.html import HtmlElement

from issuetracker.domain.records import Article
from issuetracker.extract.article.generic.body import Body, find_body
from issuetracker.extract.article.generic.byline import Surroundings, find_author, find_date
from issuetracker.extract.article.generic.headline import find_headline
from issuetracker.extract.article.generic.topics import section_in_trail, shown_tags
from issuetracker.extract.article.origin import Origin
from issuetracker.extract.article.own_values import own_pictures, own_tags
from issuetracker.extract.article.stock_lines import own_texts
from issuetracker.extract.document.layout import Layout, Line
from issuetracker.extract.document.prose import prose_width
from issuetracker.extract.document.text import node_of, width
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.article_body import EmbeddedBody, body_in_state, declared_body
from issuetracker.extract.embedded.jsonld import types_of
from issuetracker.extract.embedded.metadata import MAX_IMAGES, Metadata
from issuetracker.extract.lexicon import names
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.values.headlines import letters
from issuetracker.extract.values.images import PICTURE_TAGS, image_address, is_icon_sized

MAX_STAND_IN_WIDTH = 600  # Beside more prose than this, the scripts are not searched for a body.
MAX_MENU_LINKS = 200

_MENU = names.any_of(names.NAVIGATION_BARS, names.MENUS)


def read_generic_article(document: Document, metadata: Metadata) -> Article | None:
    """None if the page has no title or no body."""
    return read_with_source(document, metadata)[0]


def read_with_source(document: Document, metadata: Metadata) -> tuple[Article | None, EmbeddedBody | None]:
    """The article, and where its body stands if that is only in the page's JSON."""
    article, source = _read(document, metadata)
    return article, source if isinstance(source, EmbeddedBody) else None


def read_with_origin(document: Document, metadata: Metadata) -> tuple[Article | None, Origin | None]:
    """The article, and the markup that its body was read from."""
    article, source = _read(document, metadata)
    if not isinstance(source, Body):
        return article, Origin.of_json(document, source.values) if source else None
    match = Match(node_of(source.container), excluded={node_of(each).mem_id for each in source.boilerplate})
    return article, Origin(document, [match], is_guessed=True, is_whole=False)


def _read(document: Document, metadata: Metadata) -> tuple[Article | None, Body | EmbeddedBody | None]:
    headline = find_headline(document, metadata)
    if headline is None:
        return None, None
    page = Layout(document, document.root).lines
    is_live = any("liveblogposting" in types_of(item) for item in metadata.jsonld)
    body = find_body(document, page, headline.text, headline.element, is_live=is_live)
    text = body.text if body else ""
    if embedded := _unshown_body(document, metadata, headline.text, text, page):
        body, text = None, "\n".join(filter(None, own_texts(embedded.text.split("\n"), None)))
    if not text:
        return None, None
    around = (
        Surroundings.of(page, headline.element, body) if body else Surroundings.below(page, headline.element)
    )
    published = find_date(around, metadata, document.url)
    canonical = {"canonical_url": metadata.canonical_url} if metadata.canonical_url else {}
    section = None if metadata.category else section_in_trail(document, metadata, headline.text)
    article = Article(
        headline.text,
        text,
        summary=metadata.summary,
        author=find_author(around, metadata, document.url),
        published_at=published.moment if published else None,
        category=section[0] if section else metadata.category,
        tags=_tags(document, metadata, headline.text, text),
        images=own_pictures(metadata.images, metadata)
        or (_pictures(document, metadata, body) if body else ()),
        language=metadata.language,
        metadata=canonical | metadata.open_graph,
        date_is_relative=bool(published and published.relative),
    )
    return article, embedded or body


def _unshown_body(
    document: Document, metadata: Metadata, title: str, shown: str, page: list[Line]
) -> EmbeddedBody | None:
    """A text that the page shows is read there, since its copy in JSON is often cut short or run together."""
    prose = prose_width(shown.split("\n"))
    found = declared_body(metadata)
    if prose < MAX_STAND_IN_WIDTH and (stated := body_in_state(document, title)):
        found = found if found and 1.2 * len(found.text) >= len(stated.text) else stated
    if found is None or width(found.text) < 1.5 * prose:
        return None
    visible, whole = letters("".join(line.text for line in page)), letters(found.text)
    pieces = [whole[start : start + 20] for start in range(0, len(whole), max(20, len(whole) // 50))]
    return found if 3 * sum(piece in visible for piece in pieces) < 2 * len(pieces) else None


def _tags(document: Document, metadata: Metadata, title: str, text: str) -> tuple[str, ...]:
    """Plain `keywords` come last, as many sites give every page the same."""
    if not metadata.meta("article:tag", "og:article:tag") and (shown := shown_tags(document)):
        return shown
    links = islice(document.root.iter("a"), MAX_MENU_LINKS if metadata.tags else 0)
    menu = {link.text_content().strip() for link in links if _is_in_menu(link)}
    return own_tags(metadata, title, text, menu)


def _is_in_menu(link: HtmlElement) -> bool:
    return any(
        box.tag == "nav" or _MENU.search(names.words_of(f"{box.get('class', '')} {box.get('id', '')}"))
        for box in islice(link.iterancestors(), 3)
    )


def _pictures(document: Document, metadata: Metadata, body: Body) -> tuple[str, ...]:
    images = (dict(image.attrib) for image in body.container.iter(*PICTURE_TAGS))
    addresses = filter(None, (image_address(image) for image in images if not is_icon_sized(image)))
    return own_pictures(dict.fromkeys(filter(None, map(document.resolve, addresses))), metadata)[:MAX_IMAGES]
