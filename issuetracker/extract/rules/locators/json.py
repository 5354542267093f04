"""The values that a field's `json` picks: from a reply, from a script, or from the value around the field."""

from collections.abc import Iterable, Iterator
from typing import Any

from selectolax.lexbor import LexborNode

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.json_paths import search_json
from issuetracker.extract.embedded.jsonld import jsonld_readings
from issuetracker.extract.embedded.scripts import values_in_script
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.rules.specs import FieldRule


def json_matches(document: Document, rule: FieldRule, places: Iterable[Match]) -> Iterator[Match]:
    is_placed = bool(rule.css or rule.xpath or rule.label or rule.attribute)
    for place in places:
        if is_placed or place.data is not None or document.is_json:
            holders: Iterable[Match] = (place,)
        else:
            # The place is the page or a row, so any script in it may be meant.
            scripts = document.nodes("script") if place.node.tag == "body" else list(place.find("script"))
            holders = [Match(script) for script in scripts] or (place,)
        for holder in holders:
            if found := _search(rule, _readings(document, holder)):
                yield from (Match(holder.node, data=value) for value in found)
                if not is_placed:
                    break


def _search(rule: FieldRule, readings: Iterable[Any]) -> list[Any]:
    for reading in readings:
        try:
            result = search_json(rule.json, reading)
        except ValueError as error:
            raise CrawlError(Code.PARSE_FAILURE, f"{rule} is not valid JMESPath: {error}") from None
        if found := [item for item in (result if isinstance(result, list) else [result]) if item is not None]:
            return found
    return []


def _readings(document: Document, place: Match) -> list[Any]:
    """Each way to take the place as JSON, the plainest first."""
    if place.data is not None:
        return [place.data]
    if document.is_json:
        return [document.json]
    if place.text is not None:
        return values_in_script(place.text)
    if place.attribute or place.node.tag == "meta":
        return values_in_script(place.node.attrs.sget(place.attribute or "content"))
    return document.once_for(place.node, _element_readings)


def _element_readings(node: LexborNode) -> list[Any]:
    is_jsonld = "ld+json" in node.attrs.sget("type").lower()
    return jsonld_readings(node.text()) if is_jsonld else values_in_script(node.text())
