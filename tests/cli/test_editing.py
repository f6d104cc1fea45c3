import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from keepsake.cli.failures import Exit

NAME = "The user's name is Ottoline."


def editor(folder, script):
    """An editor that notes where its file is, and then runs a script on it."""
    path = folder / "editor"
    path.write_text(f'#!/bin/sh\necho "$1" > "{folder}/edited"\n{script}\n')
    path.chmod(0o700)
    return str(path)


def edited_folder(folder):
    return Path((folder / "edited").read_text().strip()).parent


def test_edits_become_memories_and_no_file_stays(terminal, tmp_path):
    terminal.remember(NAME, "--pin", "--level", "encrypted")
    script = """
        set -e
        test "$(ls -ld "$(dirname "$1")" | cut -c1-10)" = drwx------
        test -z "$KEEPSAKE_PASSPHRASE"
        cp "$1" "$1~"; cp "$1" "$TMPDIR/.swap"
        sed s/Ottoline/Ottilie/ "$1~" > "$1"
        printf -- '- Time zone: Europe/Oslo\\r\\n' >> "$1"
    """
    changes = terminal.json("memory", "edit", EDITOR=editor(tmp_path, script))
    assert changes == {"added": 1, "edited": 1, "deleted": 0}
    assert {each["text"]: each["level"] for each in terminal.json("list")} == {
        "The user's name is Ottilie.": "encrypted",
        "Time zone: Europe/Oslo": "private",
    }
    assert not edited_folder(tmp_path).exists()


def test_an_editor_that_fails_or_is_missing_changes_nothing(terminal, tmp_path):
    terminal.remember(NAME, "--pin")
    terminal.run("memory", "edit", code=Exit.DECLINED, EDITOR=editor(tmp_path, ': > "$1"; exit 1'))
    terminal.run("memory", "edit", code=Exit.INVALID, EDITOR=str(tmp_path / "absent"))
    assert (terminal.texts(), edited_folder(tmp_path).exists()) == ([NAME], False)


def test_closing_the_terminal_during_an_edit_leaves_no_file(slow_terminal, tmp_path):
    waiting = {"EDITOR": editor(tmp_path, "echo open; exec sleep 60")}
    with slow_terminal.start("memory", "edit", environment=waiting, stdout=subprocess.PIPE) as edit:
        edit.stdout.readline()
        assert edited_folder(tmp_path).exists()
        edit.send_signal(signal.SIGHUP)
    assert (edit.returncode, edited_folder(tmp_path).exists()) == (Exit.INTERRUPTED, False)


@pytest.mark.skipif(not shutil.which("vim"), reason="needs vim")
def test_vim_keeps_no_copy_whatever_its_configuration(terminal, tmp_path):
    terminal.remember(NAME, "--pin")
    kept = tmp_path / "kept"
    kept.mkdir()
    (tmp_path / "vimrc").write_text(
        f"set nocompatible backup backupskip= undofile backupdir={kept} undodir={kept}\n"
        f"set directory={kept} viminfo='100,<50,n{kept}/viminfo\n"
    )
    (tmp_path / "keys").write_text("Gyy:s/Ottoline/Ottilie/\n:wq\n")
    vim = f"vim --not-a-term -T dumb -u {tmp_path}/vimrc -s {tmp_path}/keys"
    terminal.run("memory", "edit", EDITOR=vim)
    assert (terminal.texts(), list(kept.iterdir())) == (["The user's name is Ottilie."], [])


def test_the_editor_shows_levels_and_a_move_in_two_runs_keeps_one(terminal, tmp_path):
    terminal.remember(NAME, "--level", "encrypted")
    script = 'grep -q "Encrypted]$" "$1" && : > "$1"'
    terminal.run("memory", "edit", "MEMORY.md", EDITOR=editor(tmp_path, script))
    terminal.run("memory", "edit", EDITOR=editor(tmp_path, 'echo "- Goes by Otti" >> "$1"'))
    assert [each["level"] for each in terminal.json("list")] == ["encrypted"]


def test_a_document_is_replaced_only_on_request_and_a_replaced_memory_is_named(terminal, tmp_path):
    names = []
    for text, *options in (["Tiller."], ["Mower."], ["Oars.", "--replace"]):
        (tmp_path / "README.md").write_text(text)
        names.append(terminal.json("import", "README.md", *options)["name"])
    assert names == ["README.md", "README (2).md", "README.md"]
    terminal.remember("The user lives in Porto.")
    assert "Porto" in terminal.run("remember", "The user lives in Ghent.").output
