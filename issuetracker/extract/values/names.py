"""Authors' names, without what bylines put around them."""

import re
from collections.abc import Iterable

MAX_AUTHORS = 20
MAX_NAME_CHARS = 120

_LEAD = re.compile(
    r"^(?:(?:written|posted|story|words|reported|text|reporting) by|by|von|par|por|door|av|af"
    r"|(?:authors?|autor(?:in)?|auteur|text|автор|작성자|글쓴이|글|기자명?|作者|文"
    r"|撮影・文) ?[:：=|/／]|기자명|작성자)"
    r"(?:(?<=\W)|[\s:]+)\s*",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"[(<\[]?(?:https?://\S+|www\.\S+|[a-zA-Z0-9.+_-]*@[a-zA-Z0-9._-]+)[)>\]]?")
_LETTER = re.compile(r"[^\W\d_]")
_PLACEHOLDERS = frozenset({"null", "undefined", "none", "unknown", "author", "by", "n/a", "기자"})


def clean_name(text: str) -> str | None:
    """None for what is no name: an address, a number or a sentence."""
    if len(text) > 4 * MAX_NAME_CHARS:
        return None
    name = " ".join(text.split())
    if "@" in name or "/" in name or "www." in name:
        name = _ADDRESS.sub("", name)
    name = _LEAD.sub("", name).strip(" ,;|/·•-–—")
    usable = len(name) <= MAX_NAME_CHARS and _LETTER.search(name) and name.lower() not in _PLACEHOLDERS
    return name if usable else None


def join_names(texts: Iterable[str]) -> str | None:
    names = dict.fromkeys(filter(None, map(clean_name, texts)))
    return ", ".join(list(names)[:MAX_AUTHORS]) or None
