"""What HTTP cannot say of a page. Our exports carry it in a WARC field, so that they read back as they were."""

import json
from typing import Any

from issuetracker.domain.messages import decode_message
from issuetracker.domain.pages import RawPage

NOTE_HEADER = "Issuetracker-Page"


def note_for(page: RawPage, *, continues: bool) -> str:
    """One line of ASCII JSON. `continues`: it is a later page of the article before it."""
    note: dict[str, Any] = {"target_type": page.target_type, "metadata": page.context, "continues": continues}
    if page.is_text:
        # The charset that it declared still says how its links are written.
        note |= {"is_text": True, "content_type": page.headers.get("content-type")}
    return json.dumps({name: value for name, value in note.items() if value not in (None, False)})


def read_note(text: str | None) -> dict[str, Any] | None:
    """None for another tool's record. Raises CrawlError."""
    return None if text is None else decode_message(text)
