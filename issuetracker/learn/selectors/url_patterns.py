"""Path patterns: as wide as they can be while they keep a rule off the URLs that it must not read."""

import re
from collections.abc import Iterator, Sequence

from issuetracker.domain.rules import path_matches
from issuetracker.domain.urls import path_and_query

# What the address of any article or product has, whatever its section, year or id. The widest come first.
_SHAPES = (
    r"^/.",
    r"\d|^/[^/?]+/[^/?]|[^/?]-[^/?]+-",
    r"\d|[^/?]-[^/?]+-",
    r"^/[^/?]+/[^/?]|\?.*=",
)


def pattern_apart(urls: Sequence[str], counter_urls: Sequence[str]) -> str | None:
    """The widest pattern that keeps a site's articles apart from its other pages, if one is safe."""
    return _first_fit((*_SHAPES, *_query_patterns(urls)), urls, counter_urls)


def pattern_for_template(urls: Sequence[str], counter_urls: Sequence[str]) -> str | None:
    """A pattern for a section or script with a template of its own. A year or an id is never a section."""
    return _first_fit((*_section_patterns(urls), *_query_patterns(urls)), urls, counter_urls)


def _first_fit(patterns: Sequence[str], urls: Sequence[str], counter_urls: Sequence[str]) -> str | None:
    for pattern in patterns:
        if all(path_matches(pattern, url) for url in urls) and not any(
            path_matches(pattern, url) for url in counter_urls
        ):
            return pattern
    return None


def _escaped(text: str) -> str:
    return re.sub(r"[^\w/%=-]", r"\\\g<0>", text)


def _query_patterns(urls: Sequence[str]) -> Iterator[str]:
    """The parameter that holds the id: every URL has it, with a number that differs."""
    queries = [dict(re.findall(r"[?&]([\w-]+)=([^&]*)", path_and_query(url))) for url in urls]
    for name in sorted(queries[0], key=lambda name: -sum(map(str.isdigit, queries[0][name]))):
        values = [query.get(name, "") for query in queries]
        if all(re.search(r"\d", value) for value in values) and len(set(values)) == len(values):
            yield f"[?&]{_escaped(name)}="
            return


def _section_patterns(urls: Sequence[str]) -> Iterator[str]:
    path, _, query = path_and_query(urls[0]).partition("?")
    *folders, last = path[1:].split("/")
    for index, folder in enumerate(folders):
        if re.fullmatch(r"[^\d]{1,24}", folder) and (last or index < len(folders) - 1):
            yield f"{'^' if index == 0 else ''}/{_escaped(folder)}/"
    if query and last:
        yield f"/{_escaped(last)}\\?"
