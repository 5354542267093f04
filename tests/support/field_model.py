"""A stand-in for a model that is asked about a user's fields. It reads nothing but the prompt."""

import json
import re

NOTHING = {"from": 0, "to": 0, "text": ""}


def pieces_in(prompt):
    """The outline's numbers, with their texts."""
    page = prompt.partition("</page>")[0]
    return {int(n): text.strip() for n, text in re.findall(r"\[(\d+)\] ([^\[\n]*)", page)}


def pointer(prompt, text):
    """At the shortest piece that holds this text."""
    found = [(len(piece), n) for n, piece in pieces_in(prompt).items() if text in piece]
    return {"from": min(found)[1], "to": min(found)[1], "text": text} if found else NOTHING


def answer(prompt, values):
    """`values` is shaped as the record's fields are, with each value as the page shows it."""

    def point(value):
        if isinstance(value, dict):
            return {name: point(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [point(item) for item in value]
        return NOTHING if value is None else pointer(prompt, value)

    return json.dumps(point(values), ensure_ascii=False)


def pointing_at(values_of):
    """A script for `ModelServer`. `values_of` gets the page's address."""
    return lambda call: answer(call.user, values_of(re.search(r"^address: (\S+)", call.user, re.M)[1]))
