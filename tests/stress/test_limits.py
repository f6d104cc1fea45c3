"""Each limit that a user can meet: at it, all works; past it, the refusal changes nothing."""

import pytest

import keepsake
from keepsake.library.connections import _MAX_KEY_LENGTH, _MAX_SYSTEM_PROMPT_LENGTH
from keepsake.memories.files import MAX_FILE_LENGTH
from keepsake.memories.seeds import MAX_SEED_LENGTH
from keepsake.model import validation
from keepsake.storage.credentials import MAX_PASSPHRASE_LENGTH
from tests.support.vaults import PASSPHRASE, connect, home


def words(length):
    return ("bees and hives " * length)[: length - 1] + "."


LIMITS = {
    "memory": (validation.MAX_MEMORY_LENGTH, lambda v, _, text: v.memory().remember(text)),
    "place": (validation.MAX_NAME_LENGTH, lambda v, _, text: v.places.create(None, text)),
    "speaker": (
        validation.MAX_NAME_LENGTH,
        lambda v, _, text: v.memory().record("Talk", [keepsake.Turn("1", text, "Hello.")]),
    ),
    "file name": (
        validation.MAX_FILE_NAME_LENGTH,
        lambda v, _, text: v.memory().import_document(f"{text[4:]}.txt", b"Some notes."),
    ),
    "seeds": (MAX_SEED_LENGTH, lambda v, _, text: v.seeds.save(home(v).organization, text)),
    "system prompt": (
        _MAX_SYSTEM_PROMPT_LENGTH,
        lambda v, server, text: connect(v, server, system_prompt=text),
    ),
    "key": (_MAX_KEY_LENGTH, lambda v, server, text: connect(v, server, api_key="k" * len(text))),
    "USER.md": (
        MAX_FILE_LENGTH,
        lambda v, _, text: v.memory().save_file("USER.md", "- Rows.".ljust(len(text)), base=""),
    ),
    "passphrase": (MAX_PASSPHRASE_LENGTH, lambda v, _, text: v.change_passphrase(PASSPHRASE, text)),
}


async def test_text_at_its_limit_is_taken_and_one_character_more_is_refused(vault, chat_server):
    for name, (limit, use) in LIMITS.items():
        await vault.backfill.fill_everything()
        before = vault.core.store.sealed.manifest
        with pytest.raises(keepsake.KeepsakeError, match=f"{limit:,}|{limit}"):
            await use(vault, chat_server, words(limit + 1))
        assert vault.core.store.sealed.manifest == before, name
        await use(vault, chat_server, words(limit))
