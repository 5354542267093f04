"""The command that gives the daemon examples."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from issuetracker.cli.options import Type
from issuetracker.cli.output import plural, show
from issuetracker.cli.running import SOME_FAILED, refuse, say, with_database
from issuetracker.cli.stored import release_if_alone

if TYPE_CHECKING:
    from issuetracker.settings import Settings
    from issuetracker.store.database import Database


def teach(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help='Lines of {"url": ..., "fields": {...}}; - is stdin.')
    ],
    target_type: Type = None,
) -> None:
    """Give the values of some pages, and get a proposal for each of their hosts.

    A page that is not stored is fetched. With no daemon running, the rules are learned here and now.
    """
    if target_type is None:
        refuse("say which type the examples are of, with --type")

    async def work(settings: "Settings", db: "Database") -> int:
        from issuetracker.operations import teaching
        from issuetracker.operations.command_types import CommandTypes
        from issuetracker.operations.example_files import read_examples_file
        from issuetracker.store.reports import presence
        from issuetracker.worker.context import open_worker
        from issuetracker.worker.pipeline import PipelineOptions

        types = CommandTypes(settings, db)
        given = await read_examples_file(file, types, await types.asked(target_type))
        fetches, generates = [await presence.stage_is_running(db, stage) for stage in ("fetch", "generate")]
        taught = await teaching.teach(db, given, enqueue=fetches and generates)
        to_fetch = f"; {plural(len(taught.to_fetch), 'page')} to fetch" if taught.to_fetch else ""
        show(f"Stored {plural(len(given.by_id), 'example')} for {', '.join(taught.hosts)}{to_fetch}")
        hosts = set(taught.hosts)
        if not generates or (taught.to_fetch and not fetches):
            async with open_worker(settings, db, PipelineOptions()) as worker:
                hosts |= await teaching.fetch_now(worker, taught.to_fetch)
                if not generates:
                    await worker.generating().catch_up(sorted(hosts))
        if generates:
            say("The daemon is learning. `issuetracker rules list --pending` will show the proposals.")
            return 0
        await release_if_alone(settings, db)
        return await _report(db, sorted(hosts), given.target_type)

    raise typer.Exit(with_database(work))


async def _report(db: "Database", hosts: list[str], target_type: str) -> int:
    from issuetracker.domain.rules import Review
    from issuetracker.store.rules import generations, rules

    status = 0
    for host in hosts:
        pending = await rules.list_rules(db, host_pattern=host, review=Review.PENDING)
        for rule in (rule for rule in pending if rule.target_type == target_type):
            show(f"Rule {rule.id} for {host} awaits review: `issuetracker rules show {rule.id}`")
        for row in await generations.setbacks(db, host):
            if row["target_type"] == target_type:
                say(f"{host}: {row['reason']}")
                status = SOME_FAILED
    return status
