from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepsake.language.periods import Days, named_time

TODAY = date(2026, 5, 13)  # a Wednesday


@pytest.mark.parametrize(
    ("phrase", "first", "last"),
    [
        ("today", "2026-05-13", "2026-05-13"),
        ("Yesterday", "2026-05-12", "2026-05-12"),
        ("the day before yesterday", "2026-05-11", "2026-05-11"),
        ("on Monday", "2026-05-11", "2026-05-11"),
        ("last Wednesday", "2026-05-06", "2026-05-06"),
        ("on Monday last week", "2026-05-04", "2026-05-04"),
        ("this week", "2026-05-11", "2026-05-13"),
        ("last week", "2026-05-04", "2026-05-10"),
        ("last weekend", "2026-05-09", "2026-05-10"),
        ("last month", "2026-04-01", "2026-04-30"),
        ("last year", "2025-01-01", "2025-12-31"),
        ("three days ago", "2026-05-10", "2026-05-10"),
        ("2 weeks ago", "2026-04-26", "2026-05-02"),
        ("a couple of days ago", "2026-05-10", "2026-05-12"),
        ("in the last 10 days", "2026-05-03", "2026-05-13"),
        ("in the past month", "2026-04-13", "2026-05-13"),
        ("on 3 May", "2026-05-03", "2026-05-03"),
        ("on the 3rd of June", "2025-06-03", "2025-06-03"),
        ("on Sept. 9th, 2023", "2023-09-09", "2023-09-09"),
        ("on 9 September,2023", "2023-09-09", "2023-09-09"),
        ("on Friday 1 May", "2026-05-01", "2026-05-01"),
        ("on 2024-02-29", "2024-02-29", "2024-02-29"),
        ("on 2025-08-11/12", "2025-08-11", "2025-08-12"),
        ("on 2025-08-31/09-01", "2025-08-31", "2025-09-01"),
        ("on 2025-08-11/2025-08-14", "2025-08-11", "2025-08-14"),
        ("on 2025-08-11 and 12", "2025-08-11", "2025-08-12"),
        ("on 2025-08-11 and 3 other things", "2025-08-11", "2025-08-11"),
        ("on 11/12 August", "2025-08-11", "2025-08-12"),
        ("on Aug 11th & 12th", "2025-08-11", "2025-08-12"),
        ("on 25/12/2025", "2025-12-25", "2025-12-25"),
        ("on 12/25/2025", "2025-12-25", "2025-12-25"),
        ("on 3.4.2026", "2026-04-03", "2026-04-03"),
        ("in March", "2026-03-01", "2026-03-31"),
        ("last May", "2025-05-01", "2025-05-31"),
        ("in december 2022", "2022-12-01", "2022-12-31"),
        ("in 2021", "2021-01-01", "2021-12-31"),
        ("last summer", "2025-06-01", "2025-08-31"),
        ("in the summer of 2022", "2022-06-01", "2022-08-31"),
        ("on 3-7 March", "2026-03-03", "2026-03-07"),
        ("between March 3 and April 2", "2026-03-03", "2026-04-02"),
        ("between 3 March and 2 April 2023", "2023-03-03", "2023-04-02"),
        ("from November to February", "2025-11-01", "2026-02-28"),
        ("from Monday to Tuesday", "2026-05-11", "2026-05-12"),
        ("since April", "2026-04-01", "2026-05-13"),
        ("before 2020", "1971-01-01", "2019-12-31"),
        ("the week before 10 March 2024", "2024-03-03", "2024-03-09"),
    ],
)
def test_a_date_is_read_in_its_usual_spellings(phrase, first, last):
    named = named_time(f"What did we plan {phrase}?", TODAY)
    assert named.readings[0] == Days(date.fromisoformat(first), date.fromisoformat(last))


@pytest.mark.parametrize(
    "text",
    ["May I ask?", "We march on", "port 2024", "the last word", "31/31/2020", "version 1.2.3"],
)
def test_lookalikes_are_not_dates(text):
    assert named_time(text, TODAY) is None


def test_a_date_with_no_year_may_lie_in_an_earlier_one():
    years = [days.first.year for days in named_time("in March", TODAY).readings]
    assert years[:3] == [2026, 2025, 2024]


def test_a_day_follows_the_users_clock_changes():
    zone = ZoneInfo("Europe/Oslo")
    start, end = Days(date(2026, 3, 29), date(2026, 3, 29)).timestamps(zone)
    assert start == datetime(2026, 3, 29, tzinfo=zone).timestamp()
    assert end - start == 23 * 3600


PIECES = "0 1 29 31 999 1970 2099 feb may monday last the since before to - years ago past in ſept"


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=7))
def test_any_jumble_of_date_words_is_read_or_ignored(words):
    text = " ".join(words)
    if named := named_time(text, TODAY):
        assert text[named.start : named.end]
        assert all(days.timestamps(ZoneInfo("Asia/Tokyo")) for days in named.readings)
