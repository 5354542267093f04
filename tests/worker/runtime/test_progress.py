from issuetracker.bus.messages import BusUnavailable
from issuetracker.worker.runtime.progress import FRONTIER, Progress, Reason, stall_from


def test_a_queue_stalls_only_while_its_work_is_due_and_nobody_finishes_any():
    now = 0
    progress, seen = Progress(60, clock=lambda: now), []
    looks = [(0, True, 0), (59, True, 0), (100, True, 1), (150, False, 1), (200, True, 1), (260, True, 1)]
    for now, due, moves in [*looks, (261, True, 2)]:
        progress.observe([FRONTIER] * due, {FRONTIER.key: moves}, {"fetch"})
        seen += [(now, stall.stage, stall.reason) for stall in progress.stalls()]
    assert seen == [(260, "fetch", Reason.NO_PROGRESS)]


def test_a_passing_failure_is_no_stall_and_a_lasting_one_keeps_its_address_out_of_the_message():
    now = 0
    progress = Progress(60, clock=lambda: now)
    progress.failing.note("send", stall_from("publish", BusUnavailable("Kafka at broker.internal is away")))
    assert progress.stalls() == []
    now = 10
    [stall] = progress.stalls()
    assert "broker.internal" in stall.cause and "broker.internal" not in stall.message
