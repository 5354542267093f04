from hypothesis import given, seed, settings
from hypothesis import strategies as st

from issuetracker.bus.kafka.offsets import OffsetTracker

# Offsets have gaps: compaction and transactions leave them.
STEPS = st.lists(
    st.tuples(st.sampled_from(["begin", "finish", "skip", "commit"]), st.integers(0, 5)), max_size=60
)


@seed(1)
@settings(deadline=None, database=None, max_examples=200)
@given(start=st.integers(0, 2**40), steps=STEPS)
def test_commits_rise_to_the_first_unfinished_message_and_never_past_it(start, steps):
    tracker = OffsetTracker()
    tracker.skip_to(start)
    position, unfinished, committed = start, [], -1
    for action, number in steps:
        if action == "begin":
            unfinished.append(position + number)
            tracker.begin(position + number)
            position += number + 1
        elif action == "finish" and unfinished:
            tracker.finish(unfinished.pop(number % len(unfinished)))
        elif action == "skip":
            position += number
            tracker.skip_to(position)
        elif action == "commit":
            if (offset := tracker.to_commit()) is not None:
                assert offset > committed
                tracker.committed(committed := offset)
            assert committed == (unfinished[0] if unfinished else position)


@seed(2)
@settings(deadline=None, database=None)
@given(order=st.permutations(range(12)))
def test_a_crash_at_any_moment_loses_nothing(order):
    tracker = OffsetTracker()
    for offset in range(12):
        tracker.begin(offset)
    for count, offset in enumerate(order, 1):
        tracker.finish(offset)
        assert set(range(tracker.to_commit())) <= set(order[:count])
    assert tracker.to_commit() == 12


def test_nothing_is_committed_before_anything_is_read():
    assert OffsetTracker().to_commit() is None


def test_a_commit_that_failed_is_offered_again():
    tracker = OffsetTracker()
    tracker.begin(7)
    tracker.finish(7)
    assert [tracker.to_commit(), tracker.to_commit()] == [8, 8]
    tracker.committed(8)
    assert tracker.to_commit() is None
