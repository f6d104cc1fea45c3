"""The same turns as the other tests, through a real vault."""

from datetime import timedelta

import pytest

import keepsake
from keepsake.model.privacy import is_instruction
from tests.support.judging import judged
from tests.support.learning_cases import (
    BOTH_TRUE,
    ENDED,
    NOT_THE_USERS_OWN,
    ONE_FACT,
    REPLACED,
    SAID_AT,
    WITH_SECRETS,
)

LATER = SAID_AT + timedelta(days=400)


@pytest.fixture
async def vault(tmp_path):
    async with keepsake.create(tmp_path, passphrase="a long test passphrase") as vault:
        yield vault


def in_new_profiles(vault, cases):
    """One vault serves a whole table, since making one takes a key derivation."""
    for number, case in enumerate(cases):
        yield vault.memory(profile=f"Profile {number}", project="Work"), case


async def live_ids(memory):
    return {each.id for each in await memory.all()}


async def test_a_later_statement_supersedes_an_earlier_one(vault):
    for memory, (earlier, later) in in_new_profiles(vault, [*REPLACED[::2], *ENDED]):
        old, *others = await memory.learn(earlier, at=SAID_AT)
        (new,) = await memory.learn(later, at=LATER)
        assert await live_ids(memory) == {new.id, *(each.id for each in others)}, later
        assert vault.memories.find(old.id).superseded_by == new.id


async def test_an_older_statement_that_arrives_later_supersedes_nothing(vault):
    for memory, (earlier, later) in in_new_profiles(vault, REPLACED[1::4]):
        (current,) = await memory.learn(later, at=LATER)
        await memory.learn(earlier, at=SAID_AT)
        live = [each.text for each in await memory.all()]
        assert current.text in live, later
        assert (await judged(earlier))[0].text not in live, earlier


async def test_facts_that_can_both_be_true_both_stay(vault):
    for memory, turns in in_new_profiles(vault, BOTH_TRUE):
        for turn in turns:
            await memory.learn(turn)
        assert len(await memory.all()) == 2, turns


async def test_one_fact_in_four_wordings_is_one_stronger_memory(vault):
    for memory, wordings in in_new_profiles(vault, ONE_FACT):
        (first,) = await memory.learn(wordings[0])
        for wording in wordings:
            await memory.learn(wording)
        (kept,) = await memory.all()
        assert kept.id == first.id
        assert kept.importance > first.importance


async def test_nothing_is_learned_from_play_passing_needs_or_secrets(vault):
    memory = vault.memory()
    for turn in (*NOT_THE_USERS_OWN[::4], "No, use single quotes.", *WITH_SECRETS):
        assert await memory.learn(turn) == [], turn


async def test_a_past_event_is_dated_and_a_temporary_fact_has_expired(vault):
    memory = vault.memory()
    await memory.learn("I ran a marathon last week. I'm in Lisbon until Friday.", at=SAID_AT)
    (marathon,) = await memory.all()
    assert "June 2022" in marathon.text
    assert marathon.said_at == SAID_AT


async def test_only_a_stated_rule_or_correction_is_an_instruction(vault):
    learned = await vault.memory().learn("Never use emojis. No, I live in Ghent. I keep bees.")
    assert [is_instruction(each) for each in learned] == [True, True, False]


async def test_an_event_of_long_ago_does_not_overturn_what_holds_now(vault):
    memory = vault.memory()
    await memory.learn("I live in Ghent.")
    await memory.learn("I moved to Porto in 2010.")
    assert len(await memory.all()) == 2
    assert await memory.preview_tidy() == []
