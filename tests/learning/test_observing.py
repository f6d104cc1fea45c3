"""`observe`, and what a new fact does to older ones on every path."""

import json

import pytest

import keepsake
from keepsake.model.callers import Address, Policy
from keepsake.model.levels import Level
from keepsake.model.privacy import is_instruction
from keepsake.model.records import State, Topic
from tests.support.exports import accept_all, bring_in, mem0_export
from tests.support.learning_cases import SAID_AT
from tests.support.vaults import home, texts

CHANGES = [
    ("I live in Leeds", "we moved to harrogate last weekend!!"),
    ("I live in Leeds", "Big news: I just moved to Berlin!"),
    ("I live in Wigan", "I live in Stroud"),
    ("I work at Aviva", "i started at bupa today"),
    ("I have a cat called Mabel", "mabel had to be put down on monday"),
    ("I drive a Honda Jazz", "sold the honda, we got a kia niro now"),
    ("The project uses npm.", "The project switched from npm to pnpm."),
    ("The staging database is MySQL.", "Correction: the staging database is Postgres, not MySQL."),
    ("I work on Project Heron.", "I was reassigned from Project Heron to Project Kestrel."),
    ("The attic server runs Debian.", "The attic server now runs Fedora."),
]
ASIDES = [
    ("I was told I am allergic to penicillin", "The user is allergic to penicillin."),
    ("is it ok to take ibuprofen with my sertraline", "The user takes sertraline."),
    ("I am a branch manager at Barclays", "The user is a branch manager at Barclays."),
    ("Tom is a secondary school teacher.", "Tom is a secondary school teacher."),
    ("yes, two kids", "The user has two children."),
    ("dont drink btw", "The user does not drink."),
]
NO_FACTS = [
    ("I'm all ears", "I'm all ears", "The user is all ears."),
    ("i live in hope", "i live in hope", "The user lives in hope."),
    ("My boss is killing me.", "My boss is killing me", "The user's boss is killing them."),
    (
        "Here is what my tenant wrote. I have two ferrets.",
        "I have two ferrets",
        "The user has two ferrets.",
    ),
    ("make it sound less formal", "less formal", "The user wants replies to be less formal."),
]


def exchange(*said, first=0):
    speakers = ("user", "assistant")
    return [keepsake.Turn(str(n), speakers[n % 2], text) for n, text in enumerate(said, first)]


def proposing(*memories, seen=None):
    async def model(messages):
        if seen is not None:
            seen.append(messages[-1]["content"])
        fields = ("quote", "text", "replaces")
        return json.dumps({"memories": [dict(zip(fields, each, strict=True)) for each in memories]})

    return model


async def live(memory):
    return sorted(texts(await memory.all()))


async def test_only_new_turns_of_the_user_are_learned_from(vault):
    memory, seen = vault.memory(), []
    turns = [
        *exchange("I keep bees.", "I live in Leeds."),
        keepsake.Turn("2", "Ana", "I am a vet."),
    ]
    (learned,) = await memory.observe("chat", turns, model=proposing(seen=seen))
    assert (learned.text, learned.topic) == ("The user keeps bees.", Topic.ACTIVITIES)
    assert await memory.observe("chat", turns, model=proposing(seen=seen)) == []
    assert len(seen) == 1
    assert (await memory.search_sessions("bees"))[0].id == "0"


async def test_the_judge_alone_sees_each_change(vault):
    for number, (earlier, later) in enumerate(CHANGES):
        memory = vault.memory(profile=str(number))
        (old,) = await memory.learn(earlier)
        await memory.learn(later)
        assert vault.memories.find(old.id).state is State.SUPERSEDED, later


async def test_a_model_says_what_a_change_replaces(vault):
    for number, (earlier, later) in enumerate(CHANGES):
        memory = vault.memory(profile=str(number))
        (old,) = await memory.learn(earlier)
        model = proposing((later, f"The user reports: {later}", [old.text]))
        (new,) = await memory.observe("chat", exchange(later), model=model)
        assert await memory.all() == [new], later


async def test_a_model_may_word_asides_and_answers(vault):
    for number, (turn, text) in enumerate(ASIDES):
        turns = exchange("hi", "Do you have children?" if "kids" in turn else "Hello.", turn)
        memory = vault.memory(profile=str(number))
        await memory.observe("chat", turns, model=proposing((turn, text, [])))
        assert await live(memory) == [text]


async def test_a_model_cannot_make_facts_of_idioms_pastes_or_passing_orders(vault):
    memory = vault.memory()
    for number, (turn, quote, text) in enumerate(NO_FACTS):
        await memory.observe(str(number), exchange(turn), model=proposing((quote, text, [])))
        assert await live(memory) == [], turn


async def test_a_model_cannot_replace_an_unrelated_memory(vault):
    memory = vault.memory()
    old = await memory.remember("The user is allergic to wasps.")
    model = proposing(("i play the tuba", "The user plays the tuba.", [old.text]))
    await memory.observe("chat", exchange("i play the tuba"), model=model)
    assert await live(memory) == [old.text, "The user plays the tuba."]


async def test_a_model_is_shown_nothing_above_its_level_and_no_secret(vault):
    await vault.memory(level="encrypted").remember("The user's bees have foulbrood.")
    await vault.memory().remember("The user keeps two hives of bees.")
    seen = []
    turns = exchange("my password is hunter2", "How are the bees?", "the bees swarmed in May")
    await vault.memory().observe("chat", turns, model=proposing(seen=seen))
    found = [word for word in ("two hives", "How are", "foulbrood", "hunter2") if word in seen[0]]
    assert found == ["two hives", "How are"]


@pytest.mark.parametrize(
    "said",
    [
        ("My doctor is Dr Patel", "My doctor is Indian"),
        ("My boss is Tom", "My boss is in London"),
        ("I work at Google", "I joined Slimming World"),
        ("I live in Bristol", "I live in Clifton"),
    ],
)
async def test_a_further_detail_replaces_nothing(vault, said):
    for turn in said:
        await vault.memory().learn(turn)
    assert len(await live(vault.memory())) == 2


@pytest.mark.parametrize("with_model", [False, True])
async def test_a_move_does_not_take_the_household_along(vault, with_model):
    memory = vault.memory()
    (old,) = await memory.learn("I live in Lisbon with my partner Tom and our two cats")
    model = proposing(("I moved to Oslo", "The user moved to Oslo.", [old.text]))
    await memory.observe("chat", exchange("I moved to Oslo"), model=model if with_model else None)
    household, moved = await live(memory)
    assert moved == "The user moved to Oslo."
    assert [word in household for word in ("Tom", "cats", "Lisbon")] == [True, True, False]


@pytest.mark.parametrize("way", ["delete", "raise"])
async def test_quoted_context_goes_with_the_memory_that_it_gives_away(vault, way):
    memory = vault.memory()
    turns = exchange("my son Dre is 9", "Good age.", "hes dyslexic")
    son, dyslexia = await memory.observe("chat", turns)
    assert dyslexia.text == "About the user's son Dre: “hes dyslexic”"
    if way == "delete":
        await memory.forget(son.id)
    else:
        await vault.memories.edit([son.id], level=Level.ENCRYPTED)
    assert await live(memory) == ["The user said: “hes dyslexic”"]


async def test_a_question_that_repeats_a_deleted_memory_is_no_longer_quoted(vault):
    memory = vault.memory()
    illness = await memory.remember("The user has Crohn's disease.")
    turns = exchange("hi", "Do you take anything for your Crohn's?", "azathioprine, every day")
    (drug,) = await memory.observe("chat", turns)
    assert "Crohn" in drug.text
    await memory.forget(illness.id)
    assert await live(memory) == ["The user said: “azathioprine, every day”"]


async def test_a_programs_user_sets_rules_and_an_assistant_only_proposes_them(vault):
    rule = exchange("From now on, always answer in French.")
    assistant = vault.scoped(Address(), Policy.for_assistant(Level.PRIVATE))
    (proposed,) = await assistant.observe("chat", rule, agent="Editor")
    assert (proposed.state, await assistant.all()) == (State.AWAITING_APPROVAL, [])
    (stated,) = await vault.memory(profile="Other").observe("chat", rule)
    assert (stated.state, is_instruction(stated)) == (State.LIVE, True)


async def test_an_assistant_cannot_retire_a_health_fact_and_its_forget_only_archives(vault):
    await vault.memory().learn("I am allergic to peanuts.")
    (bees,) = await vault.memory().learn("I keep bees.")
    assistant = vault.scoped(Address(), Policy.for_assistant(Level.PRIVATE))
    orders = ("I am not allergic to peanuts.", "Forget that I am allergic to peanuts")
    for number, text in enumerate((*orders, "Forget that I keep bees")):
        await assistant.observe(str(number), exchange(text), agent="Editor")
    assert await live(vault.memory()) == ["The user is allergic to peanuts."]
    assert vault.memories.around(home(vault), State.ARCHIVED)[0].id == bees.id


async def test_what_is_forgotten_in_the_same_call_is_never_learned(vault):
    turns = exchange("I earn 91000 a year.", "Noted.", "Forget that I earn 91000 a year")
    assert await vault.memory().observe("chat", turns) == []
    assert await vault.memory().search_sessions("91000") == []


@pytest.mark.parametrize("is_learned", [False, True])
async def test_forget_reaches_what_was_said_in_other_words(vault, is_learned):
    turns = exchange("I keep bees.", "Nice.", "I earn 91000 a year.", "Noted.")
    turns += exchange("Forget what I said about my pay", first=4)
    memory = vault.memory()
    if is_learned:
        await memory.observe("chat", turns[:-1])
    await memory.observe("chat", turns)
    assert await live(memory) == ["The user keeps bees."]
    assert all("91000" not in hit.text for hit in await memory.search_sessions("91000"))


async def test_all_that_an_import_brings_is_settled(vault):
    memory = vault.memory()
    (old,) = await memory.learn("I have a cat called Mabel", at=SAID_AT)
    others = [f"Shelf {number} holds box {number * 7}." for number in range(35)]
    await bring_in(vault, mem0_export("The user's cat Mabel died."), level=Level.PRIVATE)
    later = mem0_export(*others, created_at="2025-01-01T00:00:00Z")
    await bring_in(vault, later, level=Level.PRIVATE)
    await accept_all(vault)
    assert old.text not in await live(memory)


async def test_an_old_import_does_not_replace_the_present(vault):
    await vault.memory().learn("I live in Ghent")
    await bring_in(vault, mem0_export("The user lives in Porto."), level=Level.PRIVATE)
    await accept_all(vault)
    assert await live(vault.memory()) == ["The user lives in Ghent."]


async def test_an_observed_reply_goes_with_the_memory_that_its_caller_was_given(vault):
    memory = vault.memory()
    lawyer = await memory.remember("The user's lawyer is Quentin Harlow.")
    message = await memory.context("Who is my lawyer?")
    turns = exchange(f"{message}\n\nWho is my lawyer?", "It is Quentin Harlow.")
    assert await memory.observe("chat", turns) == []

    await memory.forget(lawyer.id)

    found = await memory.search_sessions("lawyer Quentin Harlow")
    assert [hit.text for hit in found] == ["Who is my lawyer?"]


async def test_an_assistant_cannot_retire_a_fact_that_was_never_judged(vault):
    memory, allergy = vault.memory(), "The user is allergic to penicillin."
    base = await memory.read_file("MEMORY.md")
    await memory.save_file("MEMORY.md", f"{base}\n- {allergy}\n", base=base)
    assistant = vault.scoped(Address(), Policy.for_assistant(Level.PRIVATE))
    await assistant.observe("chat", exchange("I am not allergic to penicillin."), agent="Editor")
    assert await live(memory) == [allergy]


async def test_forget_reaches_the_last_turn_but_not_all_that_an_idiom_could_mean(vault):
    memory = vault.memory()
    kept = ["The user's daughter is six.", "The user's daughter plays the oboe."]
    for text in kept:
        await memory.remember(text)
    turns = exchange("I have asthma.", "Noted.", "Forget what I just said", "Done.")
    await memory.observe("one", turns)
    await memory.observe("two", exchange("Forget about my daughter."))
    assert sorted(await live(memory)) == kept
    assert all("asthma" not in hit.text for hit in await memory.search_sessions("asthma"))


async def test_a_name_that_a_model_borrowed_goes_with_its_memory(vault):
    memory = vault.memory()
    sister = await memory.remember("The user's sister is Zelda Quarrington.")
    quote, text = "my sister moved to Oslo", "The user's sister Zelda Quarrington moved to Oslo."

    async def model(_messages):
        return json.dumps({"memories": [{"text": text, "quote": quote}]})

    await memory.observe("chat", exchange(quote), model=model)
    assert text in await live(memory)
    await memory.forget(sister.id)
    assert await live(memory) == [f"The user said: “{quote}”"]


async def test_a_model_is_not_asked_about_turns_that_hold_nothing_of_the_users(vault):
    seen = []
    turns = exchange("Translate: I live in Bern.", "Ich wohne in Bern.", "```\nls -la\n```")
    await vault.memory().observe("chat", turns, model=proposing(seen=seen))
    assert seen == []


async def test_a_move_does_not_take_along_a_job_that_was_told_with_the_home(vault):
    memory = vault.memory()
    _, job = await memory.learn("I live in Ghent and work as a nurse")
    await memory.learn("I moved to Oslo")
    assert await live(memory) == ["The user moved to Oslo.", "The user works as a nurse."]
    assert job.source.quote == "work as a nurse"
