"""A headline without the site's name that titles carry beside it."""

import re
from collections.abc import Iterable

from issuetracker.extract.document.text import composed

MAX_TITLE_CHARS = 1000
MAX_SITE_NAME_CHARS = 40

_SEPARATOR = re.compile(
    r"(\s*[|｜ㅣ│]\s*|\s+(?:[-–—―:·•»«/<>*]|::|>>)\s+|：|(?<=\S)(?:_|--?)(?=[\u2e80-\ud7a3]))"
)
_BARS = ("|", "｜", "ㅣ", "│", "<", "_", "::", "--")  # These never join the parts of one headline.
_BRACKETED = re.compile(r"^[\[【(<][^\]】)>]{2,40}[\]】)>]|[\[【(<][^\[【(<]{2,40}[\]】)>]$")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def letters(text: str) -> str:
    """What is left to compare once case, spacing and punctuation are gone."""
    text = composed(text).replace(" ", "")
    return (text if text.isalnum() else _NOT_ALPHANUMERIC.sub("", text)).casefold()


def is_site_name(text: str, site_names: Iterable[str]) -> bool:
    """`site_names` are as `letters` gives them."""
    name = letters(text)
    return any(
        name == site or (len(site) > 2 and site in name and len(name) <= len(site) + 8) for site in site_names
    )


def without_site_name(title: str, site_names: Iterable[str], *, always_named: bool = False) -> str:
    """`always_named` is for `<title>`, whose short last part is the site's name even if we do not know it."""
    if (boxed := _BRACKETED.search(title[:MAX_TITLE_CHARS])) and letters(boxed[0]) in site_names:
        title = title.replace(boxed[0], "").strip() or title
    parts = _SEPARATOR.split(title[:MAX_TITLE_CHARS])  # Text and separators, by turns.
    if len(parts) == 1:
        return parts[0]
    if is_site_name(parts[0], site_names) and not is_site_name(parts[-1], site_names):
        return "".join(parts[2:]).strip() or parts[0]
    # What follows the site's name is a slogan or a byline.
    named = next((at for at in range(2, len(parts), 2) if _names_site(parts[at], site_names)), None)
    if named is None and always_named and _could_name_site(parts):
        named = len(parts) - 1
    if named is not None:
        del parts[named - 1 :]
        # What stands before it is a section: "Headline < Local < News".
        while len(parts) > 1 and _is_section(parts[-2], parts[-1]) and len(parts[-1]) < len(parts[0]):
            del parts[-2:]
    return "".join(parts).strip()


def is_excerpt(headline: str, title: str) -> bool:
    """Whether the title is this headline and something shorter, such as a section, set off by a separator."""
    parts, wanted = _SEPARATOR.split(title[:MAX_TITLE_CHARS]), letters(headline)
    if len(wanted) * 2 <= len(letters(title)):
        return False
    cuts = range(1, len(parts), 2)
    heads = ("".join(parts[:cut]) for cut in cuts)
    tails = ("".join(parts[cut + 1 :]) for cut in cuts if _is_bar(parts[cut]) or _is_name(parts[:cut]))
    return any(letters(piece) == wanted for piece in (*heads, *tails))


def _names_site(part: str, site_names: Iterable[str]) -> bool:
    name = letters(part)
    return is_site_name(part, site_names) or (len(name) > 2 and any(name in site for site in site_names))


def _could_name_site(parts: list[str]) -> bool:
    separator, last = parts[-2], parts[-1]
    if len(last) > MAX_SITE_NAME_CHARS or separator == "：":
        return False
    is_name = len(last.split()) <= 4 and last[-1:].isalnum() and not last.split()[-1].islower()
    rest = sum(map(len, parts[:-2]))
    return len(last) <= 1.5 * rest if _is_bar(separator) else is_name and len(last) <= rest


def _is_name(parts: list[str]) -> bool:
    """Whether what opens a title is a few words that could name a site or a section."""
    words = parts[0].split()
    return len(parts) == 1 and len(words) <= 3 and not any(map(str.islower, words))


def _is_bar(separator: str) -> bool:
    return separator.strip() in _BARS


def _is_section(separator: str, part: str) -> bool:
    is_trail = separator.strip() == ">" and len(part.split()) <= 2
    return _is_bar(separator) or is_trail or (separator == "-" and len(part) <= 3 and part.isalpha())
