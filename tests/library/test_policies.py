"""What one `ScopedMemory` does differently under each caller's policy."""

import pytest

from keepsake.errors import PrivacyError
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
