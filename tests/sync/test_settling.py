import pytest

from tests.support.relay import facts, sync
from tests.support.vaults import tell


@pytest.mark.parametrize(
    ("earlier", "later", "kept"),
    [
        ("I live in Porto.", "I live in Ghent.", "Ghent"),
        ("I drive a Skoda Fabia.", "sold the skoda, got a leaf now", "leaf"),
    ],
)
async def test_of_two_statements_made_apart_the_later_stands(vault, phone, earlier, later, kept):
    await vault.memory().learn(earlier)
    await phone.memory().learn(later)
    await sync(phone, vault, phone)
    for device in (vault, phone):
        (fact,) = await facts(device)
        assert kept in fact


async def test_what_both_learned_apart_is_one_memory_and_goes_with_both_turns(vault, phone):
    for device in (vault, phone):
        await tell(device, "I am allergic to peanuts.")
    await sync(phone, vault, phone)

    (memory,) = await phone.memory().all()
    await phone.memory().forget(memory.id)
    await sync(phone, vault)

    for device in (vault, phone):
        assert await facts(device) == []
        assert await device.memory().search_sessions("peanuts") == []
