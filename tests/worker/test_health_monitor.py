"""Among many hosts, which of them a flush judges."""

import pytest

from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import Observation, Reading
from issuetracker.domain.rules import Rule
from issuetracker.worker.parse import health
from issuetracker.worker.parse.reader import ReadResult

RULE = Rule("*.example", "page", {}, id=1)
HOSTS = [f"site{number}.example" for number in range(30)]


def observe(monitor, host, number, ok=True):
    reading = Reading("page", rule=RULE, observation=Observation(f"page-{number}", ok))
    monitor.observe(ReadResult(reading, RawPage(f"https://{host}/{number}", b"")))


async def pages_seen(db):
    return dict(await db.fetch("SELECT host, (health ->> 'pages_seen')::int FROM rule_health"))


@pytest.fixture
def monitor(db, monkeypatch):
    """Every host has one page, which time alone does not make due."""
    monkeypatch.setattr(health, "MAX_WAIT_SECONDS", 3600.0)
    monitor = health.HealthMonitor(db)
    for host in HOSTS:
        observe(monitor, host, 0)
    return monitor


async def test_hosts_take_turns_and_lose_no_page_by_waiting(db, monitor):
    await monitor.flush()
    assert await pages_seen(db) == dict.fromkeys(HOSTS[:8], 1)
    for host in HOSTS:
        observe(monitor, host, 1)
    await monitor.flush()
    assert await pages_seen(db) == dict.fromkeys(HOSTS[:8], 1) | dict.fromkeys(HOSTS[8:16], 2)
    await monitor.flush(is_last=True)
    assert await pages_seen(db) == dict.fromkeys(HOSTS, 2)


async def test_a_failing_rule_raises_its_alarm_ahead_of_the_waiting_hosts(db, monitor):
    for number in range(1, 5):
        observe(monitor, HOSTS[-1], number, ok=False)
    await monitor.flush()
    alarms = dict(await db.fetch("SELECT host, alarm FROM rule_health WHERE alarm IS NOT NULL"))
    assert list(alarms) == [HOSTS[-1]]
    assert "on 4 of the last 5 pages" in alarms[HOSTS[-1]]


async def test_a_busy_host_is_judged_before_its_pages_overflow(db, monitor):
    for number in range(1, 16):
        observe(monitor, HOSTS[-1], number)
    await monitor.flush()
    assert await pages_seen(db) == dict.fromkeys(HOSTS[:8], 1) | {HOSTS[-1]: 16}


async def test_a_host_that_has_waited_its_time_is_judged_out_of_turn(db, monitor, monkeypatch):
    monkeypatch.setattr(health, "MAX_WAIT_SECONDS", 0.0)
    observe(monitor, "late.example", 0)
    await monitor.flush()
    assert await pages_seen(db) == dict.fromkeys([*HOSTS[:8], "late.example"], 1)
