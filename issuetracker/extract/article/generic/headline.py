"""The headline that a reader sees."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from lxml.html import HtmlElement

from issuetracker.extract.article.generic.board import post_title
from issuetracker.extract.document.text import one_line, text_of
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.metadata import Metadata
from issuetracker.extract.lexicon import names
from issuetracker.extract.values.headlines import (
    MAX_SITE_NAME_CHARS,
    MAX_TITLE_CHARS,
    is_excerpt,
    letters,
    without_site_name,
)

MAX_HEADINGS = 300
MAX_LARGE_CHARS = 120
LEAST_LIKENESS = 0.6

_HOME = re.compile(r"(?:(?:https?:)?//[^/]+/?|/)(?:(?:index|main)\.\w+)?")
_LOGO = re.compile("logo|site-?(?:title|name)", re.IGNORECASE)
_KICKER = names.any_of(names.KICKERS)
_LARGE_FONT = re.compile(r"[4-7]|\+[1-4]")
_FONT_SIZE = re.compile(r"font-size\s*:\s*(\d{1,3})[.\d]*(p[xt])", re.IGNORECASE)
_SIZED = 'big, font[size], [style*="font-size" i]'
_TITLED = (
    'h2, h3, h4, [itemprop~="headline"], [class*="tit" i], [id*="tit" i], [class*="headline" i], '
    '[class*="subject" i], [id*="subject" i]'
)


@dataclass(frozen=True, slots=True)
class Headline:
    text: str
    element: HtmlElement | None = None


def find_headline(document: Document, metadata: Metadata) -> Headline | None:
    """The title that the page declares, or else shows; and the element that shows it, perhaps reworded."""
    found = _page_headline(document, metadata)
    if _may_name_board(found, metadata) and (post := post_title(document)):
        is_longer = found is None or found.element is None or len(post[0]) > len(found.text)
        found = Headline(*post) if is_longer else found
    if found is None or found.element is None:
        return found
    text, key = found.text, letters(found.text)
    # A kicker that the page declares as part of its title is one.
    is_declared = key in map(letters, (metadata.headline, *metadata.meta("og:title")))
    if not is_declared and (kickers := kickers_in(found.element)) and key == letters(text_of(found.element)):
        text = one_line(text_of(found.element, kickers)).strip(":|·–— ")
    return Headline(
        without_site_name(text, metadata.site_names) if _ends_in_site(text, metadata) else text, found.element
    )


def kickers_in(heading: HtmlElement) -> list[HtmlElement]:
    """The labels in a heading that are no part of the headline, as long as more than they is left."""
    named = [
        part
        for part in heading.iterdescendants()
        if _KICKER.search(names.words_of(part.get("class", "")))
        and 0 < 2 * len(text_of(part)) < len(text_of(heading))
    ]
    return named if named and text_of(heading, named) else []


def _ends_in_site(text: str, metadata: Metadata) -> bool:
    key = letters(text)
    return any(key.startswith(name) or key.endswith(name) for name in metadata.site_names)


def _may_name_board(found: Headline | None, metadata: Metadata) -> bool:
    """A few words, or a trail of sections, on a page that does not say it is an article."""
    if metadata.headline or metadata.meta("article:published_time"):
        return False
    return found is None or found.element is None or len(found.text.split()) <= 3


def _page_headline(document: Document, metadata: Metadata) -> Headline | None:
    first_level, others = _headings(document, "h1"), _headings(document, _TITLED)
    logos = [heading for heading in first_level if _is_logo(heading, metadata, first_level + others)]
    main = [heading for heading in first_level if heading not in logos]
    site_names = metadata.site_names | {letters(logo.text) for logo in logos}
    others = [heading for heading in others if letters(heading.text) not in site_names]
    declared = [title for title in dict.fromkeys(metadata.titles()) if letters(title) not in site_names]
    shown = _most_like(declared, main, 0.99) or _most_like(declared, others, 0.99)
    shown = (
        shown or _most_like(declared, main, LEAST_LIKENESS) or _most_like(declared, others, LEAST_LIKENESS)
    )
    if shown:
        return Headline(_wording(declared, shown.text, metadata), shown.element)
    if main and len(set(map(letters, (*declared[:1], metadata.headline))) - {""}) > 1:
        return main[0]  # The declarations agree neither with the page nor with each other.
    if (
        declared
        and (metadata.headline or metadata.meta("og:title"))
        and not _is_only_a_name(declared[0], main)
    ):
        return Headline(declared[0], main[0].element if len(main) == 1 else None)
    # A `<title>` that no heading repeats is often just the site's or the board's name.
    longest = max(main + others[:5], key=lambda heading: len(heading.text), default=None)
    if not main:
        longest = _in_large_type(document, longest) or longest
    if longest and (not declared or len(longest.text) > len(declared[0])):
        return max(main, key=lambda heading: len(heading.text), default=longest)
    title = Headline(metadata.title) if metadata.title else None
    return main[0] if main else title


def _in_large_type(document: Document, rival: Headline | None) -> Headline | None:
    """What a page without headings has in their place, if it stands above the rival."""
    for element in document.select(f"{_SIZED}, {_TITLED}")[:MAX_HEADINGS]:
        if rival and element is rival.element:
            break
        if is_large(element) and not element.xpath(".//a | ancestor::a"):
            text = one_line(text_of(element))
            if len(text) <= MAX_LARGE_CHARS and len(text.split()) > 2:
                return Headline(text, element)
    return None


def is_large(element: HtmlElement) -> bool:
    """Whether the element's own markup sets it in a headline's size."""
    if element.tag == "big" or (element.tag == "font" and _LARGE_FONT.fullmatch(element.get("size", ""))):
        return True
    size = _FONT_SIZE.search(element.get("style", ""))
    return size is not None and int(size[1]) >= (14 if size[2].lower() == "pt" else 18)


def _is_only_a_name(title: str, main: list[Headline]) -> bool:
    return len(title.split()) < 3 and any(len(heading.text) > len(title) for heading in main)


def _wording(declared: list[str], shown: str, metadata: Metadata) -> str:
    title, headline = declared[0], metadata.headline
    if letters(shown) in map(letters, declared[1:]) and _is_description(title, shown, metadata):
        return shown
    if letters(title) == letters(headline):
        return title
    if is_excerpt(shown, title) or letters(title) in {site + letters(shown) for site in metadata.site_names}:
        return shown
    if not (headline or metadata.meta("og:title")):  # `<title>` is often cut short, or has the site's name.
        return title if letters(title).startswith(letters(shown)) and title != metadata.page_title else shown
    # Open Graph's title is often cut down to fit a card.
    is_fuller = letters(shown) == letters(headline) and len(headline) > 1.1 * len(title)
    return headline if is_fuller else title


def _is_description(title: str, shown: str, metadata: Metadata) -> bool:
    """Whether a declared title says what the page is about, as a wiki's `headline` does, and is not its name."""
    if letters(shown) in letters(title) and not is_excerpt(shown, title) and len(title) < 2 * len(shown):
        return False
    if letters(title) == letters(metadata.summary or "") or title.endswith("."):
        return True
    is_only_jsonld = title == metadata.headline and letters(title) not in letters(
        "".join(metadata.meta("og:title"))
    )
    return is_only_jsonld and SequenceMatcher(a=letters(title), b=letters(shown)).ratio() < LEAST_LIKENESS


def _headings(document: Document, css: str) -> list[Headline]:
    elements = (element for element in document.select(css)[:MAX_HEADINGS] if len(element) < 10)
    found = (Headline(one_line(text_of(element)), element) for element in elements)
    return [heading for heading in found if 0 < len(heading.text) <= MAX_TITLE_CHARS]


def _is_logo(heading: Headline, metadata: Metadata, headings: list[Headline]) -> bool:
    element = heading.element
    if element is None or letters(heading.text) in metadata.site_names:
        return True
    links = (*element.iter("a"), *element.iterancestors("a"))
    if any(_HOME.fullmatch(link.get("href", "")) for link in links) or _LOGO.search(_names(element)):
        return len(heading.text) <= MAX_SITE_NAME_CHARS
    # A few words in the page's banner, with a longer heading right after it.
    banner = next((held for held in element.iterancestors() if "header" in (held.tag, held.get("id"))), None)
    if banner is None or len(heading.text.split()) > 3 or banner.xpath("ancestor::article | ancestor::main"):
        return False
    below = (other for other in headings if other.element is not None and other.element not in banner.iter())
    return len(next(below, heading).text) > len(heading.text) and heading.text != metadata.headline


def _names(element: HtmlElement) -> str:
    return f"{element.get('class')} {element.get('id')}"


def _most_like(titles: list[str], headings: list[Headline], least: float) -> Headline | None:
    best, best_likeness = None, least
    for title in titles:
        matcher = SequenceMatcher(b=letters(title), autojunk=False)
        for heading in headings:
            matcher.set_seq1(letters(heading.text))
            could_be = matcher.real_quick_ratio() > best_likeness and matcher.quick_ratio() > best_likeness
            if could_be and (likeness := matcher.ratio()) > best_likeness:
                best, best_likeness = heading, likeness
    return best
