from datetime import UTC, datetime, timedelta
from functools import reduce

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from keepsake.model.levels import Level
from keepsake.model.records import Memory, Origin, Source
from keepsake.model.scopes import Place
from keepsake.storage.entries import Entry, merge, written
from keepsake.storage.stamps import Stamper

NOON = datetime(2026, 5, 1, 12, tzinfo=UTC)
MEMORY = Memory(
    id="m",
    text="first",
    level=Level.PRIVATE,
    place=Place("o"),
    source=Source(Origin.HAND),
    said_at=NOON,
)
ORIGINAL = written(None, MEMORY, "01-a")


def edit(entry, stamp, **fields):
    if entry.record is None:
        return entry
    return written(entry, structs.replace(entry.record, **fields), stamp)


def test_edits_of_different_fields_are_both_kept():
    merged = merge(edit(ORIGINAL, "02-a", text="second"), edit(ORIGINAL, "03-b", importance=9))
    assert (merged.record.text, merged.record.importance) == ("second", 9)


def test_the_higher_of_two_concurrent_levels_wins_even_if_it_is_older():
    raised = edit(ORIGINAL, "02-a", level=Level.ENCRYPTED)
    lowered = edit(ORIGINAL, "03-b", level=Level.ANONYMOUS)
    assert merge(raised, lowered).record.level is Level.ENCRYPTED


def test_a_level_that_was_knowingly_lowered_stays_lowered():
    raised = edit(ORIGINAL, "02-a", level=Level.ENCRYPTED)
    lowered = edit(raised, "03-b", level=Level.ANONYMOUS)
    assert merge(raised, lowered).record.level is Level.ANONYMOUS


def test_a_deletion_wins_over_a_later_edit():
    assert merge(Entry("m", "02-a"), edit(ORIGINAL, "09-b", text="second")).record is None


FIELDS = st.one_of(
    st.fixed_dictionaries({"text": st.text(max_size=2)}),
    st.fixed_dictionaries({"level": st.sampled_from(Level)}),
    st.fixed_dictionaries({"importance": st.integers(1, 10)}),
)
DEVICES = st.integers(0, 2)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.tuples(DEVICES, st.one_of(FIELDS, DEVICES)), max_size=12),
    st.permutations([0, 1, 2]),
)
def test_copies_agree_in_whatever_order_they_meet(steps, order):
    copies = [ORIGINAL] * 3
    for tick, (device, step) in enumerate(steps, start=2):
        if isinstance(step, dict):
            copies[device] = edit(copies[device], f"{tick:02}-{device}", **step)
        else:
            copies[device] = merge(copies[device], copies[step])
    merged = reduce(merge, copies)
    assert reduce(merge, [copies[device] for device in order]) == merged
    assert all(merge(merged, copy) == merged for copy in copies)


def test_stamps_move_forward_when_the_clock_is_behind_one_already_seen():
    class Clock:
        def __init__(self, at):
            self.now = lambda: at

    ahead, behind = Stamper(Clock(NOON + timedelta(days=1))), Stamper(Clock(NOON))
    seen = ahead.next()
    behind.observe(seen)
    assert seen < behind.next() < behind.next()
