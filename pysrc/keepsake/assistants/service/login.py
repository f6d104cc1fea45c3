"""Starting the service at login, for proxy clients, which cannot start it themselves."""

import hashlib
import os
import plistlib
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from keepsake.assistants.environment import given, without_secrets
from keepsake.assistants.service.client import ServiceClient, service_command

_ACTIVATION_SECONDS = 20
_POLL_SECONDS = 0.1
_SYSTEMD_UNIT = """\
[Unit]
Description=Keepsake's local service

[Service]
ExecStart={command}
Restart=on-failure
RestartSec=1

[Install]
WantedBy=default.target
"""
_DESKTOP_ENTRY = """\
[Desktop Entry]
Type=Application
Name=Keepsake
Exec={command}
NoDisplay=true
"""


@dataclass(frozen=True)
class LoginItem:
    path: Path
    content: bytes
    start: tuple[str, ...] = ()
    """Has the system start it now, and again if it is killed."""
    stop: tuple[str, ...] = ()


def enable(home: Path) -> Path:
    """Returns the file that it wrote. That holds no secret."""
    item = login_item(home, _this_system())
    item.path.parent.mkdir(parents=True, exist_ok=True)
    item.path.write_bytes(item.content)
    if _tell_system(item.start):
        _wait_for_service(ServiceClient(home))
    return item.path


def disable(home: Path) -> None:
    item = login_item(home, _this_system())
    if item.path.exists():
        _tell_system(item.stop)
        item.path.unlink()


def is_enabled(home: Path) -> bool:
    return login_item(home, _this_system()).path.exists()


def login_item(home: Path, system: str) -> LoginItem:
    """`system` is "systemd", "darwin", "win32", or any other with a freedesktop.org session."""
    name = f"keepsake-{hashlib.sha256(os.fsencode(home)).hexdigest()[:8]}"
    command = service_command(home)
    if system == "darwin":
        return _launch_agent(name, command)
    if system == "win32":
        return _startup_script(name, command)
    config = Path(given("XDG_CONFIG_HOME") or Path.home() / ".config")
    if system == "systemd":
        line = " ".join(_quoted(word, '\\"').replace("$", "$$") for word in command)
        unit, control = f"{name}.service", ("systemctl", "--user")
        return LoginItem(
            config / "systemd" / "user" / unit,
            _SYSTEMD_UNIT.format(command=line).encode(),
            (*control, "enable", "--now", unit),
            (*control, "disable", unit),
        )
    # A desktop entry's values are unescaped once more before they are split into arguments.
    line = " ".join(_quoted(word, '\\"`$').replace("\\", "\\\\") for word in command)
    entry = _DESKTOP_ENTRY.format(command=line).encode()
    return LoginItem(config / "autostart" / f"{name}.desktop", entry)


def _launch_agent(name: str, command: list[str]) -> LoginItem:
    path = Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"
    agent = {
        "Label": name,
        "ProgramArguments": command,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        # Otherwise macOS throttles it, and prompts wait.
        "ProcessType": "Interactive",
    }
    return LoginItem(path, plistlib.dumps(agent), ("launchctl", "load", str(path)))


def _startup_script(name: str, command: list[str]) -> LoginItem:
    roaming = Path(given("APPDATA") or Path.home() / "AppData" / "Roaming")
    startup = roaming / "Microsoft" / "Windows" / "Start Menu" / "Programs" / "Startup"
    # pythonw opens no console window.
    words = [command[0].replace("python.exe", "pythonw.exe"), *command[1:]]
    line = " ".join(f'"{word}"'.replace("%", "%%") for word in words)
    script = f'@chcp 65001 >nul\r\n@start "" {line}\r\n'
    return LoginItem(startup / f"{name}.cmd", script.encode())


def _quoted(word: str, special: str) -> str:
    escaped = "".join(f"\\{each}" if each in special else each for each in word)
    return '"' + escaped.replace("%", "%%").replace("\n", "\\n") + '"'


def _this_system() -> str:
    runtime = given("XDG_RUNTIME_DIR")
    has_user_manager = runtime and Path(runtime, "systemd").is_dir() and shutil.which("systemctl")
    return "systemd" if has_user_manager else sys.platform


def _tell_system(command: tuple[str, ...]) -> bool:
    """Run a command of the service manager, and say whether it worked."""
    with suppress(OSError, subprocess.TimeoutExpired):
        return (
            bool(command)
            and not subprocess.run(
                command, capture_output=True, env=without_secrets(), timeout=_ACTIVATION_SECONDS
            ).returncode
        )
    return False


def _wait_for_service(client: ServiceClient) -> None:
    """Wait until the service that the system starts has replaced any that started on demand."""
    deadline = time.monotonic() + _ACTIVATION_SECONDS
    while time.monotonic() < deadline:
        if not client.files.read_json(client.files.state).get("on_demand") and client.is_running():
            return
        time.sleep(_POLL_SECONDS)
