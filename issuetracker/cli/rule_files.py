"""Commands that take rules to files and back: import, export, snapshot and check."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from issuetracker.cli.options import Host, RuleFile
from issuetracker.cli.output import plural, show, show_json
from issuetracker.cli.running import SOME_FAILED, actor, refuse, say, with_database
from issuetracker.cli.stored import release_if_alone
from issuetracker.domain.rules import Rule

if TYPE_CHECKING:
    from issuetracker.operations.rule_imports import Plan
    from issuetracker.settings import Settings
    from issuetracker.store.database import Database

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The snapshot's folder.")]


def rule_name(rule: Rule) -> str:
    path = f" {rule.path_pattern}" if rule.path_pattern else ""
    name = "a rule" if rule.id is None else f"rule {rule.id}"
    return f"{name} ({rule.host_pattern}{path}, {rule.target_type}, version {rule.version})"


def _show_plan(plan: "Plan", dry_run: bool) -> None:
    from issuetracker.operations.snapshots.differences import diff_lines

    add, overwrite, prune = (
        ("Would add", "Would overwrite", "Would prune") if dry_run else ("Added", "Overwrote", "Pruned")
    )
    for draft in plan.types:
        show(f"{add} the type {draft.record_type.name}")
    for rule in plan.added:
        show(f"{add} {rule_name(rule)}")
    for stored, rule in plan.overwritten:
        show(f"{overwrite} {rule_name(stored)}")
        old, new = ({"enabled": each.enabled, **each.selectors} for each in (stored, rule))
        for line in diff_lines(old, new):
            show(f"  {line}")
    for rule in plan.pruned:
        show(f"{prune} {rule_name(rule)}")
    for warning in plan.warnings:
        say(f"warning: {warning}")


def import_rules(
    source: Annotated[Path, typer.Argument(metavar="FILE|DIR", help="JSON, or a snapshot; - is stdin.")],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace stored rules of the same version.")
    ] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Delete stored rules that the file lacks, but no proposal.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and stop.")] = False,
    host: Host = None,
) -> None:
    """Add the rules of a file or a snapshot that are not there yet."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations import rule_imports

        options = rule_imports.ImportOptions(overwrite, prune, dry_run, host)
        plan = await rule_imports.import_rules(db, source, actor(), options)
        if dry_run or not plan.conflicts:
            _show_plan(plan, dry_run)
        if plan.conflicts:
            refuse(".\n".join(plan.conflicts) + ". Nothing was imported")
        counts = f"{plural(len(plan.added) + len(plan.overwritten), 'rule')}; {plan.unchanged} there already"
        counts += f"; {len(plan.pruned)} {'to prune' if dry_run else 'pruned'}" if prune else ""
        if dry_run:
            show(f"Would import {counts}. Nothing was changed.")
            return
        show(f"Imported {counts}.")
        if plan.overwritten or plan.pruned:
            say("`issuetracker rules rollback ID` gives an overwritten or pruned rule back.")
        await release_if_alone(settings, db)

    with_database(work)


def export_rules(host: Host = None) -> None:
    """Print rules as a file that `rules import` reads."""
    from issuetracker.store.rules import rules

    found = with_database(lambda _, db: rules.list_rules(db, host_pattern=host))
    show_json([rule.to_file_json() | {"review": rule.review} for rule in found])


def starters() -> None:
    """Print the bundled rules for Naver News, Daum News, Yonhap and CNN. They are not checked against the live sites."""
    from issuetracker.operations.rule_files import STARTER_RULES

    show(STARTER_RULES.read_text(encoding="utf-8").strip())


def snapshot(
    folder: Folder,
    host: Host = None,
    pages: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Pages for each rule.")] = 5,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Replace the saved pages with the newest stored ones.")
    ] = False,
) -> None:
    """Save the rules in use, with stored pages and their expected records, for `rules check`."""
    from issuetracker.operations.snapshots.saving import save

    saved = with_database(lambda _, db: save(db, folder, host, pages, refresh=refresh))
    for rule in saved.without_pages:
        say(f"warning: {rule_name(rule)} reads no stored page, so nothing checks it")
    for path in saved.failing:
        say(f"warning: {path} gives no record now, and that is saved as expected; --refresh replaces it")
    show(
        f"Saved {plural(saved.rules, 'rule')} and {plural(saved.pages, 'page')} ({saved.added} new) in {folder}"
    )


def check(
    folder: Folder,
    rule: RuleFile = None,
    update: Annotated[
        bool, typer.Option("--update", help="Accept the changes, and save the rules of --rule.")
    ] = False,
) -> None:
    """Read a snapshot's pages again, with no database or network. Exits with 1 if a record has changed.

    The rules of --rule stand in for the saved ones that they would replace.
    """
    from issuetracker.logs import configure_logs
    from issuetracker.operations.errors import OperationError
    from issuetracker.operations.snapshots import checking

    # No setting is loaded, so that the result is the same on every machine.
    configure_logs("warning", "text", ())
    try:
        report = checking.check(folder, rule, update=update)
    except OperationError as error:
        refuse(str(error))
    for change in report.changes:
        show(f"{change.url} ({change.fixture})")
        for line in change.diff():
            show(f"  {line}")
        show()
    for untested in report.untested:
        say(f"warning: {rule_name(untested)} reads no saved page, so it was not checked")
    changed = len(report.changes)
    outcome = f"{changed} {'updated' if update else 'changed'}" if changed else "all as expected"
    show(f"Checked {plural(report.pages, 'page')}: {outcome}.")
    if changed and not update:
        say("If these changes are intended, run the same command with --update.")
        raise typer.Exit(SOME_FAILED)
