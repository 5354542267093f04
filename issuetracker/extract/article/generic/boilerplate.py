"""What stands in and around an article without being its text: captions, teasers, bylines, notices."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from lxml.html import HtmlElement

from issuetracker.extract.article.generic.paragraphs import is_fold
from issuetracker.extract.document.layout import Line
from issuetracker.extract.document.text import is_hidden, width

MAX_CAPTION_WIDTH = 300
MAX_NOTICE_WIDTH = 300

_TAGS = frozenset({"aside", "button", "dialog", "figcaption", "footer", "form", "label", "menu", "nav"})
_SURE_TAGS = ("aside", "footer", "nav")
_SURE_NAME = re.compile(r"(?:^| )(?:comment|reply|cmt|footer|related)", re.IGNORECASE)
_WORD_NAME = re.compile("date|time|author|tag|keyword", re.IGNORECASE)
_ROLES = frozenset({"complementary", "navigation", "dialog", "contentinfo", "tooltip", "toolbar", "button"})
_NAMING_ATTRIBUTES = ("class", "id", "data-testid", "data-component", "itemprop")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NAME = re.compile(
    r"caption|newsletter|breadcrumb|advert|recommend|related|copyright|byline|disclaimer|disclosure|sidebar"
    r"|outbrain|taboola|tooltip|rollover|read-?(?:more|also|next)|also-?read|more-(?:stories|news|on|from)"
    r"|screen-?reader|visually-?hidden|sr-only|sign-?up|(?:fact|info)-?box|most-?(?:read|popular)|consent"
    r"|(?:img|image|photo|pic)-?(?:desc|txt|text|cap|credit|info)"
    r"|(?<![a-z])(?:ads?|adv|banner|promo|promotion|sponsored|share|sharing|sharedaddy|sns|comments?|reply|cmt"
    r"|disqus|credits?|authors?|bio|reporter|journalist|writer|profile|tags?|keywords|subscribe|subscription"
    r"|cta|teaser|gallery|slideshow|carousel|popular|trending|ranking|relation|relate|footer|nav|gnb|lnb|menu"
    r"|toolbar|pagination|paging|cookies?|modal|popup|poll|toc|blind|timestamp|date|meta|social|(?:video|audio)-?player|print|not-prose)"
    r"(?![a-z])"
)
# Classes that tell a state or a topic, not what the element is: "has-sidebar", "tag-ads".
_INCIDENTAL = re.compile(r"(?:has|with|no|not|is|tag|category|topic)-|.*[:\[]|.*embed")
_NOTICE = re.compile(
    r"(?:무단|재배포).{0,40}(?:금지(?![가-힣])|금지[합됩]니다|금합니다|금함)"
    r"|저작권자 ?[(©ⓒ]|all rights reserved|^\W*(?:copyright|[©ⓒ])|無断転載|版权所有|未经授权"
    r"|^\W*(?:advert(?:isement)?|anzeige|werbung|publicité|publicidad|annonse|광고|広告|广告|ad)\W*$"
    r"|^\W*(?:read (?:more|also|next)|also read|see also|related(?: \w+)?|recommended|more|watch"
    r"|lesen sie (?:auch|mehr)|auch (?:lesen|interessant)|mehr zum thema|(?:à )?lire aussi|lee también"
    r"|leia (?:também|mais)|les også|관련 ?(?:기사|뉴스)|関連記事|相关阅读) ?(?:[:：\]】>|]|$)"
    r"|^\W*(?:사진|그래픽|자료 ?사진|photo|foto|image|写真) ?[=:：]|^\W*(?:责任编辑|责编)"
    r"|^\W*(?:sign up|subscribe)\b.*\b(?:newsletter|inbox)|^\W*(?:기사 ?)?제보 ?(?:는|하기|및|[:：])"
    r"|제보를 (?:기다립니다|받습니다)|^[▲△].*(?:사진 ?(?:제공 ?)?[=:：]|[ⓒ©]|제공\W*$)"
    r"|^\W*follow .{2,40} on (?:twitter|x|facebook|instagram)\b|^story continues|^continue reading"
    r"|^\W*(?:기사 ?|최종 ?)?(?:입력|등록|승인|수정|작성|송고)(?:일|일시|시간)?\W*\d\d"
    r"|^\d{4}[-./] ?\d\d?[-./] ?\d\d?\W+(?:오[전후] )?\d\d?:[\d:]+$",
    re.IGNORECASE,
)
_IMPRINT = re.compile("(?:등록번호|등록일자|발행인|편집인|보호책임자|대표전화|통신판매업)(?![가-힣])")
_KOREAN_BYLINE = re.compile(
    r"\W*(?:[\w.]+ ?[=/ ] ?){0,2}[가-힣]{2,4} ?\w{0,4}(?:기자|특파원)"
    r"\W*(?:[\w.-]+@[\w.-]+\W*)?|\W*[\w.-]+@[\w.-]+\W*"
)


def suspected_boilerplate(top: HtmlElement) -> list[list[HtmlElement]]:
    """The elements that look like boilerplate by their markup, those that are named alike together."""
    alike: dict[tuple[object, ...], list[HtmlElement]] = defaultdict(list)
    for element in filter(_looks_like_boilerplate, top.iterdescendants()):
        alike[element.tag, element.get("class"), element.get("id")].append(element)
    return list(alike.values())


def find_boilerplate(
    top: HtmlElement,
    suspects: list[list[HtmlElement]],
    gains: Mapping[HtmlElement, float],
    headline: HtmlElement | None,
) -> set[HtmlElement]:
    """`gains` is how much of the article's text each element seems to hold."""
    own = None if headline is None else next(headline.iterancestors("article"), None)
    if own is None or gains[own] <= 0.15 * gains[top]:
        own = top
    found = set() if own is top else _other_articles(top, own, gains)
    # What holds the article is a wrapper whatever it is called, even where the text is split over several.
    for elements in suspects:
        first = elements[0]
        names = f"{first.get('class')} {first.get('id')}"
        is_sure = first.tag in _SURE_TAGS or is_hidden(first) or _SURE_NAME.search(names)
        if sum(gains[element] for element in elements) <= (0.9 if is_sure else 0.5) * gains[own]:
            found.update(elements)
        elif is_sure:
            found.update(element for element in elements if not gains[element])
    if headline is not None:  # These are never the text, however little else there is.
        found |= set(top.iter("footer", "nav")) - set(headline.iterancestors())
    return found - {own, *own.iterancestors()}


def _other_articles(
    top: HtmlElement, own: HtmlElement, gains: Mapping[HtmlElement, float]
) -> set[HtmlElement]:
    """Teasers, comments, and the next story of an endless page."""
    parts = {article for article in own.iter("article") if gains[article] >= 0.3 * gains[own]}
    return set(top.iter("article")) - parts


def _looks_like_boilerplate(element: HtmlElement) -> bool:
    tag, given = element.tag, dict(element.items())
    if tag in _TAGS or given.get("role") in _ROLES:
        return True
    if is_hidden(element):
        return not is_fold(element)
    if tag == "figure":
        return next(element.iter("table", "blockquote", "pre"), None) is None
    if not given:
        return False
    if given.get("class", "").rpartition(" ")[2] == "hidden" or "rect(0" in given.get("style", ""):
        return True
    if not any(map(_names_boilerplate, filter(None, map(given.get, _NAMING_ATTRIBUTES)))):
        return False
    # A link or a date in a sentence is often named for its kind.
    is_word = tag in ("a", "time", "b", "strong") or (
        tag == "span" and _WORD_NAME.search(given.get("class", ""))
    )
    return not (is_word and (element.tail or "").strip())


@lru_cache(maxsize=4096)
def _names_boilerplate(names: str) -> bool:
    words = _CAMEL.sub("-", names).lower().replace("_", "-").split()
    return any(_NAME.search(word) and not _INCIDENTAL.match(word) for word in words)


def captioned_pictures(container: HtmlElement, gains: Mapping[HtmlElement, float]) -> set[HtmlElement]:
    """Boxes that hold a picture and a short text of their own, as older sites build with a table."""
    boxes = set()
    for image in container.iter("img"):
        for holder in image.iterancestors():
            if holder is container or holder.tag in ("p", "li", "blockquote", "h2", "h3"):
                break
            if text := " ".join(holder.text_content().split()):
                is_short = width(text) <= MAX_CAPTION_WIDTH and gains[holder] < 0.4 * gains[container]
                if is_short and (text[0] in "▲△" or not _has_running_text(holder)):
                    boxes.add(holder)
                break
    return boxes


def _has_running_text(holder: HtmlElement) -> bool:
    has_bare_text = (holder.text or "").strip() or any((part.tail or "").strip() for part in holder)
    return len(holder.findall(".//p")) > 1 or (bool(has_bare_text) and holder.tag != "td")


def is_notice(line: Line) -> bool:
    """By its words: a copyright line, a reporter's signature, "Read more: ..."."""
    if len(set(_IMPRINT.findall(line.text))) > 1:
        return True
    return line.width <= MAX_NOTICE_WIDTH and _reads_as_notice(line.text)


@lru_cache(maxsize=512)  # Each line of a page is asked about several times.
def _reads_as_notice(text: str) -> bool:
    return bool(_NOTICE.search(text) or (width(text) < 100 and _KOREAN_BYLINE.fullmatch(text)))
