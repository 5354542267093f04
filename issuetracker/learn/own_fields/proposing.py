"""A rule with a user's fields, validated."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from issuetracker.domain.examples import NEEDS_EXAMPLE
from issuetracker.domain.record_types import Field
from issuetracker.domain.rule_keys import with_rule_fields
from issuetracker.domain.urls import public_url
from issuetracker.learn.labels.label import Labels, Source
from issuetracker.learn.own_fields.fitting import Fitted, fit, readings, still_works
from issuetracker.learn.own_fields.labelling import Labelling
from issuetracker.learn.own_fields.slots import is_links, own_fields, specs_in, with_specs
from issuetracker.learn.samples.sample import Sample, samples_of
from issuetracker.learn.samples.sample_set import Proposal, Refusal, SampleSet
from issuetracker.learn.selectors.by_value.cases import Case
from issuetracker.learn.validate.assess import assess
from issuetracker.learn.validate.corroboration import pointers_among
from issuetracker.learn.validate.evidence import Evidence


class Proposer:
    """`base` is the proposal for a built-in type's own fields."""

    def __init__(self, template: SampleSet, base: Proposal | None) -> None:
        self._base, self._selectors = base, base.selectors if base else {}
        active = template.active.selectors if template.active else {}
        self._type = record_type = with_rule_fields(template.record_type, self._selectors)
        self.template = replace(template, record_type=record_type)
        self._pointed = pointers_among(base.evidence.sources) if base else {}
        self.samples = list(samples_of(template))
        self._known = specs_in(active, record_type) | specs_in(self._selectors, record_type)

    def open_fields(self) -> list[Field]:
        """Those that a model should be asked for: no person has shown them, and no rule reads them."""
        labelling, cases = Labelling(self.template, self.samples, {}), [Case(s) for s in self.samples]
        return [
            field
            for field in own_fields(self._type)
            if not any(case.label for case in labelling.cases(field, Source.PERSON))
            and not still_works(field, self._known.get(field.name), cases)
            and not (
                Source.STORED in labelling.sources(field)
                and Source.STORED in self._fit(field, labelling).sources
            )
        ]

    def _fit(self, field: Field, labelling: Labelling) -> Fitted:
        peers = [peer[field.name] for peer in self.template.peers if peer.get(field.name)]
        rows = self._selectors.get("item_container") if is_links(self._type, field) else None
        if is_links(self._type, field) and rows is None:
            return Fitted()
        return fit(field, labelling, self._known.get(field.name), peers, rows)

    def propose(self, by_model: Mapping[Sample, Labels]) -> tuple[Proposal | Refusal, list[str]]:
        """With the faults that a better answer could mend."""
        labelling = Labelling(self.template, self.samples, by_model)
        fitted = {field: self._fit(field, labelling) for field in own_fields(self._type)}
        faults = [fault for each in fitted.values() for fault in each.faults]
        lacking = [field for field, each in fitted.items() if each.spec is None]
        needed = (
            lacking if len(lacking) == len(fitted) and not self._base else [f for f in lacking if f.required]
        )
        if needed:
            names = ", ".join(field.name for field in needed)
            return Refusal(
                (*faults, f"nothing shows where to read {names}, so this host {NEEDS_EXAMPLE}")
            ), faults
        samples, strays = self._of_one_kind(fitted, labelling)
        template = replace(self.template, pages=tuple(sample.page for sample in samples))
        pointed = [(f, each.sources[0]) for f, each in fitted.items() if each.sources]
        seen = {
            case.sample
            for field, source in pointed
            for case in labelling.cases(field, source)
            if case.label and source is not Source.METADATA
        }
        unseen = [s.url for s in samples if s not in seen and self._base_has_not_seen(s)]
        specs = {field.name: each.spec for field, each in fitted.items() if each.spec}
        evidence = assess(template, with_specs(self._selectors, self._type, specs), unseen, self._pointed)
        # What a person showed or wrote stays in the rule, with its fault, for them to judge.
        dropped = {
            field: why
            for field, each in fitted.items()
            if (why := evidence.field_faults.get(self._type.path_of(field)))
            and each.sources[:1] in ([Source.MODEL], [Source.METADATA])
        }
        if dropped and len(dropped) < len(specs) + bool(self._base):
            fitted |= {field: Fitted(faults=[why]) for field, why in dropped.items()}
            specs = {field.name: each.spec for field, each in fitted.items() if each.spec}
            evidence = assess(template, with_specs(self._selectors, self._type, specs), unseen, self._pointed)
        faults += [*evidence.faults, *dropped.values()]
        if not evidence.passed and not (self._base and self.template.active):
            return Refusal(tuple(faults)), faults
        selectors = with_specs(self._selectors, self._type, specs)
        pattern = self._base.path_pattern if self._base else ""
        return Proposal(selectors, pattern, self._completed(evidence, fitted, strays)), faults

    def _base_has_not_seen(self, sample: Sample) -> bool:
        return self._base is None or public_url(sample.url) in self._base.evidence.unseen_urls

    def _of_one_kind(
        self, fitted: Mapping[Field, Fitted], labelling: Labelling
    ) -> tuple[list[Sample], list[Sample]]:
        """A host's waiting pages may be of several kinds. The rule is for those that it reads, and the rest are named."""
        cases = [Case(sample) for sample in self.samples]
        columns = [readings(field, each.spec, cases) for field, each in fitted.items() if each.spec]
        required = [n for n, column in enumerate(columns) if column and column[0].rule.field.required]
        shown = {
            case.sample
            for field in fitted
            for case in labelling.cases(field, Source.PERSON)
            if case.has_value
        }
        rows = [[column[n].is_filled for column in columns if column] for n in range(len(cases))]
        most = max(map(sum, rows), default=0)
        strays = [
            sample
            for sample, row in zip(self.samples, rows, strict=True)
            if sample not in shown
            and 2 * sum(row) <= most
            and (not sum(row) or not all(row[n] for n in required))
        ]
        # With no person's word for it, a rule that reads few of the pages is simply a bad one.
        if self._base or (not shown and 2 * len(strays) > len(self.samples)):
            return self.samples, []
        return [sample for sample in self.samples if sample not in strays], strays

    def _completed(
        self, evidence: Evidence, fitted: Mapping[Field, Fitted], strays: Sequence[Sample]
    ) -> Evidence:
        base = self._base.evidence if self._base else Evidence(evidence.target_type)
        doubts = [*base.doubts, *evidence.faults, *evidence.doubts]
        doubts += [doubt for each in fitted.values() for doubt in (*each.faults, *each.doubts)]
        if strays:
            where = public_url(strays[0].url)
            doubts.append(
                f"it does not read {len(strays)} of the pages, such as {where}; they may be of another kind"
            )
        notes = [*base.notes, *evidence.notes]
        if lacking := [field.name for field, each in fitted.items() if not each.spec and not each.faults]:
            notes.append(f"left out: nothing shows where to read {', '.join(lacking)}; an example would")
        if len(evidence.samples) == 1 and not self._base:
            notes.append("learned from one page, so it was not tested on an unseen page")
        sources = {
            self._type.path_of(f): tuple(map(str, each.sources)) for f, each in fitted.items() if each.sources
        }
        return replace(
            evidence,
            faults=(),
            scores={
                **evidence.scores,
                **{name: base.scores[name] for name in self._type.names if name in base.scores},
            },
            doubts=tuple(dict.fromkeys(doubts)),
            notes=tuple(dict.fromkeys(notes)),
            sources={**base.sources, **sources},
            disputes=(*base.disputes, *(each for one in fitted.values() for each in one.disputes)),
        )
