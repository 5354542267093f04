"""Markup that takes a parser time in the square of its length, found before it is parsed."""

import re
from collections import Counter

from issuetracker.domain.failures import Code, CrawlError

MAX_OPEN_FORMATTING = 5000
MAX_UNLIKE_FORMATTING = 1000  # A parser opens each of these again in every paragraph.
MAX_ATTRIBUTES = 2000

_FORMATTING_TAG = (
    rb"<(?:(/?)(font|b|i|u|s|em|strong|big|small|tt|code|strike)(\s[^<>]*+)?>|/?t(?:d|h|able)\b)"
)
_FORMATTING, _LOWER_CASE_FORMATTING = re.compile(_FORMATTING_TAG, re.IGNORECASE), re.compile(_FORMATTING_TAG)
_SAMPLE_BYTES, _SAMPLE_STRIDE, _SUSPECT_IN_SAMPLE = 256, 4099, 12
# White space is spelled out, since a set that holds `\s` is matched at half the speed.
_CROWDED = re.compile(
    rb"<[a-zA-Z][^ \t-\r<>]*+(?:[ \t-\r/]*+[^ \t-\r/<>=]++"
    rb"""(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^ \t-\r>]*+))?+){%d}""" % (MAX_ATTRIBUTES + 1)
)
_NOT_MARKUP = re.compile(
    rb"<!--.*?(?:-->|\Z)|(<(script|style|textarea)\b[^>]*+>).*?(?:</\2|\Z)", re.IGNORECASE | re.DOTALL
)


def without_scripts(markup: bytes) -> bytes:
    """Nor styles and comments."""
    return _NOT_MARKUP.sub(rb"\1", markup)


def refuse_excess(markup: bytes) -> None:
    """Raises TOO_LARGE. A quick look clears nearly every page, and only the rest are looked at closely."""
    if _has_crowded_tag(markup) and _has_crowded_tag(without_scripts(markup)):
        raise CrawlError(Code.TOO_LARGE, f"an element has more than {MAX_ATTRIBUTES:,} attributes")
    if _unclosed_in_sample(markup) >= _SUSPECT_IN_SAMPLE:
        _refuse_unclosed(without_scripts(markup))


def _has_crowded_tag(markup: bytes) -> bool:
    # So many names are longer than this, so their tag is the last to start in a stretch.
    stride = 3 * MAX_ATTRIBUTES
    for end in range(stride, len(markup), stride):
        if (start := markup.rfind(b"<", end - stride, end)) >= 0 and _CROWDED.match(markup, start):
            return True
    return False


def _unclosed_in_sample(markup: bytes) -> int:
    pieces = [markup[start : start + _SAMPLE_BYTES] for start in range(0, len(markup), _SAMPLE_STRIDE)]
    tags = _LOWER_CASE_FORMATTING.findall(b"".join(pieces).lower())
    return sum([-1 if closes else 1 for closes, name, _ in tags if name])


def _refuse_unclosed(markup: bytes) -> None:
    unclosed: list[bytes] = []
    unlike: Counter[bytes] = Counter()
    for closes, name, attributes in _FORMATTING.findall(markup):
        if not name:  # A table's cell closes what was left open in it.
            unclosed.clear()
            unlike.clear()
        elif not closes:
            unclosed.append(name + attributes)
            unlike[name + attributes] += 1
        elif unclosed:
            tag = unclosed.pop()
            unlike[tag] -= 1
            if not unlike[tag]:
                del unlike[tag]
        if len(unclosed) > MAX_OPEN_FORMATTING or len(unlike) > MAX_UNLIKE_FORMATTING:
            raise CrawlError(
                Code.TOO_LARGE,
                f"too many formatting tags, such as <font>, are left unclosed; the limit is "
                f"{MAX_OPEN_FORMATTING:,}, or {MAX_UNLIKE_FORMATTING:,} that differ",
            )
