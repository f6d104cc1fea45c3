import pytest

from keepsake.language import Relation, relation
from keepsake.learning.reconcile import says_more


def both_ways(one, other):
    assert relation(one, other) is relation(other, one)
    return relation(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Fact 1 is about bees.", "Fact 2 is about bees."),
        ("This is note 1.", "This is note 2."),
        ("Order 1234 shipped.", "Order 1235 shipped."),
        ("Server 2 runs Debian.", "Server 3 runs Debian."),
        ("Room 1 is 20 degrees.", "Room 2 is 21 degrees."),
        ("The user likes item 1.", "The user likes item 2."),
        ("The user's number 1 is 5.", "The user's number 2 is 6."),
        ("Plan A is approved.", "Plan is approved."),
        ("Ana manages Tom.", "Tom manages Ana."),
        ("Tell Robert.", "Tell Roberts."),
        ("The user's friend is 30.", "The user's friend is 31."),
        ("The user's manager is Ana.", "The user's manager is away."),
        ("The user's name is Ana.", "The user's name is Ana Silva."),
        ("The user has a meeting on 3 March.", "The user has a meeting on 4 March."),
        ("The user does not dislike jazz.", "The user loves jazz."),
        ("The user lives in Porto and keeps bees.", "The user lives in Ghent."),
        ("The user lives in fear.", "The user lives in Ghent."),
        ("The user likes tea but not coffee.", "The user likes coffee but not tea."),
        ("The user is not very tall.", "The user is tall."),
        ("I live in Porto.", "I live in Ghent."),
        ("My favourite colour is red.", "My favourite colour is blue."),
        ("I love olives.", "I like olives."),
        ("👍", "👎"),
    ],
)
def test_stored_texts_that_only_look_alike_are_unrelated(one, other):
    assert both_ways(one, other) is Relation.UNRELATED


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("I'm a vet.", "i am a vet", Relation.REPEAT),
        ("我住在北京。", "我住在北京", Relation.REPEAT),
        ("The audit is on 3 March.", "The audit is on March 3rd", Relation.REPEAT),
        ("I drink coffee.", "I don't drink coffee.", Relation.CONTRADICTION),
        ("Server 2 is 5 years old.", "Server 2 is 6 years old.", Relation.CONTRADICTION),
        ("The user works at Initech.", "The user left Initech.", Relation.CONTRADICTION),
        ("The user works at Globex.", "The user left Initech.", Relation.UNRELATED),
        ("The user lives in Ghent.", "The user moved out of Ghent.", Relation.CONTRADICTION),
        ("The user lives in Ghent.", "The user left Ghent.", Relation.UNRELATED),
        ("The user has a car.", "The user sold their car.", Relation.CONTRADICTION),
        ("The limit is -5.", "The limit is 5.", Relation.CONTRADICTION),
        (
            "The user prefers metric units.",
            "The user prefers imperial units.",
            Relation.CONTRADICTION,
        ),
    ],
)
def test_texts_stored_as_given_are_compared(one, other, expected):
    assert both_ways(one, other) is expected


@pytest.mark.parametrize(
    ("fuller", "plain"),
    [
        ("The user has a dog named Rex.", "The user has a dog."),
        ("The user has a severe peanut allergy.", "The user is allergic to peanuts."),
        ("The user lives in Ghent, Belgium.", "The user lives in Ghent."),
    ],
)
def test_a_repeat_with_a_detail_says_more(fuller, plain):
    assert both_ways(fuller, plain) is Relation.REPEAT
    assert says_more(fuller, plain)
    assert not says_more(plain, fuller)


@pytest.mark.parametrize("work", ["at Heathrow", "at the Leeds office", "for Sarah", "for Dr Rao"])
def test_a_site_or_a_person_is_no_other_employer(work):
    assert relation(f"The user works {work}.", "The user works at Globex.") is Relation.UNRELATED


def test_one_site_replaces_another():
    sites = ("The user works at Heathrow.", "The user works at Luton Airport.")
    assert relation(*sites) is Relation.CONTRADICTION
