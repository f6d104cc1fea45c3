import pytest

from keepsake.language import intent_of
from keepsake.model.records import Role
from keepsake.recall.followup import LONGEST_QUERY, standalone
from keepsake.recall.speakers import in_first_person


@pytest.mark.parametrize(
    "prompt",
    [
        "What do you know about me?",
        "what do u know about me",
        "Hi! So, what do you  remember about me so far?",
        "Tell me everything you know about me.",
        "Tell me about myself",
        "What have you learned about me?",
        "What have I told you about myself?",
        "What information do you have on me?",
        "Do you know anything about me?",
        "Who am I?",
        "What’s in your memory?",
        "Show me all my memories, please",
        "What do you remember?",
    ],
)
def test_a_request_for_everything_is_recognised(prompt):
    assert intent_of(prompt).asks_for_everything


@pytest.mark.parametrize(
    "prompt",
    [
        "What do you know about Mexico?",
        "What do you know about my dog?",
        "Tell me about memory leaks",
        "What do you remember about the audit?",
        "Who am I meeting on Friday?",
        "Write an About Me page",
        "Explain monads. Tell me everything you know.",
    ],
)
def test_a_narrower_request_is_not_one_for_everything(prompt):
    assert not intent_of(prompt).asks_for_everything


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("What did we decide about the schema?", True),
        ("Which library did you suggest?", True),
        ("I mentioned a book yesterday", True),
        ("Where did we leave off?", True),
        ("Summarise our last conversation", True),
        ("What did Ana say about the launch?", True),
        ("Can you suggest a library?", False),
        ("Help me decide on a schema", False),
        ("When did the Roman empire fall?", False),
    ],
)
def test_questions_about_past_conversations_are_recognised(prompt, expected):
    assert intent_of(prompt).asks_about_history is expected


@pytest.mark.parametrize(
    ("prompt", "role"),
    [
        ("What did I say about caching?", Role.USER),
        ("the fix you suggested", Role.ASSISTANT),
        ("Can you tell me what I said?", Role.USER),
        ("Could you suggest a fix?", None),
        ("What do you recommend?", None),
        ("What did we agree?", None),
    ],
)
def test_the_quoted_speaker_is_recognised(prompt, role):
    assert intent_of(prompt).quoted_role == role


def test_speakers_are_put_in_the_first_person():
    speakers = ["Ana Lima", "Zoë", "assistant"]
    asked = "Did Ana Lima lend Zoe’s bike to the assistant or to Ben?"
    assert in_first_person(asked, speakers) == "Did I lend my bike to the assistant or to Ben?"


@pytest.mark.parametrize(
    "prompt",
    ["And for dinner?", "Why?", "How old is she?", "Make it cheaper", "Tell me more", "Go on"],
)
def test_a_follow_up_borrows_from_the_prompt_before(prompt):
    text = standalone(prompt, ["Fix my bike", "Plan a picnic for my niece"])
    assert text == f"Plan a picnic for my niece {prompt}"


def test_a_chain_of_follow_ups_reaches_the_topic():
    assert standalone("Why?", ["Plan a picnic", "And in winter?"]).startswith("Plan a picnic")


@pytest.mark.parametrize("prompt", ["Write a haiku about rain", "Where do I live?", "Thanks!"])
def test_a_new_subject_borrows_nothing(prompt):
    assert standalone(prompt, ["Which snacks should I avoid?"]) == prompt


def test_a_huge_paste_keeps_the_request_at_either_end():
    text = standalone("Review this log: " + "line of noise\n" * 150_000 + "Is it the disk?", [])
    assert len(text) <= LONGEST_QUERY
    assert text.startswith("Review this log")
    assert text.endswith("Is it the disk?")


def test_a_pronoun_for_someone_in_the_prompt_borrows_nothing():
    prompt = "What should I get my sister for her birthday?"
    assert standalone(prompt, ["How tall is Etna?"]) == prompt
