from dataclasses import replace
from datetime import timedelta, timezone

import pytest

from keepsake.index.items import Query
from tests.support.recall import NOW, chat, ids, index_of, ranked, relevant, search

SCHEMA = chat(
    "schema",
    [
        "We need to sort out the database schema for orders.",
        "You could keep one wide table, or split orders from their lines.",
        "Let's go with the split, and use UUID keys.",
        "Good. I will write the migration.",
    ],
    days_ago=7,
)
OLD_SCHEMA = chat(
    "old",
    ["We decided that the database schema will live in one SQLite file.", "Understood."],
    days_ago=60,
)
HOLIDAY = chat(
    "holiday",
    ["Where should I go walking in June?", "Try the Dolomites; the huts open mid-month."],
    days_ago=1,
)
both_paths = pytest.mark.parametrize("vectors", [True, False])


@both_paths
def test_last_weeks_decision_is_found(vectors):
    later = chat("later", ["We decided to review the database schema again."], days_ago=1)
    index = index_of(OLD_SCHEMA, SCHEMA, HOLIDAY, later)
    asked = "What did we decide about the database schema last week?"
    matches = search(index, asked, vectors=vectors)
    decision = matches[0]
    assert (decision.id, decision.relevant) == ("schema/2", True)
    assert {"said on 6 May", "a decision"} <= set(decision.reasons)
    assert not any(each.startswith("holiday") for each in relevant(matches))


@both_paths
def test_a_stated_decision_comes_first(vectors):
    texts = [
        "Let's go over the database schema.",
        "Sure, which part of the database schema?",
        "We decided to keep invoices in their own table.",
        "Noted. Let's break for lunch.",
    ]
    index = index_of(OLD_SCHEMA, chat("new", texts, days_ago=6), HOLIDAY)
    asked = "What did we decide about the database schema last week?"
    assert search(index, asked, vectors=vectors)[0].id == "new/2"


@both_paths
def test_a_date_alone_finds_that_days_turns(vectors):
    index = index_of(OLD_SCHEMA, SCHEMA, HOLIDAY)
    matches = search(index, "What did we talk about yesterday?", vectors=vectors)
    assert set(relevant(matches)) == {"holiday/0", "holiday/1"}


@both_paths
@pytest.mark.parametrize("prompt", ["Where did we leave off?", "Recap our last conversation"])
def test_a_question_with_no_subject_finds_the_latest_conversation(prompt, vectors):
    matches = search(index_of(OLD_SCHEMA, HOLIDAY, SCHEMA), prompt, vectors=vectors)
    assert set(relevant(matches)) == {"holiday/0", "holiday/1"}


def test_days_are_those_of_the_users_time_zone():
    late = chat("late", ["The kiln is booked."], days_ago=17 / 24)  # 22:00 UTC, the day before
    early = chat("early", ["The kiln is cold."], days_ago=1.2)
    index = index_of(late, early, vectors=False)
    tokyo = NOW.replace(hour=9).astimezone(timezone(timedelta(hours=9)))
    matches = ranked(index, Query("kiln yesterday", frozenset(index.groups()), tokyo))
    assert matches[0].id == "early/0"
    assert not any(reason.startswith("said on") for reason in matches[1].reasons)


@both_paths
def test_who_spoke_is_understood(vectors):
    index = index_of(chat("cache", ["Redis suits the cache.", "Memcached suits the cache."]))
    assert search(index, "What did I say about the cache?", vectors=vectors)[0].id == "cache/0"
    assert search(index, "Which cache did you suggest?", vectors=vectors)[0].id == "cache/1"


@both_paths
def test_a_named_speaker_is_understood(vectors):
    texts = ["Ben, I adopted a puppy!", "Ana, I adopted a kitten!"]
    index = index_of(chat("pets", texts, speakers=("Ana", "Ben")))
    assert search(index, "What did Ana adopt?", vectors=vectors)[0].id == "pets/0"
    assert search(index, "What did Ben adopt?", vectors=vectors)[0].id == "pets/1"


def test_a_speakers_name_alone_finds_their_turns():
    index = index_of(chat("pets", ["I adopted a puppy.", "Lovely."], speakers=("Ana", "Ben")))
    assert search(index, "What did Ben say?", vectors=False)[0].id == "pets/1"


@both_paths
def test_an_answer_is_found_through_its_question_in_another_segment(vectors):
    question, answer = chat("long", ["Which paint did the hall get?", "Eggshell, in sage."])
    index = index_of([replace(answer, position=5)], HOLIDAY, [question])
    assert "long/1" in ids(search(index, "hall paint", vectors=vectors))[:2]


@both_paths
@pytest.mark.parametrize("prompt", ["Which snacks should I avoid?", "Write a haiku about rain"])
def test_the_same_prompt_given_before_is_not_relevant(prompt, vectors):
    index = index_of(chat("before", [prompt]), SCHEMA)
    assert relevant(search(index, prompt, vectors=vectors)) == []


@both_paths
@pytest.mark.parametrize(
    ("earlier", "prompt"),
    [
        ("How cold can a fig tree get?", "What did I ask about the fig tree?"),
        ("What is a sinking fund?", "did we ever talk about a sinking fund"),
        ("Are tamarinds sour?", "What did I say about tamarinds?"),
    ],
)
def test_a_short_question_answers_a_question_about_history(earlier, prompt, vectors):
    index = index_of(chat("before", [earlier]), SCHEMA, HOLIDAY)
    assert relevant(search(index, prompt, vectors=vectors))[:1] == ["before/0"]


def test_a_statement_is_not_mistaken_for_an_echo():
    index = index_of(chat("before", ["My locker code is 4417."]), SCHEMA)
    assert relevant(search(index, "What is my locker code?")) == ["before/0"]
    assert relevant(search(index, "locker code")) == ["before/0"]


def test_an_unanswered_question_and_the_one_after_it_are_not_relevant():
    first, _, second = chat("before", ["Which nuts should I avoid?", "", "What is my shoe size?"])
    index = index_of([first, second], SCHEMA)
    assert relevant(search(index, "Which nuts should I avoid in snacks?")) == []


@both_paths
def test_the_week_asked_for_outweighs_an_older_turn_in_the_questions_own_words(vectors):
    older = chat("old", ["We decided that the database schema is one wide table."], days_ago=60)
    asked_for = chat(
        "new",
        ["Should tenants share tables?", "Agreed: one table per tenant in the database schema."],
        days_ago=7,
    )
    asked = "What did we decide about the database schema last week?"
    assert search(index_of(older, asked_for), asked, vectors=vectors)[0].id == "new/1"
