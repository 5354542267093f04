"""A host's settings form, as changes. Secrets are never sent to the form, so an empty input changes none."""

from typing import Any

from multidict import MultiDict

from issuetracker.web import params
from issuetracker.web.replies import invalid


def _pairs(items: list[str], separator: str, example: str) -> dict[str, str]:
    parts = [item.partition(separator) for item in items if item.strip()]
    if not all(found for _, found, _ in parts):
        raise invalid(f"write {example}")
    return {name.strip(): value.strip() for name, _, value in parts}


def changes_in(form: MultiDict[str]) -> dict[str, Any]:
    """None removes a setting, a header or a cookie."""
    changes: dict[str, Any] = {
        name: params.text(form, name) or None for name in ("delay", "time_zone", "render")
    }
    changes["legacy_tls"] = bool(form.get("legacy_tls")) or None
    added = {
        "headers": _pairs([params.text(form, "header")], ":", "a header as Name: value"),
        "cookies": _pairs(params.text(form, "cookies").split(";"), "=", "cookies as name=value; other=value"),
    }
    for name, pairs in added.items():
        changes[name] = dict.fromkeys(form.getall(f"remove_{name}", ())) | pairs
    if (proxy := params.text(form, "proxy")) or form.get("remove_proxy"):
        changes["proxy"] = proxy or None
    if inherit := params.text(form, "inherit"):
        changes["inherit"] = inherit == "yes"
    return changes
