"""Selectors that are wrong whatever they read today: catch-alls, costly ones, and those of one article."""

import re
from collections.abc import Iterator, Sequence

from issuetracker.domain.record_types import Field, ValueType
from issuetracker.extract.document.text import key_of
from issuetracker.extract.rules.specs import FieldRule
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.names import is_numbered

MAX_SELECTOR_CHARS = 600
MAX_ALTERNATIVES = 24
MAX_STEPS = 12
MAX_LOOSE_STEPS = 3
MAX_EXCLUSIONS = 40

_STRING = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.DOTALL)
_ATTRIBUTE = re.compile(r"\[[^\]]*\]")
_VALUE = re.compile(
    r"""\[\s*([\w:-]+)\s*[~|^$*]?=\s*["']?([^\]"']*)|:contains\(\s*["']?([^)"']*)|[.#]([\w-]+)"""
)
_PAGE_WIDE = frozenset({"*", "html", "body", ":root", "div"})
_ANY_TEXT = _PAGE_WIDE | {"p", "span", "a", "li", "td", "section"}
_OWN_VALUE_ATTRIBUTES = re.compile(
    r"href|src|content|datetime|alt|title|data-(?:\w+-)?(?:id|idx|no|slug|url)"
)


def static_fault(spec: FieldRule, *, may_be_broad: bool = False) -> str | None:
    """Judged before the selector is ever run."""
    if len(spec.exclude) > MAX_EXCLUSIONS:
        return f"{spec} is costly to run: it has more than {MAX_EXCLUSIONS} exclusions"
    for css in (spec.css, *spec.exclude):
        if why := _why_costly(css):
            return f'{spec.name} (selector "{css[:120]}") is costly to run: {why}'
    is_judged = spec.is_plain_css and not may_be_broad  # A caption or a pattern narrows the matches.
    if is_judged and any(_is_catch_all(spec.field, member) for member in alternatives(spec.css)):
        return f"{spec} is a catch-all; name the element that holds this field alone"
    return None


def tied_fault(spec: FieldRule, samples: Sequence[Sample]) -> str | None:
    """A selector that spells out one page's id, address or words, and that no second page bears out."""
    for member in alternatives(spec.css) if spec.css else ():
        matched = [sample for sample in samples if sample.document.nodes(member)]
        if len(matched) == 1 and (value := next(_own_values(member, spec.field, matched[0]), None)):
            return f"{spec} is tied to one page by {value[:60]!r}; use names that every page has"
    return None


def alternatives(css: str) -> list[str]:
    """The members of a selector list."""
    members, depth = [""], 0
    for token in re.findall(f"{_STRING.pattern}|.", css, re.DOTALL):
        depth += (token in "([") - (token in ")]")
        if token == "," and not depth:
            members.append("")
        else:
            members[-1] += token
    return [member.strip() for member in members]


def _skeleton(css: str) -> str:
    return _ATTRIBUTE.sub("[]", _STRING.sub("_", css))


def _why_costly(css: str) -> str | None:
    if len(css) > MAX_SELECTOR_CHARS:
        return f"it is longer than {MAX_SELECTOR_CHARS} characters"
    skeleton = _skeleton(css)
    if skeleton.count(",") >= MAX_ALTERNATIVES:
        return f"it has more than {MAX_ALTERNATIVES} alternatives"
    if "~" in skeleton:
        return "the ~ combinator takes cubic time on long pages"
    for member in map(_skeleton, alternatives(css)):
        if (
            member.count(":has(") > 2
            or re.search(r":has\([^)]*:has\(", member)
            or re.search(r"(?:^|[\s*]):(?:has|contains)\(", member)
        ):
            return "it searches inside every element"
        steps = re.sub(r"\s*([>+,])\s*", r"\1", member)
        if len(re.split(r"[ >+]", steps)) > MAX_STEPS:
            return f"it has more than {MAX_STEPS} steps"
        if sum(step in ("*", "div", "span") for step in re.split(r"[ (),]", steps)) > MAX_LOOSE_STEPS:
            return "it chains descendants that have no name"
    return None


def _is_catch_all(field: Field, css: str) -> bool:
    steps = re.split(r"[\s>]+", css.partition("::")[0].strip().lower())
    if field.per_item:
        return steps == ["*"]
    if field.value_type is ValueType.IMAGE:
        return set(steps) <= _PAGE_WIDE
    if re.match(r"(?:html|body)\b[^\s>]*$", steps[-1]) and "-" not in steps[-1][:5]:
        return True
    if re.fullmatch(r"(?:html\s*>\s*)?body(?:\s*>\s*\w+)+", css.strip()):
        return False  # An exact path, which is all that a page without names offers.
    loose = _PAGE_WIDE | {"a"} if field.value_type is ValueType.OBJECT else _ANY_TEXT
    return set(steps[:-1]) <= _PAGE_WIDE and steps[-1] in loose


def _own_values(css: str, field: Field, sample: Sample) -> Iterator[str]:
    numbers = set(re.findall(r"\d+", sample.url.partition("://")[2].partition("/")[2]))
    slug = key_of(sample.url.rstrip("/").rpartition("/")[2].partition(".")[0])
    title = key_of(sample.metadata.title or "")
    for attribute, value, words, name in _VALUE.findall(css):
        if words and (field.is_distinctive or len(words) > 25):
            yield words
        name = name or (value if attribute in ("id", "class") else "")
        serial = re.search(r"[-_](\d+)$", name)
        is_serial = is_numbered(name) or (serial and serial[1] in numbers and name.count("-") < 2)
        is_hash = re.search(r"[a-zA-Z]\d+[a-zA-Z]|\d[a-zA-Z]+\d", name)  # A build hash is on every page.
        if is_serial and not is_hash:
            yield name
        is_exact = f"{attribute}=" in css.replace(" ", "")
        if value and is_exact and _OWN_VALUE_ATTRIBUTES.fullmatch(attribute):
            yield value
        key = key_of(name or value)
        if any(len(own) >= 12 and own in key for own in (slug, title)):
            yield name or value
