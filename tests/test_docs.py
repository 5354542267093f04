"""The manual says what the code does."""

import logging
import pkgutil
import re
from pathlib import Path

import typer.main

from issuetracker.cli.app import app
from issuetracker.domain.failures import CATALOGUE
from issuetracker.settings import Settings

ROOT = Path(__file__).parents[1]
UNITS = {"KiB": 2**10, "MiB": 2**20, "h": 3600, "days": 86400}

LIMITS = {
    "A URL": "domain.urls:MAX_URL_CHARS",
    "A page, as sent and decoded": "domain.pages:MAX_PAGE_BYTES",
    "Tags in a page": "extract.document.tree:MAX_TAGS",
    "Formatting tags left unclosed, such as `<font>`": "extract.document.excess:MAX_OPEN_FORMATTING",
    "Those of them that differ": "extract.document.excess:MAX_UNLIKE_FORMATTING",
    "Attributes of one element": "extract.document.excess:MAX_ATTRIBUTES",
    "An `.mhtml` file": "operations.inputs:MAX_ARCHIVE_BYTES",
    "A gzipped sitemap, inflated": "extract.screening.precheck:MAX_INFLATED_BYTES",
    "A message, or a line of a `.jsonl` file": "domain.messages:MAX_MESSAGE_BYTES",
    "A message's `metadata` or `headers`": "domain.messages:MAX_METADATA_BYTES",
    "A dead letter's inline original": "domain.settlements:MAX_INLINE_ORIGINAL_BYTES",
    "A rule file": "operations.rule_files:MAX_FILE_BYTES",
    "An examples file": "operations.example_files:MAX_EXAMPLES_BYTES",
    "Examples of a host": "domain.examples:MAX_EXAMPLES_A_HOST",
    "Pages that a repair fetches again": "worker.generate.repairs:PAGES_FETCHED_AGAIN",
    "Items that one click fills in": "operations.clicked_values:MAX_ITEMS",
    "A `path_pattern`": "operations.rule_files:MAX_PATH_PATTERN_BYTES",
    "A selector": "extract.document.css:MAX_SELECTOR_CHARS",
    "One name lookup": "fetch.names:MAX_LOOKUP_SECONDS",
    "Keeping a DNS answer": "fetch.names:MAX_CACHE_SECONDS",
    "Redirects and refreshes": "fetch.client:MAX_REDIRECTS",
    "Frames within frames": "worker.crawl.page_loader:MAX_FRAMES",
    "Attempts at a page behind a wall": "worker.outcomes:MAX_WALL_ATTEMPTS",
    "Response headers": "fetch.transport:MAX_HEADERS",
    "One response header": "fetch.transport:MAX_HEADER_BYTES",
    "gzip members or zstd frames in a body": "domain.packing:MAX_MEMBERS",
    "Stacked content codings": "fetch.bodies:MAX_STACKED_CODINGS",
    "A refresh's wait": "fetch.redirects:MAX_REFRESH_SECONDS",
    "Searched for a refresh": "fetch.redirects:MAX_REFRESH_SCAN_BYTES",
    "robots.txt": "fetch.robots:MAX_ROBOTS_BYTES",
    "Keeping robots.txt": "store.crawl.hosts:MAX_ROBOTS_AGE_SECONDS",
    "`Crawl-delay`": "fetch.robots:MAX_CRAWL_DELAY_SECONDS",
    "`Retry-After`": "domain.failures:MAX_RETRY_AFTER_SECONDS",
    "Links of a list, feed or sitemap": "extract.rules.options:MAX_LINKS",
    "Links of a list without a rule": "extract.listing.teasers:MAX_LINKS",
    "Depth of sitemap indexes": "worker.crawl.discovered_links:MAX_SITEMAP_DEPTH",
    "Feeds and sitemaps that a home page brings": "worker.crawl.discovered_links:MAX_ANNOUNCED",
    "Dated sitemaps of an index, for a source": "worker.crawl.discovered_links:MAX_SITEMAPS_A_VISIT",
    "Fields of a type or a rule": "domain.json_schema:MAX_FIELDS",
    "Nesting of a type's objects and arrays": "domain.json_schema:MAX_DEPTH",
    "A type's name": "domain.record_types:MAX_TYPE_NAME_CHARS",
    "A field's name": "domain.json_schema:MAX_FIELD_NAME_CHARS",
    "Sitemaps below a visit's first index": "worker.crawl.discovered_links:MAX_NESTED_SITEMAPS",
    "The same, in a `crawl`": "worker.crawl.discovered_links:MAX_NESTED_SITEMAPS_A_CRAWL",
    "Items of an array": "extract.rules.apply:MAX_ITEMS",
    "Text of an array": "extract.rules.apply:MAX_ROW_CHARS",
    "Sibling elements that a row spans": "extract.rules.specs:MAX_SPAN",
    "Columns that a `label` can name": "extract.rules.locators.tables:MAX_COLUMNS",
    "Parts of an article": "domain.pages:MAX_ARTICLE_PARTS",
    "JSON-LD blocks": "extract.embedded.jsonld:MAX_BLOCKS",
    "A metadata value": "extract.document.tree:MAX_VALUE_CHARS",
    "A parser process's memory": "worker.runtime.pool_child:MAX_RESIDENT_BYTES",
    "Unread pages": "worker.parse.deferring:MAX_UNREAD",
    "Unread pages of one host": "worker.parse.deferring:MAX_UNREAD_OF_HOST",
    "Hosts in the rule cache": "store.rules.resolver:MAX_CACHED_HOSTS",
    "A rule lookup": "store.rules.resolver:MAX_LOOKUP_SECONDS",
    "Sample pages for a rule": "store.pages.samples:MAX_SAMPLES",
    "A prompt": "domain.prompts:DEFAULT_PROMPT_BYTES",
    "Model calls for one template": "worker.generate.rule_generator:MAX_CALLS_A_TEMPLATE",
    "One step of learning, in CPU time": "worker.pipeline:MAX_LEARNING_SECONDS",
    "One render": "renderer.service:MAX_RENDER_SECONDS",
    "Renders that wait for a slot": "renderer.service:MAX_QUEUED",
    "Waiting for a slot": "renderer.service:MAX_QUEUE_SECONDS",
    "A request to the renderer": "renderer.service:MAX_REQUEST_BYTES",
    "Hops of a render": "renderer.visit:MAX_HOPS",
    "A document's body or DOM": "renderer.traffic:MAX_DOCUMENT_BYTES",
    "Traffic of one render": "renderer.proxy:MAX_TRANSFER_BYTES",
    "Connections of one render": "renderer.proxy:MAX_TUNNELS",
    "A page's script heap, in MB": "renderer.chromium:MAX_SCRIPT_HEAP_MB",
    "The renderer's reply": "fetch.render_client:MAX_REPLY_BYTES",
    "The worker's wait for a render": "fetch.render_client:MAX_REPLY_SECONDS",
    "Hops that the worker accepts": "fetch.render_client:MAX_REPLY_HOPS",
    "A request's body": "web.app:MAX_REQUEST_BYTES",
    "`POST /extract` calls that wait for a slot": "web.api.extract:MAX_WAITING_CALLS",
    "Items on a page of results": "web.params:MAX_PAGE_ITEMS",
    "A search": "operations.listings:MAX_SEARCH_CHARS",
    "Words of a search": "store.records.title_search:MAX_WORDS",
    "Fields of a form": "web.params:MAX_FORM_FIELDS",
    "A preview": "operations.preview:MAX_PREVIEW_CHARS",
    "A login": "web.sessions:MAX_SESSION_SECONDS",
    "An idle transaction": "store.database:MAX_IDLE_TRANSACTION_SECONDS",
    "One query": "store.database:MAX_QUERY_SECONDS",
    "Pooled connections of a worker": "store.database:MAX_CONNECTIONS",
    "The model's audit table": "store.retention:MAX_AUDIT_SECONDS",
    "The console's charts": "store.retention:MAX_ACTIVITY_SECONDS",
    "The headers of a WARC record": "operations.warc.records:MAX_HEADER_BYTES",
    "`--depth`": "domain.scope:MAX_DEPTH",
    "`--include` and `--exclude` together": "domain.scope:MAX_PATTERNS_BYTES",
    "Links followed from one page": "extract.listing.survey:MAX_SURVEYED_LINKS",
    "Pages of like paths that bring nothing new": "store.crawl.walks:MAX_BARREN_PAGES",
    "Items of a list that decide whether its next page is too old": "worker.crawl.scoped_links:MAX_PREVIOUS_ITEMS",
    "Remembering the links that a source followed": "store.crawl.walks:MAX_SOURCE_LINK_SECONDS",
    "Rechecking an item that has left its list": "store.crawl.watched:MAX_UNLISTED_SECONDS",
    "Variants of a product": "extract.product.merging:MAX_VARIANTS",
    "Nesting of lists and quotes in a formatted body": "extract.article.formats.pieces:MAX_NESTING",
    "Other hosts' rules validated for a new host": "learn.borrowing.proposing:MAX_TRIED",
    "A webhook's answer": "worker.publish.webhooks.endpoint:MAX_POST_SECONDS",
    "A webhook message's wait": "store.webhooks:MAX_WAITING_SECONDS",
    "An interrupted `crawl`": "store.retention:MAX_INTERRUPTED_CRAWL_SECONDS",
}


def page(name):
    return (ROOT / "docs" / name).read_text()


def rows(name):
    lines = [line for line in page(name).splitlines() if line.startswith("| ")]
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]


def test_the_failure_table_is_the_catalogue():
    documented = {row[0].strip("`"): row[1:5] for row in rows("failures.md") if row[0].startswith("`")}
    assert documented == {
        code: [
            handling.failure_class,
            "yes" if handling.escalates else "no",
            logging.getLevelName(handling.log_level).lower(),
            handling.metric_label,
        ]
        for code, handling in CATALOGUE.items()
    }


def test_the_limits_are_the_codes_own():
    def amount(text):
        number, _, unit = text.partition(" ")
        return int(number.replace(",", "")) * UNITS.get(unit, 1)

    documented = {what: amount(limit) for what, limit, _ in rows("limits.md")[1:] if limit}
    assert documented == {what: pkgutil.resolve_name(f"issuetracker.{name}") for what, name in LIMITS.items()}


def test_every_setting_is_documented_and_the_example_file_is_valid():
    documented = {name.lower() for row in rows("settings.md") for name in re.findall(r"`(\w+)`", row[0])}
    assert documented == set(Settings.model_fields)
    example = dict(re.findall(r"^#?([A-Z_]+)=(.*)", (ROOT / ".env.example").read_text(), re.MULTILINE))
    assert {name.lower() for name in example} <= documented
    assert Settings.model_validate({name.lower(): value for name, value in example.items() if value})


def test_every_command_is_documented():
    listed = [re.findall(r"\w+", row[0]) for row in rows("commands.md")]
    for name, command in typer.main.get_command(app).commands.items():
        words = {word for row in listed if row[:1] == [name] for word in row}
        assert {name, *getattr(command, "commands", ())} <= words


def test_the_python_examples_run():
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page("python.md"), re.DOTALL):
        exec(example, names)
    assert names["article"].main_content.startswith("It sails")


def test_links_between_pages_lead_somewhere():
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
            target = path.parent / file if file else path
            assert target.exists(), f"{path.name} links to {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in anchors, f"{path.name} links to {file}#{anchor}"
