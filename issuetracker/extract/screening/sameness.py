"""A digest that is equal where two addresses show the same page."""

from issuetracker.domain.records import Article, Record
from issuetracker.domain.walls import hash_of, steady
from issuetracker.extract.document.tree import Document


def text_digest(document: Document, record: Record | None) -> int:
    """The page's own title counts, since a rule that has drifted reads the same from different pages."""
    node = document.first_node("title")
    title = node.text() if node else ""
    if record is None:  # What a rule will read may stand in a script.
        return hash_of(title, steady(document.visible_text()), *document.sources("script"))
    if isinstance(article := record.content, Article):
        # The posts of a daily series may differ only in their day and their picture.
        day = None if article.date_is_relative else article.published_at and article.published_at.date()
        return hash_of(
            title, article.title, steady(article.main_content), record.fields, day, article.images[:1]
        )
    # A price or a state says too little to tell pages apart.
    return hash_of(title, steady(document.visible_text()), str(record.digest()))
