import pytest

from issuetracker.renderer import settling
from issuetracker.renderer.settling import Activity, Pulse


def seconds_to_settle(activity, changed=False, loading=False, timers=False, text_chars=0, refresh=None):
    now = 0.0
    while not activity.is_over(now):
        now += 0.125
        activity.feel(Pulse(changed, loading, timers, text_chars, refresh), now)
    return now


@pytest.mark.parametrize(
    ("pulse", "seconds"),
    [
        ({}, 0),
        ({"refresh": 300}, 0),
        ({"refresh": 3}, settling.MAX_PATIENCE_SECONDS),
        ({"timers": True}, settling.MAX_PATIENCE_SECONDS),
        ({"changed": True, "text_chars": 5000}, settling.MAX_PATIENCE_WITH_TEXT_SECONDS),
        ({"loading": True}, settling.MAX_SETTLE_SECONDS),
    ],
)
def test_a_restless_page_is_waited_for_only_so_long(pulse, seconds):
    assert seconds <= seconds_to_settle(Activity(began=0), **pulse) <= seconds + 0.5


def test_a_request_that_never_ends_is_waited_for_up_to_the_limit():
    assert seconds_to_settle(Activity(began=0, requests={"poll"})) == settling.MAX_SETTLE_SECONDS


def test_an_answer_that_just_arrived_gets_time_to_be_shown():
    activity = Activity(began=0)
    settled = seconds_to_settle(activity)
    activity.requests.add("data")
    activity.end_request("data", settled)
    assert not activity.is_over(settled)
