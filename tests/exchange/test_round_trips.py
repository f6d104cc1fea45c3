"""An export that is imported again puts everything back in its place."""

import pytest

import keepsake
from keepsake.library.exporting import Selection
from keepsake.model.levels import Level
from keepsake.model.records import Chat, Document, Memory
from tests.support.exports import accept_all, as_lines, bring_in
from tests.support.vaults import PASSPHRASE, home, say, start_chat, texts

RULE = "Answer in haiku."


async def exported(vault, place, form="ndjson"):
    return "".join(getattr(await vault.exports.gather(Selection(place)), form)()).encode()


def homes(vault, kind, field):
    return sorted(
        (getattr(each, field), vault.places.path(each.place)[-1].name)
        for each in vault.core.store.all(kind)
    )


@pytest.fixture
async def projects(vault):
    for project, thing in [("Boat", "tiller"), ("Shed", "mower"), (None, "passport")]:
        memory = vault.memory(project=project)
        await memory.import_document("notes.txt", f"Fetch a {thing}.".encode())
        await memory.remember(f"The {thing} is green.")
        await memory.record(thing, [keepsake.Turn("1", "Ana", f"Who has the {thing}?")])
    return [vault.places.find(["Personal", "Default", name]) for name in ("Boat", "Shed")]


@pytest.mark.parametrize("into", ["profile", "project", "another vault"])
async def test_a_profiles_records_return_to_their_projects(vault, projects, tmp_path, into):
    kinds = [(Document, "name"), (Memory, "text"), (Chat, "title")]
    before, data = [homes(vault, *each) for each in kinds], await exported(vault, home(vault))
    await vault.memories.clear(home(vault))
    async with keepsake.create(tmp_path / "other", passphrase=PASSPHRASE) as other:
        target = other if into == "another vault" else vault
        await bring_in(target, data, place=projects[0] if into == "project" else None)
        await accept_all(target)
        assert [homes(target, *each) for each in kinds] == before
        found = await target.memory(project="Shed").recall("fetch a tiller or a mower", limit=9)
        assert "Fetch a mower." in texts(found)
        assert "tiller" not in "".join(texts(found))
        assert (await bring_in(target, data)).kinds == []


async def test_markdown_returns_memories_to_their_projects(vault, projects):
    before, data = homes(vault, Memory, "text"), await exported(vault, home(vault), "markdown")
    await vault.memories.clear(home(vault))
    await bring_in(vault, data, name="keepsake.md")
    await accept_all(vault)
    assert homes(vault, Memory, "text") == before


async def test_a_cleared_chat_is_searchable_again_and_an_accepted_rule_is_a_rule(vault):
    chat, memory = await start_chat(vault), vault.memory()
    for prompt in ("I keep bees.", "Which varnish suits oak?", "Thanks"):
        await say(chat, prompt)
    await vault.memories.add(RULE, place=home(vault), level=Level.PRIVATE, pinned=True)
    data = await exported(vault, home(vault))
    await vault.memories.clear(home(vault))
    assert await memory.search_sessions("varnish") == []

    assert (await bring_in(vault, data)).conversations == 1
    assert "varnish" in (await memory.search_sessions("varnish"))[0].text
    assert len(vault.core.store.all(Chat)) == 1
    assert RULE not in (await memory.context("What is 2 + 2?") or "")
    await accept_all(vault)
    assert RULE in (await memory.context("What is 2 + 2?")).partition("<instructions>")[2]

    (bees,) = [each for each in await memory.all() if "bees" in each.text]
    await memory.forget(bees.id)
    await bring_in(vault, data)
    assert "bees" not in "".join(texts(await memory.search_sessions("bees")))


async def test_documents_of_one_name_all_arrive_from_a_file_that_names_no_project(vault):
    await vault.memory().import_document("notes.txt", b"Oil the hinges.")
    lines = [
        {"type": "document", "name": "notes.txt", "passages": [{"text": text}]}
        for text in ("Fetch a tiller.", "Sharpen the mower.", "Fetch a tiller.", "Oil the hinges.")
    ]
    assert (await bring_in(vault, as_lines(*lines))).documents == 2
    assert (await bring_in(vault, as_lines(*lines))).documents == 0
    names = {each.name for each in vault.core.store.all(Document)}
    assert names == {"notes.txt", "notes (2).txt", "notes (3).txt"}
