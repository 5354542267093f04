"""Options that several commands share."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from issuetracker.domain.durations import parse_duration
from issuetracker.domain.record_types import type_name


def group(description: str, *, needs_command: bool = True) -> typer.Typer:
    return typer.Typer(
        help=description,
        no_args_is_help=needs_command,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def _target_type(name: str) -> str:
    try:
        return type_name(name)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def seconds(text: str) -> float:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def _moment(text: str) -> datetime:
    try:
        return datetime.now(UTC) - timedelta(seconds=parse_duration(text))
    except ValueError:
        pass
    try:
        return datetime.fromisoformat(text).astimezone()
    except ValueError:
        raise typer.BadParameter("give a duration such as 12h, or a date such as 2026-03-05") from None


def _host(text: str) -> str:
    from issuetracker.operations.errors import OperationError
    from issuetracker.operations.sites import host_pattern_of

    try:
        return host_pattern_of(text)
    except OperationError as error:
        raise typer.BadParameter(str(error)) from None


Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT...",
        help="An HTML or .mhtml file, a .warc or .warc.gz archive, a .jsonl file of raw-content messages, or a URL.",
    ),
]
Urls = Annotated[
    list[str] | None, typer.Option("--url", metavar="URL", help="An HTML file's address; one for each.")
]
Type = Annotated[
    str | None,
    typer.Option(
        "--type", parser=_target_type, metavar="TYPE", help="page, list, product, or a type of your own."
    ),
]
Schema = Annotated[
    Path | None,
    typer.Option("--schema", metavar="FILE", help="A type as JSON Schema, for this command only."),
]
ExamplesFile = Annotated[
    Path | None,
    typer.Option(
        "--examples", metavar="FILE", help='Values to learn from: lines of {"url": ..., "fields": {...}}.'
    ),
]
RuleFile = Annotated[
    Path | None,
    typer.Option(
        "--rule", metavar="FILE", help="A rule, a list of rules, or a bare selectors object, as JSON."
    ),
]
FromFile = Annotated[
    Path | None, typer.Option("--from-file", metavar="FILE", help="URLs, one a line; - is stdin.")
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here, not to stdout.")
]
Host = Annotated[str | None, typer.Option("--host", parser=_host, metavar="HOST", help="Only this host.")]
HostArgument = Annotated[str, typer.Argument(parser=_host, metavar="HOST", help="A host, or *.example.com.")]
Since = Annotated[
    datetime | None,
    typer.Option("--since", parser=_moment, metavar="WHEN", help="Such as 12h, 7d or 2026-03-05."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
TimeZone = Annotated[
    str | None,
    typer.Option("--time-zone", metavar="ZONE", help="Of dates that name none, such as Asia/Seoul."),
]
