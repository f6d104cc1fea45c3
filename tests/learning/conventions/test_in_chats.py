import pytest

from keepsake.chat.correcting import edit_reply
from keepsake.chat.disclosure import disclose
from keepsake.chat.replying import Replying
from keepsake.errors import PrivacyError
from keepsake.learning.conventions.confidence import ConventionStatus, status
from keepsake.model.levels import Level
from keepsake.model.records import Chip, Convention
from keepsake.model.scopes import Place
from tests.support.vaults import connect, home, say, start_chat

SINGLE, DOUBLE = "Use single quotes in code.", "Use double quotes in code."


@pytest.fixture
async def chat(vault, chat_server):
    return await start_chat(vault, await connect(vault, chat_server), "private")


def statuses(vault):
    return {each.text: status(each, vault.core.now()) for each in vault.core.store.all(Convention)}


def only_convention(vault):
    (convention,) = vault.core.store.all(Convention)
    return convention


async def instructions(vault, **where):
    message = await vault.memory(**where).context("Print a greeting.") or ""
    return message.partition("<instructions>")[2].partition("</instructions>")[0]


async def test_a_correction_goes_with_later_prompts_and_is_on_their_receipts(
    vault, chat, chat_server
):
    taught = (await say(chat, "No, use single quotes")).receipt.taught
    later = await start_chat(vault, chat.connection(), "private")
    reply = await say(later, "Print a greeting.")

    assert f"<instructions>\n- {SINGLE}" in chat_server.requests[-1].text
    assert reply.receipt.followed == (taught[0].memory,)
    (sent,) = await disclose(later, reply)
    assert "\n".join(part.content for part in sent.parts) == chat_server.requests[-1].text


async def test_a_correction_is_kept_apart_from_facts(vault, chat, chat_server):
    for turn in ("Hello", "No, I prefer British spelling", "I live in Ghent."):
        await say(chat, turn)
    assert [each.text for each in await vault.memory().all()] == ["The user lives in Ghent."]
    assert "I prefer British" not in chat_server.requests[-1].text


async def test_the_opposite_correction_wins_at_once_and_undo_reverses_it(vault, chat, chat_server):
    for _ in range(2):
        await say(chat, "No, use single quotes")
    (taught,) = (await say(chat, "No, use double quotes")).receipt.taught
    assert statuses(vault) == {SINGLE: ConventionStatus.REJECTED, DOUBLE: ConventionStatus.ACTIVE}
    assert SINGLE not in chat_server.requests[2].text

    await vault.conventions.undo(taught.memory, taught.turn)
    assert statuses(vault) == {SINGLE: ConventionStatus.ACTIVE}


async def test_retrying_a_reply_does_not_count_its_correction_twice(vault, chat):
    await say(chat, "No, use single quotes")
    assert (await Replying(chat).run()).receipt.taught
    assert len(only_convention(vault).signals) == 1


async def test_the_later_of_a_stated_rule_and_a_convention_is_sent(vault):
    memory = vault.memory()
    await memory.learn("Always use double quotes.")
    await memory.learn("No, use single quotes")
    assert (await instructions(vault)).strip() == f"- {SINGLE}"
    await memory.learn("Always use double quotes.")
    assert "single" not in await instructions(vault)


async def test_a_convention_stays_within_its_level_and_scope(vault):
    await vault.memory(level="private").learn("No, use single quotes")
    await vault.memory(level="encrypted").learn("No, use double quotes")
    await vault.memory(project="Atlas").learn("No emojis please")

    assert await instructions(vault, level="anonymous") == ""
    assert await instructions(vault, profile="Work") == ""
    assert (await instructions(vault, level="private")).strip() == f"- {SINGLE}"
    assert (await instructions(vault, level="encrypted")).strip() == f"- {DOUBLE}"
    assert "emoji" in await instructions(vault, project="Atlas")


async def test_an_edit_of_a_reply_teaches_and_replaces_it_in_the_history(vault, chat, chat_server):
    chat_server.queue('Run `print("hi")`')
    reply = await say(chat, "Print a greeting.")
    second = await say(chat, "Thanks")
    await edit_reply(chat, reply.id, "Run `print('hi')`")
    assert chat.turn(reply.id).receipt.taught
    assert "edited since" in (await disclose(chat, second))[0].parts[1].content

    await say(chat, "Another one.")
    assert SINGLE in chat_server.requests[2].text
    assert '"hi"' not in chat_server.requests[2].text


@pytest.mark.parametrize(
    "state", [{"incognito": True}, {"chip": Chip.OFF}, {"level": "confidential"}], ids=str
)
async def test_nothing_arises_where_learning_is_forbidden(vault, chat_server, state):
    chat = await start_chat(vault, await connect(vault, chat_server), **state)
    chat_server.queue("Done 🎉")
    reply = await say(chat, "No, use single quotes")
    await edit_reply(chat, reply.id, "Done")
    assert chat.turn(reply.id).text == "Done"
    assert statuses(vault) == {}


async def test_with_approval_required_nothing_changes_until_it_is_given(vault, chat):
    await say(chat, "No, use single quotes")
    await vault.configure(require_approval=True)
    (taught,) = (await say(chat, "No, use double quotes")).receipt.taught
    assert statuses(vault) == {
        SINGLE: ConventionStatus.ACTIVE,
        DOUBLE: ConventionStatus.AWAITING_APPROVAL,
    }
    assert DOUBLE not in await instructions(vault)

    await vault.conventions.review(taught.memory, accepted=True)
    assert statuses(vault) == {SINGLE: ConventionStatus.REJECTED, DOUBLE: ConventionStatus.ACTIVE}


async def test_an_agents_correction_always_awaits_approval(vault):
    memory = vault.memory()
    (wanted,) = await memory.propose_convention("Sort imports by name.", agent="Editor")
    (unwanted,) = await memory.propose_convention("Use tabs", agent="Editor")
    assert await memory.context("Print a greeting.") is None

    await vault.conventions.review(wanted.id, accepted=True)
    await vault.conventions.review(unwanted.id, accepted=False)
    assert (await instructions(vault)).strip() == "- Sort imports by name."
    with pytest.raises(PrivacyError):
        await vault.memory(level="confidential").propose_convention("Use tabs", agent="Editor")


async def test_ignoring_keeps_the_record_and_deleting_does_not(vault, chat):
    await say(chat, "No, use single quotes")
    convention = only_convention(vault)
    await vault.conventions.edit(convention.id, ignored=True)
    assert statuses(vault) == {SINGLE: ConventionStatus.IGNORED}
    assert await vault.memory().context("Should I use single quotes?") is None

    await vault.conventions.delete(convention.id)
    assert statuses(vault) == {}
    assert await vault.memory().search_sessions("single quotes") == []


async def test_raising_a_convention_hides_the_turn_that_asked_for_it(vault, chat):
    await say(chat, "No, use single quotes")
    await vault.conventions.edit(only_convention(vault).id, level=Level.ENCRYPTED)
    assert await instructions(vault) == ""
    assert await vault.memory().search_sessions("single quotes") == []


async def test_purging_chats_drops_quotes_and_clearing_drops_conventions(vault, chat):
    await say(chat, "No, use single quotes")
    await vault.chats.purge()
    source = only_convention(vault).source
    assert (source.quote, source.turn) == ("", None)

    await vault.memories.clear(Place(home(vault).organization))
    assert statuses(vault) == {}


async def test_deleting_a_project_takes_only_its_conventions(vault):
    await vault.memory().learn("No, use single quotes")
    await vault.memory(project="Atlas").learn("No emojis please")
    await vault.places.delete(vault.places.find(["Personal", "Default", "Atlas"]).project)
    assert list(statuses(vault)) == [SINGLE]
