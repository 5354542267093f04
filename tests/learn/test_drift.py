import json
import random

import pytest

from issuetracker.domain.readings import FieldReading, Observation
from issuetracker.domain.record_types import LIST
from issuetracker.learn.drift import Health, advance
from tests.support.sample_sets import learn, list_page, news_page, page, read_with, sample_set_of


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


def after(*runs, kind=None):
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
    assert advance(Health(), [*well(500), *map(failed, range(900, 904))]).alarm


def test_a_redesign_of_half_the_site_alarms():
    assert after(well(50), (failed(n) if n % 2 else good(n) for n in range(100, 116))).alarm


def test_a_site_with_its_usual_share_of_odd_pages_stays_quiet():
    dice, health = random.Random(1), Health()
    for n in range(600):
        odd = good(n, author=FieldReading(0)) if dice.random() < 0.3 else good(n)
        health = advance(health, [failed(n) if dice.random() < 0.1 else odd])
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
    assert after([reads] * 30, [fails]).alarm is None
    assert after([fails] * 3, kind=LIST).suspect_page_ids == (fails.page_id,)
    assert after([reads] * 30, [fails] * 3).alarm
    assert after([reads] * 30, [fails] * 3, [reads] * 4).alarm is None


def test_one_failing_list_among_many_alarms():
    visits = [Observation(str(n), n != 0, {"item_link": FieldReading(20 * (n != 0))}) for n in range(20)]
    assert after(visits * 3).suspect_page_ids == ("0",)


def test_health_by_field_comes_from_real_readings_and_stays_small():
    proposals = learn(sample_set_of([news_page(n) for n in range(3)]))
    health = after([read_with(proposals, news_page(n)).observation for n in range(19)])
    title = health.by_field()["title"]
    assert (health.alarm, title.fill_rate, title.agreement) == (None, 1, 1)
    assert len(json.dumps(health.to_json())) < 6000
