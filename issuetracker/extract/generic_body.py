"""The text of an article that has no rule."""

from copy import deepcopy

from issuetracker.extract.tree import Document


def read_body(document: Document, title: str) -> str:
    import trafilatura

    return trafilatura.extract(deepcopy(document.root), include_comments=False) or ""
