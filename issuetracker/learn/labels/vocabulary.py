"""What sites call the parts of a page, and the stock phrases that they print around an article."""

import re
from functools import lru_cache

from lxml.html import HtmlElement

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
_NAVIGATION_TAGS = _words("nav aside footer dialog")
_NAVIGATION = _words(
    "nav navigation navbar menu gnb lnb sidebar rail footer masthead comment comments reply replies cmt disqus related"
    " relation recommend recommended recommendation recommendations recirc recirculation popular trending ranking"
    " outbrain taboola cookie cookies consent modal popup complementary contentinfo"
)
# What is set in or around an article without being its text.
_BOILERPLATE_TAGS = _words("figure figcaption button form label h1 address")
_BOILERPLATE = _words(
    "ad ads adv advert adverts advertisement advertising adsbygoogle adslot adunit dfp sponsor sponsored banner"
    " promo promotion newsletter subscribe subscription signup cta donate donation share sharing sharedaddy social"
    " sns caption cap credit credits photo image img picture gallery slideshow carousel video player audio"
    " byline author authors bio writer reporter journalist copyright disclaimer disclosure tags breadcrumb"
    " breadcrumbs pagination pager paging toolbar tools print teaser readmore toc meta timestamp date dateline"
    " btn button pullquote sr figure thumb thumbnail tooltip"
)
_COMPOUND = re.compile(
    r"caption|newsletter|advert|related|copyright|byline|breadcrumb|pull-?_?quote|read-?_?(?:more|also|next)"
    r"|(?:also|must|most)-?_?read|see-?_?also|more-?_?(?:stories|news|on|from)|screen-?reader|visually-?hidden",
    re.IGNORECASE,
)

_STOCK_PHRASE = re.compile(
    r"무단\s*(?:전재|복제|배포)|재배포\s*금지|저작권자|無断転載|版权所有|all rights reserved|^\W*(?:copyright\b|[©ⓒ])"
    r"|^\W*(?:advertisement|advertising|anzeige|werbung|publicidad|publicité|publicidade|광고|広告)\W*$"
    r"|^\W*(?:read (?:more|also|next)|also read|see (?:also|more)|related(?: \w+)?|more|lesen sie auch|lire aussi)\s*[:|]"
    r"|^\W*(?:관련\s*기사|기사\s*제보)|제보를 (?:기다립니다|받습니다)"
    r"|^\W*(?:click here (?:to|for)|sign up (?:for|to) (?:our|the)|subscribe to our|follow us on)\b",
    re.IGNORECASE,
)
_SIGNATURE = re.compile(
    r"^\W*(?:\S+\s+){0,3}(?:기자|특파원)\W*(?:[\w.+-]+@[\w.-]+\W*)?$|^\W*[\w.+-]+@[\w.-]+\W*$"
)
_CLIPPED = re.compile(r"clip(?:-path)?\s*:\s*(?:rect\(\s*[01]|inset\(\s*(?:50|100)%)")
MAX_PHRASE_CHARS = 200
MAX_SIGNATURE_CHARS = 60


@lru_cache(maxsize=16384)
def _kind_of_label(label: str) -> int:
    if ":" in label or "[" in label:  # A utility class, such as print:hidden.
        return 0
    words = words_of(label)
    if _NAVIGATION.intersection(words):
        return 2
    return int(bool(_BOILERPLATE.intersection(words) or _COMPOUND.search(label)))


def is_navigation(element: HtmlElement) -> bool:
    """Named as a part of the site: a menu, a sidebar, comments, links to other articles."""
    return element.tag in _NAVIGATION_TAGS or any(_kind_of_label(label) == 2 for label in labels_of(element))


def is_boilerplate(element: HtmlElement) -> bool:
    """Named as anything but an article's text. A wrapper of the whole article may be named so too."""
    if element.tag in _NAVIGATION_TAGS or element.tag in _BOILERPLATE_TAGS:
        return True
    return is_clipped(element) or any(map(_kind_of_label, labels_of(element)))


def is_clipped(element: HtmlElement) -> bool:
    """Text for screen readers alone."""
    return bool(_CLIPPED.search(element.get("style", "")))


def names_boilerplate(css: str) -> bool:
    return (
        css in _NAVIGATION_TAGS
        or css in _BOILERPLATE_TAGS
        or bool(_kind_of_label(re.sub(r"[\[\]:]", " ", css)))
    )


def is_named(element: HtmlElement, field: str) -> bool:
    return any(APT_WORDS[field].intersection(words_of(label)) for label in labels_of(element))


def stock_phrase_in(text: str) -> str | None:
    """The words that mark a line as a notice or a signature, as the page spells them."""
    found = _STOCK_PHRASE.search(text) if len(text) <= MAX_PHRASE_CHARS else None
    if found is None and is_signature(text):
        found = re.search(r"@[\w.-]+\w", text)
    return found and found[0].strip()


def is_stock_phrase(text: str) -> bool:
    """A copyright line, a reporter's signature, or a pointer to another article."""
    return bool(stock_phrase_in(text)) or is_signature(text)


def is_signature(text: str) -> bool:
    return len(text) <= MAX_SIGNATURE_CHARS and bool(_SIGNATURE.search(text))


def names_media(css: str) -> bool:
    return bool(re.search(r"fig|photo|im(?:a?g)|pic|caption|media|gallery|slide|table", css, re.IGNORECASE))
