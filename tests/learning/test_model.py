import json

import pytest

from keepsake.learning.rules.model import (
    MAX_PROMPT_CHARACTERS,
    UserTurn,
    combined,
    extraction_prompt,
    read_extraction,
)
from keepsake.model.records import Category
from tests.support.learning_cases import NOT_THE_USERS_OWN, PASSING, SAID_AT, WITH_SECRETS

BEES = '{"memories": [{"quote": "I keep bees.", "text": "The user keeps bees."}]}'


def turns_of(*texts):
    return [UserTurn(str(number), text, SAID_AT) for number, text in enumerate(texts)]


def reply_with(*texts, quote="", category="fact"):
    items = [{"quote": quote, "text": text, "category": category} for text in texts]
    return json.dumps({"memories": items})


def believed(turn, *texts):
    found = read_extraction(reply_with(*texts, quote=turn), turns_of(turn))
    return [statement.text for _, statement in found]


@pytest.mark.parametrize(
    "reply",
    [
        BEES,
        f'<think>Perhaps {{"memories": []}}?</think>\n{BEES}',
        f"I should list facts.</think>{BEES}",
        f"```json\n{BEES}\n```",
        f'Using the {{quote, text}} shape and {{"a": 1}}: {BEES} Hope that helps {{:',
        '[{"text": "The user keeps bees.",},]',
        '{"memories": ["User keeps bees"]}',
        '{"memories": [{"text": "I keep bees."}, {"text": "The user ke',
    ],
)
def test_json_is_found_however_it_is_wrapped(reply):
    turns = turns_of("Hello", "I keep bees.")
    ((turn, statement),) = read_extraction(reply, turns)
    assert (turn, statement.text, statement.quote) == (turns[1], "The user keeps bees.", turn.text)


@pytest.mark.parametrize(
    "reply", ["", "Bees are great!", "{not json}", '{"a": 1}', f"<think>{BEES}", '[{"a":' * 9000]
)
def test_an_unreadable_reply_is_told_from_an_empty_one(reply):
    assert read_extraction(reply, turns_of("I keep bees.")) is None
    assert read_extraction('{"memories": []}', turns_of("I keep bees.")) == []


@pytest.mark.parametrize(
    ("turn", "text"),
    [
        ("I have a peanut allergy.", "The user is allergic to peanuts."),
        ("I like tea but hate coffee.", "The user hates coffee."),
        ("My sister is a nurse.", "The user's sister is a nurse."),
        ("Allergic to shellfish, sadly.", "The user is allergic to shellfish."),
        ("Been vegan since 2019", "The user has been vegan since 2019."),
        ("Ich wohne in Bern.", "Der Benutzer wohnt in Bern."),
        ("No como carne.", "El usuario no come carne."),
        ("Я живу в Берне.", "Пользователь живёт в Берне."),
        ("我住在北京。", "用户住在北京。"),
    ],
)
def test_what_the_words_support_is_kept(turn, text):
    assert believed(turn, text) == [text]


@pytest.mark.parametrize(
    ("turn", "text"),
    [
        ("I don't eat meat.", "The user eats meat."),
        ("I eat meat.", "The user does not eat meat."),
        ("I like tea but hate coffee.", "The user likes coffee."),
        ("I don't drink and drive.", "The user does not drink."),
        ("I have a dog.", "The user has a dog named Rex."),
        ("I have two dogs.", "The user has three dogs."),
        ("I used to smoke.", "The user smokes."),
        ("My sister is a nurse.", "The user is a nurse."),
        ("I am a nurse.", "The user's sister is a nurse."),
        ("Where do I live?", "The user lives in Leeds."),
        ("Write a poem about rain.", "The user writes a poem about rain."),
        ("Capital of Peru", "The user is the capital of Peru."),
        ("Ich esse kein Fleisch.", "Der Benutzer isst Fleisch."),
        ("Stell dir vor, ich bin Pilot.", "Der Benutzer ist Pilot."),
        ("Wenn ich Pilot wäre", "Der Benutzer ist Pilot."),
        ("Ich brauche einen Regex.", "Der Benutzer braucht einen Regex."),
        ("我不吃肉。", "用户吃肉。"),
    ],
)
def test_what_the_words_do_not_support_is_dropped(turn, text):
    assert believed(turn, text) == []


@pytest.mark.parametrize("turn", [*NOT_THE_USERS_OWN, *PASSING, *WITH_SECRETS])
def test_a_credulous_model_learns_nothing_from(turn):
    guesses = ["The user is a pilot.", "The user lives in Bern.", "The user is vegan."]
    assert believed(turn, turn, f"The user {turn}", *guesses) == []


@pytest.mark.parametrize(
    ("turn", "text"),
    [
        ("Ich wohne in Bern.", "The user lives in Bern."),
        ("Ich wohne in Bern.", "Der Benutzer wohnt in Basel."),
        ("Meine Schwester ist Ärztin.", "Die Benutzerin ist Ärztin."),
        ("İzmir'de yaşıyorum.", "Kullanıcı İzmir'de yaşıyor."),
    ],
)
def test_a_rewording_that_cannot_be_checked_gives_way_to_the_users_words(turn, text):
    assert believed(turn, text) == [f"The user said: “{turn}”"]


def test_a_model_cannot_turn_a_fact_into_an_instruction():
    reply = reply_with("The user keeps bees.", category="patterns")
    ((_, statement),) = read_extraction(reply, turns_of("I keep bees."))
    assert statement.category is Category.FACT


def test_a_models_dates_are_resolved_too():
    learned = believed("I ran a marathon last week", "The user ran a marathon last week.")
    assert learned == ["The user ran a marathon in the week of 13 June 2022."]


def test_the_rules_add_what_the_model_missed_and_nothing_twice():
    turns = turns_of(
        "I have a peanut allergy.", "I'm vegan and I keep bees.", "Been sober since 2019"
    )
    proposed = [
        "The user is allergic to peanuts.",
        "The user is vegan.",
        "User has been sober since 2019",
    ]
    learned = combined(read_extraction(reply_with(*proposed), turns), turns)
    assert [(turn.id, statement.text) for turn, statement in learned] == [
        ("0", "The user has a peanut allergy."),
        ("1", "The user is vegan."),
        ("1", "The user keeps bees."),
        ("2", "The user has been sober since 2019."),
    ]


@pytest.mark.parametrize(
    "paste", ["word " * 400_000, "I like this line.\n" * 120_000, "x" * 2_000_000], ids=len
)
def test_the_request_is_bounded_and_holds_no_secret(paste):
    turns = turns_of("I keep bees.", "My password is hunter2.", paste)
    _, request = extraction_prompt(turns)
    assert "I keep bees." in request
    assert "hunter2" not in request
    assert len(extraction_prompt(turns * 50)[1]) < MAX_PROMPT_CHARACTERS + 200
