"""A crawler worker that writes, proves and repairs its own CSS rules.

The names in `__all__` are the public Python API. Every submodule is internal and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from issuetracker.domain.failures import Code, CrawlError
    from issuetracker.domain.records import Article, Link, LinkList, Product, Record
    from issuetracker.extract.api import parse_links, parse_page
    from issuetracker.library.extractor import Extractor
    from issuetracker.library.learning import LearnedRule, learn_rules

__all__ = [
    "Article",
    "Code",
    "CrawlError",
    "Extractor",
    "LearnedRule",
    "Link",
    "LinkList",
    "Product",
    "Record",
    "learn_rules",
    "parse_links",
    "parse_page",
]

_HOMES = {
    "Article": "domain.records",
    "Code": "domain.failures",
    "CrawlError": "domain.failures",
    "Extractor": "library.extractor",
    "LearnedRule": "library.learning",
    "Link": "domain.records",
    "LinkList": "domain.records",
    "Product": "domain.records",
    "Record": "domain.records",
    "learn_rules": "library.learning",
    "parse_links": "extract.api",
    "parse_page": "extract.api",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> object:
    # Imported on first use, so that the command line starts without the parsers.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
