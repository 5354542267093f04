"""The hosts, and all that is known of one."""

from contextlib import suppress

from aiohttp import web

from issuetracker.domain.rules import host_patterns
from issuetracker.domain.sites import RenderMode
from issuetracker.learn.drift.health import Health
from issuetracker.operations import listings, review, sites
from issuetracker.operations.errors import OperationError
from issuetracker.operations.listings import Paging
from issuetracker.store.crawl import leftovers, retries, sources
from issuetracker.store.crawl.hosts import SharedHosts
from issuetracker.store.pages import failures
from issuetracker.store.pages.failures import FailureFilter
from issuetracker.store.records.records import RecordFilter
from issuetracker.store.reports import failing, host_reports
from issuetracker.store.rules import generations, rules
from issuetracker.web import params
from issuetracker.web.console import site_form
from issuetracker.web.console.pages import page, redirect
from issuetracker.web.console.wording import host_path, plural
from issuetracker.web.params import ID
from issuetracker.web.replies import missing
from issuetracker.web.services import db_of, types_of, worker_of

MAX_HISTORY_ROWS = 50
MAX_SOURCES = 100
MAX_RECORDS = 10

routes = web.RouteTableDef()


def _host(request: web.Request) -> str:
    return sites.host_pattern_of(params.text(request.match_info, "host"))


def _as_stored(search: str) -> str:
    """A pasted URL, or a name in Korean, finds its host too."""
    with suppress(OperationError):
        if "://" in search or not search.isascii():
            return sites.host_pattern_of(search)
    return search.lower()


@routes.get("/hosts")
async def list_hosts(request: web.Request) -> web.Response:
    search = _as_stored(params.text(request.query, "q"))
    listing = await listings.list_hosts(db_of(request), search, params.paging(request.query))
    return await page(request, "hosts.html", listing=listing, cap=host_reports.MAX_COUNTED)


@routes.get("/hosts/{host}")
async def show_host(request: web.Request) -> web.Response:
    db, host = db_of(request), _host(request)
    patterns = list(dict.fromkeys(host_patterns(host)))
    covering = [rule for pattern in patterns for rule in await rules.list_rules(db, host_pattern=pattern)]
    return await page(
        request,
        "host.html",
        host=host,
        state=await SharedHosts(db).state(host),
        rules=sorted(covering, key=lambda rule: (not rule.enabled, rule.target_type, -rule.version)),
        replaced=[r.id for r in covering if r.enabled and not await rules.is_current(db, r.id or 0, host)],
        history=await host_reports.rule_history(db, patterns, MAX_HISTORY_ROWS),
        health=[(row, Health.from_json(row["health"])) for row in await host_reports.rule_health(db, host)],
        parked=await host_reports.parked_by_cause(db, host),
        setbacks=await generations.setbacks(db, host),
        failures=await failures.summary(db, FailureFilter(host=host)),
        retrying=await retries.count(db, host),
        failing_sources=await failing.sources(db, 1, host),
        led_from=await sources.leading_to(db, host, MAX_SOURCES),
        site=await sites.describe_site(db, host),
        default_delay=worker_of(request).settings.crawl_delay,
        render_modes=list(RenderMode),
        types=await types_of(request),
        sources=await listings.list_sources(db, host, Paging(MAX_SOURCES)),
        records=(await listings.list_records(db, RecordFilter(host), Paging(MAX_RECORDS))).items,
    )


@routes.post("/hosts/{host}/settings")
async def change_settings(request: web.Request) -> web.Response:
    host, form = _host(request), await params.form(request)
    await sites.change_site(db_of(request), host, site_form.changes_in(form), inherit=True)
    return redirect(host_path(host), "Saved. All workers use these settings now.")


@routes.post("/hosts/{host}/resume")
async def resume_host(request: web.Request) -> web.Response:
    await SharedHosts(db_of(request)).resume(_host(request))
    return redirect(host_path(_host(request)), "The host's pause has ended.")


@routes.post("/hosts/{host}/parked/discard")
async def discard_parked(request: web.Request) -> web.Response:
    host, form = _host(request), await params.form(request)
    kind, code = params.text(form, "target_type"), params.text(form, "code")
    count = await leftovers.discard_parked(db_of(request), host, kind, code)
    return redirect(host_path(host), f"Discarded {plural(count, 'parked page')}.")


@routes.post("/hosts/{host}/setback/dismiss")
async def dismiss_setback(request: web.Request) -> web.Response:
    host, form = _host(request), await params.form(request)
    await leftovers.dismiss_setback(db_of(request), host, params.text(form, "target_type"))
    return redirect(host_path(host), "Dismissed. While pages are parked, a rule for them is attempted again.")


@routes.post("/hosts/{host}/regenerate")
async def ask_for_rules(request: web.Request) -> web.Response:
    kind = params.target_type(await params.form(request), await types_of(request))
    kinds = await review.regenerate(db_of(request), _host(request), kind)
    return redirect(host_path(_host(request)), f"Asked for a new {' and '.join(kinds)} rule.")


@routes.post("/sources")
async def add_source(request: web.Request) -> web.Response:
    form, settings = await params.form(request), worker_of(request).settings
    url, kind = params.text(form, "url"), params.target_type(form, await types_of(request))
    [source] = await sites.add_sources(db_of(request), settings, [url], every=None, target_type=kind)
    return redirect(
        host_path(source["host"]), "Added the source. It is visited now, and then as often as it changes."
    )


@routes.post(f"/hosts/{{host}}/sources/{ID}/visit")
async def visit_source(request: web.Request) -> web.Response:
    if not await sources.visit_now(db_of(request), params.path_id(request)):
        raise missing("such source")
    return redirect(
        host_path(_host(request)), "The source is visited now. Reload in a moment to see the result."
    )


@routes.post(f"/hosts/{{host}}/sources/{ID}/remove")
async def remove_source(request: web.Request) -> web.Response:
    await sites.remove_source(db_of(request), request.match_info["id"])
    return redirect(host_path(_host(request)), "Removed the source and its own failures. Its records stay.")
