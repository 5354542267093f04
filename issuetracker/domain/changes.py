"""What differs between two versions of a record, each in its JSON form."""

from collections.abc import Mapping
from typing import Any

from issuetracker.domain.records import RelativeDate

Json = Mapping[str, Any]

BODY_FORMATS = ("main_content_markdown", "main_content_html")

# These differ between two readings of one page. `metadata` often echoes the request's URL or the time.
_NO_CHANGE = ("id", "url", "rule_id", "rule_version", "fetched_at", "metadata", "changes", "fields")
_COMMON = ("changes", "gone_at")  # A user's field may have these names, though a first version lacks them.


def _same(old: Any, new: Any) -> bool:
    """A missing key, null and [] all say "none", and a relative date moves by itself."""
    if old == new:
        return True
    if isinstance(new, RelativeDate):
        return isinstance(old, str)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_same, old, new))
    if isinstance(old, dict | None) and isinstance(new, dict | None):
        old, new = old or {}, new or {}
        return all(_same(old.get(name), new.get(name)) for name in {*old, *new})
    return old in (None, []) and new in (None, [])


def _differing(old: Json, new: Json) -> list[str]:
    return [name for name in {**new, **old} if not _same(old.get(name), new.get(name))]


def compare(old: Json, new: Json) -> dict[str, tuple[Any, Any]]:
    """Each changed field, with its old and its new value.

    A user's field has its plain name, or `fields.NAME` where that is one of the record's own keys.
    """
    names = [name for name in _differing(old, new) if name not in _NO_CHANGE]
    # The formats repeat the body, and turning one off changes no page.
    names = [n for n in names if n not in BODY_FORMATS or (n in new and "main_content" not in names)]
    found = {name: (old.get(name), new.get(name)) for name in names}
    old_fields, new_fields = old.get("fields") or {}, new.get("fields") or {}
    for name in _differing(old_fields, new_fields):
        is_taken = name in old or name in new or name in _COMMON or name.startswith("fields.")
        found[f"fields.{name}" if is_taken else name] = old_fields.get(name), new_fields.get(name)
    return found


def changes(old: Json, new: Json) -> dict[str, Any]:
    """Each changed field, with the value that it had."""
    return {name: before for name, (before, _) in compare(old, new).items()}
