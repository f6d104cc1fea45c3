"""Clients' settings files as people have them."""

import json
import random
import shlex

import pytest

from keepsake.assistants.clients.catalogue import CLIENT_APPS
from keepsake.assistants.clients.entries import Entries
from keepsake.assistants.clients.json_text import JsonDialect, JsonText
from keepsake.assistants.clients.settings_file import SettingsFile
from keepsake.errors import InvalidInputError

OTHERS = {
    "model": "große",
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "say 'done // now'"}]}],
        "SessionStart": [],
        "sessionStart": [{"command": "./audit.sh"}],
    },
    "mcpServers": {"files": {"command": "npx"}},
    "servers": {},
}
PLAIN = [
    "",
    " \r\n",
    "\ufeff",
    "{}",
    "{ }\n",
    "{\n}\n",
    '{"hooks": {}, "version": 1}',
    '{"hooks": 1, "hooks": {"Stop": [ ]}}',
    '{ "a": 1\n, "b": [2]\n}',
    '{"mcpServers": {"keepsake": {"command": "keepsake", "args": ["mcp"]}}}',
    json.dumps(OTHERS),
    json.dumps(OTHERS, indent="\t", ensure_ascii=False),
    "\ufeff" + json.dumps(OTHERS, indent=3).replace("\n", "\r\n") + "\r\n",
]
COMMENTED = [
    "// Nothing yet",
    "{ /* none */ }",
    "{\n  // none\n}",
    '// Mine\n{\n    "a": 1 // why, "b": }\n    /* "hooks": {} */\n}\n',
    '{\r\n "hooks": { // mine \r\n  "BeforeAgent": [ // soon\r\n  ]\r\n }\r\n}',
]
TRAILING = [
    '{\n\t"servers": {\n\t\t"a": {},\n\t}, // mine\n}',
    '{"hooks": {"sessionStart": [{},],},}',
]
LENIENT = JsonDialect(comments=True, trailing_commas=True)


def settings_file(folder, client, text=None):
    path = folder / "my settings" / "app" / "settings.json"
    if text is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return SettingsFile(CLIENT_APPS[client], folder / "Ann's vault", path)


def is_subsequence(short, long):
    rest = iter(long)
    return all(each in rest for each in short)


@pytest.mark.parametrize("client", CLIENT_APPS)
def test_connecting_only_adds_and_disconnecting_restores_every_byte(tmp_path, client):
    dialect = CLIENT_APPS[client].dialect
    for text in PLAIN + COMMENTED * dialect.comments + TRAILING * dialect.trailing_commas:
        file = settings_file(tmp_path, client, text)
        assert file.pending_change()
        file.connect()
        connected = file.path.read_bytes().decode()
        assert "keepsake" in text or is_subsequence(text.strip(), connected)
        assert "\r\n" not in text or "\n" not in connected.replace("\r\n", "")
        assert text not in PLAIN or json.loads(connected.removeprefix("\ufeff"))

        again = settings_file(tmp_path, client)
        assert again.pending_change() == []
        again.connect()
        assert file.path.read_bytes().decode() == connected

        assert settings_file(tmp_path, client).disconnect()
        assert file.path.read_bytes().decode() == text


@pytest.mark.parametrize("client", CLIENT_APPS)
def test_a_file_and_folders_that_were_missing_go_again(tmp_path, client):
    settings_file(tmp_path, client).connect()
    settings_file(tmp_path, client).connect()
    settings_file(tmp_path, client).disconnect()
    assert not (tmp_path / "my settings").exists()


def test_what_the_user_changed_in_between_stays(tmp_path):
    file = settings_file(tmp_path, "claude-code")
    file.connect()
    edited, theirs = json.loads(file.path.read_text()), {"type": "command", "command": "say hi"}
    edited["hooks"]["Stop"][0]["hooks"].append(theirs)
    file.path.write_text(json.dumps({**edited, "model": "opus"}))
    settings_file(tmp_path, "claude-code").disconnect()
    left = json.loads(file.path.read_text())
    assert left == {"hooks": {"Stop": [{"hooks": [theirs]}]}, "model": "opus"}


def test_the_hooks_of_a_moved_installation_are_mended_in_place(tmp_path):
    old = {"hooks": [{"type": "command", "command": "/old/keepsake hook codex", "timeout": 30}]}
    theirs = {"hooks": [{"type": "command", "command": "keepsake recall hook"}]}
    file = settings_file(tmp_path, "codex", json.dumps({"hooks": {"Stop": [old, theirs, old]}}))
    file.connect()
    first, second = json.loads(file.path.read_text())["hooks"]["Stop"]
    assert second == theirs
    assert first["hooks"][0]["timeout"] == 30
    assert str(tmp_path / "Ann's vault") in shlex.split(first["hooks"][0]["command"])


def test_a_link_stays_a_link_and_its_file_keeps_its_mode(tmp_path):
    dotfile, file = tmp_path / "dotfile.json", settings_file(tmp_path, "gemini", "")
    dotfile.write_text("{}")
    dotfile.chmod(0o640)
    file.path.unlink()
    file.path.symlink_to(dotfile)
    settings_file(tmp_path, "gemini").connect()
    assert file.path.is_symlink()
    assert "BeforeAgent" in dotfile.read_text()
    assert dotfile.stat().st_mode & 0o777 == 0o640


def test_the_shown_change_holds_no_key_from_the_lines_around_it(tmp_path):
    key = "sk-ant-api03-" + "Zx81Qw7Lp0" * 5
    file = settings_file(tmp_path, "claude-code", json.dumps({"env": {"ANTHROPIC_API_KEY": key}}))
    shown = "\n".join(file.pending_change())
    assert "hook claude-code" in shown
    assert key not in shown


@pytest.mark.parametrize(
    ("client", "text", "cause"),
    [
        ("claude-code", '{\n "a": 1', "line 2, column 8: the JSON ends early"),
        ("claude-code", '{"a": 1} // mine', "a comment"),
        ("gemini", '{"a": 1,}', "a trailing comma"),
        ("vscode", '{"a": 1 "b": 2}', "expected a comma"),
        ("vscode", "{'a': 1}", "double quotes"),
        ("cursor", "[]", "not an object"),
        ("codex", '{"hooks": {"Stop": {}}}', "“hooks.Stop” is not a list"),
        ("claude-desktop", '{"mcpServers": null}', "“mcpServers” is not an object"),
        ("codex", "{}".encode("utf-16"), "not UTF-8"),
        pytest.param("codex", "[" * 5000, "nested", id="deep"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(tmp_path, client, text, cause):
    file = settings_file(tmp_path, client, text)
    before = file.path.read_bytes()
    for attempt in (file.pending_change, file.connect):
        with pytest.raises(InvalidInputError, match=cause):
            attempt()
    assert file.path.read_bytes() == before


def test_a_byte_order_mark_that_the_client_cannot_read_is_pointed_out(tmp_path):
    assert "byte order mark" in settings_file(tmp_path, "codex", "\ufeff{}").obstacle()
    assert settings_file(tmp_path, "cursor").obstacle() is None


def test_a_read_only_file_is_refused(tmp_path):
    file = settings_file(tmp_path, "codex", "{}")
    file.path.chmod(0o444)
    with pytest.raises(InvalidInputError, match="read-only"):
        file.pending_change()


@pytest.mark.parametrize("client", ["cursor", "vscode"])
def test_any_layout_comes_back(tmp_path, client):
    gaps, chance = ["", " ", "\n", "\n\t", " // a, ]\n", "/* } */"], random.Random(1)
    tokens = json.dumps(OTHERS, separators=("\0,\0", "\0:\0"))
    for bracket in "{}[]":
        tokens = tokens.replace(bracket, f"\0{bracket}\0")
    for _ in range(40):
        text = "".join(token + chance.choice(gaps) for token in tokens.split("\0"))
        adding = Entries(CLIENT_APPS[client], text, {})
        added = adding.added(tmp_path)
        assert JsonText(added, LENIENT).value(("mcpServers",)) == OTHERS["mcpServers"]
        assert Entries(CLIENT_APPS[client], added, adding.displaced).removed() == text
