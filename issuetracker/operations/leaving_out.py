"""Ways to leave what an operator has clicked out of a field. These functions run in a learner process.

Each candidate is run by the real reader on every sample, and judged by the text that goes.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, takewhile

from lxml.html import HtmlElement

from issuetracker.domain.failures import CrawlError
from issuetracker.extract.document.text import node_text, text_of
from issuetracker.extract.document.tree import Document
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.rules.specs import FieldRule
from issuetracker.extract.rules.texts import each_match, locate
from issuetracker.learn.samples.sample import samples_of
from issuetracker.learn.samples.sample_set import SampleSet
from issuetracker.learn.selectors.candidates import selectors_for
from issuetracker.learn.selectors.names import is_plain_tag, names_of
from issuetracker.learn.selectors.sign_offs import OPENING_CHARS, literal
from issuetracker.operations.page_lines import is_remnant, lines_of
from issuetracker.operations.picking import MAX_ANCESTORS, MAX_CHOICES, MAX_TRIED, Click, name_of
from issuetracker.operations.preview import element_numbers

MAX_COMPARED = 12
MAX_PATTERNS = 8
MAX_PATTERN_CHARS = 200
MAX_SHOWN = 5
MAX_SHOWN_CHARS = 200

_LINE_COST = 6.0  # Above a lasting name, and below one for how the element looks.


@dataclass(frozen=True, slots=True)
class Loss:
    """What goes from one sample."""

    count: int
    texts: list[str]  # The first of them.


@dataclass(frozen=True, slots=True)
class Exclusion:
    key: str  # `exclude` or `exclude_lines`.
    entries: tuple[str, ...]
    takes_more: bool  # From some sample, more lines go than were clicked.
    losses: list[Loss]  # For each sample.


@dataclass(frozen=True, slots=True)
class Exclusions:
    choices: list[Exclusion]  # Best first.
    wider: list[tuple[int, str]]
    problem: str = ""  # Why there is no choice.


@dataclass(frozen=True, slots=True, order=True)
class _Candidate:
    cost: float
    key: str
    entries: tuple[str, ...]

    def added_to(self, rule: FieldRule) -> FieldRule:
        if self.key == "exclude":
            return replace(rule, exclude=(*rule.exclude, *self.entries))
        return replace(rule, exclude_lines=(*rule.exclude_lines, *self.entries))


def suggest(sample_set: SampleSet, click: Click) -> Exclusions:
    try:
        return _suggest([sample.document for sample in samples_of(sample_set)], click)
    except CrawlError as error:
        return Exclusions([], [], f"Mend the field first: {error.message}.")


def _suggest(documents: Sequence[Document], click: Click) -> Exclusions:
    document, rule = documents[click.page], click.place.rule_in(click.selectors)
    elements, numbers = document.select("*"), element_numbers(document)
    outside = Exclusions([], [], f"That is not part of {click.place.path}, so there is nothing to leave out.")
    if rule is None or click.element >= len(elements):
        return outside
    element, matches = elements[click.element], _matches(document, click, rule)
    if not (clicked := _clicked_lines(document, click, rule, matches)):
        return outside
    tops = [elements[numbers[node.mem_id]] for match in matches for node in match.elements]
    # What holds every match is the field itself, and no part of it.
    whole = set.intersection(*({top, *top.iterancestors()} for top in tops))
    around = list(takewhile(lambda up: up not in whole, element.iterancestors()))
    named = [] if element in whole else [element, *(up for up in around if text_of(up) == text_of(element))]
    candidates = sorted({*_by_name(named), *(() if click.place.is_object else _by_line(clicked))})
    choices = _judged(documents, click, rule, candidates, clicked)
    wider = [(elements.index(up), name_of(up)) for up in around[:MAX_ANCESTORS]]
    return Exclusions(choices, wider, "" if choices else "That cannot go without most of the field.")


def _matches(document: Document, click: Click, rule: FieldRule) -> list[Match]:
    parent, matches = click.place.parent, list[Match]()
    for scope in parent.matches(document, click.selectors) if parent else (None,):
        found = (locate if click.place.is_object else each_match)(document, rule, scope)
        matches += islice(found, None if rule.multi or rule.every else 1)
    return matches


def _read(document: Document, click: Click, rule: FieldRule) -> list[str]:
    texts = (
        match.value or node_text(match.node, match.excluded) for match in _matches(document, click, rule)
    )
    return [line for text in texts for line in text.split("\n") if line]


def _clicked_lines(document: Document, click: Click, rule: FieldRule, matches: Sequence[Match]) -> list[str]:
    """The field's lines, or addresses, that the click touches."""
    numbers, node = element_numbers(document), document.nodes("*")[click.element]
    inside = {str(numbers[each.mem_id]) for each in node.css("*")}
    if click.place.is_address:
        return [
            match.value
            for match in matches
            if any(str(numbers[each.mem_id]) in inside for each in match.find("*"))
        ]
    lines = [
        line.text
        for match in matches
        for line in lines_of(match, numbers)
        if (
            click.piece in line.keys if click.piece else any(key.split(".")[0] in inside for key in line.keys)
        )
    ]
    if rule.regex or rule.template or rule.split:
        return list(dict.fromkeys(lines))
    read = _read(document, click, rule)
    trimmed = set(read) - {line.text for match in matches for line in lines_of(match, numbers)}
    kept = (
        line if line in read else next((rest for rest in trimmed if is_remnant(rest, line)), "")
        for line in lines
    )
    return list(dict.fromkeys(filter(None, kept)))


def _by_name(elements: Sequence[HtmlElement]) -> Iterator[_Candidate]:
    """Never by position, which is another paragraph on the next page."""
    for element in elements:
        own = names_of(element)
        telling = {name.css for name in own if not is_plain_tag(name.css)}
        names = sorted({*own, *selectors_for(element)})
        for name in names[:MAX_TRIED]:
            if ":nth-" not in name.css:
                yield _Candidate(name.cost + _LINE_COST * (name.css not in telling), "exclude", (name.css,))


def _by_line(lines: Sequence[str]) -> Iterator[_Candidate]:
    """By all of each line, and by its first words, since its end may vary."""
    for extra, size in enumerate((MAX_PATTERN_CHARS, OPENING_CHARS) if len(lines) <= MAX_PATTERNS else ()):
        patterns = tuple(f"^{literal(line[:size])}{'$' * (len(line) <= size)}" for line in lines)
        yield _Candidate(_LINE_COST + extra / 10, "exclude_lines", patterns)


def _judged(
    documents: Sequence[Document],
    click: Click,
    rule: FieldRule,
    candidates: Sequence[_Candidate],
    clicked: Sequence[str],
) -> list[Exclusion]:
    before = [_read(document, click, rule) for document in documents]

    def after(candidate: _Candidate, page: int) -> list[str]:
        return _read(documents[page], click, candidate.added_to(rule))

    def works(candidate: _Candidate) -> bool:
        left = after(candidate, click.page)
        is_gone = Counter(before[click.page]) - Counter(left)
        return bool(is_gone and (left or rule.field.repeated))

    choices: dict[object, Exclusion] = {}
    names = (each for each in candidates if each.key == "exclude" and works(each))
    lines = (each for each in candidates if each.key == "exclude_lines" and works(each))
    for candidate in sorted([*islice(names, MAX_COMPARED), *lines]):
        left = [after(candidate, page) for page in range(len(documents))]
        gone = [_gone(old, new) for old, new in zip(before, left, strict=True)]
        lost_here = set(before[click.page]) - set(left[click.page])
        takes_more = any(len(set(texts)) > len(clicked) for texts in gone) or (
            not (rule.regex or rule.template or rule.split or click.place.is_object)
            and not lost_here <= set(clicked)
        )
        wipes = any(2 * len("".join(new)) < len("".join(old)) for old, new in zip(before, left, strict=True))
        if not (takes_more and wipes and not rule.field.repeated):
            losses = [
                Loss(len(texts), [text[:MAX_SHOWN_CHARS] for text in texts[:MAX_SHOWN]]) for texts in gone
            ]
            effect = (candidate.key, *map(tuple, gone))
            choices.setdefault(effect, Exclusion(candidate.key, candidate.entries, takes_more, losses))
    return sorted(choices.values(), key=lambda choice: choice.takes_more)[:MAX_CHOICES]


def _gone(before: Sequence[str], after: Sequence[str]) -> list[str]:
    """Each line that goes, or the stretch of it that does."""
    changed, gone = list((Counter(after) - Counter(before)).elements()), []
    for line in (Counter(before) - Counter(after)).elements():
        if changed and is_remnant(changed[0], line):
            rest = changed.pop(0)
            start = _shared_start(line, rest)
            end = _shared_start(line[start:][::-1], rest[start:][::-1])
            gone.append(line[start : len(line) - end].strip())
        else:
            gone.append(line)
    return gone


def _shared_start(line: str, rest: str) -> int:
    return next((n for n, character in enumerate(rest) if character != line[n]), len(rest))
