"""The options that say how far `crawl` and a source follow links."""

from typing import TYPE_CHECKING, Annotated

import typer

from issuetracker.cli.running import refuse

if TYPE_CHECKING:
    from issuetracker.domain.scope import Scope

Depth = Annotated[
    int | None,
    typer.Option(
        "--depth",
        metavar="N",
        help="Follow links this many steps: a home page's sections are 1, and their articles 2.",
    ),
]
Include = Annotated[
    list[str] | None,
    typer.Option("--include", metavar="RE", help="Keep only pages whose path matches. May be repeated."),
]
Exclude = Annotated[
    list[str] | None,
    typer.Option("--exclude", metavar="RE", help="Fetch no page whose path matches. May be repeated."),
]
PublishedAfter = Annotated[
    str | None,
    typer.Option(
        "--published-after", metavar="DATE", help="Leave out older pages. Such as 2026-03-05 or 30d."
    ),
]


def given_scope(
    depth: Depth,
    include: Include,
    exclude: Exclude,
    published_after: PublishedAfter,
    recheck: float | None = None,
) -> "Scope | None":
    from issuetracker.domain.scope import scope_of

    try:
        return scope_of(depth, include or (), exclude or (), published_after, recheck)
    except ValueError as error:
        refuse(str(error))
