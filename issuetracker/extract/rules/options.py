"""The keys of a rule that are not fields: `checks` and `link_patterns`."""

from collections.abc import Mapping
from dataclasses import dataclass

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.rules import Selectors, compile_pattern

MAX_LINKS = 50_000  # As many as a sitemap may hold.


@dataclass(frozen=True, slots=True)
class Checks:
    """What a page must look like for a rule's reading of it to be believed."""

    min_chars: float = 0
    max_link_share: float = 1
    title_agrees: bool = False
    whole_body: bool = False
    current_offer: bool = False  # For a product rule.


@dataclass(frozen=True, slots=True)
class LinkPatterns:
    include: tuple[str, ...]
    exclude: tuple[str, ...]
    limit: int
    sibling_hosts: bool


def parse_checks(selectors: Selectors) -> Checks:
    given = selectors.get("checks") or {}
    if not isinstance(given, Mapping):
        raise CrawlError(Code.PARSE_FAILURE, 'checks: must be an object such as {"min_chars": 200}')
    numbers = {name: given[name] for name in ("min_chars", "max_link_share") if given.get(name) is not None}
    for name, number in numbers.items():
        if not isinstance(number, int | float):
            raise CrawlError(Code.PARSE_FAILURE, f'checks: "{name}" must be a number')
    flags = {name: bool(given.get(name)) for name in ("title_agrees", "whole_body", "current_offer")}
    return Checks(**numbers, **flags)


def parse_link_patterns(selectors: Selectors) -> LinkPatterns | None:
    given = selectors.get("link_patterns")
    if not given:
        return None
    if not isinstance(given, Mapping):
        given = {"include": given}
    limit = given.get("limit") or MAX_LINKS
    if not isinstance(limit, int) or limit < 1:
        raise CrawlError(Code.PARSE_FAILURE, 'link_patterns: "limit" must be a whole number over 0')
    return LinkPatterns(
        expressions("link_patterns", given, "include"),
        expressions("link_patterns", given, "exclude"),
        min(limit, MAX_LINKS),
        bool(given.get("sibling_hosts", True)),
    )


def expressions(owner: str, given: Mapping[str, object], key: str) -> tuple[str, ...]:
    patterns = given.get(key) or ()
    if isinstance(patterns, str):
        patterns = (patterns,)
    if not isinstance(patterns, list | tuple) or not all(isinstance(item, str) for item in patterns):
        raise CrawlError(Code.PARSE_FAILURE, f'{owner}: "{key}" must be a list of RE2 expressions')
    try:
        for pattern in patterns:
            compile_pattern(pattern)
    except ValueError as error:
        raise CrawlError(Code.PARSE_FAILURE, f"{owner}: {error}") from None
    return tuple(filter(None, patterns))
