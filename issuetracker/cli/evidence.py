"""Prints what a rule read and how well."""

import json
from typing import TYPE_CHECKING

from issuetracker.cli.output import show

if TYPE_CHECKING:
    from issuetracker.learn.validate.evidence import Evidence, SampleResult


def _one_line(value: object) -> str:
    return " ⏎ ".join(str(value).splitlines())


def _spec(spec: object) -> str:
    return "(none)" if spec is None else json.dumps(spec, ensure_ascii=False)


def _show_sample(sample: "SampleResult") -> None:
    show(f"\n{sample.url}{'  (unseen by the proposer)' * sample.unseen}")
    if sample.error:
        show(f"  FAILS         {_one_line(sample.error)}")
    for name, value in sample.values.items():
        size = (
            f"  [{sample.lengths[name]} characters]"
            if name == "main_content" and name in sample.lengths
            else ""
        )
        show(f"  {name:<13} {_one_line(value)}{size}")
    if sample.active_error:
        show(f"  The rule in use fails here: {_one_line(sample.active_error)}")
    for name, value in sample.active_values.items():
        show(f"  The rule in use gives {name}: {_one_line(value) or '(nothing)'}")


def show_evidence(evidence: "Evidence") -> None:
    for sample in evidence.samples:
        _show_sample(sample)
    show(
        "\nScores: " + (", ".join(f"{name} {score:.2f}" for name, score in evidence.scores.items()) or "none")
    )
    if evidence.sources:
        show("Sources that agree:")
    for name, sources in evidence.sources.items():
        show(f"  {name:<13} {', '.join(sources) or 'none'}")
    for dispute in evidence.disputes:
        show(f"Dispute over {dispute.field} on {dispute.url}")
        for source, reading in dispute.readings.items():
            show(f"  {source:<13} {_one_line(reading) or '(nothing)'}")
    if evidence.changes:
        show(f"Changes from version {evidence.active_version}:")
    for change in evidence.changes:
        show(f"  {change.field}\n    - {_spec(change.before)}\n    + {_spec(change.after)}")
    findings = {
        "Fault": [*evidence.faults, *evidence.field_faults.values()],
        "Doubt": evidence.doubts,
        "Note": evidence.notes,
    }
    for label, remarks in findings.items():
        for remark in remarks:
            show(f"{label}: {_one_line(remark)}")
    if evidence.passed and evidence.field_faults:
        show(f"It fails validation in {', '.join(evidence.field_faults)}. Its required fields pass.")
    else:
        show("It passes validation." if evidence.passed else "It fails validation.")
