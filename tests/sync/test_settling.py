import pytest

from tests.support.relay import facts, sync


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
