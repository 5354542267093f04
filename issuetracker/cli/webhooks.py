"""Commands on the messages that wait for a webhook."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from issuetracker.cli.options import Json, group
from issuetracker.cli.output import plural, show, show_rows
from issuetracker.cli.running import refuse, with_database

if TYPE_CHECKING:
    from issuetracker.settings import Settings
    from issuetracker.store.database import Database

app = group("Messages that WEBHOOK_URL and WEBHOOK_ALERTS_URL have not taken.")


class TopicName(StrEnum):
    RECORDS = "records"
    ALERTS = "alerts"


@app.command()
def failures(limit: Annotated[int, typer.Option(min=1, max=1_000_000)] = 100, as_json: Json = False) -> None:
    """List the messages that have failed. One with no RETRY_AT is set aside."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.store import webhooks

        rows = [dict(row.items()) for row in await webhooks.failed(db, limit)]
        columns = ("topic", "host", "url", "attempts", "failed_at", "retry_at", "last_error")
        show_rows(rows, columns, as_json, "No message has failed.")

    with_database(work)


@app.command()
def retry() -> None:
    """Have the daemon send every failed message again now, also those that are set aside."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.store import webhooks

        show(f"{plural(await webhooks.retry(db), 'message')} will be sent again.")

    with_database(work)


@app.command()
def off(
    topic: Annotated[TopicName, typer.Argument(case_sensitive=False)],
    yes: Annotated[bool, typer.Option("--yes", help="Drop the messages that wait.")] = False,
) -> None:
    """Stop queueing messages for a webhook. Unset its URL first, or a worker turns it on again."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.store import webhooks

        held = sum(r["waiting"] + r["set_aside"] for r in await webhooks.backlog(db) if r["topic"] == topic)
        if held and not yes:
            refuse(f"that drops {plural(held, 'undelivered message')}; add --yes")
        dropped = await webhooks.turn_off(db, webhooks.WebhookTopic(topic))
        show(f"The webhook for {topic} is off, and {plural(dropped, 'message')} dropped.")

    with_database(work)
