"""What one `ScopedMemory` does differently under each caller's policy."""

import pytest

from keepsake import Turn
from keepsake.errors import NotFoundError, PrivacyError
from keepsake.model.callers import Address, Policy
from keepsake.model.levels import Level
from keepsake.model.records import State
from tests.support.vaults import texts

OSLO = "The user lives in Oslo."


async def test_the_owner_chooses_a_level_up_to_the_ceiling(vault):
    owner = vault.scoped(Address(), Policy.for_owner(Level.PRIVATE))
    assert (await owner.add(OSLO, level=Level.ANONYMOUS)).memory.level is Level.ANONYMOUS
    with pytest.raises(PrivacyError):
        await owner.add(OSLO, level=Level.ENCRYPTED)


@pytest.mark.parametrize("policy", [Policy.for_assistant, Policy.for_program])
async def test_other_callers_write_only_at_their_own_level(vault, policy):
    memory = vault.scoped(Address(), policy(Level.PRIVATE))
    saved = (await memory.add(OSLO, level=Level.ANONYMOUS)).memory
    document = await memory.import_document("a.txt", b"A note.", level=Level.ANONYMOUS)
    assert (saved.level, document.level) == (Level.PRIVATE, Level.PRIVATE)


async def test_an_assistant_neither_pins_nor_deletes(vault):
    assistant = vault.scoped(Address(), Policy.for_assistant(Level.PRIVATE))
    saved = (await assistant.add(OSLO, pinned=True)).memory
    await assistant.forget(saved.id)
    assert (saved.pinned, vault.memories.require(saved.id).state) == (False, State.ARCHIVED)


async def test_a_program_lists_and_exports_nothing_above_its_level(vault):
    await vault.memory(level="encrypted").remember(OSLO)
    memory = vault.memory(level="private")
    assert texts(await memory.listed(everywhere=True)) == []
    assert (await memory.export(documents=True, conversations=True)).items == []


@pytest.mark.parametrize("policy", [Policy.for_assistant, Policy.for_program])
async def test_only_the_owner_edits_and_clears(vault, policy):
    memory = vault.scoped(Address(), policy(Level.ENCRYPTED))
    saved = await memory.remember(OSLO)
    with pytest.raises(PrivacyError):
        await memory.edit([saved.id], level=Level.ANONYMOUS)
    with pytest.raises(PrivacyError):
        await memory.clear(saved.place)
    assert vault.memories.require(saved.id).level is Level.ENCRYPTED


async def test_the_owner_changes_nothing_above_the_ceiling(vault):
    hidden = await vault.memory(level="encrypted").remember(OSLO)
    owner = vault.scoped(Address(), Policy.for_owner(Level.PRIVATE))
    own = await owner.add("The user plays the cello.", level=Level.PRIVATE)
    for change in (owner.edit, owner.delete, owner.restore, owner.approve):
        with pytest.raises(NotFoundError):
            await change([hidden.id])
    with pytest.raises(PrivacyError):
        await owner.edit([own.memory.id], level=Level.ENCRYPTED)
    with pytest.raises(PrivacyError):
        await owner.clear(hidden.place)
    assert vault.memories.require(hidden.id).text == OSLO


async def test_a_programs_reply_that_restates_a_memory_is_withheld_once_that_is_forgotten(vault):
    memory, reply = vault.memory(), "You work as a physician."
    saved = await memory.remember("The user is a doctor.")
    assert await memory.recall("What is my job?")
    await memory.record("talk", [Turn("1", "assistant", reply)])
    assert texts(await memory.search_sessions("physician")) == [reply]
    await memory.forget(saved.id)
    assert await memory.search_sessions("physician") == []
