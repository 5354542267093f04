import json

import pytest

from issuetracker.domain.rules import Review, Rule
from issuetracker.operations import review
from issuetracker.operations.errors import OperationError
from issuetracker.operations.rule_imports import ImportOptions, import_rules
from issuetracker.store.rules import rules
from tests.support.news_site import PAGE_RULE


def rule(host="a.example", title="h1", **more):
    return {"host_pattern": host, "version": 1, "selectors": PAGE_RULE | {"title": title}, **more}


@pytest.fixture
def bring(db, tmp_path):
    async def bring(*given, **options):
        (path := tmp_path / "rules.json").write_text(json.dumps(given))
        return await import_rules(db, path, "me", ImportOptions(**options))

    return bring


async def test_pruning_spares_proposals_earlier_versions_and_hosts_outside_its_scope(db, bring):
    await bring(rule(), rule(version=2), rule(version=3), rule("b.example"))
    for version, verdict in ((4, Review.PENDING), (5, Review.REJECTED)):
        await rules.insert(db, Rule("a.example", "page", PAGE_RULE, "", version, False, review=verdict))
    plan = await bring(rule(version=2), prune=True, host="a.example")
    assert [(each.host_pattern, each.version) for each in plan.pruned] == [("a.example", 3)]
    assert len(await rules.list_rules(db)) == 5


async def test_a_refused_import_changes_nothing(db, bring):
    await bring(rule(enabled=False, review="approved"), rule(version=2), rule("b.example"))
    before = await rules.list_rules(db)
    assert (await bring(rule("c.example"), rule("b.example", "h2"), prune=True)).conflicts
    assert (await bring(rule(), prune=True)).conflicts  # It would leave the host with no enabled rule.
    for given, words in (
        ([], "holds no rule"),
        ([rule("c.example"), rule("d.example", "h1[")], "cannot work"),
        ([rule(), rule(title="h2")], "twice"),
    ):
        with pytest.raises(OperationError, match=words):
            await bring(*given, prune=True, overwrite=True)
    assert await rules.list_rules(db) == before


async def test_rolling_back_undoes_each_overwrite_and_then_the_version(db, bring):
    await bring(rule(title="h5"), rule(version=2, description="first"))
    await bring(rule(title="h2", version=2), overwrite=True)
    await bring(rule(title="h3", version=2, enabled=False), overwrite=True)
    steps = [(await review.roll_back(db, 2, "me"))[1] for _ in range(3)]
    assert [(each.selectors["title"], each.enabled, each.description) for each in steps] == [
        ("h2", True, ""),
        ("h1", True, "first"),
        ("h5", True, ""),
    ]


async def test_a_pruned_rule_comes_back_whole_unless_its_place_is_taken(db, bring):
    kept = await rules.insert(db, Rule("a.example", "page", PAGE_RULE, description="mine"), {"notes": ["x"]})
    await bring(rule("b.example"), prune=True)
    [rival] = (await bring(rule())).added
    with pytest.raises(OperationError, match="another rule"):
        await review.bring_back(db, kept.id, "me")
    await review.delete(db, rival.id, "me")
    assert await review.bring_back(db, kept.id, "me") == kept
    assert await rules.evidence_of(db, kept.id) == {"notes": ["x"]}
    assert await review.bring_back(db, kept.id, "me") is None
