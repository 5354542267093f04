"""Choosing proposals by a filter, to list them or to decide many at once."""

import sys
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from issuetracker.cli.output import plural, show, show_table
from issuetracker.cli.running import SOME_FAILED, actor, refuse, say
from issuetracker.cli.stored import release_if_alone

if TYPE_CHECKING:
    from issuetracker.settings import Settings
    from issuetracker.store.database import Database
    from issuetracker.store.rules.proposals import ProposalFilter

MAX_ID = 2**63 - 1
ROWS_BEFORE_ASKING = 20


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        raise typer.BadParameter("give the time that --dry-run printed") from None


Pending = Annotated[bool, typer.Option("--pending", "--all", help="All proposals that match the filters.")]
Passing = Annotated[bool, typer.Option("--passing", help="Only proposals that pass validation.")]
NoDoubts = Annotated[bool, typer.Option("--no-doubts", help="Only proposals that pass with no doubt.")]
MinPages = Annotated[
    int, typer.Option("--min-pages", metavar="N", min=0, help="Only proposals that so many pages wait for.")
]
BorrowedFrom = Annotated[
    int | None,
    typer.Option(
        "--borrowed-from", metavar="ID", min=1, max=MAX_ID, help="Only proposals borrowed from this rule."
    ),
]
AsOf = Annotated[
    datetime | None,
    typer.Option("--as-of", parser=_moment, metavar="TIME", help="Only proposals that matched at this time."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="List the proposals, and change nothing.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


def proposal_filter(
    host: str | None,
    target_type: str | None,
    passing: bool,
    no_doubts: bool,
    min_pages: int,
    lender: int | None,
) -> "ProposalFilter":
    from issuetracker.store.rules.proposals import ProposalFilter, Standing

    standing = Standing.NO_DOUBTS if no_doubts else Standing.PASSING if passing else Standing.ANY
    return ProposalFilter(host, target_type, standing, min_pages, lender)


async def decide_many(
    settings: "Settings", db: "Database", verb: str, selection: "ProposalFilter", *, dry_run: bool, yes: bool
) -> int:
    import asyncio

    from issuetracker.operations import bulk_review

    verdict, chosen = bulk_review.Verdict(verb), await bulk_review.select(db, selection)
    strays = sorted(set(selection.ids or ()) - set(chosen.ids))
    for rule_id in strays:
        say(f"Skipped {rule_id}: it is no proposal that awaits review and matches.")
    if not chosen.rows:
        say("No proposal matches.")
        return SOME_FAILED if strays else 0
    what = f"{plural(len(chosen.rows), 'proposal')}, for {plural(chosen.parked_pages, 'parked page')}"
    if dry_run or not yes:
        rows = chosen.rows if dry_run else chosen.rows[:ROWS_BEFORE_ASKING]
        show_table(map(dict, rows), ("id", "parked_pages", "host_pattern", "target_type"))
        if len(rows) < len(chosen.rows):
            say(f"And {len(chosen.rows) - len(rows):,} more, which --dry-run lists.")
        again = f"--as-of {chosen.as_of.isoformat()} --yes"
        if dry_run:
            say(f"That would {verb} {what}. For these and no later ones, give {again} in place of --dry-run.")
            return SOME_FAILED if strays else 0
        if not sys.stdin.isatty():
            refuse(f"that would {verb} {what}. For these and no later ones, add {again}")
        if not await asyncio.to_thread(typer.confirm, f"{verb.capitalize()} {what}?", err=True):
            say("Nothing was changed.")
            return SOME_FAILED
    outcome = await bulk_review.decide(db, verdict, chosen.ids, chosen.as_of, actor())
    for rule_id, why in outcome.skipped.items():
        say(f"Skipped {rule_id}: {why}.")
    show(f"{verdict.past} {plural(len(outcome.done), 'proposal')}")
    await release_if_alone(settings, db)
    return SOME_FAILED if strays or outcome.skipped else 0
