"""What the review screen and the editor show of a rule, as its type sees it."""

from dataclasses import dataclass
from typing import Self

from aiohttp import web

from issuetracker.domain.record_types import RecordType
from issuetracker.domain.rule_keys import key_warnings
from issuetracker.domain.rules import Rule
from issuetracker.operations.rule_places import Place, places_of
from issuetracker.web.services import type_named


@dataclass(frozen=True, slots=True)
class RuleView:
    record_type: RecordType
    places: list[Place]
    warnings: list[str]

    @classmethod
    def of(cls, rule: Rule, record_type: RecordType) -> Self:
        return cls(
            record_type, places_of(record_type, rule.selectors), key_warnings(rule.selectors, record_type)
        )


async def rule_view(request: web.Request, rule: Rule) -> RuleView:
    return RuleView.of(rule, await type_named(request, rule.target_type))
