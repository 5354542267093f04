"""Which of a page's text is the article, judged from a first reading, structure, names and the other samples.

The first reading is the generic reader's, or the page's record from before a redesign. It is often slightly
wrong, so it only says where the article is; the rest of the evidence settles each line.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import takewhile

from lxml.html import HtmlElement

from issuetracker.extract.article.stock_lines import MIN_COPIED_SHARE
from issuetracker.extract.document.layout import Layout, Line
from issuetracker.extract.document.text import key_of
from issuetracker.learn.labels.copies import copies_among
from issuetracker.learn.labels.vocabulary import is_named, is_navigation, is_stock_phrase
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.samples.tally import Tally

PROSE_SIZE = 60  # A line of this size is a sentence, not a label.
MAX_CARD_LINES = 4
FLOW_TAGS = frozenset(
    {"p", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "li", "blockquote", "pre", "dl", "dt", "dd"}
    | {"table", "thead", "tbody", "tr", "td", "th"}
)

_Family = tuple[object, ...]


class TextRole(Enum):
    BODY = auto()
    EITHER = auto()  # A standfirst, a quoted post: right with or without it.
    BOILERPLATE = auto()  # Captions, bylines, buttons.
    NAVIGATION = auto()  # The site around the article.


@dataclass(frozen=True, slots=True)
class BodyPlaces:
    """Where a source says that the article's text is, whatever the first reading says."""

    parts: tuple[HtmlElement, ...]
    dropped: tuple[HtmlElement, ...] = ()  # Inside the parts, and not the article's.
    kept: tuple[HtmlElement, ...] = ()  # Inside the parts, and the article's however it looks.


@dataclass(frozen=True, eq=False)
class Labelled:
    sample: Sample
    core: HtmlElement | None  # The tightest element around the article's text.
    roles: Sequence[TextRole]  # Of each run.
    repeated: frozenset[str]  # The keys of lines that another sample has too.
    paragraphs: Sequence[Line]  # The lines in the article's commonest style.
    body: Tally
    boilerplate: Tally
    navigation: Tally
    copies: frozenset[Line]  # The second copy of an article that the page holds twice.

    def junk(self, element: HtmlElement) -> float:
        return self.boilerplate(element) + self.navigation(element)


def label_page(
    sample: Sample, samples: Sequence[Sample], pointed: HtmlElement | BodyPlaces | None = None
) -> Labelled:
    """An element alone is a hint from the site's other pages, which narrows the first reading."""
    others = (other.line_keys for other in samples if other is not sample)
    return sample.once(_label, sample, sample.line_keys & frozenset().union(*others), pointed)


def _label(sample: Sample, repeated: frozenset[str], pointed: HtmlElement | BodyPlaces | None) -> Labelled:
    layout = sample.layout
    places = pointed if isinstance(pointed, BodyPlaces) else None
    suggested = _suggested_lines(sample, repeated, pointed)
    copies = _copies(layout, suggested)
    suggested -= copies
    named = _named_boilerplate(sample, suggested)
    if places:
        _overrule_names(layout, named, places)
    titles = {
        key_of(title) for title in (sample.metadata.title, sample.article and sample.article.title) if title
    }
    clear = [
        line
        for line in layout.lines
        if not _is_under(line, named) and line.key not in titles and line not in copies
    ]
    if places:
        within = {line for part in places.parts for line in layout.lines_in(part)}
        clear = [line for line in clear if line in within]
    suggested &= set(clear)
    paragraphs = _paragraphs(clear, suggested, repeated)
    suggested.update(paragraphs)
    core = _around(layout, places.parts) if places else _core(layout, suggested, paragraphs, named, repeated)
    # Where even the paragraphs recur, as in a series of notices, recurring says nothing.
    telling = (
        repeated if _size([p for p in paragraphs if p.key in repeated]) < 0.3 * _size(paragraphs) else ()
    )
    roles = [
        TextRole.NAVIGATION if navigation else TextRole.BOILERPLATE
        for navigation in _navigation_runs(layout, named)
    ]
    inside = range(0) if core is None else layout.span(core)
    styled, homes = set(paragraphs), {line.block.getparent() for line in paragraphs} | {core}
    opening = min((p.runs.start for p in paragraphs if p.runs.start in inside), default=0)
    for line in clear:
        if line.runs.start not in inside:
            role = _role_outside(line, line in suggested, repeated)
        elif is_stock_phrase(line.text) or (_is_signpost(line) and line not in suggested):
            role = TextRole.BOILERPLATE
        elif line in styled:
            role = TextRole.BODY
        elif _is_in_flow(line, homes):
            role = TextRole.BOILERPLATE if line.is_link and line not in suggested else TextRole.EITHER
            role = TextRole.BODY if line in suggested and line.key not in telling else role
        elif line.key in telling or line.is_link or (line.runs.start < opening and line.width < PROSE_SIZE):
            role = TextRole.BOILERPLATE
        else:
            role = TextRole.BODY if line in suggested else TextRole.BOILERPLATE
        for run in line.runs:
            if named[run] is None:
                roles[run] = role
    for element in places.kept if places else ():
        for run in layout.span(element):
            roles[run] = TextRole.BODY if named[run] is None else roles[run]
    body, boilerplate, navigation = (
        Tally(layout, (size * (role is wanted) for size, role in zip(layout.widths, roles, strict=True)))
        for wanted in (TextRole.BODY, TextRole.BOILERPLATE, TextRole.NAVIGATION)
    )
    paragraphs = [line for line in paragraphs if line.runs.start in inside]
    core = core if body.total else None
    return Labelled(sample, core, roles, repeated, paragraphs, body, boilerplate, navigation, copies)


def _copies(layout: Layout, suggested: set[Line]) -> frozenset[Line]:
    keys = {line.key for line in suggested}
    copies = copies_among((line for line in layout.lines if line.key in keys), suggested)
    return frozenset(copies if _size(copies) > MIN_COPIED_SHARE * _size(suggested) else ())


def _overrule_names(layout: Layout, named: list[HtmlElement | None], places: BodyPlaces) -> None:
    """What was pointed at is the article's, whatever it or its wrapper is called."""
    for element in (*places.parts, *places.kept):
        around = {element, *element.iterancestors()}
        for run in layout.span(element):
            named[run] = None if named[run] in around else named[run]
    for element in places.dropped:
        for run in layout.span(element):
            named[run] = element


def _around(layout: Layout, parts: Sequence[HtmlElement]) -> HtmlElement:
    spans = [layout.span(part) for part in parts]
    start, stop = min(span.start for span in spans), max(span.stop for span in spans)
    holders = (parts[0], *parts[0].iterancestors())
    return next(
        (e for e in holders if layout.span(e).start <= start and stop <= layout.span(e).stop), layout.top
    )


def _size(lines: Sequence[Line] | set[Line]) -> int:
    return sum(line.width for line in lines)


def _tally(layout: Layout, lines: dict[Line, float]) -> Tally:
    return Tally(
        layout, (layout.widths[run] * lines.get(line, 0) for line in layout.lines for run in line.runs)
    )


def _suggested_lines(
    sample: Sample, repeated: frozenset[str], pointed: HtmlElement | BodyPlaces | None
) -> set[Line]:
    layout = sample.layout
    if sample.embedded_body:
        return set()
    suggested = set(sample.once(_first_reading, sample))
    if isinstance(pointed, BodyPlaces):
        return {line for part in pointed.parts for line in _lines_of_part(layout, part, suggested)}
    if pointed is not None:
        inside = layout.lines_in(pointed)
        agreed = suggested.intersection(inside)
        return agreed if _size(agreed) * 3 > _size(inside) else {line for line in inside if not line.is_link}
    fresh = _size([line for line in suggested if line.key not in repeated])
    if fresh * 10 > _size(suggested):
        return suggested
    # The first reading found nothing, or a notice that is on every page.
    prose = {
        line
        for line in layout.lines
        if line.key not in repeated
        and not line.is_link
        and line.block.tag not in ("h1", "h2")
        and (line.width >= PROSE_SIZE or line.text.endswith((".", "。")))
    }
    return prose if _size(prose) > 2 * fresh + (PROSE_SIZE * 3 if suggested else 0) else suggested


def _lines_of_part(layout: Layout, part: HtmlElement, suggested: set[Line]) -> set[Line]:
    """A source outranks the first reading, so prose that the reading missed is the article's too."""
    inside = layout.lines_in(part)
    if _size(suggested.intersection(inside)) * 3 <= _size(inside):
        return {line for line in inside if not line.is_link}
    return {
        line
        for line in inside
        if line in suggested or (line.is_prose and not _is_in_card(layout, line, part))
    }


def _is_in_card(layout: Layout, line: Line, part: HtmlElement) -> bool:
    """In a small box with a picture or a link's headline, as a caption or a teaser is."""
    for box in takewhile(lambda each: each is not part, (line.block, *line.block.iterancestors())):
        lines = layout.lines_in(box)
        if len(lines) > MAX_CARD_LINES:
            break
        if box.tag != "p" and (box.find(".//img") is not None or any(each.is_link for each in lines)):
            return True
    return False


def _first_reading(sample: Sample) -> set[Line]:
    earlier = sample.earlier.get("main_content") or ""
    suggested = _lines_of_text(sample.layout, earlier) if earlier else set()
    if suggested and _size(suggested) * 2 >= len(earlier):
        return suggested
    return _lines_of_text(sample.layout, sample.article.main_content if sample.article else "")


def _lines_of_text(layout: Layout, text: str) -> set[Line]:
    keys = [key_of(line) for line in text.split("\n")]
    whole, exact = "".join(keys), set(keys) - {""}
    return {
        line
        for line in layout.lines
        if line.key in exact
        or (line.block.tag in ("td", "th") and line.key in whole and _row_key(line) in exact)
        or (len(line.key) >= 25 and (line.key[:40] in whole or line.key[-40:] in whole) and not line.is_link)
    }


def _row_key(line: Line) -> str | None:
    """A reading has a line for each row of a table, where the layout has one for each cell."""
    row = next(line.block.iterancestors("tr"), None)
    return None if row is None else key_of(row.text_content())


def _named_boilerplate(sample: Sample, suggested: set[Line]) -> list[HtmlElement | None]:
    """For each run, the outermost element around it that is named as boilerplate."""
    layout = sample.layout
    mass = _tally(layout, {line: 1 for line in suggested if line.block.tag != "h1"})
    groups: dict[_Family, list[HtmlElement]] = defaultdict(list)
    for element in sample.boilerplate:
        groups[element.tag, element.get("class") or element.get("id")].append(element)
    named: list[HtmlElement | None] = [None] * len(layout.widths)
    # Whatever its name, what holds half of the article is not boilerplate.
    accepted = [e for group in groups.values() if sum(map(mass, group)) * 2 <= mass.total for e in group]
    for element in sorted(accepted, key=lambda element: -len(layout.spans[element])):
        span = layout.spans[element]
        if named[span.start] is None:
            named[span.start : span.stop] = [element] * len(span)
    return named


def _is_under(line: Line, named: Sequence[HtmlElement | None]) -> bool:
    return all(named[run] is not None for run in line.runs)


def _navigation_runs(layout: Layout, named: Sequence[HtmlElement | None]) -> list[bool]:
    verdicts = {element: element is not None and is_navigation(element) for element in set(named)}
    return [verdicts[element] for element in named]


def family_of(line: Line) -> _Family:
    parent = line.block.getparent()
    if parent is None:
        return (line.block,)
    if line.block.tag != "p" and not line.block.get("class"):
        return (
            (line.block.tag, parent) if line.block.tag == "div" and not line.block.attrib else (line.block,)
        )
    return line.block.tag, line.block.get("class"), parent.tag, parent.get("class") or parent


def _paragraphs(clear: Sequence[Line], suggested: set[Line], repeated: frozenset[str]) -> list[Line]:
    """The lines in the style that holds most of the article, with any that the first reading missed."""
    masses: dict[_Family, float] = defaultdict(float)
    for line in clear:
        if line in suggested:
            masses[family_of(line)] += line.width * (0.3 if line.key in repeated else 1)
    if not masses:
        return []
    family = max(masses, key=masses.__getitem__)
    kin = [line for line in clear if family_of(line) == family]
    parents = {line.block.getparent() for line in kin if line in suggested}
    return [
        line for line in kin if line in suggested or (line.block.getparent() in parents and not line.is_link)
    ]


def _core(
    layout: Layout,
    suggested: set[Line],
    paragraphs: Sequence[Line],
    named: Sequence[HtmlElement | None],
    repeated: frozenset[str],
) -> HtmlElement | None:
    if not paragraphs:
        return None
    copies, styled = Counter(line.key for line in suggested), set(paragraphs)
    shares = {
        line: (0.3 if line.key in repeated and line not in styled else 1) / copies[line.key]
        for line in suggested
    }
    article, main = _tally(layout, shares), _tally(layout, dict.fromkeys(paragraphs, 1))
    rest = _tally(
        layout,
        {line: 0.03 if _is_under(line, named) else 0.5 for line in layout.lines if line not in suggested},
    )
    core = max(layout.spans, key=lambda element: article(element) - rest(element))
    whole = article(core)
    while True:
        inner = max(core, key=main, default=None)
        if inner is None or main(inner) < 0.97 * main(core) or article(inner) < 0.75 * whole:
            break
        core = inner
    # One paragraph is a short article's container only by chance.
    paragraph = next((up for up in (core, *core.iterancestors()) if up.tag == "p"), None)
    if paragraph is not None and len(layout.lines_in(paragraph)) == 1:
        return paragraph.getparent()
    return core


def _is_signpost(line: Line) -> bool:
    """A paragraph that is only a link's headline."""
    return line.block.tag == "p" and line.linked >= 0.95 and line.width > 26 and "://" not in line.text


def _is_in_flow(line: Line, homes: set[HtmlElement | None]) -> bool:
    """Whether the line is a heading, list, quotation or table set straight among the paragraphs."""
    for element in (line.block, *line.block.iterancestors()):
        if element in homes:
            return True
        is_picture = element.tag in ("table", "dl") and element.find(".//img") is not None
        if is_picture or element.tag not in FLOW_TAGS:
            return False
    return False


def _role_outside(line: Line, is_suggested: bool, repeated: frozenset[str]) -> TextRole:
    if line.is_link or line.key in repeated:
        return TextRole.NAVIGATION
    is_sentence = line.width >= 2 * PROSE_SIZE or line.text.endswith((".", "。"))
    return (
        TextRole.EITHER
        if (is_suggested and is_sentence) or is_named(line.block, "summary")
        else TextRole.BOILERPLATE
    )
