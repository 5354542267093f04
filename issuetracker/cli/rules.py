"""Commands on rules."""

import json
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from issuetracker.cli import proposals, rule_files
from issuetracker.cli.evidence import show_evidence
from issuetracker.cli.options import Host, Json, Schema, Type, Urls, group
from issuetracker.cli.output import plural, show, show_json, show_rows
from issuetracker.cli.rule_files import rule_name
from issuetracker.cli.running import SOME_FAILED, actor, execute, refuse, say, with_database
from issuetracker.cli.stored import release_if_alone
from issuetracker.cli.teaching import teach
from issuetracker.domain.rule_keys import key_warnings, nested_specs
from issuetracker.domain.rules import Rule

if TYPE_CHECKING:
    from issuetracker.settings import Settings
    from issuetracker.store.database import Database

app = group("Review, add and take back parsing rules.")

RuleId = Annotated[int, typer.Argument(metavar="ID")]
RuleIds = Annotated[list[int], typer.Argument(metavar="ID...")]
SomeIds = Annotated[
    list[int] | None, typer.Argument(metavar="[ID]...", help="With --pending, choose among these only.")
]
File = Annotated[Path, typer.Argument(metavar="FILE", help="JSON; - is stdin.")]


async def _state(db: "Database", rule: Rule) -> str:
    from issuetracker.operations.rule_versions import is_replaced
    from issuetracker.store.rules import rules

    return "replaced" if rule.enabled and is_replaced(rule, await rules.versions_of(db, rule)) else rule.state


async def _offer_reparse(db: "Database", rule: Rule) -> None:
    from issuetracker.operations import outdated_records

    if count := await outdated_records.count(db, rule):
        host = "" if rule.host_pattern.startswith("*") else f" --host {rule.host_pattern}"
        say(
            f"Another version gave {plural(count, 'record')} of pages that rule {rule.id} covers. "
            f"`issuetracker reparse{host} --type {rule.target_type}` reads their pages again."
        )


@app.command("list")
def list_rules(
    host: Host = None,
    pending: Annotated[
        bool, typer.Option("--pending", help="Only those that await review, by how many pages wait.")
    ] = False,
    target_type: Type = None,
    passing: proposals.Passing = False,
    no_doubts: proposals.NoDoubts = False,
    min_pages: proposals.MinPages = 0,
    borrowed_from: proposals.BorrowedFrom = None,
    as_json: Json = False,
) -> None:
    """List rules."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations import listings
        from issuetracker.store.rules import rules

        columns = ["id", "state", "host_pattern", "path_pattern", "target_type", "version", "source_name"]
        if pending or passing or no_doubts or min_pages or borrowed_from:
            chosen = proposals.proposal_filter(
                host, target_type, passing, no_doubts, min_pages, borrowed_from
            )
            found = (await listings.list_pending(db, chosen)).items
            rows = found if as_json else [row | {"state": "pending"} for row in found]
            show_rows(
                rows,
                [*columns, "parked_pages", "description"],
                as_json,
                "No rules await review, or none match.",
            )
            return
        rows = [
            rule.to_row() | ({} if as_json else {"state": await _state(db, rule)})
            for rule in await rules.list_rules(db, host_pattern=host)
            if target_type in (None, rule.target_type)
        ]
        show_rows(
            rows, [*columns, "description"], as_json, "No rules. Crawl a site, and one is proposed for it."
        )

    with_database(work)


@app.command("show")
def show_rule(rule_id: RuleId, as_json: Json = False) -> None:
    """Show a rule, the evidence for it, and its health."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.learn.drift.health import Health
        from issuetracker.learn.validate.evidence import Evidence
        from issuetracker.store.pages import parked
        from issuetracker.store.rules import health, record_types, rules

        rule, evidence = await rules.get(db, rule_id), await rules.evidence_of(db, rule_id)
        waiting = await parked.count_covered(db, rule)
        if as_json:
            show_json(rule.to_row() | {"evidence": evidence, "parked_pages": waiting})
            return
        show(
            f"R{rule_name(rule)[1:]}: {await _state(db, rule)}, from {rule.source_name}\n{rule.description}".strip()
        )
        own = nested_specs(rule.selectors)
        specs = [(name, spec) for name, spec in rule.selectors.items() if spec is not own]
        for name, spec in (*specs, *((f"fields.{name}", spec) for name, spec in own.items())):
            show(f"  {name:<13} {json.dumps(spec, ensure_ascii=False)}")
        if record_type := (await record_types.load_all(db)).get(rule.target_type):
            for warning in key_warnings(rule.selectors, record_type):
                show(f"Warning: {warning}")
        if evidence:
            show_evidence(Evidence.from_json(evidence))
        for row in await health.of_rule(db, rule_id):
            state = Health.from_json(row["health"])
            show(
                f"\nHealth on {row['host']}, after {plural(state.pages_seen, 'page')}: {state.alarm or 'well'}"
            )
            for name, field in state.by_field().items():
                agreement = "" if field.agreement is None else f", agrees with metadata {field.agreement:.0%}"
                show(f"  {name:<13} filled {field.fill_rate:.0%}, length {field.length}{agreement}")
        if not rule.enabled:
            show(f"\n`issuetracker rules enable {rule_id}` would release {plural(waiting, 'parked page')}.")

    with_database(work)


@app.command("test")
def test_rule(
    rule: Annotated[str, typer.Argument(metavar="ID|FILE")],
    inputs: Annotated[
        list[str] | None, typer.Argument(metavar="[INPUT]...", help="Default: stored pages.")
    ] = None,
    urls: Urls = None,
    target_type: Type = None,
    schema: Schema = None,
    as_json: Json = False,
) -> None:
    """Run a rule on pages, and show its values and scores. Nothing is stored."""

    async def work(settings: "Settings") -> int:
        from issuetracker.operations import trials
        from issuetracker.operations.command_types import CommandTypes
        from issuetracker.operations.connection import open_database
        from issuetracker.operations.inputs import read_inputs
        from issuetracker.operations.rule_files import read_rule_file
        from issuetracker.operations.trial_pages import common_type, trial_pages
        from issuetracker.store.rules import rules
        from issuetracker.worker.pipeline import PipelineOptions, open_pipeline

        async with AsyncExitStack() as stack:
            db = (
                await stack.enter_async_context(open_database(settings))
                if rule.isdecimal() or not inputs
                else None
            )
            types = CommandTypes(settings, db, schema)
            options = PipelineOptions(file_types=types.from_file, find_types=types.including)
            pipeline = await stack.enter_async_context(open_pipeline(settings, db, options))
            if db and rule.isdecimal():
                candidates = [await rules.get(db, int(rule))]
            else:
                drafts = await read_rule_file(Path(rule), types, await types.asked(target_type))
                candidates = [draft.rule for draft in drafts]
            items = read_inputs(inputs or (), urls or (), common_type(candidates))
            given, passed = await trial_pages(pipeline, candidates, items, say)
            reports = []
            for candidate, own in zip(candidates, given, strict=True):
                stored = await trials.stored_pages(db, candidate) if db and not inputs else []
                pages = [kept.page for kept in stored] or own
                if pages or len(candidates) == 1:
                    record_type = await pipeline.rules.type_named(candidate.target_type)
                    reports.append(await trials.try_rule(pipeline, db, candidate, record_type, pages))
        if not reports:
            refuse(f"no rule in {rule} covers any of the pages")
        for evidence in reports:
            show_json(evidence.to_json()) if as_json else show_evidence(evidence)
        return 0 if passed and all(each.passed and not each.field_faults for each in reports) else SOME_FAILED

    raise typer.Exit(execute(work))


@app.command()
def add(
    file: File,
    host: Annotated[
        str | None, typer.Option("--host", metavar="HOST", help="For a rule that names none.")
    ] = None,
    target_type: Type = None,
) -> None:
    """Add the rules of a file, enabled unless it says otherwise. One with no version becomes the next."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations import review
        from issuetracker.operations.command_types import CommandTypes
        from issuetracker.operations.rule_files import read_rule_file

        types = CommandTypes(settings, db)
        drafts = await read_rule_file(file, types, await types.asked(target_type), host)
        for rule in await review.add(db, drafts, actor()):
            show(f"Added {rule_name(rule)}, {await _state(db, rule)}")
            await _offer_reparse(db, rule)
        await release_if_alone(settings, db)

    with_database(work)


def _apply(verb: str, done: str, rule_ids: list[int]) -> None:
    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations import review, rule_versions
        from issuetracker.store.rules import rules

        for rule_id in rule_ids:
            await rules.get(db, rule_id)  # One wrong id changes nothing.
        for rule_id in dict.fromkeys(rule_ids):
            rule = await rules.get(db, rule_id)
            is_ending = verb != "enable" and await _state(db, rule) == "enabled"
            successor = await rule_versions.successor(db, rule) if is_ending else None
            rule = await getattr(review, verb)(db, rule_id, actor())
            show(f"{done} {rule_name(rule)}")
            if successor and successor.id not in rule_ids:
                say(f"Its pages are now read by {rule_name(successor)}.")
            if verb == "enable":
                await _offer_reparse(db, rule)
            if verb == "enable" and not await rules.is_current(db, rule_id, rule.host_pattern):
                say(
                    f"A higher version is enabled too, and wins. `issuetracker rules rollback {rule_id}` goes back."
                )
        await release_if_alone(settings, db)

    with_database(work)


def _add_verdict(verb: str, done: str, summary: str) -> None:
    @app.command(verb, help=f"{summary} Name them by ID, or choose many with --pending and its filters.")
    def command(
        rule_ids: SomeIds = None,
        pending: proposals.Pending = False,
        host: Host = None,
        target_type: Type = None,
        passing: proposals.Passing = False,
        no_doubts: proposals.NoDoubts = False,
        min_pages: proposals.MinPages = 0,
        borrowed_from: proposals.BorrowedFrom = None,
        as_of: proposals.AsOf = None,
        dry_run: proposals.DryRun = False,
        yes: proposals.Yes = False,
    ) -> None:
        filters = (host, target_type, passing, no_doubts, min_pages, borrowed_from)
        if not (pending or as_of or dry_run or any(filters)):
            _apply(verb, done, rule_ids or refuse("give the ids of rules, or --pending for all proposals"))
            return

        async def work(settings: "Settings", db: "Database") -> int:
            chosen = replace(proposals.proposal_filter(*filters), ids=rule_ids or None, as_of=as_of)
            return await proposals.decide_many(settings, db, verb, chosen, dry_run=dry_run, yes=yes)

        raise typer.Exit(with_database(work))


_add_verdict("enable", "Enabled", "Enable rules. The pages that were parked for them are read.")
_add_verdict(
    "reject", "Rejected", "Reject proposals. No new one comes until RULE_COOLDOWN has passed, or you ask."
)


@app.command()
def disable(rule_ids: RuleIds) -> None:
    """Disable rules. Their records stay."""
    _apply("disable", "Disabled", rule_ids)


@app.command()
def delete(rule_ids: RuleIds) -> None:
    """Delete rules. Their records stay."""
    _apply("delete", "Deleted", rule_ids)


@app.command()
def rollback(rule_id: RuleId) -> None:
    """Undo an import's overwrite or prune, or else go back to the version that the one in use replaced.

    ID is any of the rule's versions.
    """

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations import review

        if pruned := await review.bring_back(db, rule_id, actor()):
            show(f"Brought back {rule_name(pruned)}, {await _state(db, pruned)}")
        else:
            withdrawn, restored = await review.roll_back(db, rule_id, actor())
            if withdrawn.id == restored.id:
                show(f"Undid the overwrite of {rule_name(restored)}, now {await _state(db, restored)}")
            else:
                show(f"Disabled {rule_name(withdrawn)}; now in use: {rule_name(restored)}")
            say(f"`issuetracker reparse --rule-id {withdrawn.id}` reads its pages again.")
        await release_if_alone(settings, db)

    with_database(work)


@app.command()
def regenerate(host: Annotated[str, typer.Argument(metavar="HOST|ID")], target_type: Type = None) -> None:
    """Ask for a new proposal now, in place of any that awaits review."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations import review
        from issuetracker.operations.sites import host_pattern_of
        from issuetracker.store.reports import presence
        from issuetracker.store.rules import rules
        from issuetracker.worker.context import open_worker
        from issuetracker.worker.pipeline import PipelineOptions

        rule = await rules.get(db, int(host)) if host.isdecimal() else None
        name = rule.host_pattern if rule else host_pattern_of(host)
        kinds = await review.regenerate(db, name, rule.target_type if rule else target_type)
        show(f"Asked for a new {' and '.join(kinds)} rule for {name}")
        if not await presence.stage_is_running(db, "generate"):
            async with open_worker(settings, db, PipelineOptions()) as worker:
                await worker.generating().catch_up([name])

    with_database(work)


app.command()(teach)
app.command("import")(rule_files.import_rules)
app.command("export")(rule_files.export_rules)
app.command()(rule_files.starters)
app.command()(rule_files.snapshot)
app.command()(rule_files.check)
