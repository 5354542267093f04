"""Parsing rules, and which of them applies to a URL."""

from collections.abc import Collection, Mapping
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import re2

from issuetracker.domain.cheap_values import read_only
from issuetracker.domain.urls import host_of, normalize_host, path_and_query

LLM_SOURCE = "llm-auto"
HEURISTIC_SOURCE = "heuristic-auto"
BORROWED_SOURCE = "borrowed-auto"
# Stands for every host in a rule file's bare `selectors` object. The table does not accept it.
ANY_HOST = "*"

# As stored: field name to {"css", "attribute", "multi", "exclude"}. Unknown keys are kept and ignored.
Selectors = Mapping[str, Any]


class Review(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"


@read_only
class Rule:
    """A row of `parsing_rules`, or a rule from a file, which has no id."""

    host_pattern: str
    target_type: str
    selectors: Selectors
    path_pattern: str = ""
    version: int = 1
    enabled: bool = True
    source_name: str = "manual"
    description: str = ""
    id: int | None = None
    review: Review = Review.PENDING
    auto_enabled: bool = False
    created_at: datetime | None = None
    updated_at: datetime | None = None

    @property
    def state(self) -> str:
        return (
            "enabled" if self.enabled else "disabled" if self.review is Review.APPROVED else self.review.value
        )

    def to_row(self) -> dict[str, Any]:
        """With the table's column names."""
        times = {"created_at": self.created_at, "updated_at": self.updated_at}
        return {
            "id": self.id,
            **self.to_file_json(),
            **{name: moment and moment.isoformat() for name, moment in times.items()},
            "review": self.review.value,
            "auto_enabled": self.auto_enabled,
        }

    def to_file_json(self) -> dict[str, Any]:
        return {
            "source_name": self.source_name,
            "host_pattern": self.host_pattern,
            "path_pattern": self.path_pattern,
            "target_type": self.target_type,
            "version": self.version,
            "enabled": self.enabled,
            "description": self.description,
            "selectors": dict(self.selectors),
        }


# The rule of each type that applies to one URL.
ActiveRules = Mapping[str, Rule]


def normalize_host_pattern(pattern: str) -> str:
    pattern = pattern.strip()
    return "*." + normalize_host(pattern[2:]) if pattern.startswith("*.") else normalize_host(pattern)


def host_patterns(host: str) -> list[str]:
    """Every pattern that covers a normalised host, most specific first."""
    labels = host.split(".")
    return [host, *("*." + ".".join(labels[start:]) for start in range(1, len(labels)))]


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str) -> Any:
    """An RE2 expression. Raises ValueError with RE2's reason."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise ValueError(f"{pattern!r} is not an RE2 expression: {reason}") from None


def path_matches(pattern: str, url: str) -> bool:
    """Whether the pattern is found in the URL's path and query, as escaped or as a person reads them."""
    if not pattern:
        return True
    expression, path = compile_pattern(pattern), path_and_query(url)
    return bool(expression.search(path) or ("%" in path and expression.search(unquote(path))))


def choose_rules(rules: Collection[Rule], url: str) -> dict[str, Rule]:
    """The winner of each type: the most specific host, then the longest pattern, then the highest version."""
    if not rules:
        return {}
    hosts = [*host_patterns(host_of(url)), ANY_HOST]
    candidates = sorted(
        (rule for rule in rules if rule.host_pattern in hosts),
        key=lambda rule: (
            hosts.index(rule.host_pattern),
            -len(rule.path_pattern),
            -rule.version,
            -(rule.id or 0),
        ),
    )
    chosen: dict[str, Rule] = {}
    for rule in candidates:
        try:
            if rule.target_type not in chosen and path_matches(rule.path_pattern, url):
                chosen[rule.target_type] = rule
        except ValueError:
            continue  # A broken pattern matches nothing. The resolver logs it.
    return chosen
