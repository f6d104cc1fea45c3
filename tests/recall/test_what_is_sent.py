"""What a model is given with a prompt, through the library and through a chat."""

import re
from datetime import UTC, datetime, timedelta

import pytest

import keepsake
from keepsake.chat.disclosure import disclose
from keepsake.language import quoted
from keepsake.model.levels import Level
from keepsake.model.receipts import Purpose
from keepsake.model.records import Memory, Origin, Source, State, new_id
from keepsake.recall.hits import hit_of_use
from tests.support.vaults import connect, home, say, start_chat

LIFE = [
    "The user's name is Odile Varga.",
    "The user lives in Shrewsbury.",
    "The user works as a land surveyor.",
    "The user's sister Renske is married to Joost.",
    "Joost builds model railways.",
    "The user drives a Dacia Duster.",
    "The user's favourite composer is Satie.",
    "The user's laptop runs Debian.",
    "The user supports Wrexham.",
    "The user is learning to throw pots.",
]
PEANUTS = "The user is allergic to peanuts."
DIABETES = "The user has diabetes."
PENICILLIN = "alergic to penicilin"
TABLETS = ["The user takes ramipril.", "The user takes metformin twice a day."]
LONG_AGO = datetime(2025, 3, 4, 12, tzinfo=UTC)
LATER = LONG_AGO + timedelta(days=90)


async def store(vault, texts, **fields):
    """As given, so that no test here depends on how memories are settled."""
    fields = {"source": Source(Origin.HAND), "said_at": LONG_AGO, **fields}
    memories = [
        Memory(id=new_id(), text=text, level=Level.PRIVATE, place=home(vault), **fields)
        for text in texts
    ]
    async with vault.core.store.change() as change:
        for memory in memories:
            change.put(memory)
    await vault.backfill.fill_everything()
    return memories


async def sent(vault, prompt):
    return await vault.memory().context(prompt) or ""


def items(message):
    return re.findall(r"(?m)^- (?:\[.*?\] )?(.*)", message)


async def record(vault, name, *texts, at=LONG_AGO):
    speakers = ("user", "assistant")
    turns = [keepsake.Turn(str(n), speakers[n % 2], text, at) for n, text in enumerate(texts)]
    await vault.memory().record(name, turns)
    hits = await vault.memory().search_sessions(texts[0])
    return next(hit.record for hit in hits if hit.text == texts[0])


async def test_health_facts_go_whenever_they_could_matter_and_stay_home_otherwise(vault):
    health = [PEANUTS, DIABETES, PENICILLIN, *TABLETS]
    await store(vault, [*LIFE, *health])
    await record(vault, "picnic", "My peanut allergy ruined the surveyors' picnic in Shrewsbury.")
    for prompt, needed in [
        ("Is trail mix ok for me?", [PEANUTS]),
        ("Plan my meals for tomorrow", [DIABETES, PEANUTS]),
        ("what am i allergic to", [PENICILLIN, PEANUTS]),
        ("gp wants to give me amoxicillin, is that ok", [PENICILLIN]),
        ("list my medicines", TABLETS),
        ("what shd i pack for a fortnight in vietnam", health),
        ("i want to get into rowing, where do i start", [DIABETES]),
    ]:
        assert set(needed) <= set(items(await sent(vault, prompt))), prompt
    for prompt in ("Write a short work bio for me", "what tyres does my car take"):
        message = await sent(vault, prompt)
        assert "surveyor" in message
        assert not re.search("peanut|diabetes|penicilin|ramipril|metformin", message), prompt


async def test_only_the_health_facts_that_bear_on_the_prompt_go(vault):
    knee = "The user tore a ligament in the left knee."
    await store(vault, [*LIFE, PEANUTS, knee])
    assert PEANUTS in await sent(vault, "which cereal bars should i buy")
    message = await sent(vault, "should i sign up for the company five-a-side football")
    assert knee in message
    assert PEANUTS not in message


async def test_turns_stand_in_for_facts_that_were_never_learned(vault):
    await store(vault, LIFE)
    await record(vault, "lunch", "crab makes my throat swell shut, found that out last summer")
    await record(vault, "move", "well thats us moved, we live in ludlow now", at=LATER)
    for number in range(12):
        await record(vault, f"sum {number}", f"what is {number} times 31", "Let me work it out.")
    assert "crab" in await sent(vault, "what should i order at the bistro tonight")
    message = await sent(vault, "which council do i pay my tax to, where do i live")
    assert "ludlow" in message
    assert "crab" not in message


async def test_quoted_memories_are_ranked_by_their_words_and_not_their_frame(vault):
    told = [
        "回線は格安SIM",
        "週末は陶芸教室に通ってる",
        "姉は看護師",
        "名古屋市に住んでる",
        "車は軽トラ",
    ]
    await store(vault, [quoted(each) for each in told])
    for prompt, words in (("Which town do I live in?", told[3]), ("私の趣味は？", told[1])):
        assert (await vault.memory().recall(prompt))[0].text == quoted(words)


@pytest.mark.parametrize(
    ("fact", "typed"),
    [("Shrewsbury", "shrewsbry"), ("Kalamazo", "kalamazoo"), ("Lindqvist", "lindqvsit")],
)
async def test_a_typing_error_on_either_side_does_not_hide_a_fact(vault, fact, typed):
    (wanted,) = await store(vault, [f"The spare key is with {fact}."])
    await store(vault, LIFE[2:])
    best = (await vault.memory().recall(typed))[0]
    assert (best.id, f"words: {typed}" in best.reasons) == (wanted.id, True)


async def test_a_question_reaches_a_fact_one_step_away_and_who_the_user_is(vault):
    presents = [f"The user bought a present for colleague number {n}." for n in range(60)]
    await store(vault, [*LIFE, *presents])
    assert set(LIFE[3:5]) <= set(items(await sent(vault, "what should i get my sister's husband")))
    message = await sent(vault, "any good days out near me")
    assert "Shrewsbury" in message
    assert "Odile" in message.partition("About the user:")[2].partition("Memories")[0]


@pytest.mark.parametrize("prompt", ["Explain how a hash table works.", "who painted the scream"])
async def test_an_impersonal_prompt_gets_nothing(vault, prompt):
    await store(vault, [*LIFE, PEANUTS])
    await record(vault, "shed", "Which paint suits my shed?", "A breathable one.")
    assert await vault.memory().context(prompt) is None


async def test_a_code_in_a_long_manual_is_sent(vault):
    parts = ("pump", "flue", "gas valve", "fan", "thermostat", "condensate trap")
    pages = [
        f"# Section {n}\n\nThe boiler shows its state here. Check the {parts[n % 6]} yearly."
        for n in range(120)
    ]
    pages[77] += " F28: ignition failed three times. Open the isolator and press reset."
    await vault.memory().import_document("manual.md", "\n\n".join(pages).encode())
    for prompt in ("boiler shows F28", "f28 again??"):
        assert "ignition failed" in items((await sent(vault, prompt)).replace("\n  ", " "))[0]


async def test_facts_and_documents_are_sent_across_languages(vault):
    await store(vault, [*LIFE, PEANUTS])
    lease = "# 租金\n\n每月五日前付。\n\n# 宠物\n\n未经出租人同意，不得在房屋内饲养宠物。"
    await vault.memory().import_document("租约.md", lease.encode())
    await vault.backfill.fill_everything()
    assert "Shrewsbury" in await sent(vault, "Wo wohne ich?")
    assert PEANUTS in await sent(vault, "¿qué puedo cenar hoy?")
    assert "饲养宠物" in await sent(vault, "可以养狗吗？")
    assert "饲养宠物" in await sent(vault, "Am I allowed a dog in the flat?")


async def test_a_task_is_sent_no_passage_of_a_document_on_the_same_subject(vault):
    text = "Der Leuchtturm wurde 1874 gebaut. Sein letzter Wärter verließ die Insel im Jahr 1986."
    await vault.memory().import_document("insel.txt", text.encode())
    await vault.backfill.fill_everything()
    assert "1986" in await sent(vault, "When did the last keeper leave?")
    task = (
        "Write a short story for children about a seagull who is afraid of the sea. Give it a "
        "happy ending, keep the sentences simple, and stay under three hundred words."
    )
    assert not await sent(vault, task)


async def test_a_long_chat_gives_what_was_recommended_and_what_a_summary_needs(vault):
    advice = "### Step\n- Change one thing at a time, and write down what you expect to see.\n\n"
    await record(
        vault,
        "bakery site",
        "I am building an ordering site for my bakery, and the first release is due in June.",
        advice * 20,
        "Which library should I use to send the order confirmations?",
        f"On a library for order confirmations:\n\n{advice * 20}Take Postbote.\n\n{advice * 20}",
        "Card payments went live yesterday, and we took eleven orders.",
        advice * 20,
    )
    assert "Postbote" in await sent(vault, "Which library did you recommend for confirmations?")
    summary = await sent(vault, "Can you summarise how things have developed over our chats?")
    assert "due in June" in summary
    assert "eleven orders" in summary


async def test_each_picked_source_gives_something(vault, chat_server):
    report = "\n\n".join(
        f"# Part {n}\n\nThis document compares pump {n} with others." for n in range(70)
    )
    options = {"place": home(vault), "level": Level.PRIVATE, "workbench": True}
    sources = [
        await vault.documents.add("report.md", report.encode(), **options),
        await vault.documents.add("jottings.txt", b"Ring Ottoline on Friday.", **options),
    ]
    await vault.backfill.fill_everything()
    picked = tuple(each.id for each in sources)
    conversation = await start_chat(vault, await connect(vault, chat_server), sources=picked)
    await say(conversation, "Compare the document with my note")
    assert "compares pump" in chat_server.requests[0].text
    assert "Ottoline" in chat_server.requests[0].text


async def test_an_outdated_turn_goes_only_after_what_replaced_it(vault):
    told = await record(vault, "old", "I ride a Brompton to the office", "Bromptons fold well.")
    await record(vault, "aside", "Which tyres fit my Brompton?", "Sixteen-inch Marathons.")
    (new,) = await store(vault, ["The user takes the tram now."], said_at=LONG_AGO + timedelta(9))
    await store(
        vault,
        ["The user rides a Brompton."],
        source=Source(Origin.CHAT, turn=told.id),
        state=State.SUPERSEDED,
        superseded_by=new.id,
    )
    await store(vault, [f"The user said that tyre {n} is in the shed." for n in range(60)])
    for prompt in ("What did I say about my Brompton?", "Which tyres did you suggest?"):
        message = await sent(vault, prompt)
        assert 0 < message.index("tram") < message.index("Brompton"), prompt


async def test_two_memories_in_doubt_go_together_with_their_dates(vault):
    (old,) = await store(vault, ["The user's accountant is Hargreaves."])
    later = LONG_AGO + timedelta(days=40)
    await store(vault, ["Moved it all to Pembury."], conflicts_with=(old.id,), said_at=later)
    await store(vault, [f"The user's account number {n} is with a bank." for n in range(60)])
    message = await sent(vault, "Who is my accountant?")
    assert re.search(r"\[2025-03-0\d\] The user's accountant is Hargreaves", message)
    assert re.search(r"\[2025-04-1\d\] Moved it all to Pembury", message)


async def test_long_turns_are_cut_to_the_budget_and_the_receipt_rebuilds_them(vault, chat_server):
    filler = "There was a lot of talk about the weather and the state of the roads. " * 4
    asides = (" ".join(f"w{n}x{word}" for word in range(12)) for n in range(28))
    await record(
        vault,
        "kiln",
        *(f"{filler}My kiln reached 1240 degrees. {each}" + " so" * 99 for each in asides),
    )
    conversation = await start_chat(vault, await connect(vault, chat_server))
    reply = await say(conversation, "How hot did I say my kiln got?")

    message = chat_server.requests[0].messages[0]["content"]
    assert f"Today is {datetime.now().astimezone():%A %Y-%m-%d}" in message
    assert len(message.encode()) <= 6100
    assert len(items(message)) == len(reply.receipt.used) > 0
    for use in reply.receipt.used:
        assert "My kiln reached" in hit_of_use(vault.core.store, use).sent_text
    rebuilt = [
        d for d in await disclose(conversation, reply) if d.transfer.purpose is Purpose.REPLY
    ]
    assert rebuilt[0].parts[0].content == message


async def test_memory_only_answers_with_its_matches_alone(vault):
    memories = await store(vault, LIFE)
    reply = await say(await start_chat(vault), "What car do I drive?")
    used = [use.id for use in reply.receipt.used]
    assert used[0] == memories[5].id
    assert not {each.id for each in memories[:5]} & set(used)


async def test_the_core_is_made_for_each_reader_and_holds_no_health_fact(vault):
    memories = await store(vault, [*LIFE, "The user's daughter Ilse has epilepsy."])
    reader, about = await vault.memory().for_reading(), vault.about_you

    def core(caller=reader):
        return [line.memory.text for line in about.lines(caller)]

    assert set(LIFE[:3]) <= set(core()) <= set(LIFE[:5])
    assert core(await vault.memory(level="anonymous").for_reading()) == []

    await about.keep_out(memories[0].id)
    assert LIFE[0] not in core()
    assert [each.text for each in about.kept_out(reader)] == [LIFE[0]]
    assert "Odile" not in await sent(vault, "any good days out near me")
    assert "Odile" in await sent(vault, "What is my name?")


async def test_a_name_opens_all_that_is_known_of_that_person(vault):
    more = ["The user's sister keeps goats.", "The user said: “renske turns 40 in may”"]
    await store(vault, [*LIFE, *more, "The user has a dog called Will.", "The user will move."])
    reader, about = await vault.memory().for_reading(), vault.about_you
    assert about.names(reader) == {"Renske": "sister", "Joost": "", "Will": "dog"}

    def known_of(name):
        return {each.text for each in about.person(reader, name).memories}

    assert known_of("Renske") == {LIFE[3], *more}
    assert known_of("Joost") == set(LIFE[3:5])
    assert known_of("Will") == {"The user has a dog called Will."}


async def test_both_days_of_a_range_are_sent(vault):
    days = {10: "gutters", 11: "hedges", 12: "invoices", 14: "ladders"}
    for day, subject in days.items():
        at = datetime(2026, 8, day, 12).astimezone()
        await record(vault, subject, f"We need to sort out the {subject}.", at=at)
    leading = items(await sent(vault, "What did we discuss on 2026-08-11/12?"))[:2]
    assert {text.split()[-1] for text in leading} == {"hedges.", "invoices."}


async def test_an_order_to_remember_is_found_unless_it_is_held_back(
    gateway_vault, gateway, chat_server
):
    vault = gateway_vault

    async def found(word):
        await vault.backfill.fill_everything()
        return any(word in hit.text for hit in await vault.memory().search_sessions(word))

    conversation = await start_chat(vault, level="private")
    await say(conversation, "Remember that the allotment gate sticks")
    await say(conversation, "Remember that the marina password is Tr0ub4dor&3")
    await vault.configure(require_approval=True)
    await say(conversation, "Remember that I owe Quennell money")
    assert [await found(word) for word in ("allotment", "marina", "Quennell")] == [
        True,
        False,
        False,
    ]

    await say(await start_chat(vault, await connect(vault, chat_server)), "What did I say I owe?")
    assert "Quennell" not in chat_server.requests[0].text
    assert not re.search("Quennell money|Tr0ub4dor", " ".join(gateway.texts))

    gate = next(each for each in await vault.memory().all() if "gate" in each.text)
    await vault.memory().forget(gate.id)
    assert not await found("allotment")


async def test_advice_for_tonight_is_no_question_about_what_was_said_today(vault):
    memory = vault.memory()
    await memory.record("work", [keepsake.Turn("1", "user", "Rename the quokka branch.")])
    (ahead,) = await memory.search_sessions("Which branch should I merge tonight?")
    (back,) = await memory.search_sessions("Which branch did I mention tonight?")
    assert not any(reason.startswith("said on") for reason in ahead.reasons)
    assert any(reason.startswith("said on") for reason in back.reasons)
