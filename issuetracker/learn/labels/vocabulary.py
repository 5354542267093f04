"""What an element's names and a line's words tell the learner: a field, site navigation or boilerplate."""

import re
from functools import lru_cache

from lxml.html import HtmlElement

from issuetracker.extract.article.generic.boilerplate import is_misnamed
from issuetracker.extract.lexicon import boilerplate as stock
from issuetracker.extract.lexicon import names
from issuetracker.learn.selectors.names import labels_of, words_of


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words that make a name apt for a field.
APT_WORDS = {
    "title": _words("h1 title headline heading tit subject hed ttl"),
    "main_content": _words("article body content text txt story prose entry post view richtext"),
    "summary": _words(
        "summary standfirst lead lede dek deck subtitle subhead subheadline subheading subtit intro excerpt"
        " abstract chapo perex sumario bajada ingress"
    ),
    "author": _words("author authors byline writer reporter journalist autor auteur contributor"),
    "published_at": _words("time date published publish pubdate posted timestamp datetime datestamp regdate"),
    "category": _words("category categories cate cat section kicker rubric channel breadcrumb breadcrumbs"),
    "tags": _words("tags tag keywords keyword topics hashtag hashtags taglist"),
    "item_container": _words("article item card teaser story post entry news list result"),
    "item_link": _words("title headline tit link subject"),
    "item_title": _words("title headline tit subject heading"),
    "item_snippet": _words("summary snippet excerpt description desc lead dek teaser intro"),
    "name": _words("h1 name title product"),
    "price": _words("price sale selling current final"),
    "image_url": _words("image main product photo"),
    "currency": _words("currency"),
    "sku": _words("sku code"),
    "brand": _words("brand manufacturer vendor"),
    "availability": _words("availability stock"),
}

# Parts of the site, which belong to no article.
_NAVIGATION = names.any_of(
    *(names.NAVIGATION_BARS, names.MENUS, names.PAGE_REGIONS, names.FOOTERS, names.SIDEBARS, names.OVERLAYS),
    *(names.PROMPTS, names.COMMENTS, names.RELATED, names.RECOMMENDED, names.POPULAR),
)
# What is set in or around an article without being its text.
_BOILERPLATE_TAGS = names.NAVIGATION_TAGS | names.CONTROL_TAGS | {"figure", "figcaption", "h1", "address"}
_BOILERPLATE = names.any_of(
    *(
        names.BREADCRUMBS,
        names.PAGING,
        names.ADS,
        names.NEWSLETTERS,
        names.APPEALS,
        names.SHARING,
        names.TEASERS,
    ),
    *(names.CAPTIONS, names.GALLERIES, names.MEDIA, names.BYLINES, names.DETAILS, names.LEGAL, names.TOOLS),
    *(names.BUTTONS, names.TOOLTIPS, names.ECHOES, names.ABBREVIATIONS, names.FOR_SCREEN_READERS),
)
_STOCK_PHRASE = stock.phrases(
    stock.COPYRIGHT, stock.TIP_LINES, stock.AD_LABELS, stock.POINTERS, stock.INVITATIONS
)
_POINTER = stock.phrases(stock.POINTERS)
_INVITATION = stock.phrases(stock.INVITATIONS, stock.APPEALS)
_CLIPPED = re.compile(r"clip(?:-path)?\s*:\s*(?:rect\(\s*[01]|inset\(\s*(?:50|100)%)")
MAX_PHRASE_CHARS = 200


@lru_cache(maxsize=16384)
def _kind_of_label(label: str) -> int:
    if ":" in label or "[" in label:  # A utility class, such as print:hidden.
        return 0
    words = names.words_of(label)
    return 2 if _NAVIGATION.search(words) else int(bool(_BOILERPLATE.search(words)))


def is_navigation(element: HtmlElement) -> bool:
    """Named as a part of the site: a menu, a sidebar, comments, links to other articles."""
    return element.tag in names.NAVIGATION_TAGS or any(
        _kind_of_label(label) == 2 for label in labels_of(element)
    )


def is_boilerplate(element: HtmlElement) -> bool:
    """Named as anything but an article's text. A wrapper of the whole article may be named so too."""
    if element.tag in _BOILERPLATE_TAGS or is_clipped(element):
        return True
    return any(map(_kind_of_label, labels_of(element))) and not is_misnamed(element, _kind_of_label)


def is_clipped(element: HtmlElement) -> bool:
    """Text for screen readers alone."""
    return bool(_CLIPPED.search(element.get("style", "")))


def names_boilerplate(css: str) -> bool:
    return css in _BOILERPLATE_TAGS or bool(_kind_of_label(re.sub(r"[\[\]:]", " ", css)))


def is_named(element: HtmlElement, field: str) -> bool:
    return any(APT_WORDS[field].intersection(words_of(label)) for label in labels_of(element))


def stock_phrase_in(text: str) -> str | None:
    """The words that mark a line as a notice or a signature, as the page spells them."""
    found = _STOCK_PHRASE.search(text) if len(text) <= MAX_PHRASE_CHARS else None
    if found is None and stock.is_signature(text):
        found = re.search(r"@[\w.-]+\w", text)
    return found and found[0].strip()


def is_stock_phrase(text: str) -> bool:
    """A copyright line, a reporter's signature, or a pointer to another article."""
    return bool(stock_phrase_in(text)) or stock.is_signature(text)


def is_pointer(text: str) -> bool:
    """Whether it opens as "Read more:" does."""
    return _POINTER.match(text) is not None


def is_invitation(text: str) -> bool:
    """Whether any of its sentences opens as "Click here to" does."""
    return any(map(_INVITATION.match, re.split(r"(?<=[.!?]) ", text)))


def names_media(css: str) -> bool:
    return bool(re.search(r"fig|photo|im(?:a?g)|pic|caption|media|gallery|slide|table", css, re.IGNORECASE))
