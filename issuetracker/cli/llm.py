"""Commands on model calls."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from issuetracker.cli.options import Json, Since, group
from issuetracker.cli.output import plural, show, show_rows
from issuetracker.cli.running import actor, with_database

if TYPE_CHECKING:
    from issuetracker.settings import Settings
    from issuetracker.store.database import Database

app = group("Model calls: what they cost, and a switch for all workers.")


@app.command()
def usage(since: Since = None, as_json: Json = False) -> None:
    """Sum up calls and tokens by day (UTC), model and outcome. Default: the last 30 days."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations.status import as_dicts
        from issuetracker.store.rules import llm_calls

        rows = as_dicts(await llm_calls.usage(db, since or datetime.now(UTC) - timedelta(days=30)))
        columns = (
            "day",
            "provider",
            "model",
            "outcome",
            "calls",
            "input_tokens",
            "output_tokens",
            "seconds",
            "rules",
        )
        show_rows(rows, columns, as_json, "No model calls.")
        if rows and not as_json:
            tokens = sum(row["input_tokens"] + row["output_tokens"] for row in rows)
            today = f"{await llm_calls.calls_today(db)} of {settings.llm_daily_limit} today"
            show(
                f"\n{plural(sum(row['calls'] for row in rows), 'call')}, {plural(tokens, 'token')}; {today}."
            )

    with_database(work)


def _switch(paused: bool) -> None:
    from issuetracker.store.rules import llm_calls

    with_database(lambda _, db: llm_calls.set_paused(db, paused, actor()))
    show(
        "Model calls are paused on all workers."
        if paused
        else "Workers with LLM_ENABLED call the model again."
    )


@app.command()
def pause() -> None:
    """Stop model calls on all workers."""
    _switch(paused=True)


@app.command()
def resume() -> None:
    """Allow model calls again, within what LLM_ENABLED allows."""
    _switch(paused=False)
