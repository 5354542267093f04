"""Logs what a reviewer would be shown, for a rule that is used with no review."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import structlog

from issuetracker.domain.examples import NEEDS_EXAMPLE
from issuetracker.domain.record_types import Field
from issuetracker.domain.rule_keys import nested_specs
from issuetracker.learn.samples.sample_set import Proposal, SampleSet
from issuetracker.worker.generate.rule_generator import GenerationResult

log = structlog.get_logger()


def _left_out(fields: Sequence[Field], spec: Any, prefix: str = "") -> Iterator[str]:
    given: Mapping[str, Any] = nested_specs(spec)
    for field in fields:
        if field.name in given:
            yield from _left_out(field.fields, given[field.name], f"{prefix}{field.name}.")
        else:
            yield prefix + field.name


def left_out(sample_set: SampleSet, proposal: Proposal) -> list[str]:
    """The user's fields that the rule does not read."""
    record_type, selectors = sample_set.record_type, proposal.selectors
    return [
        *_left_out(record_type.user_fields, selectors),
        *_left_out(record_type.item_fields, selectors.get("item_container"), "links."),
    ]


def log_result(result: GenerationResult) -> None:
    sample_set = result.sample_set
    where = {"host": sample_set.host, "target_type": sample_set.target_type}
    if result.reasons:
        event = "writing a rule fell short" if result.proposals else "no rule could be learned"
        cause = "; ".join(result.reasons)
        hint = {"hint": "give it with --examples"} if NEEDS_EXAMPLE in cause else {}
        log.warning(event, **where, cause=cause, **hint)
    for proposal in result.proposals:
        if names := left_out(sample_set, proposal):
            log.warning("the rule leaves fields out", fields=", ".join(names), **where)
        for doubt in (*proposal.evidence.field_faults.values(), *proposal.evidence.doubts):
            log.warning("the rule is in doubt", cause=doubt, **where)
