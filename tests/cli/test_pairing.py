import shutil

import pytest

from keepsake.cli import background
from keepsake.cli.failures import Exit
from keepsake.server.listening import listen
from tests.support.relay import LocalRelay
from tests.support.terminal import Terminal

FACT = "The user cycles to work."


def paired(terminal, relay, folder):
    other = Terminal(folder, "other")
    code = terminal.json("pair", "--relay", relay.url, "--name", "Desk")["code"]
    assert other.json("pair", code, "--name", "Laptop")["recovery_key"]
    return other


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """A busy machine must not pass for a slow relay."""
    monkeypatch.setattr(background, "_FETCH_SECONDS", 60)
    monkeypatch.setattr(background, "_SEND_SECONDS", 60)


@pytest.fixture
def relay(tmp_path):
    with LocalRelay(tmp_path) as relay:
        yield relay


def test_paired_vaults_sync_around_every_command(terminal, relay, tmp_path):
    other = paired(terminal, relay, tmp_path)
    saved = terminal.remember(FACT)
    assert other.texts() == [FACT]
    other.run("forget", saved, "--yes")
    assert terminal.texts() == []


def test_work_goes_on_offline_and_travels_later(terminal, tmp_path):
    with LocalRelay(tmp_path) as relay:
        other = paired(terminal, relay, tmp_path)
    assert "offline" in terminal.run("remember", FACT).stderr
    assert terminal.texts() == [FACT]
    terminal.run("sync", code=Exit.UNREACHABLE)

    with LocalRelay(tmp_path) as moved:
        for device in (terminal, other):
            device.run("sync", "--relay", moved.url)
        assert other.texts() == [FACT]


def test_a_relay_that_never_answers_does_not_hold_a_command_up(terminal, tmp_path, monkeypatch):
    with LocalRelay(tmp_path) as relay:
        terminal.run("pair", "--relay", relay.url)
    monkeypatch.setattr(background, "_FETCH_SECONDS", 0.1)
    with listen("127.0.0.1", int(relay.url.rpartition(":")[2])):
        assert "relay is slow" in terminal.run("remember", FACT).stderr


def test_a_copied_folder_is_a_new_device(terminal, relay, tmp_path):
    terminal.run("pair", "--relay", relay.url)
    shutil.copytree(terminal.home, tmp_path / "copy")
    copy = Terminal(tmp_path, "copy")
    copy.remember(FACT)
    assert terminal.texts() == [FACT]
    assert len(terminal.json("sync")["devices"]) == 2


def test_a_removed_device_gets_nothing_new(terminal, relay, tmp_path):
    other = paired(terminal, relay, tmp_path)
    ids = {device["name"]: device["id"] for device in terminal.json("sync")["devices"]}
    terminal.run("sync", "--remove", ids["Laptop"], "--yes")
    terminal.remember(FACT)
    assert other.texts() == []
    other.run("sync", "--off", "--yes")
    assert other.json("status")["sync"] == "off"


def test_a_wrong_code_leaves_no_vault(cheap_passphrases, relay, tmp_path):
    new_item = Terminal(tmp_path)
    new_item.run("pair", f"{'AAAA-' * 7}AAAA@{relay.url}", code=Exit.NOT_FOUND)
    new_item.run("init")
