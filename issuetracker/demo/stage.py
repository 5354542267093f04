"""Sets the demo up apart from the user's own data, and clears it away afterwards."""

import asyncio
import tempfile
from collections.abc import Callable
from contextlib import AsyncExitStack
from ipaddress import ip_network
from pathlib import Path

from issuetracker.demo.sites import DemoSites
from issuetracker.demo.story import Story
from issuetracker.operations.connection import open_database
from issuetracker.settings import Settings
from issuetracker.web.server import open_server
from issuetracker.worker.context import open_worker
from issuetracker.worker.daemon import Daemon, Stage
from issuetracker.worker.pipeline import PipelineOptions
from issuetracker.worker.runtime.buses import open_bus


def _demo_settings(settings: Settings, data_dir: Path) -> Settings:
    """Only the user's model and console settings carry over."""
    kept = {
        name: getattr(settings, name)
        for name in settings.model_fields_set
        if name.startswith("llm_") or name.endswith("_api_key") or name in ("http_addr", "api_token")
    }
    return Settings(
        **kept,
        data_dir=data_dir,
        allow_networks=(ip_network("127.0.0.1/32"), ip_network("::1/128")),
        crawl_delay=0.02,
        sample_wait=1.0,
        source_min_interval=0.5,
        source_max_interval=1.0,
    )


async def run_demo(
    settings: Settings, stop: asyncio.Event, tell: Callable[[str], None], *, keep: bool
) -> None:
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="issuetracker-demo-"))
        settings, sites = _demo_settings(settings, Path(folder)), DemoSites()
        server = await stack.enter_async_context(open_server(settings, stop, any_port=True)) if keep else None
        tell("Starting a throwaway PostgreSQL, four invented sites on loopback, and the worker.")
        db = await stack.enter_async_context(open_database(settings))
        await stack.enter_async_context(sites.serving())
        bus = await stack.enter_async_context(open_bus(settings, db))
        worker = await stack.enter_async_context(open_worker(settings, db, PipelineOptions(stop)))
        if server:
            await stack.enter_async_context(server.serving(worker, bus))
        if worker.model.usable:
            tell(f"The model ({', '.join(settings.llm_provider)}) writes the rules.")
        else:
            tell("No model is set up (LLM_ENABLED and a key), so the model-free proposer writes the rules.")
        story = Story(worker, sites, tell)

        async def play() -> None:
            proposal = await story.play()
            if server:
                tell(f"\nReview it at {server.url}/rules/{proposal.id}")
                tell("Ctrl-C ends the demo and removes its data.")
                return
            await story.take_back(proposal.source_name)
            tell(
                "\nNext: `issuetracker demo --keep` opens the console, and `issuetracker crawl URL` reads your own site."
            )
            stop.set()

        playing = asyncio.create_task(play())
        playing.add_done_callback(
            lambda task: stop.set() if not task.cancelled() and task.exception() else None
        )
        await Daemon(worker, bus, list(Stage)).run()
        if not playing.cancel():
            playing.result()
