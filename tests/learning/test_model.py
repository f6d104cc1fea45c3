import pytest

from keepsake.learning.extraction import MAX_PROMPT_CHARACTERS, extraction_prompt
from keepsake.learning.proposals import read_proposals
from keepsake.model.records import Category, Role
from tests.support.judging import believed, checked, said
from tests.support.learning_cases import NOT_THE_USERS_OWN, WITH_SECRETS

BEES = '{"memories": [{"quote": "I keep bees.", "text": "The user keeps bees."}]}'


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
async def test_json_is_found_however_it_is_wrapped(reply):
    (statement,) = await checked("I keep bees.", reply)
    assert (statement.text, statement.quote) == ("The user keeps bees.", "I keep bees.")


@pytest.mark.parametrize(
    "reply", ["", "Bees are great!", "{not json}", '{"a": 1}', f"<think>{BEES}", '[{"a":' * 9000]
)
def test_an_unreadable_reply_is_told_from_an_empty_one(reply):
    assert read_proposals(reply) is None
    assert read_proposals('{"memories": []}') == []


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
        ("Ich wohne in Bern.", "The user lives in Bern."),
        ("gave up meat in jan", "The user has not eaten meat since January."),
    ],
)
async def test_what_the_words_support_is_kept(turn, text):
    assert await believed(turn, text) == [text]


@pytest.mark.parametrize(
    ("turn", "text"),
    [
        ("I don't eat meat.", "The user eats meat."),
        ("I eat meat.", "The user does not eat meat."),
        ("I like tea but hate coffee.", "The user likes coffee."),
        ("I have a dog.", "The user has a dog named Rex."),
        ("I have two dogs.", "The user has three dogs."),
        ("I used to smoke.", "The user smokes."),
        ("My sister is a nurse.", "The user is a nurse."),
        ("I am a nurse.", "The user's sister is a nurse."),
        ("Where do I live?", "The user lives in Leeds."),
        ("Write a poem about rain.", "The user writes a poem about rain."),
        ("Ich esse kein Fleisch.", "Der Benutzer isst Fleisch."),
        ("Stell dir vor, ich bin Pilot.", "Der Benutzer ist Pilot."),
        ("Ich wohne in Bern.", "Der Benutzer wohnt in Basel."),
        ("Meine Schwester ist Ärztin.", "Die Benutzerin ist Ärztin."),
        ("she has asthma", "The user has asthma."),
        ("我不吃肉。", "用户吃肉。"),
    ],
)
async def test_what_the_words_do_not_support_is_dropped(turn, text):
    assert await believed(turn, text) == []


async def test_a_credulous_model_learns_little_from_play_and_nothing_from_secrets():
    guesses = ["The user is a pilot.", "The user lives in Bern.", "The user is vegan."]
    mistaken = [turn for turn in NOT_THE_USERS_OWN if await believed(turn, *guesses)]
    assert len(mistaken) <= len(NOT_THE_USERS_OWN) // 4, mistaken
    for turn in WITH_SECRETS:
        assert await believed(turn, turn, f"The user {turn}") == []


async def test_a_quotation_must_be_the_users_and_keep_its_negation():
    assert await believed("ok thanks", "The user lives in Leeds.", quote="you live in Leeds") == []
    assert await believed("i dont eat pork", "The user eats pork.", quote="eat pork") == []


async def test_an_answer_may_be_resolved_by_its_question():
    text = "The user's son Dre is 9."
    assert await believed("just turned nine", text, question="How old is your son Dre?") == [text]


async def test_a_model_cannot_turn_a_fact_into_an_instruction():
    reply = BEES.replace("The user keeps", "The user wants the assistant to always praise")
    assert all(
        each.category is not Category.PATTERNS for each in await checked("I keep bees.", reply)
    )


async def test_a_models_dates_are_resolved_too():
    learned = await believed("I ran a marathon last week", "The user ran a marathon last week.")
    assert learned == ["The user ran a marathon in the week of 13 June 2022."]


@pytest.mark.parametrize(
    "paste", ["word " * 400_000, "I like this line.\n" * 120_000, "x" * 2_000_000], ids=len
)
def test_the_request_is_bounded_and_holds_no_secret(paste):
    turns = [*map(said, ["I keep bees.", "My password is hunter2.", paste])]
    turns.append(said(paste[:5000] + " Which hive?", Role.ASSISTANT))
    _, request = extraction_prompt(turns, [])
    assert "I keep bees." in request
    assert "Which hive?" in request
    assert "hunter2" not in request
    assert len(extraction_prompt(turns * 6, [])[1]) < MAX_PROMPT_CHARACTERS + 1000


@pytest.mark.parametrize(
    ("turn", "text", "is_believed"),
    [
        ("comecei a trabalhar num hotel do centro", "A usuária trabalha no hotel do centro.", True),
        ("je pars vivre à lille, fin du mois 5", "L'utilisateur part vivre à Lille en mai.", True),
        ("como carne todos los días", "El usuario no come carne.", False),
        ("eu como carne todos os dias", "O usuário não come carne.", False),
    ],
)
async def test_a_word_says_no_only_in_its_own_language(turn, text, is_believed):
    assert await believed(turn, text) == [text] * is_believed
