from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepsake.chat.disclosure import disclose
from keepsake.errors import InvalidInputError, LimitError, PrivacyError
from keepsake.memories.markdown import FileName, parse, render
from keepsake.model.levels import Level
from keepsake.model.records import Category, Chip, Origin
from keepsake.recall.message import estimate_tokens
from tests.support.stock import memory_of, stock
from tests.support.vaults import connect, say, start_chat, texts

TEA, DOG = "The user likes green tea.", "The user has a dog."
SECRET = "The user's blood type is O negative."


@pytest.fixture
def owner(vault):
    return vault.memory(level="encrypted")


async def rewrite(memory, old, new, name="MEMORY.md", **options):
    base = await memory.read_file(name)
    assert old in base
    return await memory.save_file(name, base.replace(old, new), base=base, **options)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.text("ab #->*\n\t§1.", min_size=1).map(str.strip).filter(bool), max_size=4))
def test_any_text_reads_back_as_one_line(entries):
    lines = parse(render(FileName.MEMORY, [memory_of(text) for text in entries]))
    assert sorted(line.key for line in lines) == sorted(" ".join(text.split()) for text in entries)


def test_a_file_as_people_type_it_gives_the_same_entries():
    typed = "\ufeff# Me\r\n\r\n### PREFERENCE:\r\n* Tea\r\n\r\n1) Jazz\r\n-\r\n---\r\nRain  \r\n"
    assert [(line.text, line.category) for line in parse(typed)] == [
        (text, Category.PREFERENCES) for text in ("Tea", "Jazz", "Rain")
    ]


async def test_what_is_written_in_user_md_is_pinned_and_goes_with_every_prompt(vault):
    memory = vault.memory()
    await memory.learn("My name is Ada. I have a dog.")
    assert "Ada" in await memory.read_file("USER.md")
    assert "Ada" not in await memory.read_file("MEMORY.md")

    await rewrite(memory, "Ada.\n", "Ada.\n- Editor: Helix\n", "USER.md")
    message = await memory.context("What is 2 + 2?")
    assert "Editor: Helix" in message.partition("<instructions>")[2]


async def test_unchanged_and_edited_lines_keep_identity_level_and_source(vault, owner):
    tea, dog = await vault.memory(level="anonymous").learn("I like green tea. I have a dog.")
    base = await owner.read_file("MEMORY.md")
    text = base.replace("green tea", "black coffee").replace(
        f"- {DOG}", f"- Rides a bike\n* {DOG} "
    )
    changes = await owner.save_file("MEMORY.md", text, base=base)

    assert (len(changes.added), len(changes.edited), changes.deleted) == (1, 1, [])
    assert vault.memories.find(dog.id) == dog
    edited = vault.memories.find(tea.id)
    assert (edited.text, edited.level) == ("The user likes black coffee.", Level.ANONYMOUS)
    assert (edited.source.origin, edited.source.quote) == (tea.source.origin, "")


async def test_an_unrelated_line_in_place_of_another_is_a_deletion(owner):
    await owner.remember(TEA)
    changes = await rewrite(owner, TEA, "Deploys run on Fridays.")
    assert texts(changes.deleted) == [TEA]
    assert texts(await owner.all()) == ["Deploys run on Fridays."]


async def test_moving_a_line_under_another_heading_changes_its_category(vault, owner):
    tea = await owner.remember(TEA)
    await rewrite(owner, "## Facts", "## Preferences")
    assert vault.memories.find(tea.id).category is Category.PREFERENCES


async def test_changes_made_meanwhile_survive_a_save(vault, owner):
    tea, dog, secret = [await owner.remember(text) for text in (TEA, DOG, SECRET)]
    base = await owner.read_file("MEMORY.md")
    await owner.remember("The user plays chess.")
    await vault.memories.edit([tea.id], text="The user likes mint tea.")
    await vault.memories.edit([dog.id], text="The user has a beagle.")
    await owner.forget(secret.id)

    text = base.replace("green", "white").replace(f"- {DOG}\n", "")
    await owner.save_file("MEMORY.md", text, base=base)
    assert sorted(texts(await owner.all())) == [
        "The user has a beagle.",
        "The user likes mint tea.",
        "The user likes white tea.",
        "The user plays chess.",
    ]


async def test_a_caller_sees_and_alters_only_what_its_level_and_place_allow(vault, owner):
    await owner.remember(SECRET)
    await vault.memory(project="Atlas").remember(DOG)
    agent = vault.memory(level="private")
    await agent.remember(TEA)
    assert texts(parse(await agent.read_file("MEMORY.md"))) == [TEA]

    await agent.save_file("MEMORY.md", "", base=f"- {SECRET}\n- {DOG}\n- {TEA}")
    everything = await vault.memory(project="Atlas", level="encrypted").all()
    assert sorted(texts(everything)) == [DOG, SECRET]


async def test_an_agents_lines_are_its_own_and_await_approval_if_that_is_required(vault):
    agent = vault.memory()
    tea = await agent.remember(TEA)
    await rewrite(agent, "green", "mint", agent="Editor")
    assert vault.memories.find(tea.id).source.origin is Origin.AGENT

    await vault.configure(require_approval=True)
    await rewrite(agent, "tea.\n", f"tea.\n- {DOG}\n", agent="Editor")
    assert DOG not in texts(await agent.all())
    with pytest.raises(PrivacyError, match="only be added"):
        await rewrite(agent, "mint", "black", agent="Editor")


async def test_too_many_new_lines_or_an_unknown_file_are_refused(owner):
    with pytest.raises(LimitError):
        await owner.save_file("user.md", "".join(f"- {n}\n" for n in range(1001)), base="")
    with pytest.raises(InvalidInputError, match=r"USER\.md"):
        await owner.read_file("NOTES.md")


@pytest.fixture
async def crowded(vault):
    """More than MEMORY.md can hold whole. The first is the newest."""
    now = vault.core.now()
    return await stock(
        vault,
        [
            memory_of(
                f"The user owns specimen {number}x, " + "which sits on a high shelf " * 8,
                vault,
                said_at=now - timedelta(days=number),
                level=Level.ENCRYPTED if number % 10 == 9 else Level.PRIVATE,
            )
            for number in range(220)
        ],
    )


def summaries(text):
    return [line.text for line in parse(text) if line.is_summary]


async def test_old_entries_are_summarised_by_level_and_stay_recallable(vault, owner, crowded):
    text = await owner.read_file("MEMORY.md")
    assert 6000 < estimate_tokens(text) <= 8000
    assert f"- {crowded[0].text.strip()}" in text
    assert sorted(each.partition(":")[0] for each in summaries(text)) == ["Encrypted", "Private"]
    assert "9x" not in await vault.memory().read_file("MEMORY.md")
    assert (await owner.recall("specimen 218x"))[0].id == crowded[218].id

    await owner.save_file("MEMORY.md", text + "- Rides a bike\n", base=text)
    assert len(await owner.all()) == len(crowded) + 1
    with pytest.raises(InvalidInputError, match="rebuilt"):
        await rewrite(owner, "> Private: The user", "> Private: Nobody")


async def test_a_summary_follows_its_sources_and_is_sent_with_the_chip_on(
    vault, crowded, chat_server
):
    memory = vault.memory()
    chat = await start_chat(
        vault, await connect(vault, chat_server, context_tokens=32_768), "private", chip=Chip.ON
    )
    reply = await say(chat, "Hello")
    (summary,) = summaries(await memory.read_file("MEMORY.md"))
    request = chat_server.requests[0].text
    assert summary.removeprefix("Private: ") in request
    assert "\n".join(part.content for part in (await disclose(chat, reply))[0].parts) == request

    (use,) = [each for each in reply.receipt.used if each.summarises]
    deleted, edited, raised = map(vault.memories.find, use.summarises[:3])
    await memory.forget(deleted.id)
    await vault.memories.edit([edited.id], text="The user sold it.")
    await vault.memories.edit([raised.id], level=Level.ENCRYPTED)
    text = await memory.read_file("MEMORY.md")
    assert not any(" ".join(each.text.split()[3:5]) in text for each in (deleted, edited, raised))
    assert (await disclose(chat, reply))[0].changed == 1
