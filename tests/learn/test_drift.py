import json
import random

import pytest

from issuetracker.domain.built_in_types import LIST_TYPE, PAGE_TYPE
from issuetracker.domain.readings import FieldReading, Observation
from issuetracker.domain.record_types import LIST, PAGE
from issuetracker.domain.rules import Rule
from issuetracker.learn.drift.alarms import advance
from issuetracker.learn.drift.health import Health
from tests.support.reading import LIST_SELECTORS, PAGE_SELECTORS, article_html, html_page, read
from tests.support.sample_sets import learn, list_page, news_page, page, read_with, sample_set_of
from tests.support.user_types import BOOLEAN, INTEGER, TEXT, array, object_of, options_for


def good(n, **changes):
    fields = {
        "title": FieldReading(50, True, 1000 + n),
        "main_content": FieldReading(1500 + n % 7 * 400, None, 5000 + n),
        "author": FieldReading(12, True, 7),
    }
    return Observation(f"{n:032x}", True, fields | changes)


def failed(n):
    return Observation(
        f"{n:032x}", False, {"title": FieldReading(50, True, n), "main_content": FieldReading(0)}
    )


def after(*runs, kind=PAGE_TYPE):
    """One page at a time, through storage, as a worker would."""
    health = Health()
    for observation in (observation for run in runs for observation in run):
        health = Health.from_json(json.loads(json.dumps(advance(health, [observation], kind).to_json())))
    return health


def well(count, start=0):
    return [good(n) for n in range(start, start + count)]


@pytest.mark.parametrize("history", [0, 3, 100])
def test_one_odd_page_raises_no_alarm_however_often_it_comes(history):
    health = after(well(history), [failed(999)] * 10)
    assert (health.alarm, health.pages_seen) == (None, history + 1)


@pytest.mark.parametrize("history", [0, 3, 100])
def test_a_redesign_alarms_after_three_pages(history):
    health = after(well(history), map(failed, (901, 902, 903)))
    assert "failed on 3" in health.alarm
    assert health.suspect_page_ids == tuple(f"{n:032x}" for n in (903, 902, 901))


def test_a_batch_alarms_as_single_pages_do():
    assert advance(Health(), [*well(500), *map(failed, range(900, 904))], PAGE_TYPE).alarm


def test_a_redesign_of_half_the_site_alarms():
    assert after(well(50), (failed(n) if n % 2 else good(n) for n in range(100, 116))).alarm


def test_a_site_with_its_usual_share_of_odd_pages_stays_quiet():
    dice, health = random.Random(1), Health()
    for n in range(600):
        odd = good(n, author=FieldReading(0)) if dice.random() < 0.3 else good(n)
        health = advance(health, [failed(n) if dice.random() < 0.1 else odd], PAGE_TYPE)
        assert health.alarm is None


@pytest.mark.parametrize("history", [5, 100])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda n: {"author": FieldReading(0)}, "author is no longer found"),
        (lambda n: {"main_content": FieldReading(120, None, n)}, "main_content is far shorter"),
        (lambda n: {"main_content": FieldReading(90_000, None, n)}, "main_content is far longer"),
        (lambda n: {"main_content": FieldReading(2000, None, 42)}, "main_content is the same text"),
        (lambda n: {"title": FieldReading(50, False, n)}, "title disagrees"),
    ],
)
def test_a_rule_that_still_matches_but_reads_wrongly_alarms(history, change, words):
    assert after(well(history), [good(900, **change(900))]).alarm is None
    assert words in after(well(history), (good(n, **change(n)) for n in range(900, 905))).alarm


def test_a_field_that_never_filled_or_agreed_raises_no_alarm():
    assert (
        after(good(n, author=FieldReading(0), title=FieldReading(9, False, n)) for n in range(1, 60)).alarm
        is None
    )


def test_a_lasting_fault_never_becomes_the_usual():
    assert after(well(20), (good(n, main_content=FieldReading(99, None, n)) for n in range(100, 400))).alarm


def test_the_alarm_clears_when_the_rule_reads_well_again_and_can_return():
    broken = [*well(20), *map(failed, range(100, 140))]
    assert after(broken, well(1, 200)).alarm
    assert after(broken, well(4, 200)).alarm is None
    assert after(broken, well(4, 200), [failed(300)]).alarm is None
    assert after(broken, well(4, 200), map(failed, range(300, 303))).alarm


def test_replaying_the_failed_pages_with_success_clears_the_alarm():
    assert after(well(9), map(failed, (901, 902, 903)), well(3, 901)).alarm is None


def test_a_list_page_that_keeps_failing_alarms_until_it_reads_again():
    proposals = learn(sample_set_of([list_page(0)], LIST))
    text = "<h1>Latest</h1>" + "".join(
        f'<p><a href="/news/{n}">The ferry is late again, day {n}</a></p>' for n in range(9)
    )
    reads = read_with(proposals, list_page(0)).observation
    fails = read_with(proposals, page(list_page(0).url, text, target_type=LIST)).observation
    assert after([reads] * 30, [fails], kind=LIST_TYPE).alarm is None
    assert after([fails] * 3, kind=LIST_TYPE).suspect_page_ids == (fails.page_id,)
    assert after([reads] * 30, [fails] * 3, kind=LIST_TYPE).alarm
    assert after([reads] * 30, [fails] * 3, [reads] * 4, kind=LIST_TYPE).alarm is None


def test_one_failing_list_among_many_alarms():
    visits = [Observation(str(n), n != 0, {"item_link": FieldReading(20 * (n != 0))}) for n in range(20)]
    assert after(visits * 3, kind=LIST_TYPE).suspect_page_ids == ("0",)


def test_health_by_field_comes_from_real_readings_and_stays_small():
    proposals = learn(sample_set_of([news_page(n) for n in range(3)]))
    health = after([read_with(proposals, news_page(n)).observation for n in range(19)])
    title = health.by_field()["title"]
    assert (health.alarm, title.fill_rate, title.agreement) == (None, 1, 1)
    assert len(json.dumps(health.to_json())) < 6000


def test_health_that_an_earlier_release_stored_goes_on():
    stored = {
        "pages_seen": 40,
        "window": [
            [str(n), True, {"title": [50, True, 7], "main_content": [900, None, n]}] for n in (1, 2, 3)
        ],
        "history": {"failed:": [0, 24]},
        "usual_lengths": {"main_content": [6.8, 40]},
        "failing_lists": {},
        "raised": [],
    }
    health = advance(Health.from_json(stored), [good(4, title=FieldReading(50, True, 7))], PAGE_TYPE)
    assert health.alarm == "title is the same text on 4 of the last 4 pages"
    assert health.usual_lengths["main_content"][1] == 41


def alarm_after(name, schema, selectors, pages):
    options = options_for(name, schema)
    rule = Rule("post.example", name, selectors)
    readings = [
        read(html, rule, options=options, url=f"https://post.example/{n}", target_type=name)
        for n, html in enumerate(pages)
    ]
    return after([reading.observation for reading in readings], kind=options.types[name]).alarm


LOT = object_of(
    ["title", "status", "open", "seller", "bids"],
    title=TEXT,
    status={"enum": ["live", "sold"]},
    open=BOOLEAN,
    seller=TEXT,
    name=TEXT,
    reserve=INTEGER,
    bids=array(object_of(["amount"], amount=INTEGER, by=TEXT)),
)
LOT_RULE = {
    "fields": {name: {"css": f".{name}"} for name in LOT["properties"]}
    | {"bids": {"css": "li", "fields": {"amount": {"css": "b"}, "by": {"css": "i"}}}}
}


def lot(n, bids=20, amount="7", by="Ada", **changes):
    values = {"title": f"Lot {n}", "status": "live", "open": "No", "seller": "Quay & Co", "name": f"N{n}"}
    cells = "".join(f'<p class="{k}">{v}</p>' for k, v in (values | {"reserve": 0} | changes).items())
    rows = f"<li><b>{amount}</b><i>{by}</i></li>" + f"<li><b>5</b><i>{by}</i></li>" * (bids - 1)
    return article_html(after=f"{cells}<ul>{rows}</ul>")


@pytest.mark.parametrize(
    ("change", "alarm"),
    [
        ({"reserve": ""}, "reserve is no longer found on 8 of the last 16 pages"),
        ({"reserve": "ask us"}, "reserve is no longer found on 8 of the last 16 pages"),
        ({"by": ""}, "bids.by is no longer found on 8 of the last 16 pages"),
        ({"title": ""}, "the rule failed on 8 of the last 16 pages, for lack of title"),
        ({"status": "gone"}, "the rule failed on 8 of the last 16 pages, for lack of status"),
        ({"amount": "many"}, "the rule failed on 8 of the last 16 pages, for lack of bids.amount"),
        ({"title": "Sign in"}, "title is the same text on 8 of the last 16 pages"),
        ({"bids": 1}, "bids is far shorter than usual on 8 of the last 16 pages"),
        ({"name": "Unnamed"}, None),
    ],
)
def test_an_alarm_names_the_field_of_a_users_type(change, alarm):
    pages = [*map(lot, range(10)), *(lot(n, **change) for n in range(10, 18))]
    assert alarm_after("lot", LOT, LOT_RULE, pages) == alarm


def test_a_users_field_that_always_held_one_value_raises_no_alarm():
    assert alarm_after("lot", LOT, LOT_RULE, map(lot, range(50))) is None


def test_an_enum_or_boolean_that_settles_on_one_value_raises_no_alarm():
    mixed = [lot(n, status="sold", open="Yes") for n in range(3)]
    assert alarm_after("lot", LOT, LOT_RULE, [*mixed, *map(lot, range(3, 30))]) is None


def test_a_short_run_of_one_value_raises_no_alarm():
    pages = [lot(n, seller="Quay & Co" if 20 <= n < 26 else f"Seller {n}") for n in range(26)]
    assert alarm_after("lot", LOT, LOT_RULE, pages) is None


@pytest.mark.parametrize(
    ("required", "alarm"),
    [
        ([], "press is no longer found on 5 of the last 10 pages"),
        (["press"], "the rule failed on 5 of the last 10 pages, for lack of press"),
    ],
)
def test_a_field_added_to_articles_counts(required, alarm):
    pages = [
        article_html(f"Story {n}", [f"Story {n} goes on. " * 20], after="<cite>Gazette</cite>" * (n < 5))
        for n in range(10)
    ]
    selectors = PAGE_SELECTORS | {"fields": {"press": {"css": "cite"}}}
    assert alarm_after(PAGE, object_of(required, press=TEXT), selectors, pages) == alarm


@pytest.mark.parametrize(
    ("required", "changed", "alarm"),
    [
        ([], "<p><i>Ada</i><u>Town</u></p>", "links.views is no longer found on 5 of the last 10 pages"),
        ([], "<b>3</b><p><i>Ada</i></p>", "links.by.desk is no longer found on 5 of the last 10 pages"),
        (["views"], "<b>new</b>", "the rule failed on 5 of the last 10 pages, for lack of links.views"),
    ],
)
def test_a_field_of_a_lists_items_counts(required, changed, alarm):
    def board(cells):
        items = "".join(f'<li><a href="/news/{n}">Story {n}</a>{cells}</li>' for n in range(9))
        return html_page(f'<ul class="news">{items}</ul>')

    schema = object_of(links=array(object_of(required, views=INTEGER, by=object_of(name=TEXT, desk=TEXT))))
    fields = {"views": {"css": "b"}, "by": {"css": "p", "fields": {"name": "i", "desk": "u"}}}
    selectors = LIST_SELECTORS | {"item_container": LIST_SELECTORS["item_container"] | {"fields": fields}}
    pages = [board("<b>3</b><p><i>Ada</i><u>Town</u></p>")] * 5 + [board(changed)] * 5
    assert alarm_after(LIST, schema, selectors, pages) == alarm
