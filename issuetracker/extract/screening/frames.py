"""A page that is only a shell around a frame."""

import re

from selectolax.lexbor import LexborNode

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.urls import same_site, url_id
from issuetracker.extract.document.tree import Document

_BARE_CHARS = 25
_NO_SIZE = re.compile(r"\s*[01](?:px|%)?\s*")
_UNSEEN = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|(?<![\w-])(?:width|height)\s*:\s*[01](?:px)?\s*(?:;|$)", re.I
)


def framed_url(document: Document, error: CrawlError | None) -> str | None:
    """Where the content of a page that could not be read is, if it shows one frame of its own site."""
    if error is None or (error.code is not Code.EMPTY_SHELL and len(document.visible_text()) >= _BARE_CHARS):
        return None
    sources = (node.attrs.sget("src").strip() for node in document.nodes("iframe, frame") if _is_shown(node))
    urls = {url for source in sources if source and (url := document.resolve(source))}
    own = [url for url in urls if same_site(url, document.url) and url_id(url) != url_id(document.url)]
    return own[0] if len(own) == 1 else None


def _is_shown(frame: LexborNode) -> bool:
    attributes, parent = frame.attrs, frame.parent
    sizes = [attributes.sget("width"), attributes.sget("height")]
    if parent is not None and parent.tag == "frameset":
        cells = [node.mem_id for node in parent.iter() if node.tag in ("frame", "frameset")]
        for given in (parent.attrs.sget("rows").split(","), parent.attrs.sget("cols").split(",")):
            sizes += [size for cell, size in zip(cells, given, strict=False) if cell == frame.mem_id]
    is_unseen = "hidden" in attributes or _UNSEEN.search(attributes.sget("style"))
    return not (is_unseen or any(map(_NO_SIZE.fullmatch, sizes)))
