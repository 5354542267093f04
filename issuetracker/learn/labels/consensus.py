"""A site's pages labelled together, so that where most keep their text corrects the generic reader.

Beside a short article, that reader may take in comments or teasers that no name gives away.
"""

from collections import Counter
from collections.abc import Sequence

from lxml.html import HtmlElement

from issuetracker.learn.labels.declared_body import DECLARED_BODY
from issuetracker.learn.labels.roles import PROSE_SIZE, Labelled, family_of, label_page
from issuetracker.learn.labels.vocabulary import APT_WORDS
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.names import names_of


def label_pages(samples: Sequence[Sample]) -> list[Labelled]:
    pages = [label_page(sample, samples) for sample in samples]
    votes = Counter(css for page in pages for css in _core_names(page))
    usual = [css for css, count in votes.most_common(1) if count >= max(2, len(pages) / 2)]
    return [_corrected(page, samples, [*usual, DECLARED_BODY]) for page in pages]


def _core_names(page: Labelled) -> list[str]:
    """The best name that the page's container alone has."""
    names = () if page.core is None else names_of(page.core, APT_WORDS["main_content"])[:5]
    return [name.css for name in names if len(page.sample.document.nodes(name.css)) == 1][:1]


def _corrected(page: Labelled, samples: Sequence[Sample], selectors: Sequence[str]) -> Labelled:
    for css in selectors:
        found = page.sample.document.select(css)
        if len(found) == 1 and _strays_from(page, found[0]):
            return label_page(page.sample, samples, found[0])
    return page


def _strays_from(page: Labelled, container: HtmlElement) -> bool:
    """Whether the container holds prose, and the page's paragraphs lie after it, in another style."""
    layout = page.sample.layout
    span = layout.span(container)
    prose = [line for line in layout.lines_in(container) if line.width >= PROSE_SIZE and not line.is_link]
    if page.core is None or page.core is container or container in page.core.iterancestors():
        return False
    if sum(line.width for line in prose) < 2 * PROSE_SIZE:
        return False
    styles = {family_of(line)[:2] for line in prose}
    beyond = [line for line in page.paragraphs if line.runs.start not in span]
    return all(
        line.runs.start >= span.stop and (family_of(line)[:2] not in styles or _is_boxed(line.block))
        for line in beyond
    )


def _is_boxed(block: HtmlElement) -> bool:
    """The only one of its kind in one of a run of like boxes, as a comment is."""
    box = block.getparent()
    around = None if box is None else box.getparent()
    if box is None or around is None or len(box) < 2 or len(box.findall(str(block.tag))) > 1:
        return False
    return sum((each.tag, each.get("class")) == (box.tag, box.get("class")) for each in around) > 1
