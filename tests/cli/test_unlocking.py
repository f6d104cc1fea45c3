import os
import pty

import pytest

from keepsake.cli.failures import Exit
from tests.support.vaults import PASSPHRASE

OPEN = "The user drinks green tea."
SECRET = "The user takes lithium."
NEW = "another long passphrase"


@pytest.fixture
def capped(terminal, tmp_path):
    """The keyring unlocks up to Private, and there is text above that in every state."""
    terminal.remember(OPEN)
    terminal.secret_id = terminal.remember(SECRET, "--level", "encrypted", "--pin")
    (tmp_path / "MEMORY.md").write_text("- The lithium dose went up.\n")
    (tmp_path / "notes.txt").write_text("Notes on lithium.")
    terminal.run("import", "MEMORY.md", "--level", "encrypted")
    terminal.run("import", "notes.txt", "--level", "encrypted")
    terminal.run("settings", "--no-tier-aware")
    terminal.use_keyring("private")
    return terminal


def test_the_recovery_key_sets_a_new_passphrase(terminal):
    terminal.remember(OPEN)
    terminal.run("recover", code=Exit.LOCKED, KEEPSAKE_RECOVERY_KEY="AAAA-BBBB")
    key = terminal.recovery_key.lower()
    terminal.run("recover", KEEPSAKE_RECOVERY_KEY=key, KEEPSAKE_NEW_PASSPHRASE=NEW)
    terminal.run("list", code=Exit.LOCKED)
    assert terminal.texts(KEEPSAKE_PASSPHRASE=NEW) == [OPEN]


def test_the_passphrase_and_the_recovery_key_can_be_replaced(terminal):
    assert terminal.json("passphrase", "--new-recovery-key")["recovery_key"]
    terminal.run("recover", code=Exit.LOCKED, KEEPSAKE_RECOVERY_KEY=terminal.recovery_key)
    terminal.run("passphrase", code=Exit.INVALID, KEEPSAKE_NEW_PASSPHRASE="short")
    terminal.run("passphrase", KEEPSAKE_NEW_PASSPHRASE=NEW)
    terminal.run("list", code=Exit.LOCKED)
    terminal.run("list", KEEPSAKE_PASSPHRASE=NEW)


def test_the_keyring_holds_no_passphrase_and_can_be_switched_off(capped, tmp_path):
    key = (tmp_path / "keyring").read_text()
    assert PASSPHRASE not in key
    assert capped.texts() == [OPEN]
    capped.run("keyring", "--off")
    (tmp_path / "keyring").write_text(key)
    capped.run("list", code=Exit.LOCKED)


def test_no_command_shows_what_is_above_the_keyrings_level(capped):
    for arguments in (
        ["list", "--all-projects"],
        ["recall", "medication"],
        ["search", "medication"],
        ["review"],
        ["memory", "export"],
        ["memory", "export", "--format", "ndjson"],
        ["memory", "show", "USER.md"],
        ["memory", "tidy", "--older-than", "0", "--dry-run"],
    ):
        assert "lithium" not in capped.run(*arguments).output
    capped.run("memory", "edit", EDITOR="""sh -c '! grep lithium "$0"'""")


def test_no_command_changes_or_carries_off_what_is_above_it(capped, tmp_path):
    (tmp_path / "notes.txt").write_text("Replaced.")
    for code, *arguments in (
        (Exit.FORBIDDEN, "list", "--level", "encrypted"),
        (Exit.FORBIDDEN, "remember", SECRET, "--level", "encrypted"),
        (Exit.FORBIDDEN, "import", "notes.txt", "--level", "encrypted"),
        (Exit.FORBIDDEN, "import", "MEMORY.md", "--dry-run"),
        (Exit.FORBIDDEN, "memory", "reset", "--yes"),
        (Exit.FORBIDDEN, "profile", "delete", "Default", "--yes"),
        (Exit.NOT_FOUND, "forget", capped.secret_id, "--yes"),
        (Exit.NOT_FOUND, "memory", "set", capped.secret_id, "--level", "anonymous"),
        (Exit.LOCKED, "backup", "out.age"),
        (Exit.LOCKED, "restore", "notes.txt"),
        (Exit.LOCKED, "pair"),
        (Exit.LOCKED, "keyring", "encrypted"),
        (Exit.LOCKED, "passphrase"),
        (Exit.LOCKED, "settings", "--no-require-approval"),
    ):
        capped.run(*arguments, code=code)
    capped.run("review", "reject", "--all")
    capped.run("memory", "edit", EDITOR="""sh -c ': > "$0"'""")
    assert SECRET in capped.texts(KEEPSAKE_PASSPHRASE=PASSPHRASE)
    assert len(capped.json("review", KEEPSAKE_PASSPHRASE=PASSPHRASE)) == 1


def test_an_agent_cannot_be_started_above_the_keyrings_level(slow_terminal):
    slow_terminal.use_keyring("anonymous")
    assert slow_terminal.start("mcp", "--level", "private").wait() == Exit.FORBIDDEN


def test_a_machine_without_a_keyring_says_so(slow_terminal):
    absent = {"PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
    assert slow_terminal.start("keyring", "private", environment=absent).wait() == Exit.FAILED
    assert slow_terminal.json("status")["keyring"] is None


def test_a_terminal_is_asked_for_the_passphrase_when_the_keyring_falls_short(slow_terminal):
    slow_terminal.remember(SECRET, "--level", "encrypted")
    slow_terminal.use_keyring("private")
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    process = slow_terminal.start("list", "--level", "encrypted", start_new_session=True, **streams)
    os.close(theirs)
    screen = _read_until(ours, "Passphrase")
    os.write(ours, f"{PASSPHRASE}\n".encode())
    screen += _read_until(ours, SECRET)
    assert (process.wait(), PASSPHRASE in screen) == (0, False)
    os.close(ours)


def _read_until(descriptor, awaited):
    screen = b""
    while awaited.encode() not in screen:
        screen += os.read(descriptor, 1024)
    return screen.decode()
