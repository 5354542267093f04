"""Hops as a reply that the worker will accept."""

from collections.abc import Sequence

import orjson

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.pages import Hop
from issuetracker.fetch.render_client import MAX_REPLY_BYTES


def encode_hops(hops: Sequence[Hop], limit: int = MAX_REPLY_BYTES) -> bytes:
    """Over the limit, documents are left out in the order that the worker needs them least."""
    entries = [
        {"url": hop.url, "status": hop.status, "headers": dict(hop.headers), "body": hop.body, "dom": hop.dom}
        for hop in hops
    ]
    reply = orjson.dumps({"hops": entries})
    excess = len(reply) - limit
    if excess <= 0:
        return reply
    for entry, name in [(entry, name) for entry in entries for name in ("body", "dom")][:-1]:
        excess -= len(orjson.dumps(entry[name])) - len('""')
        entry[name] = ""
        if excess <= 0:
            return orjson.dumps({"hops": entries})
    raise CrawlError(Code.TOO_LARGE, f"the rendered page does not fit a reply of {limit} bytes")
