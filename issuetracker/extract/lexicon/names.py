"""What sites call the parts of a page that are not its content, by meaning. Each reader picks its groups.

A group is a list of words as `words_of` spells them. `-` is an optional space, and `*` is any letters.
"""

import re
from functools import lru_cache

MAX_NAME_CHARS = 300

# Site navigation.
NAVIGATION_TAGS = frozenset({"nav", "aside", "footer", "dialog"})
NAVIGATION_BARS = "nav-bar gnb mega-menu"
MENUS = "nav navi navigation lnb snb fnb menu submenu mainmenu topmenu allmenu"
SITE_LINKS = "login util skip sitemap foot"
PAGE_REGIONS = "masthead rail complementary contentinfo"
BREADCRUMBS = "*bread-crumb*"
PAGING = "pagination paging paginate pager pagenavi"
FOOTERS = "footer"
SIDEBARS = "(?:left|right|main)?sidebar"
SIDES = "aside side most"  # A side column, or only a side of something.
OVERLAYS = "modal cookie cookies"
PROMPTS = "popup *consent*"
COMMENTS = "comment comments reply replies cmt disqus"
RELATED = "*related* relation relate"
RECOMMENDED = "*recommend* trending recirc recirculation *outbrain* *taboola*"
POPULAR = "popular ranking"

# What is set in or around an article.
CONTROL_TAGS = frozenset({"button", "form", "label"})
ADS = "ad ads adv *advert* adsbygoogle adslot adunit dfp sponsor sponsored banner promo promotion"
NEWSLETTERS = "*newsletter*"
APPEALS = "subscribe subscription *sign-up* cta donate donation"
SHARING = "share sharing sharedaddy sns social"
TEASERS = (
    "teaser *read-more* *read-also* *read-next* *also-read* *must-read* *most-read* *most-popular* *see-also*"
    " *more-stories* *more-news* *more-on* *more-from*"
)
CAPTIONS = "*caption* credit credits *(?:img|image|photo|pic)-(?:desc|txt|text|cap|credit|info)*"
GALLERIES = "gallery slideshow carousel video-player audio-player"
MEDIA = "photo image img picture figure thumb thumbnail video player audio"  # May wrap text as well.
BYLINES = "*byline* author authors bio writer reporter journalist"
DETAILS = "tags date timestamp meta"
LEGAL = "*copyright* *disclaimer* *disclosure*"
TOOLS = "toolbar print toc"
BUTTONS = "btn button tools"
TOOLTIPS = "*tooltip* *rollover*"
INSETS = "*fact-box* *info-box* poll profile tag keywords"
KICKERS = (  # Set in a headline's element, before or after its words.
    "*kicker* *eyebrow* overline topline *dachzeile* supertitle pretitle surtitre strapline rubric badge label flag"
    " cate category section"
)
STANDFIRSTS = "summary standfirst dek deck subtitle subhead subheadline excerpt"
ECHOES = "*pull-quote* dateline"  # They repeat the article or its details.
ABBREVIATIONS = "cap sr"  # Of "caption" and "screen reader", or of something else.
FOR_SCREEN_READERS = "*screen-reader* *visually-hidden* sr-only blind"

# Shops.
SHOP_HEADERS = "logo popover mini-(?:cart|basket|bag) (?:cart|basket)-(?:drawer|total|summary)"
OTHER_PRODUCTS = (
    "related* relation* recomm?[ea]nd* reco recos similar* up-sell up-sells cross-sell* also recently sponsored"
    " suggest* accessories alternative alternatives together best-seller best-sellers carousel comparison"
)

_WORD_BREAK = re.compile(r"[^A-Za-z]+|(?<=[a-z])(?=[A-Z])")


@lru_cache(maxsize=16384)
def words_of(name: str) -> str:
    """`salePrice old_price` gives `sale price old price`."""
    return _WORD_BREAK.sub(" ", name[:MAX_NAME_CHARS]).lower().strip()


def any_of(*groups: str) -> re.Pattern[str]:
    """Finds a word of these groups among lower-case words that spaces part."""
    words = "|".join(" ".join(groups).split()).replace("-", " ?").replace("*", "[a-z]*")
    return re.compile(rf"\b(?:{words})\b")
