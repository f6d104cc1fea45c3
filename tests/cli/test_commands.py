import json
import re
import shutil
import subprocess
from pathlib import Path

import click
import pytest

from keepsake.cli.failures import Exit
from keepsake.cli.main import main
from tests.support.documents import make_pdf
from tests.support.terminal import Terminal

METRIC = "The user prefers metric units."
HOSTILE = "Done\x1b]52;c;ZXZpbA==\x07\x1b[2J\x9b31m\rgone \u202egnp.exe\u2066 \U000e0041\x7f end"
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e\u2066\U000e0041]")
DOCS = Path(__file__).parents[2] / "docs" / "reference" / "commands.md"


def test_a_memory_is_recalled_by_meaning_and_forgotten_after_a_question(terminal):
    saved = terminal.remember(METRIC)
    terminal.remember("The user has a greyhound.")
    best = terminal.json("recall", "kilometres", "or", "miles?")["matches"][0]
    assert (best["id"], best["text"], best["level"]) == (saved, METRIC, "private")

    declined = terminal.run("forget", saved, typed="n\n", code=Exit.DECLINED)
    assert METRIC in declined.stderr
    terminal.run("forget", saved, code=Exit.DECLINED)
    terminal.run("forget", saved[:6], typed="y\n")
    assert terminal.texts() == ["The user has a greyhound."]
    terminal.run("forget", saved, "--yes", code=Exit.NOT_FOUND)


def test_a_repeat_is_one_memory_and_a_change_keeps_its_history(terminal):
    terminal.remember("The user lives in Oslo.")
    assert terminal.json("remember", "The user lives in Oslo.")["result"] == "repeated"
    terminal.remember("The user lives in Bergen.")
    (earlier,) = terminal.json("list", "--state", "superseded")
    terminal.run("memory", "unarchive", earlier["id"])
    assert terminal.texts() == ["The user lives in Oslo."]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_read_from_standard_input(terminal, encoding):
    terminal.run("remember", "-", typed="Zoë runs the café.\r\n".encode(encoding))
    assert terminal.texts("CAFE") == ["Zoë runs the café."]


def test_list_filters_and_set_changes_fields(terminal):
    saved = terminal.remember(METRIC, "--level", "Encrypted")
    terminal.remember("Releases are on Fridays.", "--category", "project")
    assert terminal.texts("--category", "project") == terminal.texts("--level", "private")
    assert terminal.json("recall", "metric units", "--level", "private")["withheld"] == 1

    terminal.run("memory", "set", saved, "--level", "anonymous", "--pin")
    assert METRIC in terminal.run("memory", "show", "user", "--level", "anonymous").stdout


@pytest.mark.parametrize(
    ("arguments", "environment", "code", "advice"),
    [
        (["list"], {"KEEPSAKE_PASSPHRASE": "not the one"}, Exit.LOCKED, "recovery key"),
        (["list"], {"KEEPSAKE_PASSPHRASE": ""}, Exit.LOCKED, "KEEPSAKE_PASSPHRASE"),
        (["list"], {"KEEPSAKE_HOME": "elsewhere"}, Exit.NOT_FOUND, "keepsake init"),
        (["init"], {}, Exit.INVALID, "already"),
        (["remember", " "], {}, Exit.INVALID, "empty"),
        (["remember", "x" * 20_000], {}, Exit.INVALID, "limit"),
        (["remember", "x", "--level", "secret"], {}, Exit.INVALID, "anonymous"),
        (["remember", "x", "--scope", "project-bound"], {}, Exit.INVALID, "no project"),
        (["review", "accept"], {}, Exit.INVALID, "--all"),
        (["memory", "show", "README.md"], {}, Exit.INVALID, "USER.md"),
        (["profile", "use", "Nobody"], {}, Exit.NOT_FOUND, "profile list"),
        (["sync"], {}, Exit.INVALID, "pair"),
    ],
)
def test_a_failure_has_its_exit_code_and_says_what_to_do(
    terminal, arguments, environment, code, advice
):
    result = terminal.run(*arguments, code=code, **environment)
    assert (result.stdout, advice in result.stderr) == ("", True)


def test_a_damaged_vault_is_told_from_a_wrong_passphrase(terminal):
    for path in terminal.home.glob("keys.json*"):
        path.write_text("{")
    terminal.run("list", code=Exit.VAULT)


def test_nothing_is_saved_or_recalled_with_memory_off(terminal):
    terminal.remember(METRIC)
    terminal.run("settings", "--no-workspace-memory")
    terminal.run("remember", "Another.", code=Exit.FORBIDDEN)
    result = terminal.run("recall", "units")
    assert (result.stdout, "is off" in result.stderr) == ("", True)


def test_stored_text_cannot_steer_the_terminal_and_json_keeps_it_whole(terminal):
    saved = terminal.remember(HOSTILE)
    terminal.run("profile", "create", "Work\x1b[31m\u202e")
    for arguments in (
        ["list"],
        ["recall", "Done"],
        ["profile", "list"],
        ["memory", "export"],
        ["memory", "show", "MEMORY.md"],
        ["memory", "tidy", "--older-than", "0", "--dry-run"],
    ):
        for form in ([], ["--json"]):
            output = terminal.run(*arguments, *form).output
            assert "\\u001b" in output
            assert not CONTROLS.search(output)
    assert not CONTROLS.search(terminal.run("forget", saved, code=Exit.DECLINED).output)
    assert terminal.texts() == [HOSTILE]


def test_a_line_of_text_cannot_pose_as_another_entry(terminal):
    terminal.remember("First.\n0123456789abcdef  Private · personal")
    lines = terminal.run("list").stdout.splitlines()
    assert [line.startswith(" ") for line in lines] == [False, True, True]


def test_an_export_is_imported_elsewhere_through_quarantine(terminal, tmp_path):
    terminal.remember(METRIC, "--level", "encrypted")
    terminal.remember("Releases are on Fridays.")
    assert f"- {METRIC}" in terminal.run("memory", "export").stdout
    exported = terminal.run("memory", "export", "--format", "ndjson").stdout
    (tmp_path / "mine.ndjson").write_text(exported)

    other = Terminal(tmp_path, "other")
    other.run("init")
    assert other.json("import", "mine.ndjson", "--dry-run")["memories"] == 2
    assert other.json("review") == []
    other.run("import", "mine.ndjson")
    assert other.texts() == []
    waiting = {each["text"]: each["id"] for each in other.json("review")}
    other.run("review", "accept", waiting[METRIC])
    other.run("review", "reject", "--all")
    assert [(each["text"], each["level"]) for each in other.json("list")] == [(METRIC, "encrypted")]


def test_a_document_is_recalled_and_a_conversation_is_searched(terminal, tmp_path):
    (tmp_path / "plan.pdf").write_bytes(make_pdf(["The launch is in Tromso."]))
    message = {"uuid": "1", "sender": "human", "text": "We settled on PostgreSQL for orders."}
    chats = [{"uuid": "c", "name": "Schema", "chat_messages": [message]}]
    (tmp_path / "conversations.json").write_text(json.dumps(chats))
    terminal.run("import", "plan.pdf")
    terminal.run("import", "conversations.json")
    assert "plan.pdf" in terminal.json("recall", "Where is the launch?")["matches"][0]["source"]
    assert "PostgreSQL" in terminal.run("search", "Which database?").stdout
    assert terminal.json("memory", "index") == {"indexed": 0}


def test_tidy_previews_and_then_archives(terminal):
    terminal.remember("The kettle is descaled.", "--importance", "2")
    assert terminal.json("memory", "tidy")["findings"] == []
    terminal.run("memory", "tidy", "--older-than", "0", "--dry-run")
    assert len(terminal.texts()) == 1
    terminal.run("memory", "tidy", "--older-than", "0", "--yes")
    assert terminal.texts("--state", "archived") == ["The kettle is descaled."]


def test_profiles_are_apart_and_reset_asks_and_reaches_one(terminal):
    terminal.remember(METRIC)
    terminal.run("profile", "create", "Work")
    terminal.run("profile", "use", "work")
    assert terminal.texts() == []
    terminal.remember("Releases are on Fridays.")
    terminal.remember("The importer is slow.", "--project", "Shop")

    terminal.run("memory", "reset", "--project", "Shop", "--yes")
    assert terminal.texts("--all-projects") == ["Releases are on Fridays."]
    question = terminal.run("memory", "reset", code=Exit.DECLINED).stderr
    assert "1 memory" in question and "Work" in question
    terminal.run("memory", "reset", typed="y\n")
    assert (terminal.texts(), terminal.texts("--profile", "Default")) == ([], [METRIC])

    terminal.run("profile", "delete", "Work", "--yes")
    assert [(each["name"], each["current"]) for each in terminal.json("profile", "list")] == [
        ("Default", True)
    ]


def test_a_backup_makes_a_new_vault_and_brings_back_only_if_asked(terminal, tmp_path):
    saved = terminal.remember(METRIC)
    terminal.run("backup", "mine.age")
    other = Terminal(tmp_path, "other")
    assert other.json("restore", "mine.age")["recovery_key"]
    assert other.texts() == [METRIC]

    terminal.run("forget", saved, "--yes")
    assert "--bring-back" in terminal.run("restore", "mine.age", "--yes").stderr
    assert terminal.texts() == []
    terminal.run("restore", "mine.age", "--bring-back", "--yes")
    assert terminal.texts() == [METRIC]


def test_a_copied_folder_opens(terminal, tmp_path):
    terminal.remember(METRIC)
    shutil.copytree(terminal.home, tmp_path / "copy")
    assert Terminal(tmp_path, "copy").texts() == [METRIC]


def test_processes_that_write_at_once_lose_nothing(slow_terminal):
    texts = ["The user plays chess.", "Builds use Bazel.", "Ana owns billing.", "Lunch is at one."]
    writers = [slow_terminal.start("remember", text, stdout=subprocess.DEVNULL) for text in texts]
    assert [writer.wait() for writer in writers] == [0] * len(texts)
    assert sorted(slow_terminal.texts()) == sorted(texts)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("rec", ["recall", "recover"]), ("memory ex", ["export"]), ("recall --level p", ["private"])],
)
def test_the_shell_completes_commands_and_levels(tmp_path, typed, offered):
    terminal = Terminal(tmp_path)
    assert "_KEEPSAKE_COMPLETE=bash_complete" in terminal.run("completion", "bash").stdout
    request = {"COMP_WORDS": f"keepsake {typed}", "COMP_CWORD": str(len(typed.split()))}
    answer = terminal.run(_KEEPSAKE_COMPLETE="bash_complete", **request)
    assert answer.stdout.split() == [f"plain,{word}" for word in offered]


def test_the_manual_names_every_command_and_exit_code():
    manual = DOCS.read_text(encoding="utf-8")
    for name, deferred in main.commands.items():
        command = deferred.make_context(name, [], resilient_parsing=True).command
        inner = command.commands if isinstance(command, click.Group) else [""]
        assert [each for each in inner if f"`{name} {each}".strip() not in manual] == []
    assert [code for code in Exit if f"| {code} |" not in manual] == []
