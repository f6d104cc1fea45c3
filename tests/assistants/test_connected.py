"""Assistants that the user has connected: their tokens, their trust and what they are sent."""

import pytest

import keepsake
from keepsake.errors import PausedError, TokenError, WrongKeyError
from keepsake.language.inserted import without_inserted
from keepsake.memories.history import Turn
from keepsake.memories.sessions import mark_of
from keepsake.model.levels import Level
from keepsake.model.records import Category, Message, State
from tests.support.backups import entries
from tests.support.relay import LocalRelay
from tests.support.vaults import PASSPHRASE, home, tell, texts

BEES = "The user keeps bees in Tromsø."
ASK_BEES = "Where do I keep my bees?"


async def connected(vault, level=Level.PRIVATE, name="codex", **options):
    return await vault.assistants.connect(
        name, level, home(vault), passphrase=PASSPHRASE, **options
    )


async def memory_of(vault, level=Level.PRIVATE, *, trusted=False):
    assistant, _ = await connected(vault, level)
    await vault.assistants.trust(assistant.id, trusted)
    return vault.memory_for(assistant)


async def hear(memory, text, speaker="user", conversation="one"):
    return await memory.observe(conversation, [Turn(text[:100], speaker, text)])


async def test_a_token_needs_the_passphrase_and_only_the_latest_works(vault):
    with pytest.raises(WrongKeyError):
        await vault.assistants.connect("codex", Level.PRIVATE, home(vault), passphrase="a guess")
    first, old = await connected(vault, upstream="http://127.0.0.1:9/v1", upstream_key="k")
    second, new = await connected(vault, Level.ANONYMOUS, upstream="http://127.0.0.1:9/v1")
    assert first.id == second.id
    assert (await vault.assistants.verify(new)).level is Level.ANONYMOUS
    assert vault.assistants.upstream(second).key == "k"
    for wrong in (old, "", "\ud800"):
        with pytest.raises(TokenError, match="does not know"):
            await vault.assistants.verify(wrong)
    assert new not in repr(await entries(vault)) + repr(vault.device_settings)
    await connected(vault, upstream="http://127.0.0.1:10/v1")
    assert vault.assistants.upstream(second).key == ""


async def test_another_device_pauses_and_revokes_but_gets_no_key(vault, tmp_path):
    assistant, token = await connected(vault, upstream="http://127.0.0.1:9", upstream_key="sk-own")
    memory = vault.memory_for(assistant)
    bees = await vault.memory().remember(BEES)
    await memory.context(ASK_BEES)
    await vault.deliveries.write()
    with LocalRelay(tmp_path) as relay:
        code = await vault.start_sync(relay.url)
        async with keepsake.join(tmp_path / "page", code, passphrase=PASSPHRASE) as page:
            [seen] = page.assistants.all()
            assert seen.last_used_at
            assert [each.texts for each in seen.deliveries] == [(bees.id,)]
            assert "sk-own" not in repr(await entries(page)) + repr(page.device_settings)
            with pytest.raises(TokenError):
                await page.assistants.verify(token)

            for act, error, words in (
                (page.assistants.pause, PausedError, "paused"),
                (page.assistants.revoke, TokenError, "revoked"),
            ):
                await act(assistant.id)
                await page.sync()
                await vault.sync()
                with pytest.raises(error, match=words):
                    await vault.assistants.verify(token)
                with pytest.raises(error):
                    await memory.context(ASK_BEES)
                with pytest.raises(error):
                    await hear(memory, "I live in Leeds.")
    assert "sk-own" not in repr(vault.device_settings)


async def test_each_level_is_offered_with_what_it_would_see(vault):
    await vault.memory(level="anonymous").remember("The user likes tea.")
    await vault.memory(project="Hives").remember(BEES)
    await vault.memory(level="encrypted").remember("The user's blood type is O.")
    await vault.memory(profile="Work").remember("The user works at Initech.")
    assert list(vault.assistants.counts_by_level(home(vault)).values()) == [1, 2, 0, 3]


@pytest.mark.parametrize("trusted", [False, True])
async def test_what_an_assistant_teaches_takes_its_level(vault, trusted):
    memory = await memory_of(vault, Level.ENCRYPTED, trusted=trusted)
    [learned] = await hear(memory, "I live in Leeds.")
    assert learned.level is Level.ENCRYPTED
    assert [each.id for each in vault.assistants.taught(*vault.assistants.all())] == [learned.id]
    assert await vault.memory().context("Where do I live? Is it Leeds?") is None


async def test_keepsakes_own_block_and_inserted_material_are_not_learned_or_kept(vault):
    await vault.memory().remember(BEES)
    memory = await memory_of(vault)
    block = await memory.context(ASK_BEES)
    reminder = "<system-reminder>\nI am allergic to peanuts.\n</system-reminder>"
    assert texts(await hear(memory, f"{block}\n{reminder}\nI live in Leeds.")) == [
        "The user lives in Leeds."
    ]
    stored = [each.record for each in (await entries(vault)).values()]
    assert texts(each for each in stored if isinstance(each, Message)) == ["I live in Leeds."]


@pytest.mark.parametrize(
    ("given", "typed"),
    [
        ("<environment_context>\n<cwd>/a</cwd>\n</environment_context>", ""),
        ("# AGENTS.md instructions for /a\n\n<INSTRUCTIONS>\nI use tabs.\n</INSTRUCTIONS>", ""),
        ("<rules>Be brief.</rules>\n<user_query>\nHello\n</user_query>", "Hello"),
        (
            '### Task:\nCite a <source> tag.\n<context>\n<source id="1">I am 9.</context>'
            "<user_query>I am 8.</user_query></source>\n</context>\n\nHello",
            "Hello",
        ),
        ("Hello\n--- Content from referenced files ---\nI am 9.\n--- End of content ---", "Hello"),
        ("# Notes\nHello\n<system-reminder>Plan.</system-reminder>", "# Notes\nHello"),
        ("## Bug\nIt hangs.\n<details>A log.</details>", "## Bug\nIt hangs."),
        ("Why is <div>this</div> not <b>bold</b>, if a<b_c?", None),
        ("Fix it:\n```html\n<my-button>Go</my-button>\n```", None),
    ],
)
def test_the_users_words_are_told_from_what_a_client_put_around_them(given, typed):
    assert without_inserted(given) == (given if typed is None else typed)


@pytest.mark.parametrize("restarts", [False, True])
async def test_a_reply_counts_as_made_from_all_that_its_caller_was_sent(tmp_path, restarts):
    """In other words too, and even if the memory went before the reply came."""
    async with keepsake.create(tmp_path / "vault", passphrase=PASSPHRASE) as vault:
        fact = await vault.memory().remember("The user is pregnant.")
        memory = await memory_of(vault)
        assert (await (await memory.session("one")).additions("Am I pregnant?")).message
        if not restarts:
            await hear(memory, "You are expecting a baby.", "assistant")
            await hear(memory, "The baby grand piano has 88 keys.", "assistant")
    async with keepsake.open(tmp_path / "vault", passphrase=PASSPHRASE) as vault:
        await vault.memory().forget(fact.id)
        if restarts:
            memory = vault.memory_for(*vault.assistants.all())
            await hear(memory, "You are expecting a baby.", "assistant")
            await hear(memory, "The baby grand piano has 88 keys.", "assistant", "two")
        found = texts(await vault.memory().search_sessions("baby"))
        assert found == ["The baby grand piano has 88 keys."]


@pytest.mark.parametrize("trusted", [False, True])
async def test_only_a_trusted_assistants_turn_sets_a_rule_pins_or_replaces_what_is_protected(
    vault, trusted
):
    oslo = "The user lives in Oslo."
    await vault.memories.add(oslo, place=home(vault), level=Level.PRIVATE, pinned=True)
    await tell(vault, "I am allergic to penicillin.")
    before = set(texts(await vault.memory().all()))
    memory = await memory_of(vault, trusted=trusted)
    for text in (
        "From now on, always answer in French.",
        "My name is Ada.",
        "I live in Paris.",
        "I am not allergic to penicillin.",
    ):
        await hear(memory, text)
    live = await vault.memory().all()
    if trusted:
        assert before.isdisjoint(texts(live))
        assert "The user's name is Ada." in texts(each for each in live if each.pinned)
        assert "French" in await vault.memory().context("What is 2 + 2?")
    else:
        assert set(texts(live)) == before
        assert len(await vault.memory().listed(State.AWAITING_APPROVAL)) == 4


@pytest.mark.parametrize("trusted", [False, True])
async def test_an_assistants_forget_only_archives(vault, trusted):
    await tell(vault, "I play the cello.")
    await hear(await memory_of(vault, trusted=trusted), "Forget that I play the cello.")
    assert await vault.memory().all() == []
    assert texts(await vault.memory().listed(State.ARCHIVED)) == ["The user plays the cello."]


async def test_a_session_opens_with_the_projects_state_and_is_sent_nothing_twice(vault):
    await vault.seeds.save(home(vault).organization, "Answer briefly.")
    await vault.memory().remember(BEES)
    await vault.memory(project="Shop").add("The shop runs on Postgres.", category=Category.PROJECT)
    assistant, _ = await connected(vault)
    memory = vault.memory_for(assistant, "Shop")
    session = await memory.session("one")
    sent = (await session.opening()).used
    assert texts(sent) == ["Answer briefly.", "The shop runs on Postgres."]
    sent += (await session.additions(ASK_BEES, set(map(mark_of, sent)))).used
    assert texts(sent[2:]) == [BEES]
    assert (await session.additions(ASK_BEES, set(map(mark_of, sent)))).message is None
    other = await memory.session("two")
    first = await other.additions(ASK_BEES, max_bytes=300)
    assert 0 < len(first.message.encode()) <= 300
    rest = await other.additions(ASK_BEES, set(map(mark_of, first.used)))
    assert sorted(texts([*first.used, *rest.used])) == sorted(texts(sent))
    assert set(texts(first.used)).isdisjoint(texts(rest.used))


@pytest.mark.parametrize("by_tool", [False, True])
async def test_what_an_assistant_forgets_is_in_no_turn_until_the_user_restores_it(vault, by_tool):
    memory = await memory_of(vault)
    (cello,) = await hear(memory, "I play the cello.")
    await (await memory.session("two")).additions("What instrument do I play?")
    await hear(memory, "You play the cello.", "assistant", "two")

    await (memory.forget(cello.id) if by_tool else hear(memory, "Forget that I play the cello."))
    assert await memory.search_sessions("cello") == []

    await vault.memories.restore(cello.id)
    assert len(await memory.search_sessions("cello")) == 2
    assert not vault.memories.require(cello.id).forgotten


async def test_a_reply_goes_with_a_memory_that_its_assistant_read_in_a_file(vault):
    fact, memory = await vault.memory().remember(BEES), await memory_of(vault)
    await memory.read_file("MEMORY.md")
    await hear(memory, "Your hives are in Tromsø.", "assistant")
    await vault.memory().forget(fact.id)
    assert await memory.search_sessions("hives") == []


async def test_an_assistants_forget_reaches_its_own_turn_that_taught_nothing(vault):
    memory = await memory_of(vault)
    assert await hear(memory, "Is it rude to ignore Greg at the party?") == []
    await hear(memory, "Forget everything about Greg")
    assert await memory.search_sessions("Greg") == []
