"""What each system is given to start the service at login."""

import plistlib
import shlex
import sys

import pytest

from keepsake.assistants.service import login
from keepsake.assistants.service.client import service_command


@pytest.fixture
def home(tmp_path, monkeypatch):
    for variable in ("XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "APPDATA"):
        monkeypatch.delenv(variable, raising=False)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    return tmp_path / "Zoë's 100% $vault"


def line_after(key, item):
    return item.content.decode().partition(key)[2].splitlines()[0]


def test_each_system_gets_the_command_in_its_own_quoting(home, tmp_path):
    items = {each: login.login_item(home, each) for each in ("systemd", "linux", "darwin", "win32")}
    assert all(item.path.is_relative_to(tmp_path) for item in items.values())
    command = service_command(home)

    assert plistlib.loads(items["darwin"].content)["ProgramArguments"] == command
    unit = shlex.split(line_after("ExecStart=", items["systemd"]))
    assert unit == [word.replace("%", "%%").replace("$", "$$") for word in command]
    assert line_after("Exec=", items["linux"]).endswith("Zoë's 100%% \\\\$vault\"")
    assert line_after('start ""', items["win32"]).endswith("Zoë's 100%% $vault\"")


@pytest.mark.skipif(sys.platform == "darwin", reason="It would reach this machine's launchd.")
def test_it_can_be_switched_on_twice_and_off_for_one_vault(home):
    other = home.with_name("other")
    assert login.enable(home) == login.enable(home) != login.enable(other)
    login.disable(home)
    login.disable(home)
    assert (login.is_enabled(home), login.is_enabled(other)) == (False, True)
