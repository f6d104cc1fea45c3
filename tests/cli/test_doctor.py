"""The command line on a vault that is damaged, read-only or held by another program."""

import asyncio
import os
import shutil
import subprocess
from contextlib import closing

import pytest

from keepsake.cli.failures import Exit
from keepsake.hosts.native import lock
from tests.support.damage import flip, read
from tests.support.released import Released
from tests.support.terminal import KEEPSAKE

BEES = "The user keeps bees."


@pytest.fixture
def damaged(terminal):
    terminal.remember(BEES)
    (terminal.folder / "shed.md").write_text("The tool shed is locked at dusk.")
    terminal.run("import", "shed.md")
    terminal.run("backup", "saved.age")
    assert terminal.run("doctor").stdout == "Nothing is damaged.\n"
    names = read(terminal.home).salts.keys() - {"catalog/0", "memories/0"}
    flip(terminal.home, *names)
    return terminal


def test_damage_is_named_and_a_backup_repairs_it(damaged):
    result = damaged.run("recall", "bees")
    assert "bees" in result.stdout and "keepsake doctor" in result.stderr
    assert "“shed.md”" in damaged.run("doctor", "--repair", code=Exit.VAULT).stdout
    assert damaged.run("doctor", "--backup", "saved.age").stdout.startswith("Repaired: ")
    assert "dusk" in damaged.run("recall", "tool shed").stdout


def test_damage_is_given_up_only_on_the_users_word(damaged):
    damaged.run("doctor", "--give-up", typed="n\n", code=Exit.DECLINED)
    damaged.run("doctor", code=Exit.VAULT)
    assert [each["part"] for each in damaged.json("doctor", "--give-up", "-y")["given_up"]] == [
        "document"
    ]
    assert (damaged.json("doctor")["damaged"], damaged.texts()) == ([], [BEES])


def test_a_command_says_that_it_waits_for_the_lock_and_gives_up(terminal, monkeypatch, caplog):
    monkeypatch.setattr(lock, "NOTICE_SECONDS", 0)
    monkeypatch.setattr(lock, "PATIENCE_SECONDS", 0)
    with closing(asyncio.run(lock.acquire(terminal.home / "lock"))):
        assert "suspended" in terminal.run("list", code=Exit.VAULT).stderr
    assert "Waiting for another Keepsake program" in caplog.text


@pytest.mark.parametrize("is_format_1", [False, True])
def test_a_read_only_folder_reads_and_refuses_to_write(slow_terminal, is_format_1):
    terminal = slow_terminal
    # In a user namespace of its own, even root has only the rights that the modes give.
    prefix = ["unshare", "--user"] if os.name == "posix" and os.geteuid() == 0 else []
    if os.name != "posix" or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("needs file modes that bind this user")
    if is_format_1:
        shutil.rmtree(terminal.home)
        making = f"""
            async with keepsake.create("vault", passphrase=PASSPHRASE) as vault:
                # It has no vector yet, and none can be stored.
                place, level = vault.places.nearest(None), keepsake.Level.PRIVATE
                await vault.memories.add({BEES!r}, place=place, level=level)
        """
        Released.extracted_to(terminal.folder / "released").run(terminal.folder, making)
    else:
        terminal.remember(BEES)

    def run(*arguments):
        settings = os.environ | terminal.environment
        command = [*prefix, *KEEPSAKE, *arguments]
        return subprocess.run(
            command, env=settings, cwd=terminal.folder, capture_output=True, text=True
        )

    before = {path: path.read_bytes() for path in terminal.home.iterdir()}
    for path in (*before, terminal.home):
        path.chmod(0o500)
    try:
        for reading in (run("recall", "bees"), run("memory", "export")):
            assert (reading.returncode, "keeps bees" in reading.stdout) == (0, True), reading.stderr
        assert "is read-only" in run("remember", "The user rows.").stderr
        assert {path: path.read_bytes() for path in terminal.home.iterdir()} == before
    finally:
        terminal.home.chmod(0o700)
