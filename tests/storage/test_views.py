"""Views that follow changes hold what views made afresh would."""

from datetime import UTC, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from keepsake.memories.listings import Listings
from keepsake.model.levels import Level
from keepsake.model.records import Memory, Origin, Source, State
from keepsake.model.scopes import Place
from keepsake.storage.groupings import by_subject
from keepsake.storage.views import Grouping, Views

START = datetime(2026, 3, 1, tzinfo=UTC)
PROFILE = Place("home", "work")
SUBJECTS = ["", "lives in", "works at"]
STATES = [State.LIVE, State.ARCHIVED]

days = st.integers(0, 3).map(lambda count: START + timedelta(days=count))
fields = st.fixed_dictionaries(
    {
        "said_at": days,
        "expires_at": st.none() | days,
        "subject": st.sampled_from(SUBJECTS),
        "state": st.sampled_from(STATES),
        "place": st.sampled_from([PROFILE, Place("home"), Place("home", "play")]),
    }
)


def times(listing):
    return [memory.said_at for memory in listing.memories]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abcde"), st.none() | fields), max_size=25))
def test_listings_and_groupings_follow_any_run_of_changes(changes):
    records, views = {}, Views()
    for step, (memory_id, values) in enumerate(changes):
        before, after = records.pop(memory_id, None), None
        if values:
            after = records[memory_id] = Memory(
                id=memory_id, text="", level=Level.PRIVATE, source=Source(Origin.HAND), **values
            )
        views.follow(before, after)

        now = START + timedelta(hours=4 * step)
        listings = views.get("listings", lambda: Listings(records.values()))
        for state in STATES:
            listed = listings.around(PROFILE, state, now)
            afresh = Listings(records.values()).around(PROFILE, state, now)
            assert set(listed.memories) == set(afresh.memories)
            assert times(listed) == times(afresh)
            assert listed.tally.stats(now) == afresh.tally.stats(now)
        grouping = views.get("subjects", lambda: Grouping(by_subject, records.values()))
        for subject in SUBJECTS:
            expected = {each for each in records.values() if subject and each.subject == subject}
            assert set(grouping[subject]) == expected
            assert (subject in grouping) == bool(expected)
