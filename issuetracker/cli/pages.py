"""Commands that take pages in: crawl, submit, extract and learn."""

from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from enum import StrEnum
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any

import typer

from issuetracker.cli.options import (
    ExamplesFile,
    FromFile,
    Inputs,
    Output,
    RuleFile,
    Schema,
    TimeZone,
    Type,
    Urls,
)
from issuetracker.cli.output import Lines, destination, plural, progress_bar, show_json
from issuetracker.cli.running import INTERRUPTED, SOME_FAILED, execute, refuse, say, stop_on_signals
from issuetracker.cli.scope_options import Depth, Exclude, Include, PublishedAfter, given_scope

if TYPE_CHECKING:
    from issuetracker.domain.sites import SiteSettings
    from issuetracker.settings import Settings
    from issuetracker.store.database import Database
    from issuetracker.worker.pipeline import Pipeline


class PriorityName(StrEnum):
    HIGH = "high"
    NORMAL = "normal"
    LOW = "low"


def _with_parser(work: Callable[["Settings"], Coroutine[Any, Any, int]], *modules: str) -> int:
    """The first parser loads its code while we load ours, and not once the first page is there."""
    from issuetracker.worker.runtime.process_pool import early_process

    with early_process("issuetracker.extract.read", *modules):
        return execute(work)


def crawl(
    urls: Annotated[
        list[str] | None,
        typer.Argument(metavar="[URL]...", help="Pages, lists, feeds, sitemaps or home pages."),
    ] = None,
    from_file: FromFile = None,
    target_type: Type = None,
    schema: Schema = None,
    examples: ExamplesFile = None,
    rule: RuleFile = None,
    output: Output = None,
    limit: Annotated[
        int | None, typer.Option(min=0, help="Take at most this many articles from lists.")
    ] = None,
    depth: Depth = None,
    include: Include = None,
    exclude: Exclude = None,
    published_after: PublishedAfter = None,
    restart: Annotated[bool, typer.Option("--restart", help="Do not resume an interrupted run.")] = False,
) -> None:
    """Fetch, read and store these URLs and the articles they list.

    Prints one JSON line for each record or failure. After Ctrl-C, the same command resumes.
    With --depth, --include, --exclude or --published-after, it stays on the site.
    With --schema or --examples, each host's rule is learned from its first pages and used at once.
    """
    from issuetracker.worker.runtime.tuning import prefer_throughput

    if not urls and not from_file:
        refuse("give a URL to crawl, or --from-file")
    scope = given_scope(depth, include, exclude, published_after)

    async def work(settings: "Settings") -> int:
        from issuetracker.domain.scope import in_words
        from issuetracker.operations import crawl as operation
        from issuetracker.operations.command_types import CommandTypes
        from issuetracker.operations.connection import open_database
        from issuetracker.operations.example_files import read_examples_file
        from issuetracker.operations.rule_files import rules_to_apply
        from issuetracker.operations.url_lists import listed_urls

        listed = listed_urls(from_file) if from_file else iter(())
        # Reading the first line now reports a missing file before --output is overwritten.
        starts = chain(urls or (), filter(None, [next(listed, None)]), listed)
        types = CommandTypes(settings, schema=schema)
        asked = await types.asked(target_type)
        rules = await rules_to_apply(rule, types, asked)
        taught = await read_examples_file(examples, types, asked) if examples else None
        request = operation.CrawlRequest(starts, asked, rules, limit, restart, types.draft, taught, scope)
        left_out: dict[str, int] = {}
        stop = stop_on_signals()
        async with open_database(settings) as db:
            with destination(output) as stream, progress_bar("Crawling", results_on_stdout=not output) as bar:
                lines = Lines(stream, bar)
                audience = operation.Audience(lines.write, bar.set_total, left_out.update)
                done = await operation.crawl(settings, db, request, audience, stop)
        say(f"{plural(lines.records, 'record')}, {plural(lines.failures, 'failure')}.")
        if not done:
            say("Stopped. Run the same command again to resume.")
            return INTERRUPTED
        for sentence in in_words(left_out, depth):
            say(f"{sentence}.")
        if lines.provisional:
            these = f"{lines.provisional} {'is' if lines.provisional == 1 else 'are'}"
            say(f"{these} provisional (via: generic). `issuetracker rules list` shows the proposals.")
        return SOME_FAILED if lines.failures else 0

    prefer_throughput(time_slice=0.1)  # The most that Linux gives.
    raise typer.Exit(_with_parser(work))


def submit(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="INPUT...", help="A URL, a .jsonl file, a .warc or .warc.gz archive, or an HTML file."
        ),
    ] = None,
    from_file: FromFile = None,
    urls: Urls = None,
    target_type: Type = None,
    priority: Annotated[
        PriorityName, typer.Option(case_sensitive=False, help="Of crawl jobs.")
    ] = PriorityName.NORMAL,
) -> None:
    """Publish crawl jobs (URLs) or raw content (files) for the daemon.

    An input that cannot be published is printed as a failure, and the others go through.
    """
    if not inputs and not from_file:
        refuse("give a URL or a file to submit, or --from-file")

    async def work(settings: "Settings") -> int:
        from issuetracker.bus.postgres.bus import PostgresBus
        from issuetracker.domain.built_in_types import BUILT_IN_TYPES
        from issuetracker.domain.jobs import Priority
        from issuetracker.operations import submit as operation
        from issuetracker.operations.command_types import CommandTypes
        from issuetracker.operations.connection import has_database, open_database
        from issuetracker.operations.inputs import BadInput, job_for, read_inputs
        from issuetracker.operations.url_lists import listed_urls
        from issuetracker.worker.runtime.buses import kafka_bus

        # A producer's machine may know only the broker. The daemon then checks a type's name.
        is_remote = settings.kafka_bootstrap_servers and not has_database(settings)
        types = None if is_remote else CommandTypes(settings)
        if types:
            await types.asked(target_type)
        elif target_type and target_type not in BUILT_IN_TYPES:
            say(f"warning: with no database here, only the daemon can tell whether {target_type} is a type")
        listed = (job_for(url, target_type) for url in (listed_urls(from_file) if from_file else ()))
        items = chain(read_inputs(inputs or (), urls or (), target_type, need_address=True), listed)
        async with AsyncExitStack() as stack:
            opened: list[Database] = []

            async def database() -> "Database":
                if not opened:
                    opened.append(await stack.enter_async_context(open_database(settings)))
                return opened[0]

            bus = kafka_bus(settings) or PostgresBus(await database())
            stack.push_async_callback(bus.close)
            await bus.start()
            with destination(None) as stream, progress_bar("Submitting") as bar:
                refused, sent = Lines(stream, bar), 0
                async for item in operation.submit(bus, database, items, Priority[priority.name], types):
                    if isinstance(item, BadInput):
                        refused.write(item.to_json())
                    else:
                        sent += 1
                        bar.advance()
        say(
            f"Submitted {plural(sent, 'input')}"
            + (f"; {refused.failures} refused." if refused.failures else ".")
        )
        return SOME_FAILED if refused.failures else 0

    raise typer.Exit(execute(work))


def _site(time_zone: str | None) -> "SiteSettings":
    from issuetracker.domain.sites import SiteSettings

    try:
        return SiteSettings.from_json({"time_zone": time_zone})
    except ValueError as error:
        refuse(str(error))


def _report_model(settings: "Settings", pipeline: "Pipeline") -> None:
    if settings.llm_enabled:
        model = pipeline.model
        say(
            f"{plural(model.calls, 'model call')} of at most {settings.llm_daily_limit}, {plural(model.tokens, 'token')}."
        )


def extract(
    inputs: Inputs,
    urls: Urls = None,
    target_type: Type = None,
    schema: Schema = None,
    rule: RuleFile = None,
    time_zone: TimeZone = None,
) -> None:
    """Read pages with no database: one JSON line for each, in order.

    A page that no rule in --rule covers is read generically.
    """

    async def work(settings: "Settings") -> int:
        from issuetracker.operations import offline
        from issuetracker.operations.command_types import CommandTypes
        from issuetracker.operations.inputs import are_few, read_inputs
        from issuetracker.operations.rule_files import rules_to_apply
        from issuetracker.worker.pipeline import PipelineOptions, open_pipeline

        types = CommandTypes(settings, schema=schema)
        asked = await types.asked(target_type)
        items = read_inputs(inputs, urls or (), asked)
        options = PipelineOptions(
            generic=True,
            file_rules=await rules_to_apply(rule, types, asked),
            file_types=types.from_file,
            find_types=types.including,
            default_site=_site(time_zone),
            asked_type=asked,
            few_pages=are_few(inputs),
        )
        async with open_pipeline(settings, None, options) as pipeline:
            with destination(None) as stream, progress_bar("Reading", results_on_stdout=True) as bar:
                lines = Lines(stream, bar)
                async for line in offline.extract(pipeline, items):
                    lines.write(line)
            _report_model(settings, pipeline)
        return SOME_FAILED if lines.failures else 0

    raise typer.Exit(_with_parser(work))


def learn(
    inputs: Inputs,
    urls: Urls = None,
    target_type: Type = None,
    schema: Schema = None,
    examples: ExamplesFile = None,
    time_zone: TimeZone = None,
) -> None:
    """Learn rules from sample pages with no database, and print them as JSON.

    Give about five pages of each site, and for fields of your own, the values of one of them in --examples.
    The model is used only if LLM_ENABLED is on.
    """

    async def work(settings: "Settings") -> int:
        from issuetracker.operations import learning
        from issuetracker.operations.command_types import CommandTypes
        from issuetracker.operations.example_files import read_examples_file
        from issuetracker.operations.inputs import are_few, read_inputs
        from issuetracker.operations.rule_files import learned_json
        from issuetracker.worker.pipeline import PipelineOptions, open_pipeline

        types = CommandTypes(settings, schema=schema)
        asked = await types.asked(target_type)
        taught = await read_examples_file(examples, types, asked) if examples else None
        items = read_inputs(inputs, urls or (), asked)
        options = PipelineOptions(
            file_types=types.from_file,
            find_types=types.including,
            default_site=_site(time_zone),
            asked_type=asked,
            few_pages=are_few(inputs),
        )
        async with open_pipeline(settings, None, options) as pipeline:
            with progress_bar("Learning") as bar:
                rules, complete = await learning.learn(pipeline, items, taught, bar.advance)
            _report_model(settings, pipeline)
        show_json([learned_json(rule) for rule in rules])
        return 0 if complete else SOME_FAILED

    raise typer.Exit(_with_parser(work, "issuetracker.learn.learner"))
