"""The address of the picture that a browser would end up showing, once lazy loading has run."""

import re
from collections.abc import Mapping

_LAZY_SOURCES = (
    *("data-src", "data-lazy-src", "data-original", "data-original-src", "data-lazy", "data-lazyload"),
    *("data-echo", "data-actualsrc", "data-org-src", "data-img-src"),
)
_SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_PLACEHOLDER = re.compile(
    r"(?:blank|spacer|pixel|transparent|trans|1x1|grey|gray|empty|loading|loader|lazy|lazyload"
    r"|[\w-]*placeholder[\w-]*)\.(?:gif|png|svg)",
    re.IGNORECASE,
)
# A candidate's URL runs to the next space, so it may hold commas; commas at its end close the candidate.
_CANDIDATE = re.compile(r"([^\s,](?:\S*[^\s,])?)(?:,+|\s+([^,]*))?")
_DESCRIPTOR = re.compile(r"(\d+(?:\.\d+)?)[wx]")
_CSS_URL = re.compile(r"""url\(\s*["']?([^"')]+)""")


def image_address(attributes: Mapping[str, str | None], wanted: str | None = None) -> str | None:
    """Not yet resolved. `wanted` is the rule's attribute; others stand in where it is empty or a stand-in."""
    preferred = (wanted,) if wanted and wanted != "src" else ()
    others = () if wanted else ("content", "href", "poster", "style")
    for name in (*preferred, *_LAZY_SOURCES, "src", *_SOURCE_SETS, *others):
        if not (value := attributes.get(name)):
            continue
        value = value.strip()
        if name.endswith("srcset"):
            value = _largest(value)
        elif name == "style":
            value = found[1] if (found := _CSS_URL.search(value)) else ""
        if name in _LAZY_SOURCES and "/" not in value and "." not in value:
            continue  # A flag, as in data-lazy="true".
        if value and not value.startswith(("data:", "about:", "blob:", "#")) and not _is_placeholder(value):
            return value
    return None


def _is_placeholder(address: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(address.partition("?")[0].rpartition("/")[2]))


def _largest(srcset: str) -> str:
    best, best_size = "", 0.0
    for address, descriptor in _CANDIDATE.findall(srcset):
        size = float(found[1]) if (found := _DESCRIPTOR.match(descriptor)) else 1.0
        if size > best_size:
            best, best_size = address, size
    return best
