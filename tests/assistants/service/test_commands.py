"""Commands that the service runs, beside the same commands run alone."""

import asyncio
import io
import os
import signal
import subprocess
import sys
from contextlib import chdir
from functools import partial

import pytest

from keepsake.cli.forwarding import forward
from keepsake.errors import LockedError
from tests.support.terminal import Terminal, repository
from tests.support.vaults import PASSPHRASE

PUBLIC = "The release train is called heliotrope."
PRIVATE = "The user has coeliac disease."


@pytest.fixture
async def shell(vault, service, tmp_path, monkeypatch, capfd):
    """Runs a command through the service, giving (exit code or None, output, notices)."""
    await vault.memory(level="anonymous").remember(PUBLIC)
    await vault.memory(level="private").remember(PRIVATE)
    terminal = Terminal(tmp_path)
    for name, value in terminal.environment.items():
        monkeypatch.setenv(name, value)
    # Commands run on a thread here, which may not handle signals.
    monkeypatch.setattr(signal, "signal", lambda *_: signal.SIG_DFL)

    async def shell(*arguments, typed="", cwd=tmp_path, **environment):
        with monkeypatch.context() as patch, chdir(cwd):
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
            for name, value in environment.items():
                patch.setenv(name, value)
            capfd.readouterr()
            code = await asyncio.to_thread(forward, list(arguments))
            return code, *capfd.readouterr()

    shell.alone = lambda *words, **options: asyncio.to_thread(terminal.run, *words, **options)
    return shell


async def test_a_command_prints_the_same_with_the_service_as_without(shell, tmp_path):
    shop = repository(tmp_path / "shop")
    assert (await shell("remember", "-", typed="Orders é\x1b[2J ship.", cwd=shop))[0] == 0
    for code, line in (
        (0, "list"),
        (0, "recall coeliac disease --level anonymous --json"),
        (0, "context What can I eat? --level private"),
        (0, "search nothing"),
        (0, "status"),
        (0, "profile"),
        (0, "review"),
        (0, "memory show MEMORY.md"),
        (0, "settings"),
        (3, "forget 00000000"),
    ):
        alone = await shell.alone(*line.split(), code=code, cwd=shop)
        assert await shell(*line.split(), cwd=shop) == (code, alone.stdout, alone.stderr), line
    assert "Orders" in (await shell("list", cwd=shop))[1]
    assert "Orders" not in (await shell("list"))[1]
    assert "coeliac" in (await shell("context", "What can I eat?", "--level", "private"))[1]
    assert "coeliac" not in (await shell("context", "What can I eat?", "--level", "anonymous"))[1]
    assert (await shell("list", KEEPSAKE_PASSPHRASE="not the passphrase"))[0] == 4


async def test_a_command_in_another_time_zone_is_left_to_run_alone(shell, tmp_path):
    """The service would date what it saves, and read "yesterday", by its own."""
    script = "from keepsake.cli.forwarding import forward; print(forward(['status']))"
    run = partial(subprocess.check_output, [sys.executable, "-c", script], cwd=tmp_path, text=True)
    for zone, code in (({}, "0"), ({"TZ": "AAA-13:07"}, "None")):
        assert (await asyncio.to_thread(run, env=os.environ | zone)).split()[-1] == code


async def test_a_question_is_asked_once_and_its_answer_holds(shell, vault):
    (doomed,) = await vault.memory(level="anonymous").all()
    for typed, expected, left in (("n\n", 8, True), ("", 8, True), ("y\n", 0, False)):
        code, _, notices = await shell("forget", doomed.id, typed=typed)
        assert (code, notices.count("for good?")) == (expected, 1)
        assert bool(await vault.memory(level="anonymous").all()) is left


async def test_what_the_service_cannot_do_is_left_to_the_command(shell):
    for line in (
        "recall --help",
        "recall",
        "memory",
        "memory edit",
        "remember x --scope project-bound",
        "backup file",
    ):
        assert await shell(*line.split()) == (None, "", ""), line


async def test_without_the_passphrase_a_command_reaches_only_the_chosen_level(shell, post):
    async def listed(*options):
        code, output, _ = await shell("list", *options, KEEPSAKE_PASSPHRASE="")
        return None if code is None else [text in output for text in (PUBLIC, PRIVATE)]

    assert await listed() is None
    await post("/unlock", {"passphrase": PASSPHRASE, "grant": {}})
    assert await listed() == [True, False]
    await shell.alone("keyring", "private")
    assert await listed() == [True, True]
    await shell.alone("keyring", "anonymous")
    assert await listed() == [True, False]
    assert await listed("--level", "private") is None
    assert await listed("--ask-passphrase") is None
    assert (await shell("settings", "--no-tier-aware", KEEPSAKE_PASSPHRASE=""))[0] is None
    await shell.alone("unlock", "--level", "private")
    assert await listed() == [True, True]


async def test_lock_shuts_out_assistants_and_the_keyring_until_unlock(
    shell, service, http, connect
):
    headers = {"Authorization": f"Bearer {(await connect('editor'))[1]}"}
    await shell.alone("keyring", "private")
    await shell.alone("lock", KEEPSAKE_PASSPHRASE="")
    assert service.holder.held is None
    refused = await http.post("/tool", json={}, headers=headers)
    assert (refused.status_code, "keepsake unlock" in refused.text) == (423, True)
    for command in ("list", "unlock"):
        await shell.alone(command, code=4, KEEPSAKE_PASSPHRASE="")
    await shell.alone("unlock", code=4, KEEPSAKE_PASSPHRASE="not the passphrase")
    with pytest.raises(LockedError):
        await service.holder.vault()

    await shell.alone("unlock")
    assert (await http.post("/tool", json={}, headers=headers)).status_code == 200
