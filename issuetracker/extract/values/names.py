"""Authors' names, without what bylines put around them."""

import re
from collections.abc import Iterable

from issuetracker.extract.document.text import one_line
from issuetracker.extract.lexicon.boilerplate import REPORTER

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
_BUTTONS = re.compile(
    rf"(?: |{'|'.join(f'(?<={title})' for title in REPORTER.split('|'))})"
    r"(?:이?메일|구독|응원|팔로우|프로필|(?:기자 ?)?(?:페이지|홈)|(?:의 )?(?:다른 ?)?기사 ?(?:더 ?|전체 ?|모아 ?)?보기)"
    r"(?:하기|보내기|보기)?(?![가-힣]).*"
)
_ORGANISATION = re.compile(
    r"\b(?:inc|ltd|llc|gmbh|plc|corp|corporation|company|group|media|publishing|publishers|newspapers|network)\b"
    r"|\(주\)|㈜|주식회사|(?:일보|신문사?|뉴스|방송|닷컴|미디어|관리자|운영자)$",
    re.IGNORECASE,
)
_LETTER = re.compile(r"[^\W\d_]")
_PLACEHOLDERS = frozenset({"null", "undefined", "none", "unknown", "author", "by", "n/a", "기자"})


def clean_name(text: str) -> str | None:
    """None for what is no name: an address, a number or a sentence."""
    if len(text) > 4 * MAX_NAME_CHARS:
        return None
    name = one_line(text)
    if "@" in name or "/" in name or "www." in name:
        name = _ADDRESS.sub("", name)
    name = _BUTTONS.sub("", _LEAD.sub("", name)).strip(" ,;|/·•-–—")
    usable = len(name) <= MAX_NAME_CHARS and _LETTER.search(name) and name.lower() not in _PLACEHOLDERS
    return name if usable else None


def is_organisation(name: str) -> bool:
    """By its words. A site's own account counts too."""
    return _ORGANISATION.search(name) is not None


def join_names(texts: Iterable[str]) -> str | None:
    names = dict.fromkeys(filter(None, map(clean_name, texts)))
    return ", ".join(list(names)[:MAX_AUTHORS]) or None
