"""Commands that stay up: the daemon, the renderer and the demo."""

from typing import TYPE_CHECKING, Annotated

import typer

from issuetracker.cli.output import show
from issuetracker.cli.running import execute, refuse, stop_on_signals

if TYPE_CHECKING:
    from issuetracker.settings import Settings


def run(
    stages: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LIST", help="Some of fetch, parse and generate, joined by commas. Default: all."
        ),
    ] = None,
) -> None:
    """Run the worker daemon, with the console, the API and metrics on HTTP_ADDR."""

    async def work(settings: "Settings") -> None:
        from issuetracker.operations.connection import open_database
        from issuetracker.web.server import open_server
        from issuetracker.worker.context import open_worker
        from issuetracker.worker.daemon import Daemon, Stage
        from issuetracker.worker.pipeline import PipelineOptions
        from issuetracker.worker.runtime.buses import open_bus
        from issuetracker.worker.runtime.tuning import prefer_throughput

        names = ",".join(stages or Stage).lower().replace(",", " ").split()
        if not names or not set(names) <= set(Stage):
            refuse(f"--stages takes some of {', '.join(Stage)}, joined by commas")
        prefer_throughput(time_slice=0.03)  # A message may wait this long for a busy core.
        stop = stop_on_signals()
        options = PipelineOptions(stop, generic=bool(settings.generic_fallback))
        async with (
            open_server(settings, stop) as server,
            open_database(settings, wait_until=stop) as db,
            open_bus(settings, db) as bus,
            open_worker(settings, db, options) as worker,
            server.serving(worker, bus),
        ):
            await Daemon(worker, bus, [stage for stage in Stage if stage in names]).run()

    execute(work, daemon=True)


def renderer() -> None:
    """Run the headless browser service on RENDERER_ADDR, for workers' RENDERER_URL."""

    async def work(settings: "Settings") -> None:
        try:
            from issuetracker.renderer.service import RendererConfig, StartupError, serve
        except ModuleNotFoundError as error:
            refuse(
                f'the renderer needs {error.name}; install this project with its extra: pip install ".[renderer]"'
            )
        config = RendererConfig(
            *settings.renderer_addr,
            token=settings.renderer_token.get_secret_value() if settings.renderer_token else None,
            allow_networks=settings.allow_networks,
            concurrency=settings.renderer_concurrency,
            chromium_path=settings.chromium_path,
            nameservers=settings.dns_servers,
        )
        try:
            await serve(config, stop_on_signals())
        except StartupError as error:
            refuse(str(error))

    execute(work, daemon=True)


def demo(
    keep: Annotated[
        bool, typer.Option("--keep", help="Stay up afterwards, with the console, until Ctrl-C.")
    ] = False,
) -> None:
    """Show the whole story on bundled sites, with no key and no network."""

    async def work(settings: "Settings") -> None:
        from issuetracker.demo.stage import run_demo

        await run_demo(settings, stop_on_signals(), show, keep=keep)

    execute(work, default_log_level="error")
