"""Patterns that cut a value out of a longer text, or build a link from a script's arguments."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

MAX_AFFIX_CHARS = 40
MAX_SHAPE_CHARS = 40
MAX_VALUE_CHARS = 3000
SHAPE_COST = 1.5  # It reads only values like the labelled one, which flatters it on the other samples.

_Edge = tuple[float, str]  # A cost, and a piece of a pattern.
_TOKEN = re.compile(r"\d+|[^\W\d]+|\s+|.", re.DOTALL)
_ARGUMENT = re.compile(r"""(?<=['"])[^'",\s]+(?=['"])|(?<![\w'"])\d+(?![\w'"])""")


def literal(text: str) -> str:
    """For RE2, and still fit to be read."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text).replace("\n", r"\n")


@lru_cache(maxsize=512)
def _finder(value: str) -> re.Pattern[str]:
    letters = "".join(value.split())
    edges = [r"\d" if c.isdigit() else "[A-Za-z]" if c.isascii() and c.isalpha() else "" for c in letters]
    start, end = edges[0] and f"(?<!{edges[0]})", edges[-1] and f"(?!{edges[-1]})"
    return re.compile(start + r"\s*".join(map(re.escape, letters)) + end, re.IGNORECASE)


def span_in(text: str, value: str) -> tuple[int, int] | None:
    """Where the value stands, however it is spaced, but not as a piece of a word or a number."""
    found = _finder(value).search(text) if 0 < len(value.strip()) <= MAX_VALUE_CHARS else None
    return found.span() if found else None


def cuts(text: str, value: str) -> list[tuple[float, str]]:
    """Patterns that may give the value, each with its cost."""
    if (span := span_in(text, value)) is None:
        return []
    before, value, after = text[: span[0]], text[span[0] : span[1]], text[span[1] :]
    if not (before.strip() or after.strip()):
        return []
    lefts, rights = list(_left_edges(before)), list(_right_edges(value, after))
    # On another page the value may run over several lines, unless a line's end is what cuts it here.
    flags = "(?s)" if "\n" in value or "\n" not in text else ""
    found = [(a + b, f"{flags}{left}{right}") for a, left in lefts for b, right in rights]
    for cost, shape in _shapes(value):
        cost += SHAPE_COST
        found += [(cost + a, f"{left}({shape})") for a, left in ((1.0, ""), *lefts)]
        if unit := re.match(r"\s*(?:[^\W\d]+|\S)", after):
            found.append((cost + 1, f"({shape})\\s*{literal(unit[0].strip())}"))
        if not after.strip():
            found.append((cost + 1, f"({shape})$"))
    return sorted((cost, each.replace("(?s:.*)", ".*") if flags else each) for cost, each in found)


def _separator(gap: str) -> str:
    """Of the signs and spaces that touch the value. A dash counts with its spaces, as values hold bare ones."""
    if "\n" in gap and not gap.strip():
        return "\n"
    signs = gap.strip()
    return f" {signs} " if signs in ("-", "/") and gap == f" {signs} " else signs


def _left_edges(before: str) -> Iterator[_Edge]:
    if not (prefix := before.strip()):
        yield 0, "^"
        return
    gap = before[len(re.sub(r"[\W_]+\Z", "", before[-200:])) + max(len(before) - 200, 0) :]
    has_digits, is_caption = any(map(str.isdigit, prefix)), prefix.endswith((":", "："))
    if len(prefix) <= MAX_AFFIX_CHARS:
        is_sure = is_caption or not any(map(str.isalpha, prefix))
        # Where words that may vary are missing, no value is better than the wrong piece.
        opening = f"(?:{_numbers_open(prefix)})?" if is_sure else _numbers_open(prefix)
        yield (1 if is_sure else 2.5) + has_digits, rf"^{opening}\s*"
    if (word := re.search(r"[^\W\d]+[\W_]*\Z", prefix[-MAX_AFFIX_CHARS:])) is not None:
        yield 1.5 if is_caption else 3, rf"{literal(word[0])}\s*"
    for separator in {_separator(gap), _separator(gap)[-1:].strip()} - {""}:
        sign, count = literal(separator), before.count(separator)
        dot = "(?s:.)" if "\n" in before and separator != "\n" else "."
        skipped = f"{dot}*?{sign}" if count == 1 else f"(?:{dot}*?{sign}){{{min(count, 100)}}}"
        yield 1.8 + 0.4 * count, rf"^{skipped}\s*"
        yield 2.4, rf"^(?s:.*){sign}\s*"
    if gap.isspace() and "\n" not in before and (count := len(prefix.split())) <= 4:
        yield 3.5 + 0.3 * count, rf"^(?:\S+ ){{{count}}}"


def _right_edges(value: str, after: str) -> Iterator[_Edge]:
    """Each opens with the value's group. Most still give the value where the suffix is missing."""
    if not (suffix := after.strip()):
        yield 0, "(.+)"
        return
    gap = after[: len(after) - len(re.sub(r"\A[\W_]+", "", after))]
    if len(suffix) <= MAX_AFFIX_CHARS:
        is_sure = not any(map(str.isalnum, suffix))
        yield 1 if is_sure else 2.2, rf"(.+?)\s*(?:{_numbers_open(suffix)})?$"
    if re.fullmatch(r"\([^()]*\)|\[[^][]*\]", suffix):  # Other values may hold brackets of their own.
        opening, closing = literal(suffix[0]), literal(suffix[-1])
        yield 1.6, rf"(.+?)\s*(?:{opening}[^{opening}]*{closing})?$"
    if word := re.match(r"[\W_]*[^\W\d]+", suffix[:MAX_AFFIX_CHARS]):
        space = r"\s+" if after[0].isspace() else ""
        yield 2.5, rf"(.+?)(?:{space}{literal(word[0])}|$)"
    if gap.lstrip(" ").startswith("\n") and "\n" not in value:
        yield 1, "(.+)"
    for separator in {_separator(gap), _separator(gap)[:1].strip()} - {"", "\n"}:
        sign = literal(separator)
        if separator not in value:
            yield 1.8, rf"(.+?)\s*(?:{sign}|$)"
            if "\n" in after:
                yield 1.7, rf"(.+?)\s*(?:{sign}|\n|$)"
        # A title may have dashes before the site's name.
        if separator == " - " and after.count(separator) == 1:
            yield 1.6, rf"(.+){sign}"
        elif (count := after.count(separator)) <= 4:
            yield 2.2 + 0.3 * count, rf"(.+?)\s*(?:{sign}.*){{{count}}}$" if count > 1 else rf"(.+)\s*{sign}"
    if suffix[0].isdigit():
        yield 3, r"(.+?)(?:\s+\d|$)"
        yield 3.2, rf"(.+?)\s*{_numbers_open(suffix.split()[0])}"
    if gap.isspace() and (count := len(value.split())) <= 4:
        yield 3.5 + SHAPE_COST + 0.3 * count, rf"(\S+(?: \S+){{{count - 1}}})" if count > 1 else r"(\S+)"


def _numbers_open(text: str) -> str:
    return re.sub(r"\d+", r"\\d+", literal(text))


def _shapes(value: str) -> Iterator[_Edge]:
    """A code, a date or an amount can be known by its looks."""
    if len(value) > MAX_SHAPE_CHARS or not any(map(str.isdigit, value)):
        return
    if re.fullmatch(r"\D{0,3}\d(?:[\d.,]*\d)?\D{0,12}", value):
        yield 1.5, re.sub(r"\d(?:(?:\d|,|\\\.)*\d)?", r"\\d(?:[\\d.,]*\\d)?", literal(value))
    yield 1.7, _numbers_open(value)
    tokens = _TOKEN.findall(value)
    if any(token.isalpha() for token in tokens):
        open_words = (r"\pL+" if token.isalpha() else _numbers_open(token) for token in tokens)
        yield 2.2, "".join(piece for piece, _ in groupby(open_words))
    if len(tokens) == 1:
        yield 2.2, rf"\d{{{len(value)}}}"


def script_link(attribute: str, text: str, url: str) -> tuple[str, str] | None:
    """A pattern and a template that make the URL from a call, as in `onclick="goView('123')"`, or from an id."""
    if attribute.startswith("data-") and re.fullmatch(r"[\w-]+", text):
        arguments = [(0, len(text))] if re.search(r"\d", text) else []
    elif attribute.startswith("on") or text.lower().startswith("javascript:"):
        arguments = [found.span() for found in _ARGUMENT.finditer(text, max(text.find("("), 0))]
    else:
        return None
    origin = re.match(r"\w+://[^/]+", url)
    head, template = (origin[0], url[origin.end() :]) if origin else ("", url)
    pattern, position, groups = "", 0, 0
    for start, end in arguments:
        whole = re.compile(rf"(?<![\w{{]){re.escape(text[start:end])}(?![\w}}])")
        pattern += literal(text[position:start])
        position = end
        if whole.search(template):
            groups += 1
            last = list(whole.finditer(template))[-1]
            template = f"{template[: last.start()]}{{{groups}}}{template[last.end() :]}"
            pattern += r"""([^'",)]+)"""
        else:
            pattern += r"""[^'",)]*"""
    return (pattern, head + template) if groups else None
