"""Commands on per-site settings."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from issuetracker.cli.options import HostArgument, Json, TimeZone, group
from issuetracker.cli.output import show, show_json, show_rows
from issuetracker.cli.running import refuse, with_database
from issuetracker.domain.sites import RenderMode

if TYPE_CHECKING:
    from issuetracker.settings import Settings
    from issuetracker.store.database import Database

app = group("Settings for one site. Workers take them up at once.")


def _pairs(items: list[str] | None, separator: str, example: str) -> dict[str, str] | None:
    if any(separator not in item for item in items or ()):
        refuse(f"write it as {example}")
    parts = (item.partition(separator) for item in items or ())
    return {name.strip(): value.strip() for name, _, value in parts} or None


@app.command("set")
def set_site(
    host: HostArgument,
    delay: Annotated[str | None, typer.Option(metavar="DURATION", help="In place of CRAWL_DELAY.")] = None,
    header: Annotated[list[str] | None, typer.Option(metavar="'NAME: VALUE'", help="Repeatable.")] = None,
    cookie: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Repeatable.")] = None,
    proxy: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The proxy resolves the host, so the guard cannot pin its address."),
    ] = None,
    time_zone: TimeZone = None,
    legacy_tls: Annotated[
        bool | None, typer.Option("--legacy-tls/--no-legacy-tls", help="Accept old TLS.")
    ] = None,
    render: Annotated[RenderMode | None, typer.Option(help="Whether pages go to the browser.")] = None,
    inherit: Annotated[
        bool | None, typer.Option("--inherit/--no-inherit", help="Take what is not set from its wildcard.")
    ] = None,
    unset: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Remove a setting, such as headers.")
    ] = None,
) -> None:
    """Change a site's settings, and print them."""
    changes: dict[str, Any] = {
        "delay": delay,
        "headers": _pairs(header, ":", "--header 'Accept-Language: ko'"),
        "cookies": _pairs(cookie, "=", "--cookie consent=yes"),
        "proxy": proxy,
        "time_zone": time_zone,
        "legacy_tls": legacy_tls,
        "render": render,
        "inherit": inherit,
    }

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations.sites import change_site, describe_site, host_pattern_of, without_secrets

        given = {name: value for name, value in changes.items() if value is not None}
        show_json(
            without_secrets(
                await change_site(db, host, given, [name.replace("-", "_") for name in unset or ()])
            )
        )
        site = await describe_site(db, host_pattern_of(host))
        if site.wildcards and not site.inherits and "inherit" not in site.settings:
            wider = " and ".join(site.wildcards)
            typer.echo(f"These replace all settings of {wider}. Add --inherit to keep the rest.", err=True)

    with_database(work)


@app.command("list")
def list_sites(as_json: Json = False) -> None:
    """List the sites that have settings. Header and cookie values are hidden."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations.sites import without_secrets
        from issuetracker.store.crawl import site_settings

        stored = await site_settings.load_all(db)
        rows = [
            {"host_pattern": host, "settings": without_secrets(values)} for host, values in stored.items()
        ]
        show_rows(rows, ("host_pattern", "settings"), as_json, "No site has settings of its own.")

    with_database(work)


@app.command()
def remove(host: HostArgument) -> None:
    """Return a site to the defaults."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.store.crawl import site_settings

        if not await site_settings.remove(db, host):
            refuse(f"{host} has no settings; `issuetracker sites list` shows those that do")
        show(f"Removed the settings of {host}")

    with_database(work)


@app.command()
def resume(host: HostArgument) -> None:
    """End a host's pause now."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.store.crawl.hosts import SharedHosts

        await SharedHosts(db).resume(host)
        show(f"{host} is not paused")

    with_database(work)
