"""What a source would leave out of a body. It saw one page, so its word needs a second witness.

That is markup which sets the text apart, the stock words of an appeal, or the same words on another
sample. Without one, the text is the writer's for all that anyone can tell. It stays, and the reviewer is told.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from lxml.html import HtmlElement

from issuetracker.extract.document.layout import Line
from issuetracker.extract.document.text import key_of
from issuetracker.learn.labels.roles import Labelled, TextRole
from issuetracker.learn.labels.vocabulary import is_invitation
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.samples.sample_set import Pointers
from issuetracker.learn.validate.verdicts import quote


def unwanted_lines(page: Labelled, pointers: Pointers | None) -> dict[str, bool]:
    """Each line's text, and whether it stands apart. The next page will not repeat a link's headline."""
    if pointers is None:
        return {}
    lines = _named_lines(page.sample, pointers)
    kept = (
        line
        for line in page.sample.layout.lines
        if page.roles[line.runs.start] is TextRole.BODY and line not in lines
    )
    usual = {_look(each) for line in kept for each in (line.block, line.holder)}

    def is_set_apart(line: Line) -> bool:
        is_styled = any(any(look) and look not in usual for look in map(_look, (line.block, line.holder)))
        return is_styled or is_invitation(line.text)

    return {
        line.text: is_set_apart(line) and (not line.is_link or line.text in pointers.excluded_lines)
        for line in lines
    }


def doubts_about_exclusions(selectors: Mapping[str, Any], sample: Sample, pointers: Pointers) -> list[str]:
    """For the lines that the source would leave out and the rule still reads."""
    lines = _named_lines(sample, pointers)
    if not lines:
        return []
    texts = sample.values("main_content", selectors.get("main_content"))
    read = {key_of(line) for text in texts for line in text.split("\n")}
    # The words of a copy are rightly read from the original.
    elsewhere = Counter(line.key for line in sample.layout.lines) - Counter(line.key for line in lines)
    still = [line.text for line in lines if line.key and line.key in read and line.key not in elsewhere]
    more = f" and {len(still) - 1} more" * (len(still) > 1)
    return [
        f"main_content keeps the line {quote(text)}{more}, which the {pointers.source} would leave out: no"
        " lasting name sets it apart from the text, and no other sample repeats it"
        for text in still[:1]
    ]


def _named_lines(sample: Sample, pointers: Pointers) -> Sequence[Line]:
    inside = {line for element in pointers.excluded for line in sample.layout.lines_in(element)}
    return [line for line in sample.layout.lines if line in inside or line.text in pointers.excluded_lines]


def _look(element: HtmlElement) -> tuple[str | None, ...]:
    return element.get("class"), element.get("style")
