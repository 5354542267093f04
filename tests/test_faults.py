"""A short fault run, and proof that its audit notices each kind of loss."""

from collections import Counter
from dataclasses import replace

import pytest

from benchmarks import faults
from benchmarks.fault_audit import Books, audit
from benchmarks.fault_inputs import Fate, Input, raw_page


@pytest.mark.timeout(600)
def test_every_input_is_accounted_for_once_after_faults(tmp_path):
    outcome = faults.run(tmp_path, 1500, 1, faults.SHORT)

    assert outcome.violations == []
    books = outcome.books
    fates = {Fate.STORED: books.records, Fate.PARKED: books.parked, Fate.DEAD: books.failures}
    assert Counter(item.fate for item in outcome.inputs) == {fate: len(rows) for fate, rows in fates.items()}
    assert books.proposals and books.swept
    # The real books, less one row, do not balance.
    for book in ("records", "parked", "failures"):
        damaged = replace(books, **{book: getattr(books, book)[1:]})
        assert "lost" in dict(audit(outcome.inputs, damaged))


STORED, PARKED = raw_page("a.example", 1, Fate.STORED), raw_page("b.example", 2, Fate.PARKED)
POISON = Input(b"{", "fetched", b"{", Fate.DEAD)
RECORD = {"id": "r", "url": STORED.key, "title": STORED.title, "fetched_at": "2026-03-05T06:00:00+00:00"}
LATER = {"fetched_at": "2026-03-05T06:01:00+00:00"}
WRONG_RECORD = RECORD | {"title": PARKED.title}
PROPOSAL = {"host": "b.example", "source": "llm-auto"}
BALANCED = Books(
    records=[RECORD],
    parked=[{"url": PARKED.key, "kept": True}],
    failures=[{"id": "f", "url": None, "code": "INVALID_MESSAGE", "original": b"{"}],
    normalized=[RECORD, RECORD],
    dlq=[{"id": "f", "error": {"code": "INVALID_MESSAGE"}}],
    proposals=[PROPOSAL],
    proposed=[PROPOSAL],
    pages=[{"url": PARKED.key, "segment": "a.warc", "offset": 0}],
    segments={"a.warc": {0: PARKED.key}},
)


@pytest.mark.parametrize(
    ("damage", "found"),
    [
        ({}, []),
        ({"parked": []}, ["lost"]),
        ({"failures": []}, ["lost"]),
        ({"records": []}, ["lost", "published but not stored"]),
        ({"parked": [*BALANCED.parked, {"url": STORED.key, "kept": True}]}, ["accounted for twice"]),
        ({"parked": [*BALANCED.parked, {"url": "https://c.example/", "kept": True}]}, ["never sent"]),
        (
            {
                "records": [],
                "normalized": [],
                "parked": [*BALANCED.parked, {"url": STORED.key, "kept": True}],
            },
            ["wrong outcome"],
        ),
        ({"parked": [{"url": PARKED.key, "kept": False}]}, ["parked without its page"]),
        ({"records": [WRONG_RECORD], "normalized": [WRONG_RECORD]}, ["another page's record"]),
        ({"normalized": []}, ["record not published"]),
        ({"records": [RECORD | LATER]}, []),
        ({"records": [RECORD | LATER], "normalized": [WRONG_RECORD]}, ["record not published as stored"]),
        ({"normalized": [RECORD | LATER]}, ["record not published as stored"]),
        ({"normalized": [RECORD, WRONG_RECORD]}, ["record not published as stored"]),
        ({"segments": {"a.warc": {0: STORED.key}}}, ["raw page not in its segment"]),
        ({"pages": []}, ["orphan segment"]),
        ({"dlq": []}, ["dead letter not published"]),
        ({"proposals": [PROPOSAL, PROPOSAL]}, ["two proposals"]),
        ({"proposed": [PROPOSAL, PROPOSAL]}, ["proposed twice"]),
    ],
)
def test_the_audit_names_what_is_wrong(damage, found):
    violations = audit([STORED, PARKED, POISON], replace(BALANCED, **damage))
    assert [kind for kind, _ in violations] == found
