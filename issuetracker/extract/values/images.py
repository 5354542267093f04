"""The address of the picture that a browser would end up showing, once lazy loading has run."""

import re
from collections.abc import Callable, Iterable, Mapping

from issuetracker.extract.lexicon.names import any_of, words_of

MAX_ICON_PIXELS = 50
PICTURE_TAGS = ("img", "amp-img", "amp-anim")

_LAZY_SOURCES = (
    *("data-src", "data-lazy-src", "data-original", "data-original-src", "data-lazy", "data-lazyload"),
    *("data-echo", "data-actualsrc", "data-org-src", "data-img-src"),
)
_SOURCES = (*_LAZY_SOURCES, "src", "data-srcset", "data-lazy-srcset", "srcset")
_PLACEHOLDER = re.compile(
    r"blank|spacer|pixel|transparent|trans|1x1|grey|gray|empty|loading|loader|lazy|lazyload"
    r"|[\w-]*placeholder[\w-]*",
    re.IGNORECASE,
)
_NO_PICTURE = any_of("no-(?:img|image|photo|pic|picture|thumb|thumbnail) placeholder favicon")
_ICON = re.compile(r"(?:ic|ico|icon|icn|btn|bul|blt|bullet)\b|.* (?:ico|icon|btn)$")
_ICON_FOLDER = re.compile(r"/(?:icons?|ico|btn|buttons?|emoji|emoticons?)/")
_STAND_IN = any_of("*logo default blank spacer")
_STAND_IN_WORDS = any_of(
    "*logo default blank spacer og sns share meta site main top header footer img image thumb thumbnail photo"
    " profile news new facebook fb twitter kakao big small pc kr ko en [xwhmsl]"
)
# A candidate's URL runs to the next space, so it may hold commas; commas at its end close the candidate.
_CANDIDATE = re.compile(r"([^\s,](?:\S*[^\s,])?)(?:,+|\s+([^,]*))?")
_DESCRIPTOR = re.compile(r"(\d+(?:\.\d+)?)[wx]")
_CSS_URL = re.compile(r"""url\(\s*["']?([^"')]+)""")


def image_address(attributes: Mapping[str, str | None], wanted: str | None = None) -> str | None:
    """Not yet resolved. `wanted` is the rule's attribute; others stand in where it is empty or a stand-in."""
    preferred = (wanted,) if wanted and wanted != "src" else ()
    others = () if wanted else ("content", "href", "poster", "style")
    for name in filter(attributes.get, preferred + _SOURCES + others):
        value = (attributes[name] or "").strip()
        if name.endswith("srcset"):
            value = _largest(value)
        elif name == "style":
            value = found[1] if (found := _CSS_URL.search(value)) else ""
        if name in _LAZY_SOURCES and "/" not in value and "." not in value:
            continue  # A flag, as in data-lazy="true".
        if value and not value.startswith(("data:", "about:", "blob:", "#")) and not _is_placeholder(value):
            return value
    return None


def is_site_picture(address: str, site_names: Callable[[], Iterable[str]]) -> bool:
    """By its name: an icon, the site's logo, or what stands in where an article has no picture."""
    path = address.partition("?")[0]
    words = words_of(path.rpartition("/")[2].rpartition(".")[0])
    is_icon = _ICON.match(words) and not path.lower().endswith(
        (".jpg", ".jpeg")
    )  # As "bullet-train.jpg" is not.
    if is_icon or _NO_PICTURE.search(words) or _ICON_FOLDER.search(path.lower()):
        return True
    # A story about a company may well show "acme-logo.jpg".
    if not _STAND_IN.search(words):
        return False
    return _STAND_IN_WORDS.sub("", words).replace(" ", "") in ("", *site_names())


def is_icon_sized(attributes: Mapping[str, str | None]) -> bool:
    sizes = [(attributes.get(name) or "").removesuffix("px")[:6] for name in ("width", "height")]
    pixels = [int(size) for size in sizes if size.isdecimal()]
    is_lazy = any(name in attributes for name in _LAZY_SOURCES)  # Then the size may be the stand-in's.
    return bool(pixels) and max(pixels) <= MAX_ICON_PIXELS and not is_lazy


def _is_placeholder(address: str) -> bool:
    name, _, extension = address.partition("?")[0].rpartition("/")[2].rpartition(".")
    return extension.lower() in ("gif", "png", "svg") and bool(_PLACEHOLDER.fullmatch(name))


def _largest(srcset: str) -> str:
    best, best_size = "", 0.0
    for address, descriptor in _CANDIDATE.findall(srcset):
        size = float(found[1]) if (found := _DESCRIPTOR.match(descriptor)) else 1.0
        if size > best_size:
            best, best_size = address, size
    return best
