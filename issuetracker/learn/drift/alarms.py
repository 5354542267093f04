"""Taking new pages into a rule's health, and raising or clearing the alarm that opens a repair.

Each page shows or lacks a few symptoms. A symptom raises the alarm when the latest pages show it far more
often than the rule's own past explains, so a site where one page in five is a video stays quiet.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from issuetracker.domain.readings import Observation
from issuetracker.domain.record_types import RecordType
from issuetracker.learn.drift.health import Health
from issuetracker.learn.drift.symptoms import KINDS, MIN_PAGES_FOR_USUAL, Expectations, Kind, size_symptom

MAX_WINDOW_PAGES = 16
MAX_HISTORY_PAGES = 200  # Older pages fade, so that the usual rates follow the site.
MAX_FAILING_LISTS = 16
MAX_COINCIDENCE = 2e-4  # How likely a run may be, at the usual rate, and still raise the alarm.
MIN_USUAL_RATE = 0.03
PAGES_TO_CLEAR = 4


def advance(health: Health, observations: Sequence[Observation], record_type: RecordType) -> Health:
    """The health after these pages, oldest first."""
    expected = Expectations.of(record_type)
    # The type may have changed since the health was stored.
    health = replace(
        health,
        window=tuple(map(expected.watched, health.window)),
        usual_lengths={name: usual for name, usual in health.usual_lengths.items() if name in expected.sized},
    )
    for start in range(0, len(observations), PAGES_TO_CLEAR):
        # Judging every few pages costs a busy host little, and no run slips through the window unjudged.
        health = _judge(_admit(health, observations[start : start + PAGES_TO_CLEAR], expected), expected)
    return health


def _admit(health: Health, observations: Sequence[Observation], expected: Expectations) -> Health:
    window, pages_seen = list(health.window), health.pages_seen
    usual_lengths, failing_lists = dict(health.usual_lengths), dict(health.failing_lists)
    for observation in map(expected.watched, observations):
        page_id = observation.page_id
        earlier = next((index for index, page in enumerate(window) if page.page_id == page_id), None)
        if expected.has_items:
            # A list page is new at every visit.
            visits = failing_lists.pop(page_id, 0)
            if not observation.ok:
                failing_lists[page_id] = visits + 1
        elif earlier is not None:
            window[earlier] = observation
            continue
        window.append(observation)
        pages_seen += 1
        if observation.ok and not health.raised:
            _learn_lengths(usual_lengths, observation, expected.sized)
    health = replace(
        health,
        pages_seen=pages_seen,
        window=tuple(window),
        usual_lengths=usual_lengths,
        failing_lists=dict(list(failing_lists.items())[-MAX_FAILING_LISTS:]),
    )
    return _retire_oldest(health)


def _learn_lengths(
    usual_lengths: dict[str, tuple[float, int]], observation: Observation, sized: Collection[str]
) -> None:
    for name in sized:
        reading = observation.fields.get(name)
        if reading and reading.length and not size_symptom(usual_lengths.get(name), reading.length):
            mean, pages = usual_lengths.get(name, (0.0, 0))
            pages = min(pages + 1, MAX_HISTORY_PAGES)
            usual_lengths[name] = (round(mean + (math.log(reading.length) - mean) / pages, 4), pages)


def _retire_oldest(health: Health) -> Health:
    excess = len(health.window) - MAX_WINDOW_PAGES
    if excess <= 0:
        return health
    history = dict(health.history)
    for row in health.symptoms(excess):
        for symptom, shown in row.items():
            if symptom not in health.raised:  # A fault must not become the usual.
                count, pages = history.get(symptom, (0.0, 0.0))
                fade = min(1.0, (MAX_HISTORY_PAGES - 1) / max(pages, 1))
                history[symptom] = (round(count * fade + shown, 3), round(pages * fade + 1, 3))
    return replace(health, window=health.window[excess:], history=history)


def _judge(health: Health, expected: Expectations) -> Health:
    rows = health.symptoms()
    shown = {symptom for row in rows for symptom, present in row.items() if present}
    raised, cleared = [], []
    for symptom in shown.union(health.raised):
        series = [row[symptom] for row in rows if symptom in row]
        if symptom not in health.raised:
            if _is_unusual(expected.kind_of(symptom), series, health.history.get(symptom, (0, 0))):
                raised.append(symptom)
        elif any(series[-PAGES_TO_CLEAR:]):
            raised.append(symptom)
        else:
            cleared.append(symptom)
    # The pages behind a cleared alarm leave, or they would raise it again.
    window = tuple(
        page
        for page, row in zip(health.window, rows, strict=True)
        if not any(row.get(symptom) for symptom in cleared)
    )
    raised.sort(key=lambda symptom: (list(KINDS).index(symptom.partition(":")[0]), symptom))
    return replace(health, window=window, raised=tuple(raised))


def _is_unusual(kind: Kind, series: Sequence[bool], history: tuple[float, float]) -> bool:
    """Whether some run of the latest pages shows the symptom too often for chance."""
    if not any(series[-PAGES_TO_CLEAR:]):
        return False
    for start, present in enumerate(series):
        count, pages = sum(series[start:]), len(series) - start
        if count < kind.min_pages:
            break
        if not present or count < kind.min_share * pages:
            continue
        past_count, past_pages = history[0] + sum(series[:start]), history[1] + start
        if kind.needs_history and past_pages - past_count < MIN_PAGES_FOR_USUAL:
            continue
        # A rule passed validation, which counts as a few good pages.
        rate = max(MIN_USUAL_RATE, (past_count + 0.25) / (past_pages + 5))
        chance = sum(
            math.comb(pages, k) * rate**k * (1 - rate) ** (pages - k) for k in range(count, pages + 1)
        )
        if chance < MAX_COINCIDENCE:
            return True
    return False
