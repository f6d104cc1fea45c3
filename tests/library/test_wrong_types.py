"""Whatever a program hands to the facade, what comes back is a result or a `KeepsakeError`."""

import inspect
from contextlib import AbstractAsyncContextManager, suppress

import pytest

import keepsake
from keepsake import KeepsakeError
from tests.support.relay import LocalRelay
from tests.support.vaults import PASSPHRASE

WRONG = (None, 7, b"bytes", [None], object())
SCOPED_CALLS = {
    "remember": {"text": "The user rows.", "importance": 5},
    "learn": {"text": "I keep bees.", "at": None},
    "recall": {"query": "bees", "limit": 5},
    "context": {"prompt": "bees"},
    "forget": {"memory_id": "0"},
    "propose_convention": {"correction": "Use tabs.", "agent": "Editor"},
    "read_file": {"name": "USER.md"},
    "save_file": {"name": "USER.md", "text": "", "base": "", "agent": None},
    "preview_tidy": {"age": None},
    "tidy": {"findings": []},
    "record": {"conversation": "Call", "turns": []},
    "search_sessions": {"query": "bees", "limit": 5},
    "import_document": {"name": "a.txt", "data": b"Text"},
}


async def try_each_argument(function, right):
    for name in right:
        for wrong in WRONG:
            with suppress(KeepsakeError):
                outcome = function(**right | {name: wrong})
                if isinstance(outcome, AbstractAsyncContextManager):
                    async with outcome:
                        pass
                elif inspect.isawaitable(outcome):
                    await outcome


async def test_scoped_memory(vault):
    await try_each_argument(
        vault.memory, {"organization": "A", "profile": "B", "project": "C", "level": "private"}
    )
    for method, right in SCOPED_CALLS.items():
        await try_each_argument(getattr(vault.memory(), method), right)


async def test_a_vaults_backup_and_keys(vault, tmp_path):
    await try_each_argument(vault.backup, {"path": tmp_path / "a.age", "passphrase": PASSPHRASE})
    await try_each_argument(vault.change_passphrase, {"current": PASSPHRASE, "new": PASSPHRASE})
    await try_each_argument(vault.reset_passphrase, {"recovery_key": "A", "new": PASSPHRASE})
    await try_each_argument(vault.new_recovery_key, {"passphrase": PASSPHRASE})
    assert not (tmp_path / "a.age").exists()


async def test_starting_sync(vault, tmp_path):
    with LocalRelay(tmp_path) as relay:
        await try_each_argument(vault.start_sync, {"relay": relay.url, "name": "", "token": ""})
    assert not vault.syncing.is_on


async def test_the_ways_to_a_vault(vault, tmp_path):
    await vault.backup(tmp_path / "a.age", passphrase=PASSPHRASE)
    new = {"folder": tmp_path / "new", "passphrase": PASSPHRASE}
    await try_each_argument(keepsake.create, new)
    await try_each_argument(keepsake.open, new | {"folder": tmp_path / "vault"})
    await try_each_argument(keepsake.restore, new | {"path": tmp_path / "a.age"})
    await try_each_argument(keepsake.join, new | {"code": ""})
    with pytest.raises(KeepsakeError):
        async with keepsake.create(**new, gateway=8737):
            pass
    assert not (tmp_path / "new" / "keys.json").exists()


async def test_a_path_with_a_null_character_is_refused(vault):
    with pytest.raises(KeepsakeError):
        await vault.backup("a\0.age", passphrase=PASSPHRASE)
