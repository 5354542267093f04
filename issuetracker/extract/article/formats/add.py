"""Giving an article its body in the formats that were asked for."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from issuetracker.domain.records import Article
from issuetracker.extract.article.formats.matching import kept_lines
from issuetracker.extract.article.formats.pieces import Line
from issuetracker.extract.article.formats.writing import paragraphs_of
from issuetracker.extract.article.origin import Origin


def add_formats(
    article: Article, parts: Iterable[tuple[str, Origin | None]], formats: Collection[str]
) -> Article:
    """`parts` is the text that each of the article's pages gave, with where it was read."""
    lines: list[Line] = []
    for text, origin in parts:
        shown = {piece.picture for line in lines for piece in line if piece.picture}  # On an earlier page.
        lines += (
            [piece for piece in line if piece.picture not in shown] for line in kept_lines(text, origin)
        )
    paragraphs = paragraphs_of(lines)
    if "html" in formats:
        from issuetracker.extract.article.formats.html import as_html

        article = replace(article, main_content_html=as_html(paragraphs))
    if "markdown" in formats:
        from issuetracker.extract.article.formats.markdown import as_markdown

        article = replace(article, main_content_markdown=as_markdown(paragraphs))
    return article
