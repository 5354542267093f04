"""Where the text of a body was read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from issuetracker.extract.document.tree import Document
from issuetracker.extract.rules.matches import Match


@dataclass(frozen=True, slots=True)
class Origin:
    document: Document
    matches: Sequence[Match]
    is_guessed: bool = False  # By the generic reader, so its pictures may be a teaser's or the site's.
    is_whole: bool = True  # False where the text is only a stretch of what the matches hold.

    @classmethod
    def of_json(cls, document: Document, values: Sequence[str]) -> Self:
        return cls(document, [Match(document.nodes("html")[0], data=value) for value in values])
