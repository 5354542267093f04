"""A crawler worker that writes, proves and repairs its own CSS rules.

The names in `__all__` are the public Python API. Every submodule is internal and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from issuetracker.domain.failures import Code, CrawlError
    from issuetracker.domain.records import Article, Link
    from issuetracker.extract.api import parse_links, parse_page

__all__ = ["Article", "Code", "CrawlError", "Link", "parse_links", "parse_page"]

_HOMES = {
    "Article": "domain.records",
    "Code": "domain.failures",
    "CrawlError": "domain.failures",
    "Link": "domain.records",
    "parse_links": "extract.api",
    "parse_page": "extract.api",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that the command line starts without the parsers.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
