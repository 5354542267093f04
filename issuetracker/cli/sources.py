"""Commands on sources."""

from typing import TYPE_CHECKING, Annotated

import typer

from issuetracker.cli.options import FromFile, Host, Json, Type, group, seconds
from issuetracker.cli.output import show, show_rows
from issuetracker.cli.running import refuse, with_database
from issuetracker.cli.scope_options import Depth, Exclude, Include, PublishedAfter, given_scope
from issuetracker.domain.durations import format_duration

if TYPE_CHECKING:
    from issuetracker.settings import Settings
    from issuetracker.store.database import Database

app = group("Pages that the daemon revisits to find new articles, or to watch for changes.")


@app.command()
def add(
    urls: Annotated[
        list[str] | None,
        typer.Argument(metavar="URL...", help="A list, a feed, a sitemap, a home page, or a page to watch."),
    ] = None,
    from_file: FromFile = None,
    target_type: Type = None,
    every: Annotated[
        float | None,
        typer.Option(parser=seconds, metavar="DURATION", help="A fixed interval, not an adaptive one."),
    ] = None,
    recheck: Annotated[
        float | None,
        typer.Option(
            parser=seconds, metavar="DURATION", help="Read each of its items again at this interval."
        ),
    ] = None,
    depth: Depth = None,
    include: Include = None,
    exclude: Exclude = None,
    published_after: PublishedAfter = None,
) -> None:
    """Add sources. A home page brings the feeds and sitemaps that it announces.

    With a --type other than list, the page itself is read as that type at each visit.
    With no --type, so is a page that proves to be a product, an article or of a type of your own.
    """
    if not urls and not from_file:
        refuse("give a URL, or --from-file")
    scope = given_scope(depth, include, exclude, published_after, recheck)

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations.sites import add_sources
        from issuetracker.operations.url_lists import listed_urls

        given = [*(urls or ()), *(listed_urls(from_file) if from_file else ())]
        for source in await add_sources(db, settings, given, every, target_type, scope):
            show(f"Added source {source['id']}: {source['url']}")

    with_database(work)


@app.command("list")
def list_sources(host: Host = None, as_json: Json = False) -> None:
    """List sources, with their intervals, their last errors, and what their limits left out."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations.sites import source_row
        from issuetracker.store.crawl import sources

        rows = [source_row(row) for row in await sources.list_sources(db, host)]
        if not as_json:
            rows = [
                row | {"every": format_duration(row["revisit_every"]), "notes": ". ".join(row["notes"])}
                for row in rows
            ]
        columns = (
            "id",
            "url",
            "target_type",
            "parent_id",
            "every",
            "visited_at",
            "next_visit_at",
            "links_found",
            "last_error",
            *(["notes"] if any(row["notes"] for row in rows) else []),
        )
        show_rows(rows, columns, as_json, "No sources. Add one with `issuetracker sources add URL`.")

    with_database(work)


@app.command()
def remove(names: Annotated[list[str], typer.Argument(metavar="URL|ID...")]) -> None:
    """Remove sources, and the feeds and sitemaps that they brought."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations.sites import remove_source

        for name in names:
            await remove_source(db, name)
            show(f"Removed {name}")

    with_database(work)
