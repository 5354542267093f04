"""Judging a body: what is wrong with it on its face, and how it compares with each source's reading."""

from collections import Counter
from collections.abc import Iterator, Sequence

from lxml.html import HtmlElement

from issuetracker.extract.document.layout import Line
from issuetracker.extract.document.text import key_of, width
from issuetracker.extract.rules.apply import Found
from issuetracker.learn.labels.copies import is_doubled
from issuetracker.learn.labels.declared_body import declared_body, described_lines
from issuetracker.learn.labels.label import Source
from issuetracker.learn.labels.roles import Labelled, TextRole, family_of
from issuetracker.learn.labels.vocabulary import is_named, is_navigation
from issuetracker.learn.selectors.body import BodyRule, coverage
from issuetracker.learn.validate.verdicts import Opinion, Verdict, quote

MIN_RECALL = 0.7
MAX_NAVIGATION_SHARE = 0.2
MAX_BOILERPLATE_SHARE = 0.5
SMALL_BOILERPLATE_SIZE = 250  # A headline and a byline can outweigh a news flash without spoiling it.
AGREEING_SHARE = 0.8
DISPUTED_SHARE = 0.5
MIN_DESCRIBED_SHARE = 0.6
SHINGLE_CHARS = 12


def judge_body(page: Labelled, reading: Found) -> Verdict:
    text = reading.value
    if is_doubled(text):
        return Verdict(0, "holds the article's text twice; select one copy, or exclude the other")
    verdict = _beside_heuristic(page, reading)
    return verdict.with_opinions(_opinions(page, reading, verdict))


def is_site_part(page: Labelled, element: HtmlElement) -> bool:
    """Whether the markup calls it a menu, a sidebar or comments. A wrapper of the article may be called so."""
    return any(
        is_navigation(each) and not page.body(each) and next(each.iter("h1"), None) is None
        for each in (element, *element.iterancestors())
        if each.tag not in ("body", "html")
    )


def _beside_heuristic(page: Labelled, reading: Found) -> Verdict:
    text, spec = reading.value, reading.rule
    if embedded := page.sample.embedded_body:
        why = f"gives {quote(text)}, but the article, in the page's JSON, starts {quote(embedded.text)}"
        return Verdict(1) if _agrees(text, embedded.text) else Verdict(0, objection=why)
    if page.core is None:
        is_prose = any(width(line) > 40 for line in text.split("\n"))
        return Verdict(0.5, doubt="cannot be checked") if is_prose else Verdict(0, "gives no prose")
    sizes = _sizes(page, reading)
    recall = sizes[TextRole.BODY] / page.body.total
    total = max(sizes.total(), 1)
    junk = sizes[TextRole.BOILERPLATE] + sizes[TextRole.NAVIGATION]
    score = 2 * sizes[TextRole.BODY] / (total + page.body.total)
    lines = _lines_read(page, reading)
    if recall < 0.2 and sizes[TextRole.BODY] < junk + 1:
        why = f"gives {quote(text)}, but the article starts {quote(page.paragraphs[0].text)}"
        is_standfirst = len(lines) == 1 and is_named(lines[0].block, "summary")
        return Verdict(0, why) if is_standfirst or _is_of_site(page, lines) else Verdict(0, objection=why)
    has_more = spec.is_plain_css and not spec.multi and len(page.sample.document.nodes(spec.css)) > 1
    adds = (
        has_more
        and coverage(page, BodyRule(spec.css, 0, True, spec.exclude)).body > 1.1 * sizes[TextRole.BODY]
    )
    if recall < MIN_RECALL or adds:
        hint = (
            'select its container, or set "multi": true' if has_more else "select the container of all of it"
        )
        why = f"gives only {recall:.0%} of the article; {hint}"
        is_one_of_many = adds and "\n" not in text
        return Verdict(score, why) if is_one_of_many else Verdict(score, objection=why)
    why = "takes in the site's menus, links or comments; select less, or exclude them"
    if _spans_site(page, reading):
        return Verdict(score, why)
    if sizes[TextRole.NAVIGATION] > MAX_NAVIGATION_SHARE * total:
        return Verdict(score, why) if _is_of_site(page, lines) else Verdict(score, objection=why)
    if junk > max(MAX_BOILERPLATE_SHARE * total, SMALL_BOILERPLATE_SIZE):
        return Verdict(score, objection=f"is {junk / total:.0%} boilerplate; select less, or exclude it")
    return Verdict(score)


def _opinions(page: Labelled, reading: Found, verdict: Verdict) -> Iterator[Opinion]:
    sample, text = page.sample, reading.value
    if stored := sample.earlier.get("main_content"):
        yield Opinion(Source.STORED, stored, _agrees(text, stored))
    declared = declared_body(sample)
    agrees = _agrees(text, declared) if declared else None
    yield Opinion(
        Source.METADATA, declared, (_is_described(page, reading) or None) if agrees is None else agrees
    )
    own = "\n".join(line.text for line in sample.layout.lines if page.roles[line.runs.start] is TextRole.BODY)
    if verdict.objection:
        yield Opinion(Source.HEURISTIC, own, False)
    elif verdict.score >= AGREEING_SHARE:
        # Where a stored record showed the heuristic the way, only the generic reader speaks for itself.
        is_own = not stored or bool(sample.article and _agrees(text, sample.article.main_content))
        yield Opinion(Source.HEURISTIC, own, is_own or None)


def _agrees(text: str, other: str) -> bool | None:
    """None where the other may be cut short, or differs too little to dispute."""
    mine, theirs = _shingles(text), _shingles(other)
    if not mine or not theirs:
        return None
    precision, recall = len(mine & theirs) / len(mine), len(mine & theirs) / len(theirs)
    if precision >= AGREEING_SHARE and recall >= MIN_RECALL:
        return True
    return False if recall < DISPUTED_SHARE else None


def _shingles(text: str) -> set[str]:
    key = key_of(text)
    return {key[start : start + SHINGLE_CHARS] for start in range(len(key) - SHINGLE_CHARS + 1)}


def _is_described(page: Labelled, reading: Found) -> bool:
    """A description vouches for the paragraphs in the style of the one that it quotes, and for no others."""
    lines = _lines_read(page, reading)
    styles = {family_of(line) for line in described_lines(page.sample) if line in lines}
    vouched = sum(line.width for line in lines if family_of(line) in styles)
    return vouched > MIN_DESCRIBED_SHARE * sum(line.width for line in lines)


def _lines_read(page: Labelled, reading: Found) -> list[Line]:
    layout, elements = page.sample.layout, page.sample.document.elements
    keys = set(map(key_of, reading.value.split("\n")))
    return [
        line
        for match in reading.matches
        if (element := elements.get(match.node.mem_id)) is not None
        for line in layout.lines_in(element)
        if line.key in keys
    ]


def _is_of_site(page: Labelled, lines: Sequence[Line]) -> bool:
    foreign = sum(line.width for line in lines if line.is_link or is_site_part(page, line.block))
    return foreign > MAX_NAVIGATION_SHARE * sum(line.width for line in lines)


def _sizes(page: Labelled, reading: Found) -> Counter[TextRole]:
    spec = reading.rule
    if (
        page.copies
        or not spec.is_plain_css
        or spec.attribute
        or "::" in spec.css
        or not page.sample.layout.span(page.sample.document.select(spec.css)[0])
    ):
        return _sizes_by_text(page, reading.value)
    covered = coverage(page, BodyRule(spec.css, 0, spec.multi, spec.exclude))
    sizes = Counter({TextRole.BODY: int(covered.body), TextRole.BOILERPLATE: int(covered.boilerplate)})
    sizes[TextRole.NAVIGATION] = int(covered.navigation)
    return sizes


def _sizes_by_text(page: Labelled, text: str) -> Counter[TextRole]:
    """For a body that is read from an attribute, a hidden element, or either copy of a doubled text."""
    key = key_of(text)
    sizes: Counter[TextRole] = Counter()
    for line in page.sample.layout.lines:
        role = page.roles[line.runs.start]
        if len(line.key) > 10 and line.key in key and role is not TextRole.EITHER and line not in page.copies:
            sizes[role] += line.width
    return sizes


def _spans_site(page: Labelled, reading: Found) -> bool:
    """Whether the body holds the site's menu or comments from outside the article, however short they are."""
    if page.core is None or not reading.rule.is_plain_css:
        return False
    layout, read = page.sample.layout, set(reading.value.split("\n"))
    core = layout.span(page.core)
    outside = [
        line.runs.start < core.start
        for line in layout.lines
        if page.roles[line.runs.start] is TextRole.NAVIGATION
        and line.runs.start not in core
        and line.text in read
    ]
    wrapper = page.sample.document.select(reading.rule.css)[0]
    return (
        len(set(outside)) == 2
        and len(layout.span(wrapper)) == len(layout.widths)
        and wrapper.tag != "article"
    )
