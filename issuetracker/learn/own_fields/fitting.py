"""One field's selector, from the highest source that labels it, with who agrees and what is in doubt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.record_types import Field
from issuetracker.domain.urls import public_url
from issuetracker.extract.rules.apply import Found, expected_kind
from issuetracker.learn.labels.label import Label, Source
from issuetracker.learn.own_fields.comparing import Difference, differences
from issuetracker.learn.own_fields.labelling import Labelling
from issuetracker.learn.own_fields.outline import link_of
from issuetracker.learn.selectors.by_value.cases import Case, Spec, holds_value, rule_of
from issuetracker.learn.selectors.by_value.fit import fit_field
from issuetracker.learn.selectors.by_value.json_places import leaves_with
from issuetracker.learn.selectors.by_value.likeness import likeness
from issuetracker.learn.selectors.by_value.occurrences import occurrences
from issuetracker.learn.selectors.by_value.wanted import Wanted, values_of
from issuetracker.learn.validate.evidence import Dispute, excerpt
from issuetracker.learn.validate.verdicts import quote

MIN_PEERS = 3
MIN_PEER_LIKENESS = 0.4
MAX_DISPUTES = 3  # For one field and source.

_SAYS = {
    Source.PERSON: "the example gives",
    Source.STORED: "the stored record has",
    Source.MODEL: "the model points at",
    Source.METADATA: "the page's schema.org data has",
}


@dataclass(slots=True)
class Fitted:
    spec: Spec | None = None
    # Whose reading it gives. The one that pointed is first.
    sources: list[Source] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # Why a label gave no selector.
    doubts: list[str] = field(default_factory=list)
    disputes: list[Dispute] = field(default_factory=list)


def readings(own: Field, spec: Spec, cases: Sequence[Case]) -> list[Found]:
    try:
        rule = rule_of(own, spec)
    except CrawlError:
        return []
    return [case.read(rule) for case in cases]


def still_works(own: Field, spec: Spec | None, cases: Sequence[Case]) -> bool:
    """Whether it reads something for each of its fields, on most pages."""
    found = readings(own, spec, cases) if spec else []
    cells = [cell for each in found for cell in each.with_nested()]
    is_whole = {cell.rule.name for cell in cells} == {cell.rule.name for cell in cells if cell.is_filled}
    return is_whole and 2 * sum(each.is_filled for each in found) > len(cases)


def fit(
    own: Field, labelling: Labelling, known: Spec | None, peers: Sequence[Any], rows: Spec | None
) -> Fitted:
    """`known` is its rule so far. `rows` fixes the rows of an array of objects."""
    fitted, pointer = Fitted(), None
    works = still_works(own, known, labelling.cases(own, Source.PERSON))
    for source in labelling.sources(own):
        if works and source not in (Source.PERSON, Source.STORED):
            break
        cases = labelling.cases(own, source)
        found = fit_field(own, cases, known, peers, rows)
        # A stored value may be out of date, and then turn up by chance in some other place.
        if found and (source is not Source.STORED or _is_borne_out(own, found.spec, cases)):
            if why := _why_wrong(own, found.spec, cases):
                fitted.faults.append(why)
                continue
            fitted.spec, pointer = found.spec, source
            break
        if source in (Source.PERSON, Source.MODEL):
            fitted.faults.append(_why_unfound(own, cases[0]))
        if source is Source.PERSON:  # Nobody else may answer in a person's place.
            break
    fitted.spec = fitted.spec or known
    if fitted.spec:
        _compare(own, labelling, pointer, fitted)
        if pointer in (Source.PERSON, Source.MODEL):
            cases = [case for case in labelling.cases(own, pointer) if case.label is None]
            if len(cases) > 1 and not any(each.is_filled for each in readings(own, fitted.spec, cases)):
                fitted.doubts.append(f"{own.name} is found on none of the {len(cases)} other samples")
        fitted.doubts += _peculiar(own, fitted.spec, labelling.cases(own, Source.PERSON), pointer, peers)
    return fitted


def _missed(own: Field, spec: Spec, cases: Sequence[Case]) -> Iterator[tuple[Case, list[Difference]]]:
    labelled = [case for case in cases if case.label is not None]
    for case, found in zip(labelled, readings(own, spec, labelled), strict=False):
        assert case.label is not None
        yield case, list(differences(own, found, case.label, case.sample, own.name))


def _is_borne_out(own: Field, spec: Spec, cases: Sequence[Case]) -> bool:
    return bool(own.fields) or fmean(not missed for _, missed in _missed(own, spec, cases)) >= 0.5


def _why_wrong(own: Field, spec: Spec, cases: Sequence[Case]) -> str | None:
    """A model's pointer at a menu, which reads the same on every page."""
    found = readings(own, spec, cases)
    if cases[0].label is None or cases[0].label.source is not Source.MODEL or not _is_constant(found):
        return None
    link = None if (place := cases[0].label.place) is None else link_of(place)
    if link is not None and next(link.iterancestors("nav"), None) is not None:
        return f"{own.name} gives a menu's entry, {quote(found[0].matches[0].value)}, on every page"
    return None


def _is_constant(found: Sequence[Found]) -> bool:
    values = [values_of(each) for each in found]
    return len(values) > 2 and bool(values[0]) and all(each == values[0] for each in values)


def _first_value(own: Field, label: Label) -> tuple[Field, Label]:
    """Of a label that holds one, with its field under its whole path."""
    if isinstance(label.value, list):
        return _first_value(own, next(filter(holds_value, label.value)))
    for inner in own.fields:
        if inner.name in label.value and holds_value(label.value[inner.name]):
            return _first_value(replace(inner, name=f"{own.name}.{inner.name}"), label.value[inner.name])
    return own, label


def _why_unfound(own: Field, case: Case) -> str:
    assert case.label is not None
    own, label = _first_value(own, case.label)
    said, url = f"{own.name}: {_SAYS[label.source]} {quote(str(label.value))}", public_url(case.sample.url)
    if (wanted := Wanted(own, label, case.sample)).value is None:
        return f"{said}, which is not {expected_kind(own)}"
    is_there = leaves_with(case, wanted) or (not case.is_json and occurrences(case.runs, case.top, wanted))
    if label.source is Source.PERSON and not is_there:
        return f"{said}, which is not on {url} as it was fetched; copy it as the page shows it"
    return f"{said}, and no selector gives just that on {url}"


def _compare(own: Field, labelling: Labelling, pointer: Source | None, fitted: Fitted) -> None:
    assert fitted.spec is not None
    for source in sorted(labelling.sources(own), key=lambda source: source is not pointer):
        outcomes = list(_missed(own, fitted.spec, labelling.cases(own, source)))
        missed = [(case, each) for case, found in outcomes for each in found]
        if source is pointer or not missed:
            fitted.sources.append(source)
        # A person who teaches anew has judged the records already.
        if pointer is Source.PERSON and source is Source.STORED:
            continue
        giver = pointer if pointer and pointer is not source else "rule"
        for case, each in missed[:MAX_DISPUTES]:
            both = {str(giver): excerpt(each.read), str(source): excerpt(each.labelled)}
            fitted.disputes.append(Dispute(each.path, public_url(case.sample.url), both))
        for path, (case, each) in {each.path: (case, each) for case, each in reversed(missed)}.items():
            read, labelled = (quote(text) if text else "nothing" for text in (each.read, each.labelled))
            url = public_url(case.sample.url)
            fitted.doubts.append(f"{path} gives {read} on {url}, where {_SAYS[source]} {labelled}")


def _peculiar(
    own: Field, spec: Spec, cases: Sequence[Case], pointer: Source | None, peers: Sequence[Any]
) -> Iterator[str]:
    found = readings(own, spec, cases)
    values = [value for each in found for value in values_of(each)[:3] if isinstance(value, str)]
    if pointer in (None, Source.STORED) or not values:
        return
    if _is_constant(found) and not own.choices:
        yield f"{own.name} gives the same on every page, {quote(values[0])}"
    others = [
        each
        for peer in peers
        for each in (peer if isinstance(peer, list) else [peer])
        if isinstance(each, str)
    ]
    if len(others) >= MIN_PEERS and fmean(likeness(value, others) for value in values) < MIN_PEER_LIKENESS:
        yield f"{own.name} gives {quote(values[0])}, which is unlike its values on other sites, such as {quote(others[0])}"
