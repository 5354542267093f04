"""The ways to name one element in CSS, each with a cost: how likely it is to break, or to puzzle a reader."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from lxml.html import HtmlElement

MAX_NAME_CHARS = 60
MAX_CLASSES = 12
MAX_ATTRIBUTE_CHARS = 1000

PLAIN_TAG_COST = 4.0
POSITION_COST = 9.0

_IDENTIFIER = re.compile(r"-?[^\W\d][\w-]*\Z")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_SEMANTIC_TAGS = frozenset(
    {"address", "article", "aside", "button", "figcaption", "figure", "footer", "form", "h1", "header"}
    | {"main", "nav", "time"}
)
_APT_TAG_COSTS = {"h1": 0.3, "time": 1.0, "article": 2.2}
_ROLE_ATTRIBUTES = {
    "itemprop": 0.5,
    "property": 1.5,
    "rel": 2.0,
    "role": 3.5,
    "slot": 3.0,
}
_HOOK_ATTRIBUTE = re.compile(
    r"data-(?:test-?id|test|qa|cy|e2e|component(?:-name|-type)?|module|block(?:-type)?|type|role|name|element"
    r"|area|widget|field|[a-z]+-(?:name|type|component))\Z"
)
_FLAG_ATTRIBUTE = re.compile(r"data-[a-z-]*(?:body|content|article|title|headline|price)[a-z-]*\Z")
# All that a table layout offers.
_LOOK_ATTRIBUTES = ("width", "size", "color", "bgcolor", "align", "valign", "colspan", "style")
_ABBREVIATIONS = frozenset({"txt", "btn", "ttl", "cnt", "box", "tit", "view", "news", "body"})
_GENERATED = re.compile(r"(?:css|sc|jsx|jss|svelte|emotion|astro|ng|ember|yui|styled|tw)-|(?:jss|ember)\d")
# Names for a page's state or topic, which the next article will not share.
_PASSING = re.compile(
    r"(?:category|tag|topic|format|status|author|section|is|has|no|with|lang)-(?!"
    r"(?:name|names|link|links|list|label|title|content|body|text|info|bio|box|item|wrap\w*|container)\b)"
    r"|(?:active|current|selected|on|odd|even|first|last|loaded|lazy\w*|visible|open|show)\Z"
)
_LOOK = re.compile(
    r"-?(?:[mp][trblxyse]?|[wh]|gap|col|cols|row|span|grid|flex|order|z|top|left|right|bottom|max|min|bg|border"
    r"|font|leading|tracking|items|justify|self|space|rounded|shadow|overflow|align|float|pull|push|offset|d|u"
    r"|xs|sm|md|lg|xl|small|medium|large|size|color|margin|padding|display|position|uk|fs|fw|break|line)"
    r"(?:[-_].*|\d+)?\Z"
    r"|.*-(?:\d?x[sl]|sm|md|lg|none)(?:-|\Z)|text-(?:\d+|\d?x[sl]|sm|base|lg|left|right|center|justify|black|white|gr[ae]y|muted|\w+-\d+)"
    r"|(?:clearfix|clear|cf|container(?:-fluid)?|wrap|wrapper|inner|block|inline(?:-\w+)?|relative|absolute|hidden"
    r"|center|bold|italic|uppercase|underline|columns?|cell|group|box|fl|fr|grow|shrink)\Z"
)


@dataclass(frozen=True, slots=True, order=True)
class Name:
    cost: float
    css: str


@lru_cache(maxsize=16384)
def words_of(name: str) -> tuple[str, ...]:
    """`articleBody__text-2` gives article, body, text, 2."""
    return tuple(word.lower() for word in _WORD.findall(name))


def labels_of(element: HtmlElement) -> list[str]:
    """Everything that the site's authors called this element."""
    labels = (element.get("class") or "").split()[:MAX_CLASSES]
    for attribute, value in element.items():
        if _is_label(attribute):
            labels.append(value[:MAX_NAME_CHARS])
    if "-" in str(element.tag):
        labels.append(str(element.tag))
    return list(filter(_is_lasting, labels))


@lru_cache(maxsize=1024)
def _is_label(attribute: str) -> bool:
    return attribute in ("id", "itemprop", "role", "rel") or bool(_HOOK_ATTRIBUTE.match(attribute))


@lru_cache(maxsize=16384)
def _is_lasting(label: str) -> bool:
    return not _PASSING.match(label) or label.startswith("author")


def is_numbered(name: str) -> bool:
    """Whether the name seems to hold the id of one article, as `post-48213` does."""
    return not _LOOK.match(name) and bool(
        re.search(r"\d{3}|^(?:post|postid|article|story|node|news)[-_]?\d+$", name)
    )


def _is_hash(part: str) -> bool:
    if len(part) < 5 or not part.isascii():
        return False
    pieces = _WORD.findall(part)
    if len(pieces) > 1 and len(part) / len(pieces) <= 2.5:
        return True
    # Random letters in mixed case: `gFobuk`, `emptdL`.
    is_mixed = len(part) <= 7 and part[0].islower() and not part.islower() and part.isalpha()
    if is_mixed and any(
        len(piece) == 1 or not re.search("[aeiouy]", piece, re.IGNORECASE) for piece in pieces
    ):
        return not _ABBREVIATIONS.intersection(words_of(part))
    return bool(
        re.search(
            r"[a-zA-Z]\d+[a-zA-Z]+\d|^\d+[a-z]+\d|^\d+(?!col)[a-z]{4}|[a-z]{2}\d[a-z]{2}|^[^aeiouyAEIOUY]{6,}$",
            part,
        )
    )


@lru_cache(maxsize=16384)
def readable_stem(name: str) -> str:
    """The name up to its build hash or serial number; the whole name if it has neither."""
    if _GENERATED.match(name):
        return ""
    if module := re.fullmatch(r"(.+?(?:__|-sc-|--))(?=.*[A-Z\d])([\w-]{5,8}(?:-\d+)?)", name):
        stem, suffix = module.groups()
        if stem.endswith("-sc-") or not re.fullmatch(
            r"[A-Za-z][a-z]{2,}(?:[A-Z][a-z]{2,})*(?:-?\d)?", suffix
        ):
            return readable_stem(stem.rstrip("_-").removesuffix("-sc")) and stem
    for part in re.finditer(r"[^\W_]+", name):
        if _is_hash(part[0]):
            return name[: part.start()]
    return re.split(r"\d", name)[0] if is_numbered(name) else name


def quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _token_name(attribute: str, token: str, cost: float, apt: frozenset[str]) -> Name | None:
    if len(token) > MAX_NAME_CHARS or not token.isprintable():
        return None
    stem = readable_stem(token)
    cost -= (0, 0.8, 1.2)[min(2, len(apt.intersection(words_of(stem))))]
    if stem != token:
        if len(stem.strip("_-")) >= 4 and not _LOOK.match(stem):
            return Name(cost + 1.5, f"[{attribute}{'*' if attribute == 'class' else '^'}={quoted(stem)}]")
        if attribute != "class" or is_numbered(token) or not _IDENTIFIER.match(token):
            return None
        cost += 8  # It lasts until the site's next build, and drift is watched for.
    elif attribute in ("class", "id") and _PASSING.match(token):
        cost += 6
    elif attribute == "class" and (_LOOK.match(token) or not _IDENTIFIER.match(token)):
        cost += 4
    elif "--" in token or token[-1].isdigit() or token[0] == "_":
        cost += 1.5  # A variant, one of a series, or a hook for scripts.
    if attribute in ("class", "id") and _IDENTIFIER.match(token):
        return Name(cost, ("." if attribute == "class" else "#") + token)
    return Name(cost, f"[{attribute}{'~' if attribute == 'class' else ''}={quoted(token)}]")


def names_of(element: HtmlElement, apt: frozenset[str] = frozenset()) -> list[Name]:
    """Simple selectors that match the element, cheapest first. `apt` words suit the field and cost less."""
    # Longer values name nothing, and would only fill the cache.
    attributes = tuple((name, value[:MAX_ATTRIBUTE_CHARS]) for name, value in element.items())
    return list(_names(str(element.tag), attributes, apt))


@lru_cache(maxsize=2048)
def _names(tag: str, attributes: tuple[tuple[str, str], ...], apt: frozenset[str]) -> list[Name]:
    if not re.fullmatch(r"[a-z][a-z\d-]*", tag):
        tag = ""
    found: list[Name | None] = []
    for attribute, value in attributes:
        if attribute == "class":
            found += [_token_name("class", token, 2.5, apt) for token in value.split()[:MAX_CLASSES]]
        elif not _IDENTIFIER.match(attribute):
            continue
        elif attribute == "id" and value.strip():
            found.append(_token_name("id", value, 2.0, apt))
        elif attribute in _ROLE_ATTRIBUTES and value.strip():
            found.append(_token_name(attribute, value, _ROLE_ATTRIBUTES[attribute] + 0.5, apt))
        elif len(value.split()) == 1 and (
            _HOOK_ATTRIBUTE.match(attribute) or (attribute, tag) == ("name", "meta")
        ):
            found.append(_token_name(attribute, value, 3.0, apt))
        elif _FLAG_ATTRIBUTE.match(attribute) and value in ("", "true"):
            found.append(Name(3.0, f"[{attribute}]"))
        elif attribute in _LOOK_ATTRIBUTES and 0 < len(value) <= MAX_NAME_CHARS and value.isprintable():
            found.append(Name(7.0 + (attribute == "style"), f"{tag}[{attribute}={quoted(value)}]"))
    names = sorted({name for name in found if name})
    if tag == "meta":
        return [Name(name.cost, tag + name.css) for name in names]
    classes = [name for name in names if name.css.startswith(".")][:3]
    names += [Name(name.cost + 0.4, tag + name.css) for name in names[:3] if tag and name.css[0] in ".#["]
    names += [Name(max(a.cost, b.cost) + 1.5, a.css + b.css) for a, b in combinations(classes, 2)]
    if tag:
        is_semantic = tag in _SEMANTIC_TAGS or "-" in tag
        names.append(
            Name(
                (_APT_TAG_COSTS.get(tag, 3.0) if tag in apt else 3.0) if is_semantic else PLAIN_TAG_COST, tag
            )
        )
    return sorted(names)


def last_step(css: str) -> str:
    """What names the element itself. A quoted value may hold spaces."""
    return str(re.findall(r'(?:"(?:\\.|[^"\\])*"|\S)+', css)[-1])


def is_plain_tag(css: str) -> bool:
    """A bare tag that says nothing about what it holds."""
    return css.isalnum() and css not in _SEMANTIC_TAGS
