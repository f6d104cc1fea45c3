"""`connect`, `disconnect` and `doctor`, and the hook's process, on an empty machine."""

import json
import os
import socket
import subprocess
import sys

import httpx
import pytest
from anyio.from_thread import start_blocking_portal

from keepsake.assistants.service.files import ServiceFiles
from keepsake.cli.failures import Exit
from tests.support.chat_server import ChatServer
from tests.support.hook_events import ClaudeCode, Codex, Cursor
from tests.support.relay import LocalRelay
from tests.support.service import Machine, running_service
from tests.support.terminal import Terminal
from tests.support.vaults import PASSPHRASE

BEES = "The user keeps bees in Tromsø."
ASK = "Where do I keep my bees?"


@pytest.fixture
def machine(tmp_path):
    with Machine(tmp_path / "Ann's files") as machine:
        yield machine


@pytest.fixture
def user(tmp_path, cheap_passphrases, monkeypatch):
    """Someone with no vault yet. Their commands and their service run in this process."""
    user = Terminal(tmp_path, "Ann's vault")
    for variable in list(os.environ):
        monkeypatch.delenv(variable)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", os.defpath)
    user.home.mkdir()
    service = running_service(user.home, None)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(service):
        yield user


def run_hook(settings, event):
    """As a client does that passes no variable on."""
    command = json.loads(settings)["hooks"][event["hook_event_name"]][0]["hooks"][0]["command"]
    done = subprocess.run(
        command, shell=True, env={}, input=json.dumps(event), capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def problems(user, code=0):
    return {each["name"]: each["problem"] for each in user.json("doctor", code=code)["assistants"]}


def test_one_command_pairs_asks_for_a_level_and_shows_its_change(user, tmp_path):
    page, client = Terminal(tmp_path), ClaudeCode("")
    page.run("init")
    page.remember(BEES)
    settings = user.folder / client.settings
    settings.parent.mkdir()
    settings.write_text(before := '{\n\t"model": "opus"\n}\n')
    with LocalRelay(tmp_path) as relay:
        code = page.json("pair", "--relay", relay.url)["code"]
        connect = ["connect", "claude-code", "--code", code]
        declined = user.run(*connect, typed="private\nn\n", code=Exit.DECLINED)
        assert "Recovery key" in declined.stdout
        shown = " ".join(declined.stderr.split())
        assert "keep prompts would see 0 memories private" in shown
        assert "keeps nothing would see 1 memory" in shown
        assert '+ "UserPromptSubmit": [' in shown
        assert settings.read_text() == before
        user.run(*connect, typed="private\ny\n")

    files, connected = ServiceFiles(user.home), settings.read_text()
    token = files.token("claude-code")
    assert token not in connected
    assert BEES in run_hook(connected, client.prompt(ASK))
    again = user.json("connect", "claude-code", "--yes")
    assert (again["level"], again["changed"]) == ("private", False)
    assert (settings.read_text(), files.token("claude-code")) == (connected, token)

    uninstalled = json.loads(connected)["hooks"]["Stop"][0]["hooks"][0]["command"]
    assert subprocess.run(f"/gone{uninstalled}", shell=True, env={}).returncode == 0

    user.run("disconnect", "claude-code")
    assert settings.read_text() == before
    files.save_token("claude-code", token)
    assert run_hook(connected, ClaudeCode("", "another").prompt(ASK)) == "{}\n"
    user.run("disconnect", "claude-code", code=Exit.NOT_FOUND)


def test_a_new_user_has_a_working_service_whose_restart_repeats_nothing(machine):
    made = machine.json("connect", "codex", "--yes", passphrase=True)
    assert (made["level"], bool(made["recovery_key"])) == ("anonymous", True)
    client, settings = Codex(""), (machine.folder / Codex.settings).read_text()
    machine.run("remember", BEES, "--level", "anonymous", passphrase=True)
    assert BEES in run_hook(settings, client.prompt(ASK))
    machine.kill_service()
    machine.client.post("/unlock", {"passphrase": PASSPHRASE})
    machine.run("recall", ASK, passphrase=True)
    assert run_hook(settings, client.prompt(ASK)) == "{}\n"
    assert BEES in run_hook(settings, Codex("", "another").prompt(ASK))


def test_doctor_tries_hooks_and_servers_and_says_what_to_mend(user):
    for client in ("claude-code", "cursor", "vscode"):
        user.run("connect", client, "--yes")
    assert problems(user) == {"claude-code": None, "cursor": None, "vscode": None}
    settings = user.folder / ClaudeCode.settings
    settings.write_text(settings.read_text().replace("{", '{"disableAllHooks": true,', 1))
    (user.folder / Cursor.settings).write_text("{}")
    ServiceFiles(user.home).save_token("vscode", "an-old-token")
    found = problems(user, Exit.FAILED)
    assert "disableAllHooks" in found["claude-code"]
    assert "keepsake connect cursor" in found["cursor"]
    assert "keepsake connect" in found["vscode"]
    user.run("lock")
    assert "keepsake unlock" in problems(user, Exit.FAILED)["cursor"]


def test_hooks_can_be_removed_when_the_vault_no_longer_opens(user):
    user.run("connect", "gemini", "--yes")
    for keys in user.home.glob("keys.json*"):
        keys.write_text("damaged")
    user.run("disconnect", "gemini")
    assert not (user.folder / ".gemini").exists()


def test_any_other_program_gets_an_address_and_a_key(user):
    user.run("init")
    with ChatServer() as provider:
        connect = ["connect", "My chat", "--upstream", provider.url, "--level", "private"]
        proxy = user.json(*connect, "--yes", KEEPSAKE_UPSTREAM_KEY="provider-key")
        assert user.json(*connect) == proxy
        proxy = user.json("connect", "My chat", "--level", "anonymous")
        assert problems(user) == {"My chat": None}
        asked = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}
        headers = {"Authorization": f"Bearer {proxy['api_key']}"}
        httpx.post(f"{proxy['base_url']}/chat/completions", headers=headers, json=asked)
        assert "provider-key" in str(provider.requests[-1].headers)
    assert "does not answer" in problems(user, Exit.FAILED)["My chat"]
    started_at_login = user.folder / ".config/autostart"
    assert any(started_at_login.iterdir())
    user.run("disconnect", "my chat")
    assert not any(started_at_login.iterdir())


def test_a_level_does_not_carry_over_to_another_provider(user):
    connect = ["connect", "app", "--yes", "--no-start-at-login", "--upstream"]
    with ChatServer() as trusted, ChatServer() as other:
        user.run(*connect, trusted.url, "--level", "encrypted")
        assert user.json(*connect, other.url)["level"] == "anonymous"


def test_what_cannot_be_connected_is_refused_before_a_vault_is_made(user):
    (user.folder / ".codex").mkdir()
    (user.folder / Codex.settings).write_text('{"hooks": ')
    refused = user.run("connect", "codex", "--yes", code=Exit.INVALID)
    assert "hooks.json was left as it is: line 1, column 11" in refused.stderr
    assert "--upstream" in user.run("connect", "emacs", code=Exit.INVALID).stderr
    user.run("connect", "chat", "--upstream", "ftp://nowhere", code=Exit.INVALID)
    user.run("status", code=Exit.NOT_FOUND)


@pytest.mark.parametrize(
    ("arguments", "typed"),
    [
        ([], "{}"),
        (["nobody", "--what"], '{"hook_event_name": "Stop"}'),
        (["codex", "--home"], ""),
        (["gemini"], "[" * 100_000),
        (["gemini"], "\0not JSON"),
        (["claude-code"], json.dumps(ClaudeCode("").prompt(ASK))),
        (["cursor"], '{"hook_event_name": {}, "workspace_roots": 1}'),
    ],
    ids=range(7),
)
def test_a_hook_exits_0_whatever_it_is_given(machine, arguments, typed):
    done = machine.run("hook", *arguments, typed=typed)
    assert (done.stdout, done.stderr) == ("{}\n", "")
    assert not machine.home.exists()


def test_a_hook_ends_though_its_input_stays_open_or_the_service_hangs(machine):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        machine.home.mkdir()
        files = machine.client.files
        files.save_token("claude-code", "a-token")
        state = {"home": str(machine.home), "port": silent.getsockname()[1], "secret": "s"}
        files.write(files.state, json.dumps(state))
        command = [sys.executable, "-m", "keepsake", "hook", "claude-code"]
        options = {"env": machine.environment, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, **options) as open_ended:
            answer = machine.run(*command[3:], typed=json.dumps(ClaudeCode("").prompt(ASK)))
            assert (answer.stdout, open_ended.stdout.read()) == ("{}\n", b"{}\n")
        assert open_ended.returncode == 0
        silent.settimeout(10)
        assert ASK.encode() not in silent.accept()[0].recv(1 << 16)
