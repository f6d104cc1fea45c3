"""Everyday questions in a vault that mixes facts, a document and a past chat."""

import pytest

from keepsake.language import intent_of
from keepsake.storage.searchable import unsaid_subject
from tests.support.recall import chat, document, fact, index_of, relevant, search

EMPLOYER = fact("The user joined Globex.", heading="works")
HOME = fact("The user moved to Oslo.", heading="lives")
SISTER = fact("The user's sister lives in Perth.")
COMPOSER = fact("The user's favourite composer is Ravel.")
NUTS = fact("The user is allergic to nuts.")
TABLETS = fact("The user takes sertraline.")
CAR = fact("The user drives a Fiat Panda.")
FACTS = [EMPLOYER, HOME, SISTER, COMPOSER, NUTS, TABLETS, CAR]
MANUAL = document(
    "manual.pdf",
    [
        "Test each release on a copy of the ledger before the software goes live.",
        "Blank cheques are locked away, and the clerks work in pairs when they count them.",
        "Vehicle cover renews on 3 August. An excess of 350 applies to each claim.",
    ],
)
STREAMING = chat("streaming", ["My stream drops frames", "Lower the bitrate before you go live."])


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [
        ("Where do I work?", EMPLOYER),
        ("Where do I live?", HOME),
        ("Which city am I in?", HOME),
        ("Where does my sister live?", SISTER),
        ("What music do I like?", COMPOSER),
        ("What meds am I on?", TABLETS),
        ("Suggest a cake for me", NUTS),
        ("Give me a lasagne recipe", NUTS),
    ],
)
def test_the_users_own_fact_comes_first_and_no_other_kind_with_it(prompt, answer):
    sent = relevant(search(index_of(FACTS, MANUAL, STREAMING), prompt))
    assert sent[0] == answer.id
    assert set(sent) <= {each.id for each in FACTS}


def test_a_relatives_home_is_not_the_users():
    assert relevant(search(index_of(FACTS), "Which city am I in?")) == [HOME.id]


@pytest.mark.parametrize("prompt", ["Where do I live?", "Where do I work?"])
def test_one_common_word_needs_support_in_meaning(prompt):
    text = "Blank cheques are locked in the safe until the accounting work goes live each quarter."
    assert relevant(search(index_of(document("manual.pdf", [text])), prompt)) == []


def test_a_bare_keyword_needs_no_support():
    assert MANUAL[0].id in relevant(search(index_of(MANUAL), "live"))


@pytest.mark.parametrize("prompt", ["What is my excess?", "When does my car insurance renew?"])
def test_a_document_still_answers_what_no_fact_does(prompt):
    assert MANUAL[2].id in relevant(search(index_of(FACTS, MANUAL), prompt))


@pytest.mark.parametrize("prompt", ["Who composed Carmen?", "Who invented the sandwich?"])
def test_a_topic_alone_sends_nothing_with_an_impersonal_prompt(prompt):
    assert relevant(search(index_of([NUTS, CAR, fact("The user plays the oboe.")]), prompt)) == []


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Am I married?", True),
        ("what's my job", True),
        ("Remind me where I work", True),
        ("How do I sort a list?", False),
        ("What did I say about the roof?", False),
        ("What is my share in the report?", False),
        ("Where do otters live?", False),
    ],
)
def test_a_question_about_the_user_is_told_from_others(prompt, expected):
    assert intent_of(prompt).asks_about_self is expected


def test_a_subject_adds_only_the_words_that_its_fact_lacks():
    assert unsaid_subject("works at", "The user joined Globex.") == "works"
    assert unsaid_subject("works at", "The user works for Globex.") == ""


async def test_a_stored_fact_is_found_by_its_subject(vault):
    memory = vault.memory()
    for text in (EMPLOYER.text, HOME.text, "The user works as a bookbinder."):
        await memory.remember(text)

    assert "Globex" in await memory.context("Where do I work?")
    best, *others = await memory.recall("What do I do for a living?")
    assert "bookbinder" in best.text
    assert all(each.score < 0.5 for each in others if "Oslo" in each.text)
