"""What a page's metadata says of its body: the text itself, or a description that quotes it."""

from issuetracker.extract.document.layout import Line
from issuetracker.extract.document.text import key_of, plain_text, text_of
from issuetracker.learn.samples.sample import Sample

DECLARED_BODY = '[itemprop="articleBody"]'
MIN_QUOTED_CHARS = 20
MAX_QUOTED_CHARS = 50


def declared_body(sample: Sample) -> str:
    text = sample.metadata.article.get("articleBody")
    if isinstance(text, str) and text.strip():
        return plain_text(text)
    return "\n".join(map(text_of, sample.document.select(DECLARED_BODY)))


def described_lines(sample: Sample) -> list[Line]:
    """The lines that hold the description's first words. Most sites cut it from the article's opening."""
    opening = key_of(sample.metadata.summary or "")[:MAX_QUOTED_CHARS]
    if len(opening) < MIN_QUOTED_CHARS:
        return []
    return [
        line
        for line in sample.layout.lines
        if opening in line.key or (len(line.key) >= MIN_QUOTED_CHARS and opening.startswith(line.key))
    ]
